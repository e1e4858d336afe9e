// The Avro record HoodieDeleteRecordList, which a delete block holds without its schema. Pure.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/value.h"

namespace lochan::hudi {

struct DeletedKey {
  std::string key;
  Value ordering = {};  // NULL if the delete wins whatever the row has.
};

// `ordering_type` is null if the table is not ordered by a column. Throws kCorrupt or kUnsupported.
std::vector<DeletedKey> DecodeDeleteList(std::string_view bytes, const Type* ordering_type);

// With no orderings.
std::string EncodeDeleteList(const std::string& partition_path, const std::vector<std::string>& keys);

}  // namespace lochan::hudi
