// Changes to how a table's new files are partitioned and sorted. Old files keep the spec that they have. Pure
// functions.
#pragma once

#include <string>

#include "table/snapshot.h"

namespace lochan {

// The property that WRITE DISTRIBUTED BY and WRITE ORDERED BY set. It tells engines that run on many machines
// how to deal rows out among their writers.
inline constexpr const char* kDistributionKey = "write.distribution-mode";

// Iceberg's name for a field that a table gains later: id_bucket_16, code_trunc_2, sold_on_month.
std::string AddedFieldName(const Schema& schema, const PartitionField& field);

// Appends a field, which gets the usual name if `name` is empty. Throws kInvalid if the transform does not
// take the column, and kAlreadyExists if the table has such a field, or one of that name.
void AddPartitionField(TableDefinition& definition, FieldId source, Transform transform,
                       const std::string& name);

// Whether they differ in their names at most.
inline bool HasOneRule(const PartitionField& a, const PartitionField& b) {
  return a.source == b.source && a.transform == b.transform;
}

// The field that has this rule, or null.
const PartitionField* FindPartitionField(const PartitionSpec& spec, FieldId source, Transform transform);

// Throws kInvalid if the transform does not take the column.
void CheckSortField(const Schema& schema, const SortField& field);

// As WRITE ORDERED BY spells it: region ASC NULLS FIRST, bucket(16, id) DESC NULLS LAST.
std::string SortOrderSql(const SortOrder& order, const Schema& schema);

}  // namespace lochan
