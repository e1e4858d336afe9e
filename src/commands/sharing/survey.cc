#include "commands/sharing/survey.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/secrets.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/row_tracking.h"
#include "formats/delta/type_names.h"
#include "storage/location.h"
#include "table/changes.h"
#include "table/file_groups.h"
#include "table/lineage.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kFootersAtOnce = 256;
constexpr std::size_t kSurveyBytes = 400;

void AppendFieldsKey(const std::vector<Field>& fields, std::string& key) {
  for (const Field& field : fields) {
    key += fmt::format("({} {:?} {:?} {} {}", fmt::underlying(field.id), field.name, field.stored_name,
                       field.type.IsNested() ? "" : TypeName(field.type), field.initial_default.has_value());
    AppendFieldsKey(field.type.children, key);
    key += ')';
  }
}

// Whether it is one of the columns that the formats keep in files for themselves.
bool IsBookkeeping(const std::string& name) {
  const auto is_among = [&](const std::vector<Field>& columns) {
    return std::ranges::count(columns, name, &Field::name) > 0;
  };
  return is_among(StampColumns()) || is_among(LineageColumns()) || name == ChangeTypeColumn().name ||
         delta::IsLineageName(name);
}

std::string ObstacleIn(const ScanTask& task) {
  if (task.file.logs) return "it has changes in logs, which its files alone do not show";
  if (task.file.format != FileFormat::kParquet) return "it has a data file that is not Parquet";
  for (const auto& deletes : task.deletes) {
    if (deletes->kind == DeleteFile::Kind::kEquality) return "it has equality deletes";
    if (deletes->kind == DeleteFile::Kind::kPositions && deletes->file.format != FileFormat::kParquet)
      return "it has a delete file that is not Parquet";
  }
  return "";
}

bool CanCarry(const Field& column, const Value* value) {
  if (value == nullptr) return false;
  try {
    const TableDefinition alone{.schema = Schema{.columns = {column}},
                                .partitioning = {PartitionField{.source = column.id}}};
    delta::PartitionColumns(alone).Serialize({*value});
    return true;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kBadValue) throw;
    return false;
  }
}

Survey SurveyOfMetadata(const TableDefinition& definition, const ScanTask& task) {
  Survey survey{.obstacle = ObstacleIn(task),
                .has_deletes = !task.deletes.empty(),
                .totals = {1, task.file.size_bytes}};
  for (const PartitionField& field : definition.partitioning) {
    const Field* column = definition.schema.FindField(field.source);
    if (column == nullptr || field.transform != Transform()) continue;
    if (!CanCarry(*column, task.file.IdentityValue(column->id))) survey.unfit_partitions.insert(column->id);
  }
  // The file's path may tell the value, even if the file does not.
  survey.holds_dropped_columns = std::ranges::any_of(*task.file.spec, [&](const PartitionField& field) {
    return field.transform.kind != TransformKind::kVoid &&
           definition.schema.FindField(field.source) == nullptr;
  });
  return survey;
}

}  // namespace

void Survey::Add(const Survey& other) {
  if (obstacle.empty()) obstacle = other.obstacle;
  has_deletes |= other.has_deletes;
  defies_names |= other.defies_names;
  defies_ids |= other.defies_ids;
  defies_stored_names |= other.defies_stored_names;
  has_narrower_types |= other.has_narrower_types;
  needs_widening |= other.needs_widening;
  holds_dropped_columns |= other.holds_dropped_columns;
  only_in_partitions.insert(other.only_in_partitions.begin(), other.only_in_partitions.end());
  unfit_partitions.insert(other.unfit_partitions.begin(), other.unfit_partitions.end());
  totals = {totals.files + other.totals.files, totals.bytes + other.totals.bytes};
}

std::string ColumnsKey(const Snapshot& snapshot) {
  const TableDefinition& definition = snapshot.Definition();
  std::string key;
  AppendFieldsKey(definition.schema.columns, key);
  for (const PartitionField& field : definition.partitioning)
    key += PartitionFieldSql(field, definition.schema);
  for (const FieldNames& entry : snapshot.Mapping().names) key += fmt::format("{}", entry.names);
  return Digest(key);
}

std::shared_ptr<const Survey> Surveyor::Of(const Snapshot& snapshot, FileCheck& check) {
  const Subject& table = check.GetTable();
  const std::string key = fmt::format("{} {} {} {}", table.uuid, table.folder, ColumnsKey(snapshot),
                                      fmt::underlying(snapshot.Version().value_or(VersionId{-1})));
  if (auto known = known_.Find(key); known && !known->has_borrowed_files) return known;
  const TaskSource all = [&](const std::function<void(ScanTask)>& visit) { snapshot.Scan({}, visit); };
  auto survey = std::make_shared<const Survey>(Of(snapshot, all, check));
  known_.Insert(key, survey, kSurveyBytes);
  return survey;
}

Survey Surveyor::Of(const Snapshot& columns, const TaskSource& tasks, FileCheck& check) {
  const std::string columns_key = ColumnsKey(columns);
  Survey survey;
  std::vector<DataFile> waiting;
  const auto read_footers = [&] {
    std::vector<Survey> found(waiting.size());
    const std::size_t threads = waiting.empty() ? 1 : store_.Concurrency(waiting.front().location);
    ParallelFor(
        waiting.size(),
        [&](std::size_t i) { found[i] = OfFooter(columns, columns_key, std::move(waiting[i])); }, threads);
    for (const Survey& one : found) survey.Add(one);
    waiting.clear();
  };
  tasks([&](ScanTask task) {
    check.Require(task);
    survey.Add(SurveyOfMetadata(columns.Definition(), task));
    if (survey.obstacle.empty()) waiting.push_back(std::move(task.file));
    if (waiting.size() == kFootersAtOnce) read_footers();
  });
  read_footers();
  survey.has_borrowed_files = check.HasPassedOthers();
  return survey;
}

Survey Surveyor::OfFooter(const Snapshot& columns, const std::string& columns_key, DataFile file) {
  const std::string key = Digest(fmt::format("{} {} {}", columns_key, file.size_bytes, file.location));
  if (const auto known = known_.Find(key)) return *known;
  const Footers footers = ReadFooters(store_, cancellation_, columns, std::span(&file, 1));
  const Schema& schema = columns.Definition().schema;
  Survey survey{.defies_names = !footers.traits.defies_names.empty() || footers.has_other_case,
                .defies_ids = !footers.traits.defies_ids.empty(),
                .defies_stored_names = footers.defies_stored_names,
                .holds_dropped_columns = footers.has_dropped_fields ||
                                         !std::ranges::all_of(footers.unread_columns, IsBookkeeping)};
  for (const auto& [column, where] : footers.only_in_partitions) survey.only_in_partitions.insert(column);
  if (footers.left_to_default) {
    survey.obstacle = fmt::format("some rows are older than {}, and would show NULL for its default",
                                  schema.DottedName(*footers.left_to_default));
  }
  for (const auto& [field, other] : footers.traits.other_types) {
    const bool is_widening = delta::IsWidening(other.stored, schema.FindField(field)->type);
    survey.has_narrower_types |= is_widening;
    survey.needs_widening |= !other.is_held;
    if (!other.is_held && !is_widening)
      survey.obstacle = fmt::format("a file has {} as {}", schema.DottedName(field), TypeName(other.stored));
  }
  known_.Insert(key, std::make_shared<const Survey>(survey), kSurveyBytes);
  return survey;
}

void FileCheck::Require(const std::string& location) {
  if (!table_.folder.empty() && IsWithin(location, table_.folder)) return;
  const std::string parent(ParentFolder(location));
  if (passed_.contains(parent)) return;
  try {
    stranger_.RequireBorrowed(parent, stranger_.TermsOf(table_));
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kDenied) throw;
    throw governance::Denied("it has files outside its own folder, which may not be shared through it",
                             fmt::format("its owner can {}", kRewriteFiles));
  }
  passed_.insert(parent);
}

void FileCheck::Require(const ScanTask& task) {
  Require(task.file.location);
  for (const auto& deletes : task.deletes) Require(deletes->file.location);
}

}  // namespace lochan::commands
