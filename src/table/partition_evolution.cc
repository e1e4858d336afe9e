#include "table/partition_evolution.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "lochan/error.h"

namespace lochan {

std::string AddedFieldName(const Schema& schema, const PartitionField& field) {
  const std::string name = MakePartitionField(schema, field.source, field.transform).name;
  return field.transform.argument == 0 ? name : fmt::format("{}_{}", name, field.transform.argument);
}

void AddPartitionField(TableDefinition& definition, FieldId source, Transform transform,
                       const std::string& name) {
  PartitionField field = MakePartitionField(definition.schema, source, transform);
  field.name = name.empty() ? AddedFieldName(definition.schema, field) : name;
  // A void field only holds the place of one that was dropped.
  std::erase_if(definition.partitioning, [&](const PartitionField& old) {
    return old.transform.kind == TransformKind::kVoid && EqualsIgnoreCase(old.name, field.name);
  });
  for (const PartitionField& old : definition.partitioning) {
    if (old.source == source && old.transform == transform) {
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = fmt::format("the table is already partitioned by {}",
                                       PartitionFieldSql(field, definition.schema))});
    }
    if (EqualsIgnoreCase(old.name, field.name)) {
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = fmt::format("a partition field named {} already exists", DisplayName(old.name)),
                   .next = "give the new one another name with AS"});
    }
  }
  definition.partitioning.push_back(std::move(field));
}

const PartitionField* FindPartitionField(const PartitionSpec& spec, FieldId source, Transform transform) {
  const auto found = std::ranges::find_if(spec, [&](const PartitionField& field) {
    return field.source == source && field.transform == transform;
  });
  return found == spec.end() ? nullptr : &*found;
}

void CheckSortField(const Schema& schema, const SortField& field) {
  const std::vector<const Field*> path = schema.PathTo(field.source);
  const auto is_in_struct = [](const Field* outer) { return outer->type.kind == TypeKind::kStruct; };
  const bool is_leaf = std::all_of(path.begin(), path.end() - 1, is_in_struct);
  if (is_leaf && path.back()->type.IsOrdered() && field.transform.Accepts(path.back()->type)) return;
  throw Error(
      ErrorCode::kInvalid,
      {.what = fmt::format("cannot sort by {}: the column {}",
                           PartitionFieldSql({.source = field.source, .transform = field.transform}, schema),
                           is_leaf ? "is " + TypeName(path.back()->type) : "lies inside an array or map"),
       .next = "a sort order takes the columns, transforms and positive numbers that partitioning takes"});
}

std::string SortOrderSql(const SortOrder& order, const Schema& schema) {
  std::vector<std::string> terms;
  for (const SortField& field : order) {
    terms.push_back(fmt::format(
        "{} {} NULLS {}", PartitionFieldSql({.source = field.source, .transform = field.transform}, schema),
        field.descending ? "DESC" : "ASC", field.nulls_first ? "FIRST" : "LAST"));
  }
  return fmt::format("{}", fmt::join(terms, ", "));
}

}  // namespace lochan
