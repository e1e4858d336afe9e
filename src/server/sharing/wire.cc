#include "server/sharing/wire.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "codec/deletion_vector.h"
#include "codec/z85.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/properties.h"
#include "formats/delta/schema_json.h"
#include "server/request_text.h"
#include "server/sharing/share_call.h"

namespace lochan::server {
namespace {

using delta::JsonWriter;

bool Offers(const Capabilities& capabilities, const std::string& feature) {
  const std::string name = ToLower(feature);
  return capabilities.features.contains(name) || capabilities.features.contains(name + "-preview");
}

// The parquet format's one kind of timestamp serves for both, so it is only the second choice for them.
bool ChoosesDelta(const commands::SharedShape& shape, const Capabilities& capabilities) {
  std::set<std::string> beyond_parquet = shape.features;
  beyond_parquet.erase(commands::kNoZoneFeature);
  const auto is_offered = [&](const std::string& feature) { return Offers(capabilities, feature); };
  const bool fits_delta = capabilities.takes_delta && std::ranges::all_of(shape.features, is_offered);
  if (capabilities.takes_parquet && beyond_parquet.empty() && (shape.features.empty() || !fits_delta))
    return false;
  if (fits_delta) return true;
  const bool can_rewrite = !shape.features.contains(commands::kVariantFeature);
  throw Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("reading it takes the delta response format with the reader features {}",
                           fmt::join(shape.features, ", ")),
       .next = beyond_parquet.empty()
                   ? "ask for the parquet format"
                   : fmt::format("use a client that asks for those{}",
                                 can_rewrite ? fmt::format(", or its owner can {}", kRewriteFiles) : "")});
}

void GiveZones(std::vector<Field>& fields) {
  for (Field& field : fields) {
    if (field.type.kind == TypeKind::kTimestamp) field.type.kind = TypeKind::kTimestampTz;
    GiveZones(field.type.children);
  }
}

// It lies in the line itself, so that one URL is all that a file needs, whatever its table keeps deletes in.
delta::DeletionVector InlineVector(const PositionSet& deleted) {
  const std::string framed = EncodeDeletionVector(deleted);
  std::string body = framed.substr(kDeletionVectorFrameBytes / 2, framed.size() - kDeletionVectorFrameBytes);
  const std::int64_t size_bytes = std::ssize(body);
  body.resize((body.size() + 3) / 4 * 4);
  return {.storage_type = "i",
          .path_or_inline = ToZ85(body),
          .size_bytes = size_bytes,
          .cardinality = deleted.Count()};
}

std::string Line(std::string_view name, const JsonWriter& fields) {
  return fmt::format("{{\"{}\":{}}}\n", name, fields.Finish());
}

std::string DeltaAction(FileRole role, const delta::AddFile& add) {
  delta::Actions actions;
  if (role == FileRole::kFeed) {
    actions.change_data.push_back({add.file.path, add.partition_values, add.size_bytes});
  } else if (role == FileRole::kRemoved) {
    actions.removes.push_back({add.file, add.modification_time_ms, add.partition_values, add.size_bytes});
  } else {
    actions.adds.push_back(add);
  }
  std::string line = delta::CommitText(actions);
  line.pop_back();
  return line;
}

std::string_view ParquetAction(FileRole role) {
  switch (role) {
    case FileRole::kLive: return "file";
    case FileRole::kAdded: return "add";
    case FileRole::kRemoved: return "remove";
    case FileRole::kFeed: break;
  }
  return "cdf";
}

}  // namespace

Capabilities::Capabilities(const HttpRequest& request) : id_scheme(ToLower(request.Header("fileidhash"))) {
  if (!id_scheme.empty() && id_scheme != "parquet" && id_scheme != "delta")
    throw BadParameter("the header fileidhash must be parquet or delta");
  std::string header = ToLower(request.Header("delta-sharing-capabilities"));
  std::erase(header, ' ');
  for (const std::string& entry : SplitAt(header, ';')) {
    const std::string key = entry.substr(0, entry.find('='));
    const std::vector<std::string> list = SplitAt(entry.substr(std::min(key.size() + 1, entry.size())), ',');
    std::set<std::string> values(list.begin(), list.end());
    if (key == "responseformat") {
      takes_parquet = values.contains("parquet");
      takes_delta = values.contains("delta");
    }
    if (key == "includeendstreamaction") wants_end = values.contains("true");
    if (key == "readerfeatures") features = std::move(values);
  }
  if (!takes_parquet && !takes_delta) throw BadParameter("the responseFormat must be parquet or delta");
}

Wire::Wire(commands::SharedShape shape, Capabilities capabilities)
    : shape_(std::move(shape)),
      capabilities_(std::move(capabilities)),
      is_delta_(ChoosesDelta(shape_, capabilities_)) {}

HttpResponse Wire::Response(std::int64_t version) const {
  HttpResponse response{.content_type = "application/x-ndjson; charset=utf-8"};
  response.headers["Delta-Table-Version"] = std::to_string(version);
  response.headers["delta-sharing-capabilities"] =
      fmt::format("responseformat={}{}", is_delta_ ? "delta" : "parquet",
                  WantsEnd() ? ";includeendstreamaction=true" : "");
  if (!capabilities_.id_scheme.empty()) response.headers["fileidhash"] = capabilities_.id_scheme;
  return response;
}

std::string Wire::Head(const TableHead& head) const {
  const TableDefinition& definition = shape_.definition;
  Schema schema = definition.schema;
  if (!is_delta_) GiveZones(schema.columns);
  delta::Metadata metadata{.id = head.id,
                           .name = head.name,
                           .schema_string = delta::SchemaJson(schema),
                           .configuration = delta::AsConfiguration(definition.properties)};
  if (const std::string& comment = head.comment.empty() ? definition.comment : head.comment; !comment.empty())
    metadata.description = comment;
  for (const PartitionField& field : definition.partitioning)
    metadata.partition_columns.push_back(field.name);
  if (head.has_changes) metadata.configuration[is_delta_ ? delta::kFeedKey : "enableChangeDataFeed"] = "true";

  JsonWriter about;
  if (is_delta_) about.Begin("deltaMetadata");
  delta::WriteFields(metadata, about);
  if (is_delta_) about.End();
  about.Integer("version", head.version);
  if (head.totals) about.Integer("size", head.totals->bytes);
  if (head.totals) about.Integer("numFiles", head.totals->files);
  about.List("accessModes", {"url"});
  if (!is_delta_) return "{\"protocol\":{\"minReaderVersion\":1}}\n" + Line("metaData", about);

  std::set<std::string> needed = shape_.features;
  if (shape_.may_widen && Offers(capabilities_, commands::kWideningFeature))
    needed.insert(commands::kWideningFeature);
  std::vector<std::string> features(needed.begin(), needed.end());
  JsonWriter protocol;
  protocol.Begin("deltaProtocol");
  protocol.Integer("minReaderVersion", features.empty() ? 1 : 3);
  protocol.Integer("minWriterVersion", 7);
  if (!features.empty()) protocol.List("readerFeatures", features);
  if (head.has_changes) features.emplace_back("changeDataFeed");
  protocol.List("writerFeatures", features);
  protocol.End();
  return Line("protocol", protocol) + Line("metaData", about);
}

std::optional<std::string> Wire::StatsOf(const DataFile& file, bool has_deletes) const {
  std::optional<std::string> stats;
  try {
    stats = stats_.Write(file);
  } catch (const Error& error) {
    // A bound that is not UTF-8.
    if (error.Code() != ErrorCode::kBadValue) throw;
    stats = fmt::format(R"({{"numRecords":{}}})", file.record_count.value());
  }
  return stats && has_deletes ? delta::WithWideBounds(*stats) : stats;
}

std::string Wire::File(FileRole role, const DataFile& file, const PositionSet& deleted, const FileLink& link,
                       const std::optional<Stamped>& stamp) const {
  PartitionValues values;
  values.reserve(shape_.definition.partitioning.size());
  for (const PartitionField& field : shape_.definition.partitioning) {
    if (const Value* value = file.IdentityValue(field.source)) values.push_back(*value);
  }
  if (values.size() < shape_.definition.partitioning.size() ||
      (deleted.Count() > 0 && !shape_.features.contains(commands::kVectorsFeature)))
    throw Error(ErrorCode::kInternal, {.what = "a file does not fit the survey of its table"});
  delta::AddFile add{.file = delta::LogicalFile{.path = link.url},
                     .partition_values = partitions_.Serialize(values),
                     .size_bytes = file.size_bytes,
                     .modification_time_ms = stamp ? stamp->time_ms : 0};
  if (role == FileRole::kLive || role == FileRole::kAdded) add.stats = StatsOf(file, deleted.Count() > 0);
  if (deleted.Count() > 0) add.file.deletion_vector = InlineVector(deleted);

  JsonWriter fields;
  fields.Text("id", link.id);
  if (stamp) fields.Integer("version", stamp->version);
  if (stamp) fields.Integer("timestamp", stamp->time_ms);
  fields.Integer("expirationTimestamp", link.expires_ms);
  if (is_delta_) {
    fields.Raw("deltaSingleAction", DeltaAction(role, add));
    return Line("file", fields);
  }
  // The protocol spells NULL so.
  for (auto& [column, text] : add.partition_values) text = text.value_or("");
  fields.Text("url", link.url);
  fields.Map("partitionValues", add.partition_values);
  fields.Integer("size", add.size_bytes);
  if (add.stats) fields.Text("stats", *add.stats);
  return Line(ParquetAction(role), fields);
}

}  // namespace lochan::server
