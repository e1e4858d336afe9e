#include "formats/delta/evolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/delta/definition.h"
#include "formats/delta/iceberg_compat.h"
#include "formats/delta/properties.h"
#include "formats/delta/stats_columns.h"
#include "formats/delta/type_names.h"
#include "lochan/error.h"
#include "table/partition_evolution.h"

namespace lochan::delta {
namespace {

constexpr const char* kRewrite = "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT";

Error Unsupported(std::string what, std::string next) {
  return {ErrorCode::kUnsupported, {.what = std::move(what), .next = std::move(next)}};
}

std::string SetFirst(std::string_view property, std::string_view value) {
  return fmt::format("first run ALTER TABLE ... SET TBLPROPERTIES ('{}' = '{}')", property, value);
}

bool IsSameType(const Type& a, const Type& b) { return a.IsNested() ? a.kind == b.kind : a == b; }

void CheckTypeChange(const Field& old, const Type& type, const TextMap& configuration) {
  if (IsSameType(old.type, type) || old.type.kind == TypeKind::kUnknown) return;
  const std::string change =
      fmt::format("{} from {} to {}", DisplayName(old.name), TypeName(old.type), TypeName(type));
  if (!IsWidening(old.type, type))
    throw Unsupported(fmt::format("Delta cannot change {}: it only widens types", change), kRewrite);
  if (!IsOn(configuration, kWideningKey)) {
    throw Unsupported(fmt::format("changing {} needs the Delta feature typeWidening", change),
                      SetFirst(kWideningKey, "true"));
  }
}

void CheckFieldsKept(const std::vector<Field>& before, const std::vector<Field>& after,
                     const TextMap& configuration) {
  for (const Field& old : before) {
    const auto kept = std::ranges::find(after, old.id, &Field::id);
    const bool is_kept = kept != after.end() && kept->StoredName() == old.StoredName();
    if (!is_kept && ReadMappingMode(configuration) == MappingMode::kNone) {
      throw Unsupported(
          fmt::format("dropping or renaming {} needs the Delta feature columnMapping", DisplayName(old.name)),
          SetFirst(kMappingKey, "name"));
    }
    if (kept == after.end()) continue;
    if (!is_kept) {
      throw Unsupported(fmt::format("{} cannot be renamed as column mapping begins", DisplayName(old.name)),
                        "COMMIT between the two");
    }
    CheckTypeChange(old, kept->type, configuration);
    CheckFieldsKept(old.type.children, kept->type.children, configuration);
  }
}

// The log holds partition values as text, which would mean other values, or none, under most wider types.
void CheckPartitioningKept(const TableDefinition& before, const TableDefinition& after) {
  if (!std::ranges::equal(before.partitioning, after.partitioning, HasOneRule))
    throw Unsupported("Delta cannot change the partitioning of a table in place", kRewrite);
  for (const PartitionField& field : before.partitioning) {
    const Field& old = *before.schema.FindField(field.source);
    const Type& type = after.schema.FindField(field.source)->type;
    if (type.kind <= TypeKind::kLong || (type.kind == old.type.kind && type.scale == old.type.scale))
      continue;
    throw Unsupported(
        fmt::format("the partition column {} cannot change to {}", DisplayName(old.name), TypeName(type)),
        kRewrite);
  }
}

// A field may have gone, even with no column mapping: a restore takes out those that were added since.
bool FitFields(const std::vector<Field>& past, const std::vector<Field>& present) {
  return std::ranges::all_of(past, [&](const Field& old) {
    const auto kept = std::ranges::find(present, old.StoredName(), &Field::StoredName);
    return kept == present.end() || old.type.kind == TypeKind::kUnknown || IsWidening(old.type, kept->type) ||
           (IsSameType(old.type, kept->type) && FitFields(old.type.children, kept->type.children));
  });
}

// "Clustered Table": every file has statistics for the clustering columns.
void CheckClusteringHasStats(const TableDefinition& before, const TableDefinition& after) {
  if (before.clustering == after.clustering) return;
  const std::set<FieldId> indexed = IndexedFields(before);
  for (const FieldId id : after.clustering) {
    if (indexed.contains(id) || before.schema.FindField(id) == nullptr) continue;
    throw Unsupported(fmt::format("cannot CLUSTER BY {}: the table keeps no statistics for it",
                                  after.schema.DottedName(id)),
                      SetFirst(kStatsColumnsKey, "..."));
  }
}

std::vector<std::string> StoredPartitionNames(const TableDefinition& definition) {
  std::vector<std::string> names;
  for (const Field& column : PartitionFields(definition)) names.push_back(column.StoredName());
  return names;
}

}  // namespace

void CheckEvolution(const TableDefinition& before, const TableDefinition& after) {
  const TextMap configuration = AsConfiguration(after.properties);
  const MappingMode old_mode = ReadMappingMode(AsConfiguration(before.properties));
  const MappingMode mode = ReadMappingMode(configuration);
  if (mode != old_mode && (old_mode != MappingMode::kNone || mode != MappingMode::kName)) {
    throw Unsupported(
        fmt::format("{} can only change from none to name: the files would not fit", kMappingKey), kRewrite);
  }
  CheckFieldsKept(before.schema.columns, after.schema.columns, configuration);
  CheckCompatibleEvolution(before, after);
  CheckPartitioningKept(before, after);
  CheckClusteringHasStats(before, after);
  if (after.properties.contains(kDistributionKey) && !before.properties.contains(kDistributionKey))
    throw NoWriteOrder();
}

bool FitsFilesOf(const TableDefinition& past, const TableDefinition& present) {
  const auto is_kept = [&](const Field& old) {
    return std::ranges::count(present.schema.columns, old.StoredName(), &Field::StoredName) > 0;
  };
  return std::ranges::any_of(past.schema.columns, is_kept) &&
         FitFields(past.schema.columns, present.schema.columns) &&
         StoredPartitionNames(past) == StoredPartitionNames(present);
}

}  // namespace lochan::delta
