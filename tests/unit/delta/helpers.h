// What the Delta tests share.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "lochan/error.h"
#include "table/snapshot.h"

namespace lochan::delta {

// Matches a function that throws an Error with this code, and with `part` in its message.
inline auto Fails(ErrorCode code, const std::string& part) {
  return ::testing::Throws<Error>(
      ::testing::AllOf(::testing::Property(&Error::Code, code),
                       ::testing::Property(&Error::what, ::testing::HasSubstr(part))));
}

using Columns = std::vector<std::pair<std::string, Type>>;

inline Schema MakeSchema(const Columns& columns) {
  Schema schema;
  for (const auto& [name, type] : columns) schema.AddColumn({.name = name, .type = type});
  return schema;
}

// By the first column.
inline TableDefinition Partitioned(const Columns& columns) {
  TableDefinition definition{.schema = MakeSchema(columns)};
  definition.partitioning.push_back({.source = definition.schema.columns[0].id, .name = columns[0].first});
  return definition;
}

}  // namespace lochan::delta
