#include "formats/delta/action_reader.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "codec/arrow_reader.h"
#include "formats/delta/struct_stats.h"

namespace lochan::delta {
namespace {

// A JSON value with the interface of ArrowValue, so that the templates below read both.
class JsonValue {
 public:
  JsonValue(std::string_view name, std::optional<simdjson::dom::element> element)
      : name_(name), element_(element) {}

  bool IsNull() const { return !element_ || element_->is_null(); }
  bool IsObject() const { return element_ && element_->is_object(); }
  bool Flag() const { return As<bool>("a boolean"); }
  std::int64_t Integer() const { return As<std::int64_t>("an integer"); }
  std::string_view Text() const { return As<std::string_view>("a string"); }

  // Nullopt if it is anything else.
  template <typename T>
  std::optional<T> If() const {
    T value{};
    return element_ && element_->get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
  }

  // A string's content, or any other value but null as JSON.
  std::optional<std::string> Display() const {
    if (IsNull()) return std::nullopt;
    return element_->is_string() ? std::string(Text()) : simdjson::minify(*element_);
  }

  JsonValue Field(std::string_view name) const {
    simdjson::dom::element field;
    if (As<simdjson::dom::object>("an object")[name].get(field) != simdjson::SUCCESS) return {name, {}};
    return {name, field};
  }

  std::vector<JsonValue> Items() const {
    std::vector<JsonValue> items;
    for (const simdjson::dom::element item : As<simdjson::dom::array>("an array"))
      items.emplace_back(name_, item);
    return items;
  }

  std::vector<std::pair<std::string_view, JsonValue>> Entries() const {
    std::vector<std::pair<std::string_view, JsonValue>> entries;
    for (const auto [key, value] : As<simdjson::dom::object>("an object")) {
      entries.emplace_back(key, JsonValue(key, value));
    }
    return entries;
  }

 private:
  template <typename T>
  T As(std::string_view type) const {
    if (const std::optional<T> value = If<T>()) return *value;
    throw Error(ErrorCode::kCorrupt, {.what = fmt::format("field {} should be {}", name_, type)});
  }

  std::string_view name_;
  std::optional<simdjson::dom::element> element_;
};

template <typename Node>
std::optional<std::int64_t> OptionalInteger(const Node& node) {
  return node.IsNull() ? std::nullopt : std::optional(node.Integer());
}

template <typename Node>
std::optional<std::string> OptionalText(const Node& node) {
  return node.IsNull() ? std::nullopt : std::optional<std::string>(node.Text());
}

template <typename Node>
std::optional<std::vector<std::string>> OptionalList(const Node& node) {
  if (node.IsNull()) return std::nullopt;
  std::vector<std::string> list;
  for (const Node& item : node.Items()) list.emplace_back(item.Text());
  return list;
}

template <typename Node>
std::optional<TextMap> OptionalMap(const Node& node) {
  if (node.IsNull()) return std::nullopt;
  TextMap map;
  for (const auto& [key, value] : node.Entries()) map.emplace(key, OptionalText(value));
  return map;
}

template <typename Node>
Protocol ReadProtocol(const Node& node) {
  return {.min_reader_version = node.Field("minReaderVersion").Integer(),
          .min_writer_version = node.Field("minWriterVersion").Integer(),
          .reader_features = OptionalList(node.Field("readerFeatures")),
          .writer_features = OptionalList(node.Field("writerFeatures"))};
}

template <typename Node>
Metadata ReadMetadata(const Node& node) {
  const Node format = node.Field("format");
  return {
      .id = std::string(node.Field("id").Text()),
      .name = OptionalText(node.Field("name")),
      .description = OptionalText(node.Field("description")),
      .provider = std::string(format.Field("provider").Text()),
      .format_options = OptionalMap(format.Field("options")).value_or(TextMap{}),
      .schema_string = OptionalText(node.Field("schemaString")).value_or(""),
      .partition_columns = OptionalList(node.Field("partitionColumns")).value_or(std::vector<std::string>{}),
      .created_time_ms = OptionalInteger(node.Field("createdTime")),
      .configuration = OptionalMap(node.Field("configuration")).value_or(TextMap{})};
}

template <typename Node>
std::optional<DeletionVector> ReadDeletionVector(const Node& node) {
  if (node.IsNull()) return std::nullopt;
  return DeletionVector{.storage_type = std::string(node.Field("storageType").Text()),
                        .path_or_inline = std::string(node.Field("pathOrInlineDv").Text()),
                        .offset = OptionalInteger(node.Field("offset")),
                        .size_bytes = node.Field("sizeInBytes").Integer(),
                        .cardinality = node.Field("cardinality").Integer()};
}

template <typename Node>
LogicalFile ReadLogicalFile(const Node& node) {
  const Node data_change = node.Field("dataChange");
  return {.path = std::string(node.Field("path").Text()),
          .data_change = data_change.IsNull() || data_change.Flag(),
          .deletion_vector = ReadDeletionVector(node.Field("deletionVector")),
          .base_row_id = OptionalInteger(node.Field("baseRowId")),
          .default_row_commit_version = OptionalInteger(node.Field("defaultRowCommitVersion"))};
}

template <typename Node>
AddFile ReadAdd(const Node& node) {
  return {.file = ReadLogicalFile(node),
          .partition_values = OptionalMap(node.Field("partitionValues")).value_or(TextMap{}),
          .size_bytes = node.Field("size").Integer(),
          .modification_time_ms = OptionalInteger(node.Field("modificationTime")).value_or(0),
          .stats = OptionalText(node.Field("stats")),
          .tags = OptionalMap(node.Field("tags")),
          .clustering_provider = OptionalText(node.Field("clusteringProvider"))};
}

template <typename Node>
RemoveFile ReadRemove(const Node& node) {
  return {.file = ReadLogicalFile(node),
          .deletion_time_ms = OptionalInteger(node.Field("deletionTimestamp")),
          .partition_values = OptionalMap(node.Field("partitionValues")),
          .size_bytes = OptionalInteger(node.Field("size")),
          .stats = OptionalText(node.Field("stats")),
          .tags = OptionalMap(node.Field("tags"))};
}

template <typename Node>
ChangeDataFile ReadChangeData(const Node& node) {
  return {.path = std::string(node.Field("path").Text()),
          .partition_values = OptionalMap(node.Field("partitionValues")).value_or(TextMap{}),
          .size_bytes = node.Field("size").Integer()};
}

template <typename Node>
Transaction ReadTransaction(const Node& node) {
  return {.app_id = std::string(node.Field("appId").Text()),
          .version = node.Field("version").Integer(),
          .last_updated_ms = OptionalInteger(node.Field("lastUpdated"))};
}

template <typename Node>
DomainMetadata ReadDomain(const Node& node) {
  return {.domain = std::string(node.Field("domain").Text()),
          .configuration = std::string(node.Field("configuration").Text()),
          .removed = node.Field("removed").Flag()};
}

template <typename Node>
void ReadAction(const Node& row, Actions& actions) {
  if (const Node add = row.Field("add"); !add.IsNull()) {
    actions.adds.push_back(ReadAdd(add));
  } else if (const Node remove = row.Field("remove"); !remove.IsNull()) {
    actions.removes.push_back(ReadRemove(remove));
  } else if (const Node protocol = row.Field("protocol"); !protocol.IsNull()) {
    actions.protocol = ReadProtocol(protocol);
  } else if (const Node metadata = row.Field("metaData"); !metadata.IsNull()) {
    actions.metadata = ReadMetadata(metadata);
  } else if (const Node transaction = row.Field("txn"); !transaction.IsNull()) {
    actions.transactions.push_back(ReadTransaction(transaction));
  } else if (const Node domain = row.Field("domainMetadata"); !domain.IsNull()) {
    actions.domains.push_back(ReadDomain(domain));
  } else if (const Node change_data = row.Field("cdc"); !change_data.IsNull()) {
    actions.change_data.push_back(ReadChangeData(change_data));
  } else if (const Node sidecar = row.Field("sidecar"); !sidecar.IsNull()) {
    actions.sidecar_paths.emplace_back(sidecar.Field("path").Text());
  } else if (const Node checkpoint = row.Field("checkpointMetadata"); !checkpoint.IsNull()) {
    actions.checkpoint_version = checkpoint.Field("version").Integer();
  }
}

TextMap DisplayMap(const JsonValue& node) {
  TextMap map;
  if (!node.IsObject()) return map;
  for (const auto& [name, value] : node.Entries()) map.emplace(name, value.Display());
  return map;
}

// Any JSON is allowed here, so no type is insisted on.
CommitInfo ReadCommitInfo(const JsonValue& node) {
  return {.timestamp_ms = node.Field("timestamp").If<std::int64_t>().value_or(0),
          .operation = node.Field("operation").Display().value_or(""),
          .parameters = DisplayMap(node.Field("operationParameters")),
          .metrics = DisplayMap(node.Field("operationMetrics")),
          .read_version = node.Field("readVersion").If<std::int64_t>(),
          .is_blind_append = node.Field("isBlindAppend").If<bool>(),
          .txn_id = node.Field("txnId").Display().value_or(""),
          .action_count = node.Field("lochanActionCount").If<std::int64_t>().value_or(0),
          .in_commit_timestamp_ms = node.Field("inCommitTimestamp").If<std::int64_t>(),
          .user_metadata = node.Field("userMetadata").Display(),
          .tags = DisplayMap(node.Field("tags")),
          .user_id = node.Field("userId").Display(),
          .user_name = node.Field("userName").Display(),
          .cluster_id = node.Field("clusterId").Display(),
          .isolation_level = node.Field("isolationLevel").Display(),
          .engine_info = node.Field("engineInfo").Display(),
          .job = DisplayMap(node.Field("job")),
          .notebook = DisplayMap(node.Field("notebook"))};
}

// The value lasts until this thread's next call.
JsonValue ParseObject(std::string_view text) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(text.data(), text.size()).get(root) != simdjson::SUCCESS || !root.is_object()) {
    throw Error(ErrorCode::kCorrupt, {.what = "the line is cut short or is not a JSON object"});
  }
  return {"action", root};
}

// A commitInfo may hold any JSON, even a number beyond 64 bits or half of a surrogate pair.
bool IsInfoBeyondParser(std::string_view line) {
  if (!line.starts_with(R"({"commitInfo":)") || !line.ends_with("}}")) return false;
  simdjson::dom::parser parser;
  const simdjson::error_code error = parser.parse(line.data(), line.size()).error();
  return error == simdjson::STRING_ERROR || error == simdjson::NUMBER_ERROR ||
         error == simdjson::BIGINT_ERROR;
}

void ReadLine(std::string_view line, Actions& actions) {
  const JsonValue row = ParseObject(line);
  if (const JsonValue info = row.Field("commitInfo"); info.IsObject()) {
    actions.info = ReadCommitInfo(info);
  } else {
    ReadAction(row, actions);
  }
}

bool IsBlank(std::string_view text) { return text.find_first_not_of(" \t\r\n") == std::string_view::npos; }

}  // namespace

Error DamagedLog(std::string_view what, std::string where, std::string next) {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the Delta log is damaged: {}", what),
           .where = std::move(where),
           .next = std::move(next)}};
}

Actions ParseCommit(std::string_view text, const std::string& location) {
  if (IsBlank(text)) throw DamagedLog("a commit file is empty", location);
  Actions actions;
  for (std::int64_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    try {
      if (!IsBlank(line)) ReadLine(line, actions);
    } catch (const Error& error) {
      if (IsInfoBeyondParser(line)) continue;
      throw DamagedLog(error.Text().what, fmt::format("{}, line {}", location, line_number));
    }
  }
  if (actions.info && actions.Count() < actions.info->action_count) {
    throw DamagedLog("a commit file has lost some of its lines", location);
  }
  return actions;
}

Actions ParseCheckpointBatch(const ArrowSchema& schema, const ArrowArray& batch, const std::string& location,
                             const Metadata& metadata) {
  Actions actions;
  std::optional<StructStatsReader> struct_stats;
  actions.adds.reserve(batch.length);
  try {
    for (std::int64_t position = 0; position < batch.length; ++position) {
      const ArrowValue row(schema, batch, position);
      const std::size_t adds_before = actions.adds.size();
      ReadAction(row, actions);
      if (actions.adds.size() == adds_before || actions.adds.back().stats) continue;
      const ArrowValue stats = row.Field("add").Field("stats_parsed");
      if (stats.IsNull()) continue;
      if (!struct_stats) struct_stats.emplace(metadata);
      actions.adds.back().stats = struct_stats->Json(stats);
    }
  } catch (const Error& error) {
    throw DamagedLog(error.Text().what, location);
  }
  return actions;
}

std::optional<Checksum> ParseChecksum(std::string_view text) {
  try {
    const JsonValue root = ParseObject(text);
    Checksum checksum{.totals = {.files = root.Field("numFiles").Integer(),
                                 .size_bytes = root.Field("tableSizeBytes").Integer(),
                                 .deleted_rows = OptionalInteger(root.Field("numDeletedRecordsOpt"))},
                      .in_commit_timestamp_ms = OptionalInteger(root.Field("inCommitTimestampOpt"))};
    if (const JsonValue node = root.Field("protocol"); !node.IsNull()) checksum.protocol = ReadProtocol(node);
    if (const JsonValue node = root.Field("metadata"); !node.IsNull()) checksum.metadata = ReadMetadata(node);
    return checksum;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::int64_t> ParseLastCheckpoint(std::string_view text) {
  try {
    const std::int64_t version = ParseObject(text).Field("version").Integer();
    return version < 0 ? std::nullopt : std::optional(version);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace lochan::delta
