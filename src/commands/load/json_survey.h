// Finds what the rows of a JSON file hold.
#pragma once

#include <string>
#include <vector>

#include "commands/load/shape.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {

// A DOUBLE keeps this many decimal digits.
inline constexpr int kExactDigits = 15;

struct JsonFile {
  SourceFile source;
  Shape row = {};
  std::string engine_arguments = {};  // Empty if the engine cannot read it as it is.
  bool only_fitted = false;           // It PlainlyFits, and has had no survey.
  // These two are for the quarantine.
  bool is_by_lines = false;    // Its brackets or quotes do not match, so each line is taken for a row.
  std::vector<bool> bad = {};  // By a row's index, up to the last that is no proper object.

  bool IsEmpty() const { return row.objects == 0 && bad.empty() && !only_fitted; }
  bool IsBad(std::size_t index) const { return index < bad.size() && bad[index]; }
};

void SurveyJson(JsonFile& file, const Options& options, const Cancellation& cancellation);

// Many times faster than a survey. If the file is JSON Lines that the engine gets into `columns` unchanged or
// not at all, it gives the engine's arguments, and otherwise nothing.
std::string PlainlyFits(const SourceFile& file, const std::vector<Field>& columns, const Options& options,
                        const Cancellation& cancellation);

}  // namespace lochan::commands::load
