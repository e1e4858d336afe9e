// Splits JSON into the objects that are its rows, and knows the line of each. They may follow each other, on
// one line each or on many, or stand in arrays. It does not check what is inside them. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "commands/load/text_input.h"

namespace lochan::commands::load {

class JsonRecords {
 public:
  // Borrows its arguments.
  JsonRecords(const SourceFile& file, const Options& options, const Cancellation& cancellation);

  // Puts the next object in `text`. False at the end. Throws kBadValue for anything between objects.
  bool Next(std::string& text);
  // The same for the next line that is not blank, whatever it holds.
  bool NextLine(std::string& text);
  // Where that object starts.
  std::int64_t Line() const { return line_; }

  // The arguments by which the engine's read_json finds the same objects as were read. Empty if there are
  // none.
  std::string EngineArguments() const;

 private:
  void SkipSpace();
  bool SkipToObject();
  void ReadObject(std::string& text);
  [[noreturn]] void Fail(std::int64_t line, std::string what) const;

  const SourceFile& file_;
  TextInput input_;
  std::int64_t line_ = 0;
  std::int64_t arrays_ = 0;
  bool in_array_ = false;
  bool needs_comma_ = false;
  bool objects_outside_arrays_ = false;
  bool one_a_line_ = true;
};

}  // namespace lochan::commands::load
