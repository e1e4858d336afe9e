// What the values of a column look like, and the type that holds them all. Plain values.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "commands/load/source_file.h"
#include "commands/load/spelling.h"
#include "table/schema.h"

namespace lochan::commands::load {

class Profile {
 public:
  // A field of a CSV file.
  void Add(std::string_view text, const Spelling& spelling, const SourceFile& file, std::int64_t line);
  // What Records::Real says is a number. It shows nothing of how text spells them.
  void AddReal(std::string_view text);
  // A JSON string, or a cell that is declared as text. It may be a date but is no number.
  void AddString(std::string_view text, const Spelling& spelling, const SourceFile& file, std::int64_t line);
  // A JSON number, true or false. Returns whether it is one.
  bool AddLiteral(std::string_view token);
  // Adds the same column of another file.
  void Merge(const Profile& other);

  bool Empty() const { return values_ == 0; }
  int WholeDigits() const { return LikelyDigits().whole; }
  Type InferType() const;
  // Why a column of text is not one of numbers or dates, if it nearly is.
  std::optional<std::string> Doubt() const;

  // The readings that the values leave open: 13/02/2026 rules out kMonthFirst.
  Readings OpenReadings() const;
  // Drops the readings that `likely` lacks, unless the values need them.
  void Prefer(Readings likely);
  // Whether a cast in SQL reads every value as `type`, with nothing lost and, unless `readings` settle it, no
  // second meaning.
  bool CastsTo(const Type& type, Readings readings) const;

 private:
  struct Digits {
    int whole = 0;
    int scale = 0;
    int significant = 0;

    void Cover(const Digits& other);
  };

  bool AddNumber(std::string_view text, Readings readings, const Spelling& spelling);
  bool AddMoment(std::string_view text, const Spelling& spelling);
  void AddWord(std::string_view text, const SourceFile& file, std::int64_t line);
  const Digits& LikelyDigits() const;
  Type NumberType() const;

  std::int64_t values_ = 0;
  std::int64_t booleans_ = 0;
  std::int64_t numbers_ = 0;
  std::int64_t moments_ = 0;
  std::int64_t lookalikes_ = 0;
  std::int64_t others_ = 0;
  // The first lookalike and the first other value, each with its place.
  std::string first_lookalike_;
  std::string first_other_;

  Readings readings_ = kNumberReadings | kDateReadings;
  bool two_ways_ = false;  // Some number has two values.
  bool plain_ = true;

  std::array<Digits, kDecimalMarks.size()> digits_ = {};
  bool codes_ = false;
  bool floating_ = false;
  bool past_long_ = false;
  bool past_double_ = false;
  std::int64_t phone_shaped_ = 0;

  bool times_ = false;
  std::int64_t zoned_ = 0;
};

// A value for a message: in quotes, on one line, and cut if it is long.
std::string Quoted(std::string_view value);

}  // namespace lochan::commands::load
