// Drives DuckDB's Parquet reader and writer directly, on the caller's thread. So rows keep their order
// whatever the settings say, no query is planned, and memory holds one row group at a time.

#include "engine/duck/parquet_io.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/table_function_catalog_entry.hpp"
#include "duckdb/common/arrow/arrow_converter.hpp"
#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "duckdb/function/table/arrow.hpp"
#include "duckdb/parser/parsed_data/copy_info.hpp"
#include "duckdb/parser/tableref/table_function_ref.hpp"
#include "engine/duck/errors.h"
#include "engine/duck/file_errors.h"
#include "engine/duck/own_connection.h"
#include "engine/duck/store_file_system.h"

namespace lochan::engine {
namespace {

using duckdb::ColumnIndex;
using duckdb::DataChunk;
using duckdb::idx_t;
using duckdb::LogicalType;

// Rows of metadata can be long, and a row group is held in memory until it is full.
constexpr std::int64_t kRowGroupRows = 32'768;

// The positions of those fields of a struct column that are asked for as "column.field".
duckdb::vector<ColumnIndex> WantedFields(const std::string& column, const LogicalType& type,
                                         const std::vector<std::string>& wanted) {
  duckdb::vector<ColumnIndex> fields;
  if (type.id() != duckdb::LogicalTypeId::STRUCT) return fields;
  std::vector<std::string> names;
  for (const auto& child : duckdb::StructType::GetChildTypes(type))
    names.push_back(column + "." + child.first);
  std::set<idx_t> positions;
  for (const std::string_view choices : wanted) {
    const std::size_t bar = choices.find('|');
    auto found = std::ranges::find(names, choices.substr(0, bar));
    if (found == names.end() && bar != std::string_view::npos)
      found = std::ranges::find(names, choices.substr(bar + 1));
    if (found != names.end()) positions.insert(static_cast<idx_t>(found - names.begin()));
  }
  for (const idx_t position : positions) fields.emplace_back(position);
  return fields;
}

// A struct's type with only the fields that are read.
LogicalType NarrowType(const LogicalType& type, const ColumnIndex& column) {
  if (!column.HasChildren()) return type;
  duckdb::child_list_t<LogicalType> fields;
  for (const ColumnIndex& field : column.GetChildIndexes()) {
    fields.push_back(duckdb::StructType::GetChildTypes(type)[field.GetPrimaryIndex()]);
  }
  return LogicalType::STRUCT(std::move(fields));
}

void NarrowVector(duckdb::Vector& whole, const ColumnIndex& column, idx_t rows, duckdb::Vector& narrow) {
  if (!column.HasChildren()) {
    narrow.Reference(whole);
    return;
  }
  whole.Flatten(rows);
  duckdb::FlatVector::SetValidity(narrow, duckdb::FlatVector::Validity(whole));
  for (idx_t i = 0; i < column.ChildIndexCount(); ++i) {
    const idx_t position = column.GetChildIndex(i).GetPrimaryIndex();
    duckdb::StructVector::GetEntries(narrow)[i]->Reference(
        *duckdb::StructVector::GetEntries(whole)[position]);
  }
}

class BatchReader {
 public:
  BatchReader(duckdb::DatabaseInstance& database, const std::string& location,
              const std::vector<std::string>& wanted)
      : connection_(database),
        function_(connection_.Function<duckdb::TableFunctionCatalogEntry>("parquet_scan")
                      .functions.GetFunctionByArguments(connection_.Client(), {LogicalType::VARCHAR})) {
    // The defaults, whatever the settings say: plain strings and lists, with 32-bit offsets.
    arrow_options_.client_context = connection_.Client();
    Bind(location, wanted);
    if (columns_.empty()) return;
    duckdb::TableFunctionInitInput input(bound_.get(), columns_, {}, nullptr);
    global_ = function_.init_global(connection_.Client(), input);
    local_ = function_.init_local(connection_.Execution(), input, global_.get());
  }

  const ArrowSchema& Schema() const { return schema_.arrow_schema; }

  // Null at the end of the file.
  std::unique_ptr<duckdb::ArrowArrayWrapper> Next() {
    if (!local_) return nullptr;
    const auto has_value = [&](duckdb::Vector& column) {
      return duckdb::VectorOperations::HasNotNull(column, whole_.size());
    };
    do {
      whole_.Reset();
      duckdb::TableFunctionInput input(bound_.get(), local_.get(), global_.get());
      function_.function(connection_.Client(), input, whole_);
      if (whole_.size() == 0) return nullptr;
    } while (std::ranges::none_of(whole_.data, has_value));
    narrow_.Reset();
    narrow_.SetCardinality(whole_);
    for (idx_t i = 0; i < columns_.size(); ++i)
      NarrowVector(whole_.data[i], columns_[i], whole_.size(), narrow_.data[i]);
    auto batch = std::make_unique<duckdb::ArrowArrayWrapper>();
    duckdb::ArrowConverter::ToArrowArray(narrow_, &batch->arrow_array, arrow_options_, {});
    return batch;
  }

 private:
  void Bind(const std::string& location, const std::vector<std::string>& wanted) {
    duckdb::vector<duckdb::Value> arguments = {StorePath(location)};
    duckdb::named_parameter_map_t options = {{"hive_partitioning", duckdb::Value::BOOLEAN(false)}};
    duckdb::vector<LogicalType> no_types;
    duckdb::vector<std::string> no_names;
    const duckdb::TableFunctionRef reference;
    duckdb::TableFunctionBindInput input(arguments, options, no_types, no_names, nullptr, nullptr, function_,
                                         reference);
    duckdb::vector<LogicalType> types;
    duckdb::vector<std::string> names;
    bound_ = function_.bind(connection_.Client(), input, types, names);
    Select(names, types, wanted);
  }

  void Select(const duckdb::vector<std::string>& names, const duckdb::vector<LogicalType>& types,
              const std::vector<std::string>& wanted) {
    duckdb::vector<std::string> selected;
    duckdb::vector<LogicalType> whole_types;
    duckdb::vector<LogicalType> narrow_types;
    for (idx_t i = 0; i < names.size(); ++i) {
      const ColumnIndex column(i, WantedFields(names[i], types[i], wanted));
      if (!column.HasChildren() && std::ranges::find(wanted, names[i]) == wanted.end()) continue;
      columns_.push_back(column);
      selected.push_back(names[i]);
      whole_types.push_back(types[i]);
      narrow_types.push_back(NarrowType(types[i], column));
    }
    whole_.Initialize(connection_.Client(), whole_types);
    narrow_.Initialize(connection_.Client(), narrow_types);
    duckdb::ArrowConverter::ToArrowSchema(&schema_.arrow_schema, narrow_types, selected, arrow_options_);
  }

  OwnConnection connection_;
  duckdb::TableFunction function_;
  duckdb::ClientProperties arrow_options_;
  duckdb::unique_ptr<duckdb::FunctionData> bound_;
  duckdb::unique_ptr<duckdb::GlobalTableFunctionState> global_;
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> local_;
  duckdb::vector<ColumnIndex> columns_;
  DataChunk whole_;  // As the reader fills it: a struct has all its fields, and the unread ones are null.
  DataChunk narrow_;
  duckdb::ArrowSchemaWrapper schema_;
};

// Leaves no file unless Finish is called.
class BatchWriter {
 public:
  BatchWriter(duckdb::DatabaseInstance& database, const std::string& location, const ParquetLayout& layout,
              const ArrowSchema& schema)
      : connection_(database),
        function_(connection_.Function<duckdb::CopyFunctionCatalogEntry>("parquet").function) {
    duckdb::ArrowTableFunction::PopulateArrowTableSchema(connection_.Client(), columns_, schema);
    duckdb::CopyInfo info;
    info.options["row_group_size"] = {duckdb::Value::BIGINT(kRowGroupRows)};
    info.options["compression"] = {duckdb::Value(layout.compression)};
    duckdb::child_list_t<duckdb::Value> ids;
    for (const std::int32_t id : layout.field_ids) ids.emplace_back(columns_.GetNames().at(ids.size()), id);
    if (!ids.empty()) info.options["field_ids"] = {duckdb::Value::STRUCT(std::move(ids))};
    duckdb::CopyFunctionBindInput input(info);
    bound_ = function_.copy_to_bind(connection_.Client(), input, columns_.GetNames(), columns_.GetTypes());
    global_ = function_.copy_to_initialize_global(connection_.Client(), *bound_, StorePath(location));
    local_ = function_.copy_to_initialize_local(connection_.Execution(), *bound_);
  }

  void Write(const ArrowArray& batch) {
    auto borrowed = duckdb::make_uniq<duckdb::ArrowArrayWrapper>();
    borrowed->arrow_array = batch;
    borrowed->arrow_array.release = nullptr;
    duckdb::ArrowScanLocalState scan(std::move(borrowed), connection_.Client());
    const auto rows = static_cast<idx_t>(batch.length);
    while (scan.chunk_offset < rows) {
      DataChunk chunk;
      chunk.Initialize(connection_.Client(), columns_.GetTypes());
      chunk.SetCardinality(std::min<idx_t>(rows - scan.chunk_offset, STANDARD_VECTOR_SIZE));
      duckdb::ArrowTableFunction::ArrowToDuckDB(scan, columns_.GetColumns(), chunk);
      scan.chunk_offset += chunk.size();
      function_.copy_to_sink(connection_.Execution(), *bound_, *global_, *local_, chunk);
    }
  }

  void Finish() {
    function_.copy_to_combine(connection_.Execution(), *bound_, *global_, *local_);
    function_.copy_to_finalize(connection_.Client(), *bound_, *global_);
  }

 private:
  OwnConnection connection_;
  const duckdb::CopyFunction& function_;
  duckdb::ArrowTableSchema columns_;
  duckdb::unique_ptr<duckdb::FunctionData> bound_;
  duckdb::unique_ptr<duckdb::GlobalFunctionData> global_;
  duckdb::unique_ptr<duckdb::LocalFunctionData> local_;
};

template <typename Step>
auto Reading(const std::string& location, const Step& step) {
  try {
    return step();
  } catch (const std::exception& exception) {
    throw FileError(exception, FileFormat::kParquet, location);
  }
}

class DuckParquetIo final : public ParquetIo {
 public:
  explicit DuckParquetIo(duckdb::DatabaseInstance& database) : database_(database) {}

  void Read(const std::string& location, const std::vector<std::string>& columns,
            const BatchVisitor& visit) override {
    const auto reader =
        Reading(location, [&] { return std::make_unique<BatchReader>(database_, location, columns); });
    while (const auto batch = Reading(location, [&] { return reader->Next(); }))
      visit(reader->Schema(), batch->arrow_array);
  }

  void Write(const std::string& location, const ParquetLayout& layout,
             const std::function<void(const BatchVisitor&)>& produce) override {
    try {
      std::optional<BatchWriter> writer;
      produce([&](const ArrowSchema& schema, const ArrowArray& batch) {
        if (!writer) writer.emplace(database_, location, layout, schema);
        writer->Write(batch);
      });
      writer.value().Finish();
    } catch (const std::exception& exception) {
      throw FromDuckDb(exception).At(location);
    }
  }

 private:
  duckdb::DatabaseInstance& database_;
};

}  // namespace

std::unique_ptr<ParquetIo> MakeParquetIo(duckdb::DatabaseInstance& database) {
  return std::make_unique<DuckParquetIo>(database);
}

}  // namespace lochan::engine
