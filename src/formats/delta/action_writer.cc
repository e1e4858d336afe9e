#include "formats/delta/action_writer.h"

#include "formats/delta/json_writer.h"

namespace lochan::delta {
namespace {

void WriteFileFields(const LogicalFile& file, RecordWriter& out) {
  out.Text("path", file.path);
  out.Flag("dataChange", file.data_change);
  if (const auto& vector = file.deletion_vector) {
    out.Begin("deletionVector");
    out.Text("storageType", vector->storage_type);
    out.Text("pathOrInlineDv", vector->path_or_inline);
    if (vector->offset) out.Integer("offset", *vector->offset);
    out.Integer("sizeInBytes", vector->size_bytes);
    out.Integer("cardinality", vector->cardinality);
    out.End();
  }
  if (file.base_row_id) out.Integer("baseRowId", *file.base_row_id);
  if (file.default_row_commit_version)
    out.Integer("defaultRowCommitVersion", *file.default_row_commit_version);
}

void WriteAction(const CommitInfo& info, RecordWriter& out) {
  out.Begin("commitInfo");
  if (info.in_commit_timestamp_ms) out.Integer("inCommitTimestamp", *info.in_commit_timestamp_ms);
  out.Integer("timestamp", info.timestamp_ms);
  out.Text("operation", info.operation);
  out.Map("operationParameters", info.parameters);
  if (info.read_version) out.Integer("readVersion", *info.read_version);
  out.Text("isolationLevel", "Serializable");
  if (info.is_blind_append) out.Flag("isBlindAppend", *info.is_blind_append);
  out.Map("operationMetrics", info.metrics);
  if (info.user_metadata) out.Text("userMetadata", *info.user_metadata);
  if (!info.tags.empty()) out.Map("tags", info.tags);
  out.Text("engineInfo", "Lochan");
  out.Text("txnId", info.txn_id);
  out.Integer("lochanActionCount", info.action_count);
  out.End();
}

void WriteAction(const ChangeDataFile& file, RecordWriter& out) {
  out.Begin("cdc");
  out.Text("path", file.path);
  out.Map("partitionValues", file.partition_values);
  out.Integer("size", file.size_bytes);
  out.Flag("dataChange", false);
  out.End();
}

}  // namespace

void WriteAction(const Protocol& protocol, RecordWriter& out) {
  out.Begin("protocol");
  out.Integer("minReaderVersion", protocol.min_reader_version);
  out.Integer("minWriterVersion", protocol.min_writer_version);
  if (protocol.reader_features) out.List("readerFeatures", *protocol.reader_features);
  if (protocol.writer_features) out.List("writerFeatures", *protocol.writer_features);
  out.End();
}

void WriteAction(const Metadata& metadata, RecordWriter& out) {
  out.Begin("metaData");
  WriteFields(metadata, out);
  out.End();
}

void WriteFields(const Metadata& metadata, RecordWriter& out) {
  out.Text("id", metadata.id);
  if (metadata.name) out.Text("name", *metadata.name);
  if (metadata.description) out.Text("description", *metadata.description);
  out.Begin("format");
  out.Text("provider", metadata.provider);
  out.Map("options", metadata.format_options);
  out.End();
  out.Text("schemaString", metadata.schema_string);
  out.List("partitionColumns", metadata.partition_columns);
  if (metadata.created_time_ms) out.Integer("createdTime", *metadata.created_time_ms);
  out.Map("configuration", metadata.configuration);
}

void WriteAction(const Transaction& transaction, RecordWriter& out) {
  out.Begin("txn");
  out.Text("appId", transaction.app_id);
  out.Integer("version", transaction.version);
  if (transaction.last_updated_ms) out.Integer("lastUpdated", *transaction.last_updated_ms);
  out.End();
}

void WriteAction(const DomainMetadata& domain, RecordWriter& out) {
  out.Begin("domainMetadata");
  out.Text("domain", domain.domain);
  out.Text("configuration", domain.configuration);
  out.Flag("removed", domain.removed);
  out.End();
}

void WriteAction(const AddFile& add, RecordWriter& out) {
  out.Begin("add");
  WriteFields(add, out);
  out.End();
}

void WriteFields(const AddFile& add, RecordWriter& out) {
  WriteFileFields(add.file, out);
  out.Map("partitionValues", add.partition_values);
  out.Integer("size", add.size_bytes);
  out.Integer("modificationTime", add.modification_time_ms);
  if (add.stats) out.Text("stats", *add.stats);
  if (add.tags) out.Map("tags", *add.tags);
  if (add.clustering_provider) out.Text("clusteringProvider", *add.clustering_provider);
}

void WriteAction(const RemoveFile& remove, RecordWriter& out) {
  out.Begin("remove");
  WriteFileFields(remove.file, out);
  if (remove.deletion_time_ms) out.Integer("deletionTimestamp", *remove.deletion_time_ms);
  out.Flag("extendedFileMetadata", remove.partition_values && remove.size_bytes);
  if (remove.partition_values) out.Map("partitionValues", *remove.partition_values);
  if (remove.size_bytes) out.Integer("size", *remove.size_bytes);
  if (remove.stats) out.Text("stats", *remove.stats);
  if (remove.tags) out.Map("tags", *remove.tags);
  out.End();
}

std::string CommitText(const Actions& actions) {
  std::string text;
  const auto write_line = [&](const auto& action) {
    JsonWriter line;
    WriteAction(action, line);
    text += line.Finish();
    text += '\n';
  };
  if (actions.info) write_line(*actions.info);
  if (actions.protocol) write_line(*actions.protocol);
  if (actions.metadata) write_line(*actions.metadata);
  for (const Transaction& transaction : actions.transactions) write_line(transaction);
  for (const DomainMetadata& domain : actions.domains) write_line(domain);
  for (const RemoveFile& remove : actions.removes) write_line(remove);
  for (const AddFile& add : actions.adds) write_line(add);
  for (const ChangeDataFile& file : actions.change_data) write_line(file);
  return text;
}

}  // namespace lochan::delta
