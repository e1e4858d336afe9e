// Whether a table's columns are those that a contract describes. Pure.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "governance/contracts/contract.h"
#include "table/value.h"

namespace lochan::governance {

bool IsLogicalType(std::string_view name);
// The standard's word for it. Empty if there is none.
std::string LogicalTypeOf(const Type& type);

// A `format` is a pattern for texts, or else a range for numbers.
struct ValueFormat {
  std::string_view name;
  std::string_view pattern = {};
  std::string_view least = {};
  std::string_view greatest = {};
};
const ValueFormat* FindFormat(std::string_view name);

bool IsInstant(const Type& type);

// The field that each step reaches, as far as there is one.
std::vector<const Field*> FollowPath(const Schema& schema, const ValuePath& path);
// Null if the path leads nowhere.
const Field* FieldAt(const Schema& schema, const ValuePath& path);
// A value that a contract lists or bounds by. Any number will do for a numeric type, and is given as a
// DOUBLE.
std::optional<Value> StatedValue(const std::string& text, const Type& type);

// Throws kViolation, naming `table`, unless each element is there with its type and each clause can be
// judged.
void RequireFit(const Contract& contract, const Schema& schema, const std::string& table);
// For a commit by another engine, whose rows nobody checks. Also throws if it lifts the NOT NULL of a field
// that the contract requires, or gives the name of one that it has to another field.
void RequireStillFits(const Contract& contract, const Schema& before, const Schema& after,
                      const std::string& table);

}  // namespace lochan::governance
