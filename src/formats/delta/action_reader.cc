#include "formats/delta/action_reader.h"

#include <algorithm>
#include <utility>

#include <fmt/format.h>
#include <simdjson.h>

#include "base/error.h"
#include "codec/arrow_reader.h"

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

  // A string's content, or any other value as JSON.
  std::string Display() const {
    if (!element_ || element_->is_null()) return "";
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
    T value{};
    if (element_ && element_->get(value) == simdjson::SUCCESS) return value;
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
          .size_bytes = OptionalInteger(node.Field("size"))};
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
    actions.change_data_paths.emplace_back(change_data.Field("path").Text());
  } else if (!row.Field("sidecar").IsNull()) {
    actions.has_sidecars = true;
  }
}

// Any JSON is allowed here, so no type is insisted on but that of our own field.
CommitInfo ReadCommitInfo(const JsonValue& node) {
  CommitInfo info{.operation = node.Field("operation").Display(), .txn_id = node.Field("txnId").Display()};
  if (const JsonValue metrics = node.Field("operationMetrics"); metrics.IsObject()) {
    for (const auto& [name, value] : metrics.Entries()) info.metrics.emplace(name, value.Display());
  }
  info.action_count = OptionalInteger(node.Field("lochanActionCount")).value_or(0);
  return info;
}

void ReadLine(std::string_view line, Actions& actions) {
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(line.data(), line.size()).get(root) != simdjson::SUCCESS || !root.is_object()) {
    throw Error(ErrorCode::kCorrupt, {.what = "the line is cut short or is not a JSON object"});
  }
  const JsonValue row("action", root);
  if (const JsonValue info = row.Field("commitInfo"); info.IsObject()) {
    actions.info = ReadCommitInfo(info);
  } else {
    ReadAction(row, actions);
  }
}

bool IsBlank(std::string_view text) { return text.find_first_not_of(" \t\r\n") == std::string_view::npos; }

Error Damaged(std::string_view what, std::string where) {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the Delta log is damaged: {}", what),
           .where = std::move(where),
           .next = "restore this file from a backup"}};
}

}  // namespace

Actions ParseCommit(std::string_view text, const std::string& location) {
  if (IsBlank(text)) throw Damaged("a commit file is empty", location);
  Actions actions;
  for (std::int64_t line_number = 1; !text.empty(); ++line_number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    try {
      if (!IsBlank(line)) ReadLine(line, actions);
    } catch (const Error& error) {
      throw Damaged(error.Text().what, fmt::format("{}, line {}", location, line_number));
    }
  }
  if (actions.info && actions.Count() < actions.info->action_count) {
    throw Damaged("a commit file has lost some of its lines", location);
  }
  return actions;
}

Actions ParseCheckpointBatch(const ArrowSchema& schema, const ArrowArray& batch,
                             const std::string& location) {
  Actions actions;
  try {
    for (std::int64_t row = 0; row < batch.length; ++row) ReadAction(ArrowValue(schema, batch, row), actions);
  } catch (const Error& error) {
    throw Damaged(error.Text().what, location);
  }
  return actions;
}

}  // namespace lochan::delta
