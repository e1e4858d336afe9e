#include "table/pruning.h"

#include <algorithm>

#include "table/column_domain.h"

namespace lochan {
namespace {

using Op = Predicate::Op;

// Tells a column's domain what is known of it.
using Evidence = std::function<void(const Field&, ColumnDomain&)>;

Match Evaluate(const Predicate& filter, const Schema& schema, const Evidence& evidence);

// One operand that comes out as `decisive` settles the whole; `unanimous` takes all of them.
Match EvaluateOperands(const Predicate& filter, const Schema& schema, const Evidence& evidence,
                       Match decisive, Match unanimous) {
  Match result = unanimous;
  for (const Predicate& operand : filter.operands) {
    const Match match = Evaluate(operand, schema, evidence);
    if (match == decisive) return decisive;
    if (match == Match::kMaybe) result = Match::kMaybe;
  }
  return result;
}

Match Evaluate(const Predicate& filter, const Schema& schema, const Evidence& evidence) {
  switch (filter.op) {
    case Op::kTrue: return Match::kAll;
    case Op::kFalse: return Match::kNone;
    case Op::kUnknown: return Match::kMaybe;
    case Op::kAnd: return EvaluateOperands(filter, schema, evidence, Match::kNone, Match::kAll);
    case Op::kOr: return EvaluateOperands(filter, schema, evidence, Match::kAll, Match::kNone);
    default: break;
  }
  const Field* field = schema.FindField(filter.field);
  if (field == nullptr || field->type.IsNested()) return Match::kMaybe;
  ColumnDomain domain(field->type);
  evidence(*field, domain);
  return domain.Judge(filter);
}

PartitionRange RangeOf(const Value& value) {
  PartitionRange range{.may_have_null = IsNull(value), .may_have_nan = IsNan(value)};
  if (!range.may_have_null && !range.may_have_nan) range.lower = range.upper = value;
  return range;
}

void NarrowByFile(const DataFile& file, const Field& field, ColumnDomain& domain) {
  bool is_constant = false;
  if (file.spec && file.spec->size() == file.partition.size()) {
    for (std::size_t i = 0; i < file.partition.size(); ++i) {
      const PartitionField& partition = (*file.spec)[i];
      if (partition.source != field.id) continue;
      domain.NarrowByPartitions(partition.transform, RangeOf(file.partition[i]));
      is_constant |= partition.transform.kind == TransformKind::kIdentity;
    }
  }
  // A scan gives such a column its partition value, whatever the file and its statistics hold.
  if (is_constant) return;
  if (const ColumnStats* stats = file.FindStats(field.id)) domain.NarrowByStats(*stats, file.record_count);
}

// Formulas stand only among the terms that must all hold.
bool FormulaExcludes(const Predicate& filter, const DataFile& file) {
  if (filter.formula) return filter.formula->Excludes([&](FieldId id) { return file.IdentityValue(id); });
  return filter.op == Op::kAnd && std::ranges::any_of(filter.operands, [&](const Predicate& term) {
           return FormulaExcludes(term, file);
         });
}

}  // namespace

Match MatchFile(const Predicate& filter, const Schema& schema, const DataFile& file) {
  if (file.record_count == 0) return Match::kNone;
  const Match match = Evaluate(
      filter, schema, [&](const Field& field, ColumnDomain& domain) { NarrowByFile(file, field, domain); });
  return match == Match::kMaybe && FormulaExcludes(filter, file) ? Match::kNone : match;
}

Match MatchPartitions(const Predicate& filter, const Schema& schema, const PartitionSpec& spec,
                      const std::vector<PartitionRange>& ranges) {
  return Evaluate(filter, schema, [&](const Field& field, ColumnDomain& domain) {
    if (ranges.size() != spec.size()) return;
    for (std::size_t i = 0; i < spec.size(); ++i) {
      if (spec[i].source == field.id) domain.NarrowByPartitions(spec[i].transform, ranges[i]);
    }
  });
}

}  // namespace lochan
