#include "commands/rows/dynamic_overwrite.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "commands/listing.h"
#include "commands/rows/change_query.h"
#include "table/refs.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

constexpr const char* kOld = "__lochan_old";

struct PartitionOrder {
  bool operator()(const PartitionValues& a, const PartitionValues& b) const {
    return std::ranges::lexicographical_compare(a, b, [](const Value& x, const Value& y) {
      return IsNull(x) || IsNull(y) ? !IsNull(y) : Compare(x, y) < 0;
    });
  }
};

using Partitions = std::set<PartitionValues, PartitionOrder>;

// A filter that every row of these partitions passes.
Predicate Around(const Partitions& partitions, const PartitionSpec& spec) {
  std::vector<Predicate> tests;
  for (std::size_t i = 0; i < spec.size(); ++i) {
    if (spec[i].transform.kind != TransformKind::kIdentity) continue;
    Partitions distinct;
    for (const PartitionValues& values : partitions) distinct.insert({values[i]});
    std::vector<Predicate> choices;
    Predicate listed{.op = Predicate::Op::kIn, .field = spec[i].source};
    for (const PartitionValues& one : distinct) {
      if (IsNull(one[0])) {
        choices.push_back({.op = Predicate::Op::kIsNull, .field = spec[i].source});
      } else {
        listed.values.push_back(one[0]);
      }
    }
    if (!listed.values.empty()) choices.push_back(std::move(listed));
    tests.push_back(Predicate::Or(std::move(choices)));
  }
  return Predicate::And(std::move(tests));
}

SqlText PartitionValueOf(const PartitionField& field, const Schema& schema) {
  std::string value = kOld;
  for (const Field* step : schema.PathTo(field.source)) value += "." + sql::QuoteName(step->name);
  if (field.transform.kind == TransformKind::kIdentity) return value;
  return fmt::format("lochan_transform({}, {}, {})", value, fmt::underlying(field.transform.kind),
                     field.transform.argument);
}

void DeleteRowByRow(Context& context, const sql::Name& table, TableWrite& write,
                    const Partitions& partitions) {
  const TableDefinition& definition = write.Target().snapshot->Definition();
  std::vector<Field> columns;
  std::vector<Row> rows(partitions.size());
  Items tests;
  for (std::size_t i = 0; i < definition.partitioning.size(); ++i) {
    const PartitionField& field = definition.partitioning[i];
    if (field.transform.kind == TransformKind::kVoid) continue;
    columns.push_back({.name = fmt::format("p{}", i),
                       .type = field.transform.ResultType(definition.schema.FindField(field.source)->type)});
    tests.push_back(PartitionValueOf(field, definition.schema) + " IS NOT DISTINCT FROM written." +
                    columns.back().name);
    auto row = rows.begin();
    for (const PartitionValues& values : partitions) (row++)->push_back({values[i]});
  }
  const SqlText written = context.engine.Lend(Listing(std::move(columns), std::move(rows))) + " AS written";
  ChangeQuery(context, write, {table, kOld}).DeleteWhere({}, written, Join(tests, " AND "));
}

}  // namespace

void ClearWrittenPartitions(Context& context, const sql::Name& table, TableWrite& write) {
  Partitions partitions;
  for (const DataFile& file : write.CloseFiles()) partitions.insert(file.partition);
  if (partitions.empty()) return;

  const Snapshot& snapshot = *write.Target().snapshot;
  std::vector<DataFile> replaced;
  bool has_other_specs = false;
  const Predicate filter = Around(partitions, snapshot.Definition().partitioning);
  snapshot.Scan({.filter = filter}, [&](ScanTask task) {
    has_other_specs = has_other_specs || *task.file.spec != snapshot.Definition().partitioning;
    if (!has_other_specs && partitions.contains(task.file.partition))
      replaced.push_back(std::move(task.file));
  });
  if (has_other_specs) return DeleteRowByRow(context, table, write, partitions);
  write.Note(kReplacesPartitionsKey, "true");
  write.RemoveFiles(std::move(replaced), filter);
}

}  // namespace lochan::commands
