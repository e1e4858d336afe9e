#include "engine/duck/file_factory.h"

#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/main/client_context.hpp"
#include "engine/duck/store_file_system.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

constexpr std::int64_t kMaxRowGroupBytes = std::int64_t{64} << 20;

duckdb::CopyFunction FindParquetWriter(duckdb::ClientContext& context) {
  const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(*context.db);
  auto& functions = duckdb::Catalog::GetSystemCatalog(*context.db).GetSchema(transaction, DEFAULT_SCHEMA);
  return functions.GetEntry(transaction, duckdb::CatalogType::COPY_FUNCTION_ENTRY, "parquet")
      ->Cast<duckdb::CopyFunctionCatalogEntry>()
      .function;
}

// In the shape of the FIELD_IDS option.
duckdb::child_list_t<duckdb::Value> FieldIds(const std::vector<Field>& fields) {
  duckdb::child_list_t<duckdb::Value> ids;
  for (const Field& field : fields) {
    duckdb::child_list_t<duckdb::Value> parts = FieldIds(field.type.children);
    parts.emplace_back("__duckdb_field_id", duckdb::Value::INTEGER(static_cast<std::int32_t>(field.id)));
    ids.emplace_back(field.name, duckdb::Value::STRUCT(std::move(parts)));
  }
  return ids;
}

}  // namespace

FileFactory::FileFactory(duckdb::ClientContext& context, const PartitionSpec& spec, WriteLayout layout)
    : context_(context),
      spec_(std::make_shared<const PartitionSpec>(spec)),
      layout_(std::move(layout)),
      parquet_(FindParquetWriter(context)) {
  duckdb::CopyInfo info;
  info.options["compression"] = {duckdb::Value(layout_.compression)};
  if (layout_.write_field_ids) info.options["field_ids"] = {duckdb::Value::STRUCT(FieldIds(layout_.columns))};
  duckdb::vector<std::string> names;
  for (const Field& column : layout_.columns) names.push_back(column.name);
  duckdb::CopyFunctionBindInput input(info);
  options_ = parquet_.copy_to_bind(context, input, names, ToDuckTypes(layout_.columns));
}

// A file can only end between row groups, so a small target size needs small ones.
bool FileFactory::FillsRowGroup(const duckdb::ColumnDataCollection& rows) const {
  return rows.Count() >= DEFAULT_ROW_GROUP_SIZE ||
         std::cmp_greater_equal(rows.SizeInBytes(),
                                std::min(kMaxRowGroupBytes, layout_.target_file_bytes / 2));
}

FileFactory::File::File(FileFactory& factory, const PartitionValues& partition)
    : factory_(factory),
      description_{
          .location = factory.layout_.new_location(partition), .spec = factory.spec_, .partition = partition},
      stats_(factory.layout_.columns) {
  {
    const std::scoped_lock lock(factory.mutex_);
    factory.locations_.push_back(description_.location);
  }
  const duckdb::CopyFunction& parquet = factory.parquet_;
  writer_ = parquet.copy_to_initialize_global(factory.context_, *factory.options_,
                                              StorePath(description_.location));
  parquet.copy_to_get_written_statistics(factory.context_, *factory.options_, *writer_, written_);
}

void FileFactory::File::Append(RowGroup rows) {
  StatsCollector stats(factory_.layout_.columns);
  for (duckdb::DataChunk& chunk : rows->Chunks()) stats.Add(chunk);
  const auto count = static_cast<std::int64_t>(rows->Count());

  const duckdb::CopyFunction& parquet = factory_.parquet_;
  const auto encoded =
      parquet.prepare_batch(factory_.context_, *factory_.options_, *writer_, std::move(rows));
  const std::scoped_lock lock(mutex_);
  parquet.flush_batch(factory_.context_, *factory_.options_, *writer_, *encoded);
  stats_.Add(stats);
  description_.record_count = description_.record_count.value_or(0) + count;
}

bool FileFactory::File::IsFull() const {
  return factory_.parquet_.rotate_next_file(*writer_, *factory_.options_, factory_.layout_.target_file_bytes);
}

void FileFactory::File::Close() {
  factory_.parquet_.copy_to_finalize(factory_.context_, *factory_.options_, *writer_);
  description_.size_bytes = static_cast<std::int64_t>(written_.file_size_bytes);
  description_.stats = stats_.Finish();
  const std::scoped_lock lock(factory_.mutex_);
  factory_.closed_.push_back(std::move(description_));
}

}  // namespace lochan::engine
