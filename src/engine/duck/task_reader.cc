#include "engine/duck/task_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "codec/position_set.h"
#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/common/type_visitor.hpp"
#include "duckdb/planner/expression/bound_reference_expression.hpp"
#include "duckdb/planner/filter/expression_filter.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/store_file_system.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using Column = duckdb::MultiFileColumnDefinition;
using Columns = duckdb::vector<Column>;

constexpr const char* kFileNumberKey = "lochan_file";

duckdb::Value Identifier(FieldId id) { return duckdb::Value::INTEGER(static_cast<std::int32_t>(id)); }

Columns TableColumns(const std::vector<Field>& fields) {
  Columns columns;
  for (const Field& field : fields) {
    Column& column = columns.emplace_back(field.name, ToDuckType(field.type));
    column.identifier = Identifier(field.id);
    column.default_expression = duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(column.type));
    column.children = TableColumns(field.type.children);
  }
  return columns;
}

// Gives each column of a file the id of its field in the table. DuckDB matches by id alone, reads a column
// with none as NULL, and ignores every column after it.
class ColumnMatcher {
 public:
  ColumnMatcher(const ColumnMapping& mapping, const std::string& location)
      : mapping_(mapping), location_(location) {}

  void Match(Columns& columns, const Schema& schema) {
    by_id_ = mapping_.by_id &&
             std::ranges::any_of(columns, [](const Column& c) { return !c.identifier.IsNull(); });
    if (!by_id_ && mapping_.names.empty()) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = "the data file has no field ids, and the table has no name mapping",
                   .where = location_,
                   .next = "set the table property schema.name-mapping.default"});
    }
    MatchFields(columns, schema.columns, mapping_.names);
  }

 private:
  void MatchFields(Columns& columns, const std::vector<Field>& fields,
                   const std::vector<FieldNames>& names) const {
    std::int32_t spare_id = -1;
    for (Column& column : columns) {
      const std::optional<FieldId> id = IdOf(column, names);
      const auto field = std::ranges::find(fields, id, &Field::id);
      if (field == fields.end()) {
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
  explicit PositionFilter(std::shared_ptr<const PositionSet> deleted) : deleted_(std::move(deleted)) {}

  duckdb::idx_t Filter(duckdb::row_t first, duckdb::idx_t count, duckdb::SelectionVector& kept) override {
    kept.Initialize(STANDARD_VECTOR_SIZE);
    return deleted_->SelectAbsent(first, {kept.data(), count});
  }

 private:
  std::shared_ptr<const PositionSet> deleted_;
};

// How the wanted columns of one file differ from the table's.
class ColumnFit {
 public:
  ColumnFit(const Columns& in_file, const Columns& in_table,
            const duckdb::vector<duckdb::ColumnIndex>& wanted) {
    for (duckdb::idx_t i = 0; i < wanted.size(); ++i) {
      if (wanted[i].IsVirtualColumn()) continue;
      const Column& column = in_table[wanted[i].GetPrimaryIndex()];
      const auto stored =
          std::ranges::find(in_file, column.GetIdentifierFieldId(), &Column::GetIdentifierFieldId);
      if (stored == in_file.end() ? column.type.id() != duckdb::LogicalTypeId::STRUCT
                                  : stored->type == column.type)
        continue;
      misfits_.emplace(i, column.type);
      casts_instants_ |= stored != in_file.end() && (HasInstant(stored->type) || HasInstant(column.type));
    }
  }

  bool CastsInstants() const { return casts_instants_; }

  // DuckDB would round a filter's constant to the file's type, as after FLOAT became DOUBLE, and fails to
  // test a field of a struct that the file lacks. A filter that is an expression it runs on the table's
  // values instead.
  duckdb::TableFilterSet Fit(const duckdb::TableFilterSet& filters) const {
    duckdb::TableFilterSet fitted;
    for (const auto& [index, filter] : filters.filters) {
      const auto misfit = misfits_.find(index);
      fitted.filters[index] = misfit == misfits_.end()
                                  ? filter->Copy()
                                  : duckdb::make_uniq<duckdb::ExpressionFilter>(filter->ToExpression(
                                        duckdb::BoundReferenceExpression(misfit->second, 0)));
    }
    return fitted;
  }

 private:
  static bool HasInstant(const duckdb::LogicalType& type) {
    return duckdb::TypeVisitor::Contains(type, duckdb::LogicalTypeId::TIMESTAMP_TZ);
  }

  std::map<duckdb::idx_t, duckdb::LogicalType> misfits_;  // By place among the wanted columns.
  bool casts_instants_ = false;
};

class TaskReader final : public duckdb::MultiFileReader {
 public:
  TaskReader(ScanSource& source, duckdb::ClientContext& utc, duckdb::shared_ptr<duckdb::MultiFileList> files)
      : source_(source), utc_(utc), files_(std::move(files)) {}

  duckdb::unique_ptr<MultiFileReader> Copy() const override { return MakeTaskReader(source_, utc_, files_); }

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

  duckdb::ReaderInitializeType InitializeReader(
      duckdb::MultiFileReaderData& data, const duckdb::MultiFileBindData& bind_data, const Columns& columns,
      const duckdb::vector<duckdb::ColumnIndex>& wanted, duckdb::optional_ptr<duckdb::TableFilterSet> filters,
      duckdb::ClientContext& context, duckdb::MultiFileGlobalState& state) override {
    CalledByDuckDb([&] { FitToTask(data, wanted); });
    const ColumnFit fit(data.reader->columns, columns, wanted);
    duckdb::TableFilterSet fitted = filters ? fit.Fit(*filters) : duckdb::TableFilterSet();
    return CreateMapping(fit.CastsInstants() ? utc_ : context, data, columns, wanted, fitted, state.file_list,
                         bind_data.reader_bind, bind_data.virtual_columns);
  }

 private:
  void FitToTask(duckdb::MultiFileReaderData& data, const duckdb::vector<duckdb::ColumnIndex>& wanted) {
    duckdb::BaseFileReader& reader = *data.reader;
    const duckdb::Value& number = reader.file.extended_info->options.at(kFileNumberKey);
    const ScanTask& task = source_.Task(number.GetValue<std::int64_t>());
    const Schema& schema = source_.GetSchema();

    ColumnMatcher(source_.Relation().snapshot->Mapping(), task.file.location).Match(reader.columns, schema);
    if (task.pending_deletes)
      reader.deletion_filter = duckdb::make_uniq<PositionFilter>(task.pending_deletes);

    for (duckdb::idx_t i = 0; i < wanted.size(); ++i) {
      const duckdb::column_t id = wanted[i].GetPrimaryIndex();
      if (id == kFileColumnId) data.constant_map.Add(duckdb::MultiFileGlobalIndex(i), number);
      if (id >= schema.columns.size()) continue;
      if (const Value* constant = IdentityValue(task.file, schema.columns[id].id)) {
        data.constant_map.Add(duckdb::MultiFileGlobalIndex(i),
                              ToDuckValue(*constant, schema.columns[id].type));
      }
    }
  }

  ScanSource& source_;
  duckdb::ClientContext& utc_;
  duckdb::shared_ptr<duckdb::MultiFileList> files_;
};

}  // namespace

duckdb::OpenFileInfo TaskFile(ScanSource& source, std::int64_t file) {
  const DataFile& data = source.Task(file).file;
  duckdb::OpenFileInfo info = ImmutableFile(data.location, data.size_bytes);
  info.extended_info->options[kFileNumberKey] = duckdb::Value::BIGINT(file);
  return info;
}

duckdb::unique_ptr<duckdb::MultiFileReader> MakeTaskReader(ScanSource& source, duckdb::ClientContext& utc,
                                                           duckdb::shared_ptr<duckdb::MultiFileList> files) {
  return duckdb::make_uniq<TaskReader>(source, utc, std::move(files));
}

}  // namespace lochan::engine
