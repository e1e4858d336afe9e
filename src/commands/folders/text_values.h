// Turns the text of CSV fields and JSON objects into column values, exactly or not at all. One thread at a
// time.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "commands/load/convert.h"
#include "datafile/decoder.h"

namespace lochan::commands {

// Methods throw kBadValue, naming the column and the value.
class TextValues {
 public:
  // Borrows `spelling`.
  TextValues(const load::Spelling& spelling, load::Origin origin);
  ~TextValues();

  static void AppendNull(const Type& type, datafile::ColumnValues& values);
  void Append(std::string_view text, const Field& column, load::Readings readings,
              datafile::ColumnValues& values) const;
  // Appends a row. Keys that are none of `columns` are passed over. Pads `object`.
  void AppendObject(std::string& object, const std::vector<Field>& columns,
                    std::vector<datafile::ColumnValues>& values);

 private:
  class Json;

  // JSON spells a number in one way, whatever the options say.
  void AppendLiteral(std::string_view text, const Field& column, datafile::ColumnValues& values) const;
  void AppendText(std::string_view text, const Field& column, datafile::ColumnValues& values) const;

  const load::Spelling& spelling_;
  const load::Origin origin_;
  std::unique_ptr<Json> json_;
};

}  // namespace lochan::commands
