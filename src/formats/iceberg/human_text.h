// Partition values as Iceberg's Java library spells them for people. Pure.
#pragma once

#include <string>

#include "table/partitioning.h"

namespace lochan::iceberg {

// `value` is not NULL, and `schema` has the field's source.
std::string HumanText(const Value& value, const PartitionField& field, const Schema& schema);

}  // namespace lochan::iceberg
