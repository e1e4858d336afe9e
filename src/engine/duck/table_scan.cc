#include "engine/duck/table_scan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/common/serializer/deserializer.hpp"
#include "duckdb/common/serializer/serializer.hpp"
#include "duckdb/main/database.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/parser/parsed_data/create_table_info.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "duckdb/storage/table_storage_info.hpp"
#include "engine/duck/delete_loader.h"
#include "engine/duck/errors.h"
#include "engine/duck/file_errors.h"
#include "engine/duck/filters.h"
#include "engine/duck/hidden_columns.h"
#include "engine/duck/partition_formula.h"
#include "engine/duck/plan_guards.h"
#include "engine/duck/statement_scope.h"
#include "engine/duck/task_reader.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::idx_t;
using duckdb::optional_ptr;
using duckdb::unique_ptr;
using Properties = duckdb::InsertionOrderPreservingMap<std::string>;

constexpr const char* kScanName = "lochan_scan";

void AddConjuncts(const Predicate& filter, std::vector<Predicate>& conjuncts) {
  if (filter.op != Predicate::Op::kAnd) {
    conjuncts.push_back(filter);
    return;
  }
  for (const Predicate& operand : filter.operands) AddConjuncts(operand, conjuncts);
}

// Whether `extra` has a test that `filter` lacks, and so may rule out more files.
bool Narrows(const Predicate& extra, const Predicate& filter) {
  std::vector<Predicate> known = {{.op = Predicate::Op::kTrue}, {.op = Predicate::Op::kUnknown}};
  AddConjuncts(filter, known);
  std::vector<Predicate> tests;
  AddConjuncts(extra, tests);
  return std::ranges::any_of(
      tests, [&](const Predicate& test) { return std::ranges::find(known, test) == known.end(); });
}

// The files of a table that may pass a filter. Planning waits for the first question, when filters are known.
class TaskList final : public duckdb::MultiFileList, public QueriedFiles {
 public:
  TaskList(StoredTableEntry& table, std::size_t filter) : table_(table), filter_(filter) {}

  StoredTableEntry& Table() const { return table_; }
  ScanSource& Source() const { return table_.Source(); }
  std::size_t FilterNumber() const { return filter_; }
  const ScanPlan& Plan() const {
    return CalledByDuckDb([&]() -> const ScanPlan& { return Source().Plan(filter_); });
  }
  const std::vector<std::int64_t>& Numbers() const { return joined_ ? *joined_ : Plan().files; }

  bool MayComeAgain() const override { return !Source().IsForWrite(); }
  std::int64_t Bytes() const override { return Plan().bytes; }

  const std::vector<TaskPart>& Parts() const {
    const std::scoped_lock lock(mutex_);
    if (!parts_) parts_ = Source().PartsOf(Numbers());
    return *parts_;
  }

  unique_ptr<MultiFileList> Copy() const override { return duckdb::make_uniq<TaskList>(table_, filter_); }

  unique_ptr<MultiFileList> DynamicFilterPushdown(ClientContext& context,
                                                  const duckdb::MultiFileOptions& /*options*/,
                                                  const duckdb::vector<std::string>& /*names*/,
                                                  const duckdb::vector<duckdb::LogicalType>& /*types*/,
                                                  const duckdb::vector<duckdb::column_t>& column_ids,
                                                  duckdb::TableFilterSet& filters) const override {
    if (!Source().Prunes() || Numbers().size() < 2) return nullptr;
    const Predicate& planned = Source().Filter(filter_);
    Predicate extra = ToPredicate(context, Source().GetSchema(), column_ids, filters);
    if (!Narrows(extra, planned)) return nullptr;
    auto narrowed = duckdb::make_uniq<TaskList>(table_, filter_);
    narrowed->joined_ =
        CalledByDuckDb([&] { return Source().Files(Predicate::And({planned, std::move(extra)})); });
    return narrowed;
  }

  idx_t GetTotalFileCount() const override { return Parts().size(); }

  // Never SINGLE_FILE: DuckDB would give one thread to a lone file whose footer it has not read.
  duckdb::FileExpandResult GetExpandResult() const override {
    return Numbers().empty() ? duckdb::FileExpandResult::NO_FILES : duckdb::FileExpandResult::MULTIPLE_FILES;
  }

  duckdb::vector<duckdb::OpenFileInfo> GetAllFiles() const override {
    duckdb::vector<duckdb::OpenFileInfo> files;
    for (const TaskPart& part : Parts()) files.push_back(TaskFile(Source(), part));
    return files;
  }

  unique_ptr<duckdb::NodeStatistics> GetCardinality(ClientContext& /*context*/) const override {
    return duckdb::make_uniq<duckdb::NodeStatistics>(Source().IsBlind() ? 1 : Plan().estimated_rows);
  }

 protected:
  duckdb::OpenFileInfo GetFile(idx_t index) const override {
    return index < Parts().size() ? TaskFile(Source(), Parts()[index]) : duckdb::OpenFileInfo();
  }

 private:
  StoredTableEntry& table_;
  std::size_t filter_;
  std::optional<std::vector<std::int64_t>> joined_;  // What join filters left of the plan's files.
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<TaskPart>> parts_;
};

const TaskList& ListOf(const FunctionData& bind_data) {
  return bind_data.Cast<duckdb::MultiFileBindData>().file_list->Cast<TaskList>();
}

void PushDownFilters(ClientContext& context, duckdb::LogicalGet& get, FunctionData* bind_data,
                     duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  const TaskList& list = ListOf(*bind_data);
  ScanSource& source = list.Source();
  std::vector<Predicate> terms = {source.Filter(list.FilterNumber())};
  for (const auto& expression : filters) {
    terms.push_back(PruningTerm(context, source.Relation().snapshot->Definition(), get, *expression));
    ShieldNullSafeTests(*expression);
  }
  const Predicate filter = Predicate::And(std::move(terms));
  if (!source.Prunes() || filters.empty()) return;
  auto pruned = duckdb::make_shared_ptr<TaskList>(list.Table(), source.NumberFilter(filter));
  // With no filter left, count(*) over whole partitions needs no data file.
  if (pruned->Plan().every_row_matches) filters.clear();
  bind_data->Cast<duckdb::MultiFileBindData>().file_list = std::move(pruned);
}

// Whether DuckDB can use these bounds. Those of floats leave out NaN, and those of strings are cut.
bool HasUsableBounds(const ColumnFacts& facts, const Type& type) {
  if (!facts.lower || !facts.upper) return false;
  if (type.kind == TypeKind::kDecimal) {
    // A bound that was widened may have left the type's range.
    return FromText(ToText(*facts.lower, type), type) && FromText(ToText(*facts.upper, type), type);
  }
  return std::holds_alternative<std::int64_t>(*facts.lower);
}

// DuckDB carries bounds through the cast of a date to an instant as if the session's zone were UTC.
bool WouldShiftBounds(ClientContext& context, const Type& type) {
  duckdb::Value zone;
  return (IsMoment(ToDuckType(type)) || type.HasNanoseconds()) &&
         context.TryGetCurrentSetting("TimeZone", zone) && zone.ToString() != "UTC";
}

unique_ptr<duckdb::BaseStatistics> ColumnStatistics(ClientContext& context, const FunctionData* bind_data,
                                                    duckdb::column_t column) {
  const TaskList& list = ListOf(*bind_data);
  const std::vector<Field>& columns = list.Source().GetSchema().columns;
  if (!list.Source().Prunes() || column >= columns.size() || columns[column].type.IsNested()) return nullptr;
  const Type& type = columns[column].type;
  const ColumnFacts& facts = list.Plan().columns[column];
  auto statistics = duckdb::BaseStatistics::CreateUnknown(ToDuckType(type));
  if (!facts.may_have_null) statistics.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  if (HasUsableBounds(facts, type) && !WouldShiftBounds(context, type)) {
    duckdb::NumericStats::SetMin(statistics, ToDuckValue(*facts.lower, type));
    duckdb::NumericStats::SetMax(statistics, ToDuckValue(*facts.upper, type));
  }
  // Only an estimate, by which joins are ordered.
  if (const auto distinct = list.Source().Relation().snapshot->DistinctCount(columns[column].id))
    statistics.SetDistinctCount(*distinct);
  return statistics.ToUnique();
}

duckdb::vector<duckdb::PartitionStatistics> RowCount(ClientContext& /*context*/,
                                                     duckdb::GetPartitionStatsInput& input) {
  const TaskList& list = ListOf(*input.bind_data);
  if (!list.Source().Prunes() || !list.Plan().rows_are_exact) return {};
  duckdb::PartitionStatistics whole;
  whole.count = list.Plan().estimated_rows;
  whole.count_type = duckdb::CountType::COUNT_EXACT;
  return {whole};
}

void DescribeSkipping(const TaskList& list, Properties& properties) {
  const FileTotals totals = CalledByDuckDb([&] { return list.Source().Relation().snapshot->Totals(); });
  std::int64_t bytes = 0;
  for (const std::int64_t number : list.Numbers()) bytes += list.Source().Task(number).file.size_bytes;
  properties["Files skipped"] =
      fmt::format("{} of {}", totals.files - std::ssize(list.Numbers()), totals.files);
  properties["Bytes skipped"] = fmt::format("{} of {}", totals.bytes - bytes, totals.bytes);
}

void DescribeDistinctCounts(const Snapshot& snapshot, Properties& properties) {
  std::vector<std::string> counts;
  for (const Field& column : snapshot.Definition().schema.columns) {
    if (const auto count = snapshot.DistinctCount(column.id))
      counts.push_back(fmt::format("{}: ~{}", column.name, *count));
  }
  if (!counts.empty()) properties["Distinct values"] = fmt::to_string(fmt::join(counts, "\n"));
}

Properties DescribePlanned(duckdb::TableFunctionToStringInput& input) {
  const TaskList& list = ListOf(*input.bind_data);
  Properties properties;
  properties["Table"] = list.Source().Relation().name;
  if (list.Source().IsBlind()) return properties;
  DescribeSkipping(list, properties);
  DescribeDistinctCounts(*list.Source().Relation().snapshot, properties);
  return properties;
}

Properties DescribeRun(duckdb::TableFunctionDynamicToStringInput& input) {
  Properties properties;
  DescribeSkipping(input.global_state->Cast<duckdb::MultiFileGlobalState>().file_list.Cast<TaskList>(),
                   properties);
  return properties;
}

unique_ptr<FunctionData> BindScan(ClientContext& context, StoredTableEntry& table, std::size_t filter) {
  return BindTaskScan(context, StatementScope::Of(context)->Deletes().Scans(), table.Source(),
                      duckdb::make_shared_ptr<TaskList>(table, filter));
}

// The optimizer copies and compares plans in this form, so it must tell snapshots and filters apart.
void Serialize(duckdb::Serializer& serializer, const optional_ptr<FunctionData> bind_data,
               const duckdb::TableFunction& /*function*/) {
  const TaskList& list = ListOf(*bind_data);
  serializer.WriteProperty<idx_t>(100, "table", list.Table().Number());
  serializer.WriteProperty<idx_t>(101, "filter", list.FilterNumber());
}

unique_ptr<FunctionData> Deserialize(duckdb::Deserializer& deserializer,
                                     duckdb::TableFunction& /*function*/) {
  auto& context = deserializer.Get<ClientContext&>();
  const auto table = deserializer.ReadProperty<idx_t>(100, "table");
  const auto filter = deserializer.ReadProperty<idx_t>(101, "filter");
  return BindScan(context, StatementScope::Of(context)->Entry(table).Cast<StoredTableEntry>(), filter);
}

unique_ptr<FunctionData> RefuseCall(ClientContext& /*context*/, duckdb::TableFunctionBindInput& /*input*/,
                                    duckdb::vector<duckdb::LogicalType>& /*types*/,
                                    duckdb::vector<std::string>& /*names*/) {
  throw duckdb::BinderException("%s cannot be called: name the table instead", kScanName);
}

unique_ptr<duckdb::CreateTableInfo> TableInfo(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                              const std::vector<Field>& fields) {
  auto info = duckdb::make_uniq<duckdb::CreateTableInfo>(space, name);
  for (const Field& field : fields) {
    if (info->columns.ColumnExists(field.name)) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("the names of the columns {} and {} differ only in letter case",
                                       info->columns.GetColumn(field.name).Name(), field.name),
                   .next = "rename one with ALTER TABLE ... RENAME COLUMN, by its exact spelling"});
    }
    info->columns.AddColumn({field.name, ToDuckType(field.type)});
  }
  return info;
}

}  // namespace

ForeignTableEntry::ForeignTableEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name,
                                     const std::vector<Field>& fields)
    : ForeignTableEntry(space, *TableInfo(space, table_name, fields)) {}

ForeignTableEntry::ForeignTableEntry(duckdb::SchemaCatalogEntry& space, duckdb::CreateTableInfo& info)
    : TableCatalogEntry(space.catalog, space, info) {}

unique_ptr<duckdb::BaseStatistics> ForeignTableEntry::GetStatistics(ClientContext& /*context*/,
                                                                    duckdb::column_t /*column*/) {
  return nullptr;
}

duckdb::TableStorageInfo ForeignTableEntry::GetStorageInfo(ClientContext& /*context*/) { return {}; }

StoredTableEntry::StoredTableEntry(duckdb::SchemaCatalogEntry& space, const std::string& table_name,
                                   ScanSource& source, std::size_t number)
    : ForeignTableEntry(space, table_name, source.GetSchema().columns), source_(source), number_(number) {}

duckdb::TableFunction StoredTableEntry::GetScanFunction(ClientContext& context,
                                                        unique_ptr<FunctionData>& bind_data) {
  if (StatementScope::Of(context)->IsWriting()) source_.MarkAsForWrite();
  bind_data = BindScan(context, *this, source_.NumberFilter({}));
  return FindTableFunction(*context.db, kScanName);
}

duckdb::virtual_column_map_t StoredTableEntry::GetVirtualColumns() const {
  return HiddenColumns(*source_.Relation().snapshot);
}

duckdb::vector<duckdb::column_t> StoredTableEntry::GetRowIdColumns() const {
  return {kFileColumnId, kPositionColumnId};
}

void RegisterTableScan(duckdb::DatabaseInstance& database) {
  duckdb::TableFunction scan = FindTableFunction(database, "parquet_scan");
  scan.name = kScanName;
  scan.arguments.clear();
  scan.named_parameters.clear();
  scan.bind = RefuseCall;
  NameFilesInErrors(scan);
  scan.pushdown_complex_filter = PushDownFilters;
  scan.statistics = ColumnStatistics;
  scan.get_partition_stats = RowCount;
  scan.to_string = DescribePlanned;
  scan.dynamic_to_string = DescribeRun;
  scan.serialize = Serialize;
  scan.deserialize = Deserialize;
  scan.get_bind_info = [](const optional_ptr<FunctionData> data) {
    return duckdb::BindInfo(ListOf(*data).Table());
  };
  scan.get_virtual_columns = [](ClientContext& /*context*/, optional_ptr<FunctionData> data) {
    return ListOf(*data).Table().GetVirtualColumns();
  };
  scan.get_row_id_columns = [](ClientContext& /*context*/, optional_ptr<FunctionData> data) {
    return ListOf(*data).Table().GetRowIdColumns();
  };
  duckdb::ExtensionLoader(database, "lochan").RegisterFunction(std::move(scan));

  duckdb::OptimizerExtension lifting;
  lifting.optimize_function = [](duckdb::OptimizerExtensionInput& /*input*/,
                                 unique_ptr<duckdb::LogicalOperator>& plan) { LiftDerivedFilters(plan); };
  duckdb::OptimizerExtension::Register(database.config, std::move(lifting));
}

}  // namespace lochan::engine
