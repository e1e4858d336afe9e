#include "engine/row_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/amounts.h"
#include "engine/defaults.h"

namespace lochan::engine {

// A file with a FIXED field waits in memory, where its pages are unpacked again.
std::int64_t ReachableFileBytes(const std::vector<Field>& columns, std::int64_t target_bytes) {
  for (const Field& field : columns) {
    if (field.type.kind == TypeKind::kFixed) return std::min(target_bytes, 32 * kMebibyte);
    target_bytes = ReachableFileBytes(field.type.children, target_bytes);
  }
  return target_bytes;
}

sql::SqlText StoreAs(const sql::SqlText& value, const Field& column) {
  return "lochan_store((" + value +
         fmt::format("), {}, NULL::{}{})", sql::QuoteString(column.name), EngineTypeName(column.type),
                     InnerDefaults(column.type));
}

std::string EngineTypeName(const Type& type) {
  switch (type.kind) {
    case TypeKind::kTimestamp: return "TIMESTAMP";
    case TypeKind::kTimestampTz: return "TIMESTAMPTZ";
    case TypeKind::kString: return "VARCHAR";
    case TypeKind::kFixed:
    case TypeKind::kBinary: return "BLOB";
    // With no reference system stated, it would take shapes of any.
    case TypeKind::kGeometry:
    case TypeKind::kGeography:
      return TypeName({.kind = type.kind,
                       .crs = type.crs.empty() ? std::string(kDefaultCrs) : type.crs,
                       .edges = type.edges.empty() && type.kind == TypeKind::kGeography
                                    ? std::string(kDefaultEdges)
                                    : type.edges});
    case TypeKind::kList: return EngineTypeName(type.children[0].type) + "[]";
    case TypeKind::kMap:
      return fmt::format("MAP({}, {})", EngineTypeName(type.children[0].type),
                         EngineTypeName(type.children[1].type));
    case TypeKind::kStruct: {
      std::vector<std::string> fields;
      fields.reserve(type.children.size());
      for (const Field& field : type.children) {
        fields.push_back(sql::QuoteName(field.name) + " " + EngineTypeName(field.type));
      }
      return fmt::format("STRUCT({})", fmt::join(fields, ", "));
    }
    default: return TypeName(type);
  }
}

}  // namespace lochan::engine
