#include "engine/duck/file_factory.h"

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "duckdb/catalog/catalog.hpp"
#include "duckdb/catalog/catalog_entry/copy_function_catalog_entry.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parallel/task_scheduler.hpp"
#include "engine/duck/store_file_system.h"
#include "engine/duck/types.h"
#include "engine/row_writer.h"

namespace lochan::engine {
namespace {

// As rows take them in memory. A file can only end between row groups, so a small target size needs small
// ones. Every thread encodes a row group of its own, in memory that cannot spill.
std::int64_t RowGroupBytes(duckdb::ClientContext& context, const WriteLayout& layout) {
  constexpr std::int64_t kUsualBytes = std::int64_t{64} << 20;
  const auto memory =
      static_cast<std::int64_t>(duckdb::BufferManager::GetBufferManager(context).GetMaxMemory());
  const std::int64_t share = memory / duckdb::TaskScheduler::GetScheduler(context).NumberOfThreads();
  return std::min({layout.row_group_bytes.value_or(kUsualBytes), layout.target_file_bytes / 4, share / 4});
}

// When Hudi rewrites a file group, it changes the value of a decimal in any other form, with no error.
StoredForm::Decimals DecimalsOf(const WriteLayout& layout) {
  return layout.groups ? StoredForm::Decimals::kPacked : StoredForm::Decimals::kAnyForm;
}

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

// Makes a log of a Parquet file, which waits in memory because its length comes first.
class LogWriter final : public ObjectWriter {
 public:
  LogWriter(const FileGroups& groups, DataFile& file, std::unique_ptr<ObjectWriter> output)
      : groups_(groups), file_(file), output_(std::move(output)) {}

  void Append(std::string_view bytes) override { parquet_ += bytes; }

  PutResult Finish() override {
    const std::string log = groups_.LogOfRecords(parquet_);
    file_.size_bytes = std::ssize(log);
    output_->Append(log);
    return output_->Finish();
  }

 private:
  const FileGroups& groups_;
  DataFile& file_;
  const std::unique_ptr<ObjectWriter> output_;
  std::string parquet_;
};

}  // namespace

FileFactory::FileFactory(duckdb::ClientContext& context, const PartitionSpec& spec, WriteLayout layout)
    : context_(context),
      spec_(std::make_shared<const PartitionSpec>(spec)),
      layout_(std::move(layout)),
      file_columns_(layout_.groups ? StampsFirst(layout_.columns) : layout_.columns),
      form_(file_columns_, DecimalsOf(layout_)),
      row_group_bytes_(RowGroupBytes(context, layout_)),
      flat_(FlatEncoder::For(layout_, DecimalsOf(layout_))),
      parquet_(FindParquetWriter(context)) {
  layout_.target_file_bytes = ReachableFileBytes(layout_.columns, layout_.target_file_bytes);
  // The pages of such a file are unpacked again.
  if (form_.RewritesPages() && (layout_.compression == "lz4" || layout_.compression == "brotli"))
    layout_.compression = "zstd";
  duckdb::CopyInfo info;
  info.options["compression"] = {duckdb::Value(layout_.compression)};
  if (layout_.compression == "zstd" && layout_.compression_level)
    info.options["compression_level"] = {duckdb::Value::BIGINT(*layout_.compression_level)};
  info.options["write_bloom_filter"] = {duckdb::Value::BOOLEAN(false)};
  if (layout_.write_field_ids)
    info.options["field_ids"] = {
        duckdb::Value::STRUCT(FieldIds(UnderStoredNames(form_.IdentifiedColumns())))};
  // The writer takes the columns of rows, and the fields of their structs, by position.
  const std::vector<Field> columns = UnderStoredNames(form_.Columns());
  duckdb::vector<std::string> names;
  for (const Field& column : columns) names.push_back(column.name);
  duckdb::CopyFunctionBindInput input(info);
  options_ = parquet_.copy_to_bind(context, input, names, ToDuckTypes(columns));
}

bool FileFactory::FillsRowGroup(const duckdb::ColumnDataCollection& rows) const {
  return (!layout_.row_group_bytes && rows.Count() >= DEFAULT_ROW_GROUP_SIZE) ||
         std::cmp_greater_equal(rows.SizeInBytes(), row_group_bytes_);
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
  const FileGroups* groups = factory.layout_.groups.get();
  if (groups != nullptr) stamper_.emplace(*groups, factory.layout_.columns, description_.location);
  InterceptNextWriter(factory.context_, description_.location, [&](std::unique_ptr<ObjectWriter> output) {
    if (groups != nullptr && groups->IsLog(description_.location))
      output = std::make_unique<LogWriter>(*groups, description_, std::move(output));
    auto ending = std::make_unique<FileEnding>(
        factory_.form_, duckdb::BufferManager::GetBufferManager(factory_.context_), std::move(output));
    ending_ = ending.get();
    return ending;
  });
  writer_ = factory.parquet_.copy_to_initialize_global(factory.context_, *factory.options_,
                                                       StorePath(description_.location));
}

void FileFactory::File::Append(RowGroup rows) { Store(Encode(std::move(rows))); }

void FileFactory::File::AppendSorted(std::vector<RowGroup> groups) {
  std::vector<std::unique_ptr<Encoded>> encoded(groups.size());
  ParallelFor(groups.size(),
              [&](std::size_t i) { encoded[i] = std::make_unique<Encoded>(Encode(std::move(groups[i]))); });
  for (const auto& group : encoded) Store(std::move(*group));
  description_.is_sorted = true;
}

FileFactory::File::Encoded FileFactory::File::Encode(RowGroup rows) {
  Encoded group{.row_count = static_cast<std::int64_t>(rows->Count()),
                .stats = StatsCollector(factory_.layout_.columns),
                .filters = BuildBloomFilters(factory_.context_, factory_.layout_, *rows)};
  for (duckdb::DataChunk& chunk : rows->Chunks()) group.stats.Add(chunk);
  if (factory_.flat_) {
    std::vector<ColumnStats> stats = group.stats.Finish();
    if (stamper_) {
      group.chunks = stamper_->EncodeStamps(factory_.context_, *rows, *factory_.flat_);
      stats.resize(stats.size() - CarriedStamps().size());
    }
    factory_.flat_->Encode(*rows, stats, group.chunks);
    return group;
  }
  if (stamper_) rows = stamper_->Stamped(factory_.context_, *rows);
  group.pages = factory_.parquet_.prepare_batch(factory_.context_, *factory_.options_, *writer_,
                                                factory_.form_.Convert(factory_.context_, std::move(rows)));
  return group;
}

void FileFactory::File::Store(Encoded group) {
  const std::scoped_lock lock(mutex_);
  const std::int64_t before = ending_->Size();
  if (group.pages) {
    factory_.parquet_.flush_batch(factory_.context_, *factory_.options_, *writer_, *group.pages);
  } else {
    ending_->StoreRowGroup(std::move(group.chunks));
    bytes_ += ending_->Size() - before;
  }
  factory_.last_group_bytes_ = ending_->Size() - before;
  for (const PendingFilter& filter : group.filters) bytes_ += filter.bytes.Size();
  ending_->AddRowGroup(std::move(group.filters));
  stats_.Add(group.stats);
  description_.record_count = description_.record_count.value_or(0) + group.row_count;
}

bool FileFactory::File::IsFull(std::int64_t groups_to_come) const {
  const std::int64_t taken = bytes_ + (groups_to_come * factory_.last_group_bytes_);
  const std::int64_t room = std::max<std::int64_t>(0, factory_.layout_.target_file_bytes - taken);
  return room == 0 || factory_.parquet_.rotate_next_file(*writer_, *factory_.options_, room);
}

void FileFactory::File::Close() {
  description_.stats = stats_.Finish();
  ending_->ExpectFooter(description_, stamper_ ? stamper_->Finish() : Properties());
  factory_.parquet_.copy_to_finalize(factory_.context_, *factory_.options_, *writer_);
  const std::scoped_lock lock(factory_.mutex_);
  factory_.closed_.push_back(std::move(description_));
}

}  // namespace lochan::engine
