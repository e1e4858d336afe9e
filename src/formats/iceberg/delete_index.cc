#include "formats/iceberg/delete_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "formats/iceberg/dropped_columns.h"
#include "formats/iceberg/errors.h"

namespace lochan::iceberg {
namespace {

using Kind = DeleteFile::Kind;
using Op = Predicate::Op;

bool IsUnpartitioned(const PartitionSpec& spec) {
  return std::ranges::all_of(
      spec, [](const PartitionField& field) { return field.transform.kind == TransformKind::kVoid; });
}

// Adds the last field of `path`, inside copies of the structs that hold it.
void AddPath(std::span<const Field* const> path, std::vector<Field>& fields) {
  auto field = std::ranges::find(fields, path.front()->id, &Field::id);
  if (field == fields.end()) {
    field = fields.insert(field, *path.front());
    if (path.size() > 1) field->type.children.clear();
  }
  if (path.size() > 1) AddPath(path.subspan(1), field->type.children);
}

// What the statistics of an equality delete file say of its keys. Bounds of floats leave out NaN.
Predicate KeyRanges(const ManifestEntry& deletes, const Schema& schema) {
  std::vector<Predicate> tests;
  for (const FieldId id : deletes.equality_ids) {
    const ColumnStats* stats = deletes.file.FindStats(id);
    if (stats == nullptr || !stats->lower || !stats->upper || Compare(*stats->lower, *stats->upper) > 0 ||
        schema.FindField(id)->type.IsFloatingPoint()) {
      continue;
    }
    Predicate possible =
        Predicate::And({{Op::kGreaterOrEqual, id, {*stats->lower}}, {Op::kLessOrEqual, id, {*stats->upper}}});
    if (stats->null_count != 0) possible = Predicate::Or({possible, {Op::kIsNull, id}});
    tests.push_back(std::move(possible));
  }
  return Predicate::And(std::move(tests));
}

bool IsVector(const std::shared_ptr<const DeleteFile>& file) { return file->kind == Kind::kVector; }

}  // namespace

DeleteIndex::DeleteIndex(const ManifestSet& manifests, const TableMetadata& metadata,
                         const ManifestChoice& wants_manifest)
    : schema_(manifests.GetSchema()), metadata_(metadata) {
  const auto wants = [&](const ManifestFile& manifest) {
    return manifest.holds_deletes && wants_manifest(manifest);
  };
  manifests.VisitLive({.wants_manifest = wants, .columns = AllLeaves(schema_)},
                      [&](ManifestEntry entry) { Add(std::move(entry)); });
}

StatsColumns DeleteIndex::WithKeyColumns(StatsColumns columns) const {
  for (const auto& [ids, fields] : key_columns_) {
    for (const FieldId id : ids) {
      const Field* field = schema_.FindField(id);
      if (field != nullptr && std::ranges::count(columns, field) == 0) columns.push_back(field);
    }
  }
  std::ranges::sort(columns, {}, &Field::id);
  return columns;
}

ScanTask DeleteIndex::TaskOf(ManifestEntry data) const {
  ScanTask task{.file = std::move(data.file)};
  const auto search = [&](const Scope& scope) {
    for (const Indexed& deletes : scope) {
      // Equality deletes spare the rows of their own commit; position deletes do not.
      const bool applies = deletes.file->kind == Kind::kEquality
                               ? data.sequence_number < deletes.sequence_number &&
                                     MatchFile(deletes.keys, schema_, task.file) != Match::kNone
                               : data.sequence_number <= deletes.sequence_number;
      if (applies) task.deletes.push_back(deletes.file);
    }
  };
  search(global_);
  if (!by_partition_.empty()) {
    const auto partition = by_partition_.find(PartitionKey(task.file.spec_id, task.file.partition));
    if (partition != by_partition_.end()) search(partition->second);
  }
  if (const auto own = by_data_file_.find(task.file.key); own != by_data_file_.end()) search(own->second);

  const auto vectors = std::ranges::count_if(task.deletes, IsVector);
  if (vectors > 1) throw Damaged("a data file has two deletion vectors").At(task.file.location);
  // A vector holds the earlier position deletes too.
  if (vectors == 1)
    std::erase_if(task.deletes, [](const auto& file) { return file->kind == Kind::kPositions; });
  return task;
}

void DeleteIndex::Add(ManifestEntry entry) {
  const bool by_equality = entry.content == Content::kEqualityDeletes;
  DeleteFile deletes{.is_for_one_file = entry.referenced_data_file.has_value()};
  Predicate keys;
  if (by_equality) {
    deletes.kind = Kind::kEquality;
    deletes.key_columns = InFile(entry.file.location, [&] { return KeyColumns(entry.equality_ids); });
    keys = KeyRanges(entry, schema_);
  } else if (entry.vector) {
    deletes.kind = Kind::kVector;
    deletes.offset = entry.vector->offset;
    deletes.length = entry.vector->length;
  }
  Scope& scope = by_equality && IsUnpartitioned(*entry.file.spec) ? global_
                 : entry.referenced_data_file
                     ? by_data_file_[*entry.referenced_data_file]
                     : by_partition_[PartitionKey(entry.file.spec_id, entry.file.partition)];
  deletes.file = std::move(entry.file);
  deletes.file.stats = std::vector<ColumnStats>();
  scope.push_back(
      {std::make_shared<const DeleteFile>(std::move(deletes)), entry.sequence_number, std::move(keys)});
}

std::shared_ptr<const std::vector<Field>> DeleteIndex::KeyColumns(std::vector<FieldId> ids) {
  std::ranges::sort(ids);
  std::shared_ptr<const std::vector<Field>>& known = key_columns_[ids];
  if (known) return known;
  std::vector<Field> columns;
  for (const FieldId id : ids) {
    const Schema schema = SchemaHolding(id, schema_, metadata_);
    const std::vector<const Field*> path = schema.PathTo(id);
    const auto is_collection = [](const Field* field) { return field->type.kind > TypeKind::kStruct; };
    if (path.empty() || std::ranges::any_of(path, is_collection) || path.back()->type.IsNested())
      throw Damaged(
          fmt::format("equality deletes cannot compare the field with the id {}", fmt::underlying(id)));
    AddPath(path, columns);
  }
  known = std::make_shared<const std::vector<Field>>(std::move(columns));
  return known;
}

}  // namespace lochan::iceberg
