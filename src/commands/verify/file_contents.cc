#include "commands/verify/file_contents.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "engine/task_snapshot.h"

namespace lochan::commands {
namespace {

// Columns that are measured beside the table's own take their ids from here down.
constexpr std::int32_t kRowsId = -1;

FieldId PartitionId(std::size_t index) { return FieldId{kRowsId - 1 - static_cast<std::int32_t>(index)}; }

// What a file lacks then reads as NULL.
void MakeOptional(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.required = false;
    field.initial_default.reset();
    if (field.type.kind == TypeKind::kStruct) MakeOptional(field.type.children);
  }
}

class Comparison {
 public:
  Comparison(Context& context, const Snapshot& snapshot, const ScanTask& task)
      : context_(context),
        snapshot_(snapshot),
        schema_(snapshot.Definition().schema),
        task_(task),
        file_(task.file) {}

  std::vector<std::string> Run() {
    const Measures stored = Measure({});
    const std::int64_t rows = stored.at(FieldId{kRowsId}).value_count.value_or(0);
    if (file_.record_count.value_or(rows) != rows)
      mismatches_.push_back(
          fmt::format("it has {} rows, and the metadata says {}", rows, *file_.record_count));
    for (std::size_t i = 0; i < file_.spec->size(); ++i) {
      if (stored.contains(PartitionId(i))) ComparePartition(i, stored.at(PartitionId(i)));
    }
    // Statistics may be of all the rows, or of those that are left.
    const Measures live = task_.deletes.empty() ? stored : Measure(task_.deletes);
    for (const ColumnStats& claim : file_.stats) {
      if (!stored.contains(claim.field) || IsPartitionOnly(stored.at(claim.field))) continue;
      CompareBounds(claim, live.at(claim.field));
      if (task_.deletes.empty()) CompareCounts(claim, stored.at(claim.field));
    }
    return std::move(mismatches_);
  }

 private:
  using Measures = std::map<FieldId, ColumnStats>;

  // The engine is told nothing of the file that it could take on trust.
  Measures Measure(std::vector<std::shared_ptr<const DeleteFile>> deletes) {
    ScanTask bare{.file = file_, .deletes = std::move(deletes)};
    bare.file.record_count.reset();
    bare.file.stats.clear();
    bare.file.partition.clear();
    bare.file.spec = std::make_shared<PartitionSpec>();
    TableDefinition definition{.schema = schema_};
    MakeOptional(definition.schema.columns);

    std::vector<Field> columns = definition.schema.columns;
    std::vector<std::string> items = {"*", "true"};
    columns.push_back({.id = FieldId{kRowsId}, .type = {TypeKind::kBoolean}});
    for (std::size_t i = 0; i < file_.spec->size(); ++i) {
      const auto& [source, transform, name] = file_.spec->at(i);
      const Field* field = schema_.FindField(source);
      if (field == nullptr || transform.kind == TransformKind::kVoid ||
          transform.kind == TransformKind::kUnknown)
        continue;
      columns.push_back({.id = PartitionId(i), .type = transform.ResultType(field->type)});
      items.push_back(ValueSql(source, transform));
    }
    const sql::SqlText rows = context_.engine.Lend(engine::StoredRelation{
        file_.location,
        engine::MakeTaskSnapshot(std::move(definition), snapshot_.Mapping(), {std::move(bare)})});
    Measures measures;
    for (ColumnStats& stats : context_.engine.Measure(
             fmt::format("SELECT {} FROM ", fmt::join(items, ", ")) + rows + " AS t", columns))
      measures.emplace(stats.field, std::move(stats));
    context_.engine.EndStatement();
    return measures;
  }

  std::string ValueSql(FieldId source, const Transform& transform) const {
    std::string value = "t";
    for (const Field* field : schema_.PathTo(source)) value += "." + sql::QuoteName(field->name);
    if (transform.kind == TransformKind::kIdentity) return value;
    return fmt::format("lochan_transform({}, {}, {})", value, static_cast<int>(transform.kind),
                       transform.argument);
  }

  // A file need not hold a column whose value is its partition's.
  bool IsPartitionOnly(const ColumnStats& actual) const {
    return actual.null_count == actual.value_count &&
           std::ranges::any_of(*file_.spec, [&](const PartitionField& field) {
             return field.source == actual.field && field.transform == Transform();
           });
  }

  void ComparePartition(std::size_t index, const ColumnStats& actual) {
    const PartitionField& field = file_.spec->at(index);
    const Value& claim = file_.partition.at(index);
    const bool has_values = actual.null_count != actual.value_count;
    if (!has_values && (IsNull(claim) || field.transform == Transform())) return;
    const auto is_claim = [&](const std::optional<Value>& bound) {
      return bound && Compare(*bound, claim) == 0;
    };
    const bool agrees = !IsNull(claim) && actual.null_count == 0 &&
                        (IsNan(claim) ? actual.nan_count == actual.value_count
                                      : is_claim(actual.lower) && is_claim(actual.upper) &&
                                            actual.nan_count.value_or(0) == 0);
    if (agrees) return;
    mismatches_.push_back(fmt::format("it has rows outside its partition {}={}", field.name,
                                      PartitionValueText(claim, field, schema_)));
  }

  void CompareBounds(const ColumnStats& claim, const ColumnStats& actual) {
    const Type& type = schema_.FindField(claim.field)->type;
    if (!type.IsOrdered()) return;
    const auto compare = [&](const std::optional<Value>& bound, const std::optional<Value>& value,
                             bool is_lower) {
      if (!bound || !value || IsNan(*bound) ||
          (is_lower ? Compare(*value, *bound) >= 0 : Compare(*value, *bound) <= 0))
        return;
      mismatches_.push_back(fmt::format("column {} holds {}, which is {} its bound {}",
                                        schema_.DottedName(claim.field), ToText(*value, type),
                                        is_lower ? "below" : "above", ToText(*bound, type)));
    };
    compare(claim.lower, actual.lower, true);
    compare(claim.upper, actual.upper, false);
  }

  void CompareCounts(const ColumnStats& claim, const ColumnStats& actual) {
    const auto compare = [&](std::optional<std::int64_t> said, std::optional<std::int64_t> found,
                             const char* what) {
      if (!said || *said == found.value_or(0)) return;
      mismatches_.push_back(fmt::format("column {} has {} {}, and the metadata says {}",
                                        schema_.DottedName(claim.field), found.value_or(0), what, *said));
    };
    // Writers differ on whether the fields of a NULL struct count.
    if (schema_.PathTo(claim.field).size() > 1) return;
    compare(claim.null_count, actual.null_count, "NULLs");
    compare(claim.nan_count, actual.nan_count, "NaNs");
  }

  Context& context_;
  const Snapshot& snapshot_;
  const Schema& schema_;
  const ScanTask& task_;
  const DataFile& file_;
  std::vector<std::string> mismatches_;
};

}  // namespace

std::vector<std::string> CompareContents(Context& context, const Snapshot& snapshot, const ScanTask& task) {
  return Comparison(context, snapshot, task).Run();
}

}  // namespace lochan::commands
