#include "table/predicate.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lochan {
namespace {

using Op = Predicate::Op;

// `neutral` is the constant that changes nothing under `op`, and `decisive` the one that settles it.
Predicate Combine(Op op, Op neutral, Op decisive, std::vector<Predicate> operands) {
  Predicate result{.op = op};
  for (Predicate& operand : operands) {
    if (operand.op == decisive) return {.op = decisive};
    if (operand.op == op) {
      std::ranges::move(operand.operands, std::back_inserter(result.operands));
    } else if (operand.op != neutral) {
      result.operands.push_back(std::move(operand));
    }
  }
  if (result.operands.empty()) return {.op = neutral};
  if (result.operands.size() == 1) return std::move(result.operands.front());
  return result;
}

void CollectFields(const Predicate& predicate, std::vector<FieldId>& fields) {
  if (predicate.IsTest() && std::ranges::find(fields, predicate.field) == fields.end()) {
    fields.push_back(predicate.field);
  }
  for (const Predicate& operand : predicate.operands) CollectFields(operand, fields);
}

}  // namespace

Predicate Predicate::And(std::vector<Predicate> operands) {
  return Combine(Op::kAnd, Op::kTrue, Op::kFalse, std::move(operands));
}

Predicate Predicate::Or(std::vector<Predicate> operands) {
  return Combine(Op::kOr, Op::kFalse, Op::kTrue, std::move(operands));
}

Predicate Predicate::WithoutFormulas() const {
  Predicate plain{.op = op, .field = field, .values = values};
  for (const Predicate& operand : operands) plain.operands.push_back(operand.WithoutFormulas());
  return plain;
}

std::vector<FieldId> Predicate::Fields() const {
  std::vector<FieldId> fields;
  CollectFields(*this, fields);
  return fields;
}

}  // namespace lochan
