// What a document of the Open Data Contract Standard says of one table. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "table/format.h"

namespace lochan::governance {

// A column's name, then those of fields or map keys inside it, or these steps.
using ValuePath = std::vector<std::string>;
inline constexpr const char* kEachItem = "[]";
inline constexpr const char* kEachKey = "[key]";
inline constexpr const char* kEachValue = "[value]";

// "lines[].price". The same in lower case, as names match.
std::string PathText(const ValuePath& path);
std::string PathKey(const ValuePath& path);
bool IsEachStep(const std::string& step);

// A column, or a value inside one, that the table must have. A type that is not stated is empty.
struct Element {
  ValuePath path;
  std::string logical_type = {};
  std::string physical_type = {};
  std::optional<bool> has_zone = {};
  std::string description = {};
};

// What a count must be.
struct Threshold {
  enum class Op : std::uint8_t { kIs, kIsNot, kAbove, kAtLeast, kBelow, kAtMost, kBetween, kNotBetween };

  Op op = Op::kIs;
  double low = 0;
  double high = 0;  // Of a range, which leaves out both ends.

  bool Admits(double count) const;
  std::string Text() const;
};

struct Clause {
  enum class Kind : std::uint8_t {
    // These judge each row by itself. A NULL passes all but the first two.
    kRequired,
    kNotMissing,  // It is none of `values`.
    kValid,       // It is one of `values`, if there are any, and has the pattern `argument`, if there is one.
    kMinimum,
    kAbove,
    kMaximum,
    kBelow,
    kMultipleOf,
    kMinSize,
    kMaxSize,
    kUniqueItems,
    kFormat,
    // These judge rows together.
    kUnique,
    kReference,
    kRowCount,
    kQuery,  // `argument` gives one number, which the thresholds judge.
    kFresh,
  };

  Kind kind = Kind::kRequired;
  std::string keyword;  // The standard's.
  std::vector<ValuePath> columns = {};
  std::string argument = {};
  std::vector<std::optional<std::string>> values = {};
  std::string zone = {};  // Of times that name none. Empty for UTC.
  // Of a reference: the other table, as the contract names it, and its columns.
  std::string parent = {};
  std::vector<ValuePath> parent_columns = {};
  std::int64_t max_age_ms = 0;  // Of kFresh.
  // If there are any, they judge how many rows of the whole table fail it. Else none may.
  std::vector<Threshold> thresholds = {};
  bool is_percent = false;
  bool only_warns = false;

  bool IsOfOneRow() const { return kind < Kind::kUnique; }
  bool MeasuresTable() const { return kind == Kind::kRowCount || kind == Kind::kQuery; }
  // "amount: minimum 0". Clauses that differ in meaning differ in it, as long as it lists all `values`.
  std::string Text(std::size_t max_values = 8) const;
};

// Something that readers are told, and that Lochan does not enforce.
struct Promise {
  ValuePath path;
  std::string what;
  std::string terms;  // Equal for two that mean the same.

  auto operator<=>(const Promise&) const = default;
};

struct Contract {
  std::string id;
  std::string name;
  std::string version;
  std::string status;
  std::string owner = {};
  std::string object = {};             // The one in its schema that the rest is about.
  std::string physical_name = {};      // Of that object.
  bool has_loose_dates = false;        // Before version 3.1 of the standard, `date` stood for times too.
  std::vector<Element> elements = {};  // Each before those inside it.
  std::vector<Clause> clauses = {};
  std::vector<std::string> unenforced = {};  // What else it asks for, each with the reason.
  std::vector<Promise> promises = {};        // Those of them that a later version must keep.
};

// How to pick among several objects: the one that is `named`, else one that has the table's name.
struct ObjectChoice {
  std::string named = {};
  std::string otherwise = {};  // Goes before the table's name, if the contract has it.
  TableName table = {};
};

// Throws kSyntax, kInvalid or kLimit. `source` names the text in those errors.
Contract ReadContract(const std::string& yaml, const std::string& source, const ObjectChoice& choice);
// The one in a table's properties, if there is one.
std::optional<Contract> StoredContract(const Properties& properties, const std::string& table);

// Major, minor and patch. Nullopt unless it starts with a number, after an optional "v".
std::optional<std::vector<std::int64_t>> VersionNumbers(const std::string& version);

}  // namespace lochan::governance
