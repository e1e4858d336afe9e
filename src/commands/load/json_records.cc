#include "commands/load/json_records.h"

#include <fmt/format.h>

#include "commands/load/profile.h"

namespace lochan::commands::load {

JsonRecords::JsonRecords(const SourceFile& file, const Options& options, const Cancellation& cancellation)
    : file_(file), input_(file, options.encoding, cancellation) {}

bool JsonRecords::Next(std::string& text) {
  text.clear();
  if (!SkipToObject()) return false;
  one_a_line_ &= input_.Line() > line_;
  line_ = input_.Line();
  ReadObject(text);
  one_a_line_ &= input_.Line() == line_;
  objects_outside_arrays_ |= !in_array_;
  needs_comma_ = in_array_;
  return true;
}

bool JsonRecords::NextLine(std::string& text) {
  SkipSpace();
  line_ = input_.Line();
  return input_.TakeLine(text);
}

std::string JsonRecords::EngineArguments() const {
  if (!input_.Utf8() || input_.HasByteOrderMark() || arrays_ > (objects_outside_arrays_ ? 0 : 1)) return {};
  const char* format = arrays_ > 0 ? "array" : one_a_line_ ? "newline_delimited" : "unstructured";
  return fmt::format(", format = '{}', compression = '{}'", format, input_.Compression());
}

void JsonRecords::SkipSpace() {
  while (input_.TakeIf('\n') || input_.TakeIf(' ') || input_.TakeIf('\r') || input_.TakeIf('\t')) {
  }
}

bool JsonRecords::SkipToObject() {
  for (SkipSpace(); !input_.AtEnd(); SkipSpace()) {
    if (!needs_comma_ && input_.At('{')) return true;
    if (needs_comma_ && input_.TakeIf(',')) {
      needs_comma_ = false;
    } else if (input_.TakeIf(in_array_ ? ']' : '[')) {
      in_array_ = !in_array_;
      needs_comma_ = false;
      if (in_array_) ++arrays_;
    } else {
      std::string found;
      input_.TakeUntil(Stops(""), found);
      Fail(input_.Line(), fmt::format("expected {}, not {}",
                                      needs_comma_ ? "',' or ']'" : "an object for each row", Quoted(found)));
    }
  }
  if (in_array_) Fail(input_.Line(), "the array is never closed");
  return false;
}

void JsonRecords::ReadObject(std::string& text) {
  static const Stops kOutsideString(std::string_view("{}[]\"\0", 6));
  static const Stops kInsideString("\"\\");
  int depth = 0;
  bool in_string = false;
  do {
    input_.TakeUntil(in_string ? kInsideString : kOutsideString, text);
    if (input_.AtEnd()) Fail(line_, "the object that starts " + Quoted(text) + " is never closed");
    if (text.size() > kMaxRowBytes || depth > kMaxTypeDepth / 2) {
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a JSON object may have at most {} MB and {} levels",
                                       kMaxRowBytes >> 20, kMaxTypeDepth / 2),
                   .where = file_.At(line_),
                   .next = "check that its brackets are closed"});
    }
    const std::int64_t line = input_.Line();
    const char c = input_.Take();
    text += c;
    if (c == '"') {
      in_string = !in_string;
    } else if (c == '\0') {
      Fail(line, "a NUL byte is not text; name the file's encoding with --encoding");
    } else if (!in_string) {
      depth += static_cast<int>(c == '{' || c == '[') - static_cast<int>(c == '}' || c == ']');
    } else if (c != '\\') {
      Fail(line, "a string is never closed in " + Quoted(text));
    } else if (!input_.AtEnd()) {
      text += input_.Take();
    }
  } while (depth > 0);
}

void JsonRecords::Fail(std::int64_t line, std::string what) const {
  throw Error(ErrorCode::kBadValue, {.what = "bad JSON: " + std::move(what), .where = file_.At(line)});
}

}  // namespace lochan::commands::load
