// Parses a JSON file's rows one by one, and gives errors their line. One thread at a time.
#pragma once

#include <simdjson.h>

#include <functional>
#include <string>
#include <string_view>

#include "commands/load/json_records.h"
#include "commands/load/json_survey.h"

namespace lochan::commands::load {

namespace json = simdjson::ondemand;

// Of an object or an array, its opening bracket.
inline std::string_view Token(json::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && static_cast<unsigned char>(token.back()) <= ' ') token.remove_suffix(1);
  return token;
}

class JsonRows {
 public:
  // Borrows its arguments.
  JsonRows(const JsonFile& file, const Options& options, const Cancellation& cancellation)
      : file_(file), records_(file.source, options, cancellation) {}

  // False at the end.
  bool Next();
  // Throws kBadValue if the row is no JSON object.
  void Visit(const std::function<void(json::object)>& visit);
  // The value's token. Errors are placed there from now on.
  std::string_view Reach(json::value& value);

  std::size_t Index() const { return count_ - 1; }
  const std::string& Text() const { return text_; }
  const SourceFile& Source() const { return file_.source; }
  const JsonRecords& Records() const { return records_; }

 private:
  std::string Place() const;

  const JsonFile& file_;
  JsonRecords records_;
  json::parser parser_;
  std::string text_;
  const char* place_ = nullptr;
  std::size_t count_ = 0;
};

// Throws what a survey finds wrong with the row.
void CheckRow(JsonRows& rows, json::object row, const Options& options);

}  // namespace lochan::commands::load
