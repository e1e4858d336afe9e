// Results as lines of CSV, by RFC 4180 but with line feeds. NULL is an empty field, and the empty string is
// "".
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "engine/result.h"

namespace lochan::api {

class CsvLines {
 public:
  // For a spreadsheet, the file starts with a byte order mark, and a text that would be taken for a formula
  // starts with an apostrophe.
  enum class Reader : std::uint8_t { kProgram, kSpreadsheet };

  CsvLines(std::vector<ResultColumn> columns, Reader reader)
      : columns_(std::move(columns)), reader_(reader) {}

  void AppendHeader(std::string& out) const;
  void AppendRow(const RowBatch& batch, std::size_t row, std::string& out) const;

 private:
  std::vector<ResultColumn> columns_;
  Reader reader_;
};

}  // namespace lochan::api
