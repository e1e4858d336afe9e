// Rows of text on their way to the engine, in a temporary CSV file. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/scratch_file.h"
#include "commands/load/options.h"

namespace lochan::commands::load {

class ScratchRows {
 public:
  // Nullopt for NULL.
  void Add(std::optional<std::string_view> field);
  void EndRow();
  // A whole row that is already in the file's form, with its line feed: all but NULL is in double quotes.
  void AddLine(std::string_view line);
  // Forgets the fields since the last row's end.
  void DropRow() { line_.clear(); }

  std::int64_t Count() const { return count_; }
  // What can follow FROM while File() lives. Its columns are c0, c1 and so on.
  std::string Scan(std::size_t columns) const;
  const std::shared_ptr<ScratchFile>& File() const { return file_; }

 private:
  std::shared_ptr<ScratchFile> file_ = std::make_shared<ScratchFile>();
  std::string line_;
  std::size_t longest_ = 0;
  std::int64_t count_ = 0;
};

// The arguments of read_csv after the paths, for `count` columns of text called c0, c1 and so on.
std::string ReadArguments(std::size_t count);

// Whether the error is about one row alone, and such rows are to be set aside.
bool IsForQuarantine(const Error& error, const Options& options);

// The rows that were set aside.
class Rejects {
 public:
  void Add(const Error& why, std::string_view record);
  std::int64_t Count() const { return rows_ ? rows_->Count() : 0; }
  // For Progress::Reject, while this object lives. Empty if there are none.
  std::string Query() const { return rows_ ? "FROM " + rows_->Scan(3) : ""; }

 private:
  std::optional<ScratchRows> rows_;
};

}  // namespace lochan::commands::load
