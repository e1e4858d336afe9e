#include "engine/duck/task_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <optional>

#include "base/text.h"
#include "codec/position_set.h"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/main/extension/extension_loader.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/conjunction_filter.hpp"
#include "duckdb/planner/filter/constant_filter.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "engine/duck/decoded_reader.h"
#include "engine/duck/defaults.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/errors.h"
#include "engine/duck/file_errors.h"
#include "engine/duck/hidden_columns.h"
#include "engine/duck/legacy_dates.h"
#include "engine/duck/log_reader.h"
#include "engine/duck/own_types.h"
#include "engine/duck/page_cache.h"
#include "engine/duck/refit.h"
#include "engine/duck/remote_parquet.h"
#include "engine/duck/store_file_system.h"
#include "engine/duck/types.h"
#include "storage/location.h"
#include "table/file_groups.h"
#include "table/lineage.h"

namespace lochan::engine {
namespace {

using Column = duckdb::MultiFileColumnDefinition;
using Columns = duckdb::vector<Column>;
using Wanted = duckdb::vector<duckdb::ColumnIndex>;

constexpr const char* kFileNumberKey = "lochan_file";
constexpr const char* kLogsKey = "lochan_logs";
constexpr duckdb::idx_t kMaxFilesAhead = 24;

bool IsOfLogs(const duckdb::OpenFileInfo& file) { return file.extended_info->options.contains(kLogsKey); }

std::int64_t NumberOf(const duckdb::OpenFileInfo& file) {
  return file.extended_info->options.at(kFileNumberKey).GetValue<std::int64_t>();
}

duckdb::Value Identifier(FieldId id) { return duckdb::Value::INTEGER(static_cast<std::int32_t>(id)); }

Columns TableColumns(const std::vector<Field>& fields) {
  Columns columns;
  for (const Field& field : fields) {
    Column& column = columns.emplace_back(field.name, ToDuckType(field.type));
    column.identifier = Identifier(field.id);
    column.default_expression = duckdb::make_uniq<duckdb::ConstantExpression>(InitialDefault(field));
    column.children = TableColumns(field.type.children);
  }
  return columns;
}

bool HasListOfOneField(const Field& field) {
  const std::vector<Field>& inner = field.type.children;
  return (field.type.kind == TypeKind::kList && inner.front().type.kind == TypeKind::kStruct &&
          inner.front().type.children.size() == 1) ||
         std::ranges::any_of(inner, HasListOfOneField);
}

// Gives each column of a file the id of its field in the table. DuckDB matches by id alone, reads a column
// with none as NULL, and ignores every column after it.
class ColumnMatcher {
 public:
  ColumnMatcher(const ColumnMapping& mapping, const std::string& location)
      : mapping_(mapping), location_(location) {}

  void Match(Columns& columns, const std::vector<Field>& fields) {
    by_id_ = mapping_.by_id &&
             std::ranges::any_of(columns, [](const Column& c) { return !c.identifier.IsNull(); });
    if (!by_id_ && mapping_.names.empty()) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = "the data file has no field ids, and the table has no name mapping",
                   .where = location_,
                   .next = "set the table property schema.name-mapping.default"});
    }
    MatchFields(columns, fields, mapping_.names);
  }

 private:
  void MatchFields(Columns& columns, const std::vector<Field>& fields,
                   const std::vector<FieldNames>& names) const {
    std::int32_t spare_id = -1;
    for (Column& column : columns) {
      const std::optional<FieldId> id = IdOf(column, names);
      const auto field = std::ranges::find(fields, id, &Field::id);
      if (field == fields.end() || field->type.kind == TypeKind::kUnknown) {
        column.identifier = duckdb::Value::INTEGER(spare_id--);
      } else {
        MatchField(column, *field, names);
      }
    }
  }

  std::optional<FieldId> IdOf(const Column& column, const std::vector<FieldNames>& names) const {
    if (by_id_ && !column.identifier.IsNull()) return FieldId{column.GetIdentifierFieldId()};
    for (const FieldNames& candidate : names) {
      const auto is_name = [&](const std::string& name) { return EqualsIgnoreCase(name, column.name); };
      if (std::ranges::any_of(candidate.names, is_name)) return candidate.field;
    }
    return std::nullopt;
  }

  // `names` are those of the field and its siblings.
  void MatchField(Column& column, const Field& field, const std::vector<FieldNames>& names) const {
    column.identifier = Identifier(field.id);
    if (field.type.kind == TypeKind::kTimestampTzNs && column.type == duckdb::LogicalType::TIMESTAMP_NS)
      column.type = ZonedNanosType();
    if (!field.type.IsNested() && !column.type.IsNested()) return;
    if (column.type.id() != ToDuckType(field.type).id()) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = fmt::format("{} is {} in the table but {} in a data file", DisplayName(field.name),
                                       TypeName(field.type), column.type.ToString()),
                   .where = location_});
    }
    static const std::vector<FieldNames> kNoNames;
    const auto own = std::ranges::find(names, field.id, &FieldNames::field);
    const std::vector<FieldNames>& inner = own == names.end() ? kNoNames : own->children;
    if (field.type.kind == TypeKind::kStruct) {
      MatchFields(column.children, field.type.children, inner);
      return;
    }
    // DuckDB looks for a nested element under this name, which old writers spell "bag" or "array".
    if (field.type.kind == TypeKind::kList) column.children[0].name = "list";
    Columns& parts = field.type.kind == TypeKind::kMap ? column.children[0].children : column.children;
    for (std::size_t i = 0; i < field.type.children.size(); ++i)
      MatchField(parts[i], field.type.children[i], inner);
  }

  const ColumnMapping& mapping_;
  const std::string& location_;
  bool by_id_ = true;
};

class PositionFilter final : public duckdb::DeleteFilter {
 public:
  explicit PositionFilter(PositionSet deleted) : deleted_(std::move(deleted)) {}

  duckdb::idx_t Filter(duckdb::row_t first, duckdb::idx_t count, duckdb::SelectionVector& kept) override {
    kept.Initialize(STANDARD_VECTOR_SIZE);
    return deleted_.SelectAbsent(first, {kept.data(), count});
  }

 private:
  PositionSet deleted_;
};

// The column's type, if DuckDB would look in a file's Bloom filter for bytes that an equal value need not
// have. It hashes binary as escaped text, and knows of only one zero and one NaN.
std::optional<duckdb::LogicalType> MisleadsBloomFilter(const duckdb::TableFilter& filter) {
  using enum duckdb::TableFilterType;
  if (filter.filter_type == CONJUNCTION_AND || filter.filter_type == CONJUNCTION_OR) {
    for (const auto& part : dynamic_cast<const duckdb::ConjunctionFilter&>(filter).child_filters) {
      if (auto type = MisleadsBloomFilter(*part)) return type;
    }
  }
  if (filter.filter_type != CONSTANT_COMPARISON) return std::nullopt;
  const auto& test = filter.Cast<duckdb::ConstantFilter>();
  if (test.comparison_type != duckdb::ExpressionType::COMPARE_EQUAL) return std::nullopt;
  const duckdb::LogicalType& type = test.constant.type();
  const bool misleads = type.IsFloating() ? !(std::abs(test.constant.GetValue<double>()) > 0)
                                          : type.id() == duckdb::LogicalTypeId::BLOB;
  return misleads ? std::optional(type) : std::nullopt;
}

// How the wanted columns of one file differ from the table's.
class ColumnFit {
 public:
  ColumnFit(const Columns& in_file, const Columns& in_table, const Wanted& wanted) {
    for (duckdb::idx_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i].IsVirtualColumn()) continue;
      const Column& column = in_table[wanted[i].GetPrimaryIndex()];
      const auto stored =
          std::ranges::find(in_file, column.GetIdentifierFieldId(), &Column::GetIdentifierFieldId);
      if (stored == in_file.end() ? column.type.id() != duckdb::LogicalTypeId::STRUCT
                                  : stored->type == column.type)
        continue;
      misfits_.emplace(i, column.type);
      needs_file_casts_ |=
          stored != in_file.end() && (HasInstantOrBytes(stored->type) || HasInstantOrBytes(column.type));
    }
  }

  bool NeedsFileCasts() const { return needs_file_casts_; }

  // DuckDB would round a filter's constant to the file's type, as after FLOAT became DOUBLE, and fails to
  // test a field of a struct that the file lacks. A filter that is an expression it runs on the table's
  // values instead.
  duckdb::TableFilterSet Fit(const duckdb::TableFilterSet& filters, const Wanted& wanted) const {
    duckdb::TableFilterSet fitted;
    for (const auto& [index, filter] : filters.filters) {
      if (IsDerived(wanted[index].GetPrimaryIndex()))
        continue;  // Only a join's, which is optional, gets here.
      const auto misfit = misfits_.find(index);
      const std::optional<duckdb::LogicalType> type =
          misfit == misfits_.end() ? MisleadsBloomFilter(*filter) : misfit->second;
      fitted.filters[index] = type ? duckdb::make_uniq<duckdb::ExpressionFilter>(
                                         filter->ToExpression(duckdb::BoundReferenceExpression(*type, 0)))
                                   : filter->Copy();
    }
    return fitted;
  }

 private:
  static bool HasInstantOrBytes(const duckdb::LogicalType& type) {
    return duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
      return part.id() == duckdb::LogicalTypeId::TIMESTAMP_TZ || part == duckdb::LogicalType::BLOB ||
             part == ZonedNanosType();
    });
  }

  std::map<duckdb::idx_t, duckdb::LogicalType> misfits_;  // By place among the wanted columns.
  bool needs_file_casts_ = false;
};

class TaskReader final : public duckdb::MultiFileReader {
 public:
  TaskReader(const ScanContext& scans, ScanSource& source, duckdb::shared_ptr<duckdb::MultiFileList> files)
      : scans_(scans), source_(source), files_(std::move(files)), fields_(source.GetSchema().columns) {
    if (mapping_.has_lineage) std::ranges::move(LineageColumns(), std::back_inserter(fields_));
    if (std::exchange(mapping_.has_stamps, false)) {
      std::ranges::move(StampColumns(), std::back_inserter(fields_));
      std::ranges::move(MappingByName(StampColumns()).names, std::back_inserter(mapping_.names));
    }
    columns_ = TableColumns(fields_);
  }

  duckdb::unique_ptr<MultiFileReader> Copy() const override {
    return duckdb::make_uniq<TaskReader>(scans_, source_, files_);
  }

  duckdb::shared_ptr<duckdb::MultiFileList> CreateFileList(duckdb::ClientContext& /*context*/,
                                                           const duckdb::vector<std::string>& /*paths*/,
                                                           const duckdb::FileGlobInput& /*glob*/) override {
    return files_;
  }

  bool Bind(duckdb::MultiFileOptions& options, duckdb::MultiFileList& /*files*/,
            duckdb::vector<duckdb::LogicalType>& types, duckdb::vector<std::string>& names,
            duckdb::MultiFileReaderBindData& bind_data) override {
    options.auto_detect_hive_partitioning = false;  // Values never come from paths.
    bind_data.mapping = duckdb::MultiFileColumnMappingMode::BY_FIELD_ID;
    bind_data.schema = TableColumns(source_.GetSchema().columns);
    Column::ExtractNamesAndTypes(bind_data.schema, names, types);
    return true;
  }

  duckdb::shared_ptr<duckdb::BaseFileReader> CreateReader(
      duckdb::ClientContext& context, duckdb::GlobalTableFunctionState& state,
      const duckdb::OpenFileInfo& info, duckdb::idx_t index,
      const duckdb::MultiFileBindData& bind_data) override {
    const ScanTask& task = source_.Task(NumberOf(info));
    if (IsOfLogs(info)) return MakeLogReader(scans_, task, fields_, mapping_, info);
    const DataFile& file = task.file;
    return ReadingFile(file, [&] {
      const auto* loose = dynamic_cast<const datafile::HasLooseFiles*>(source_.Relation().snapshot.get());
      auto decoder = loose != nullptr ? loose->Admit(file) : nullptr;
      if (file.format != FileFormat::kParquet)
        return MakeDecodedReader(context, file, info, std::move(decoder));
      const std::shared_ptr<RemoteParquet> remote = OpenRemoteParquet(*context.db, info);
      const datafile::ParquetFacts facts = InspectParquetFile(context, file);
      duckdb::OpenFileInfo shown = info;
      if (facts.has_framed_lz4 || HasOwnTypes(fields_) || std::ranges::any_of(fields_, HasListOfOneField)) {
        shown.path = PlainTypesPath(file.location);
      } else if (const auto* query = dynamic_cast<const QueriedFiles*>(bind_data.file_list.get());
                 query != nullptr && query->MayComeAgain() &&
                 PageCache::Of(*context.db).Admit(file, facts.uncompressed_bytes, query->Bytes())) {
        shown.path = UnpackedPath(file.location);
      }
      {
        const std::scoped_lock lock(mutex_);
        calendars_[NumberOf(info)] = facts.calendar;
      }
      return MultiFileReader::CreateReader(context, state, shown, index, bind_data);
    });
  }
  using MultiFileReader::CreateReader;

  duckdb::ReaderInitializeType InitializeReader(duckdb::MultiFileReaderData& data,
                                                const duckdb::MultiFileBindData& bind_data,
                                                const Columns& in_table, const Wanted& wanted,
                                                duckdb::optional_ptr<duckdb::TableFilterSet> filters,
                                                duckdb::ClientContext& context,
                                                duckdb::MultiFileGlobalState& state) override {
    duckdb::BaseFileReader& reader = *data.reader;
    const std::int64_t number = NumberOf(reader.file);
    const ScanTask& task = source_.Task(number);
    if (IsRemote(task.file.location))
      CalledByDuckDb([&] { OpenAhead(*context.db, state.file_list, reader.file_list_idx.GetIndex()); });
    CalledByDuckDb([&] { ColumnMatcher(mapping_, task.file.location).Match(reader.columns, fields_); });
    const DerivedColumns derived(wanted, in_table.size());
    AddConstants(derived.ToRead(), task.file, number, data.constant_map);

    const ColumnFit fit(reader.columns, columns_, derived.ToRead());
    duckdb::TableFilterSet fitted = filters ? fit.Fit(*filters, wanted) : duckdb::TableFilterSet();
    const Refits refits(scans_.utc, reader.columns, columns_, fields_, derived.ToRead());
    refits.Convert(fitted);
    const duckdb::ReaderInitializeType result =
        CreateMapping(fit.NeedsFileCasts() ? scans_.utc : context, data, refits.AskedFor(), derived.ToRead(),
                      fitted, state.file_list, bind_data.reader_bind, bind_data.virtual_columns);
    if (result == duckdb::ReaderInitializeType::SKIP_READING_FILE) return result;

    if (task.file.format == FileFormat::kParquet && !IsOfLogs(reader.file)) {
      ReadingFile(task.file, [&] { ExpectColumns(*context.db, reader); });
      const std::scoped_lock lock(mutex_);
      GuardLegacyDates(reader, calendars_.at(number));
    }
    refits.Convert(data.expressions);
    derived.Derive(task.file, data.expressions);
    if (IsOfLogs(reader.file)) return result;
    PositionSet deleted = CalledByDuckDb([&] { return scans_.deletes.Deleted(task, mapping_); });
    if (const auto rows = task.file.record_count; rows > 0 && deleted.CountBelow(*rows) == rows)
      return duckdb::ReaderInitializeType::SKIP_READING_FILE;
    if (deleted.Count() > 0) reader.deletion_filter = duckdb::make_uniq<PositionFilter>(std::move(deleted));
    return result;
  }

 private:
  static void ExpectColumns(duckdb::DatabaseInstance& database, const duckdb::BaseFileReader& reader) {
    const std::shared_ptr<RemoteParquet> remote = OpenRemoteParquet(database, reader.file);
    if (!remote) return;
    std::vector<std::size_t> columns;
    columns.reserve(reader.column_indexes.size());
    for (const duckdb::ColumnIndex& column : reader.column_indexes)
      columns.push_back(column.GetPrimaryIndex());
    remote->Expect(columns);
  }

  // Has the footers of the next files fetched: more of them as the scan goes on, since a LIMIT may end it.
  void OpenAhead(duckdb::DatabaseInstance& database, const duckdb::MultiFileList& files,
                 duckdb::idx_t index) {
    std::vector<std::shared_ptr<RemoteParquet>> ahead;
    duckdb::MultiFileListScanData cursor;
    files.InitializeScan(cursor);
    cursor.current_file_idx = index + 1;
    for (duckdb::OpenFileInfo file;
         ahead.size() < std::min(kMaxFilesAhead, 4 * index) && files.Scan(cursor, file);)
      ahead.push_back(OpenRemoteParquet(database, file));
    const std::scoped_lock lock(mutex_);
    ahead_.swap(ahead);
  }

  void AddConstants(const Wanted& wanted, const DataFile& file, std::int64_t number,
                    duckdb::MultiFileConstantMap& constants) const {
    for (duckdb::idx_t i = 0; i < wanted.size(); ++i) {
      const duckdb::column_t id = wanted[i].GetPrimaryIndex();
      const duckdb::MultiFileGlobalIndex place(i);
      if (wanted[i].IsVirtualColumn()) {
        if (const auto constant = HiddenConstant(id, *source_.Relation().snapshot, file, number))
          constants.Add(place, *constant);
      } else if (const Value* constant = file.IdentityValue(fields_[id].id)) {
        constants.Add(place, ToDuckValue(*constant, fields_[id].type));
      }
    }
  }

  const ScanContext& scans_;
  ScanSource& source_;
  duckdb::shared_ptr<duckdb::MultiFileList> files_;
  // The table's, then those of lineage or the stamps. The mapping has them as if they were the table's own.
  std::vector<Field> fields_;
  ColumnMapping mapping_ = source_.Relation().snapshot->Mapping();
  Columns columns_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<RemoteParquet>> ahead_;
  std::map<std::int64_t, datafile::LegacyCalendar> calendars_;  // Of the Parquet files that were opened.
};

struct ReaderHandover final : duckdb::TableFunctionInfo {
  duckdb::unique_ptr<duckdb::MultiFileReader> reader;
};

}  // namespace

duckdb::TableFunction FindTableFunction(duckdb::DatabaseInstance& database, const std::string& name) {
  return duckdb::ExtensionLoader(database, "lochan").GetTableFunction(name).functions.GetFunctionByOffset(0);
}

duckdb::OpenFileInfo TaskFile(ScanSource& source, TaskPart part) {
  duckdb::OpenFileInfo info = ImmutableFile(source.Task(part.file).file);
  info.extended_info->options[kFileNumberKey] = duckdb::Value::BIGINT(part.file);
  if (part.is_logs) info.extended_info->options[kLogsKey] = duckdb::Value::BOOLEAN(true);
  return info;
}

duckdb::unique_ptr<duckdb::FunctionData> BindTaskScan(duckdb::ClientContext& context,
                                                      const ScanContext& scans, ScanSource& source,
                                                      duckdb::shared_ptr<duckdb::MultiFileList> files) {
  auto handover = duckdb::make_shared_ptr<ReaderHandover>();
  handover->reader = duckdb::make_uniq<TaskReader>(scans, source, std::move(files));
  duckdb::TableFunction parquet = FindTableFunction(*context.db, "parquet_scan");
  parquet.function_info = handover;
  parquet.get_multi_file_reader = [](const duckdb::TableFunction& function) {
    return std::move(function.function_info->Cast<ReaderHandover>().reader);
  };

  duckdb::vector<duckdb::Value> arguments = {duckdb::Value("table")};
  // Parquet's bounds leave out NaN, which SQL sorts highest.
  duckdb::named_parameter_map_t options = {{"can_have_nan", duckdb::Value::BOOLEAN(true)}};
  duckdb::vector<duckdb::LogicalType> types;
  duckdb::vector<std::string> names;
  const duckdb::TableFunctionRef reference;
  duckdb::TableFunctionBindInput input(arguments, options, types, names, nullptr, nullptr, parquet,
                                       reference);
  auto bind_data = parquet.bind(context, input, types, names);
  bind_data->Cast<duckdb::MultiFileBindData>().virtual_columns = HiddenColumns(*source.Relation().snapshot);
  return bind_data;
}

}  // namespace lochan::engine
