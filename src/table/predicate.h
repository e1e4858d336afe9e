// A filter on rows, as far as statistics can judge it. Plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "table/schema.h"
#include "table/value.h"

namespace lochan {

// A term that only its maker can evaluate, and only for columns that have one value. Thread-safe.
class Formula {
 public:
  virtual ~Formula() = default;

  // Whether no row can pass. `value_of` gives null for a column whose value is not known.
  virtual bool Excludes(const std::function<const Value*(FieldId)>& value_of) const = 0;
};

// There is no NOT: whoever builds a predicate pushes negation down to the tests. As in SQL, a NULL passes no
// test but kIsNull, and NaN is the greatest number.
struct Predicate {
  enum class Op : std::uint8_t {
    kTrue,
    kFalse,
    kUnknown,  // A term that we cannot express: any row may pass or fail it.
    kAnd,
    kOr,
    kIsNull,
    kNotNull,
    kIn,     // With one value, `=`.
    kNotIn,  // With one value, `<>`.
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kMeetsBox,  // A geometry or geography has a point in the box that `values` give: xmin, ymin, xmax, ymax.
  };

  Op op = Op::kTrue;
  FieldId field{};                              // A leaf, in the sense of ForEachLeaf.
  std::vector<Value> values = {};               // Of the field's type, never NULL.
  std::vector<Predicate> operands = {};         // Of kAnd and kOr.
  std::shared_ptr<const Formula> formula = {};  // Of some kUnknown.

  // These drop constant operands, so the result may be kTrue, kFalse or a lone operand.
  static Predicate And(std::vector<Predicate> operands);
  static Predicate Or(std::vector<Predicate> operands);

  // Whether it tests one field, as opposed to being a constant, unknown, or made of operands.
  bool IsTest() const { return op >= Op::kIsNull; }
  // The fields that it tests, each once.
  std::vector<FieldId> Fields() const;
  Predicate WithoutFormulas() const;

  bool operator==(const Predicate&) const = default;
};

}  // namespace lochan
