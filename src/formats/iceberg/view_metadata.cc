#include "formats/iceberg/view_metadata.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "base/json_string.h"
#include "base/text.h"
#include "formats/iceberg/attempt_files.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/schema_json.h"
#include "formats/iceberg/spelling.h"
#include "storage/location.h"

namespace lochan::iceberg {
namespace {

using Part = ViewMetadata::Part;

constexpr std::int32_t kViewFormatVersion = 1;
constexpr std::int64_t kDefaultVersionsKept = 10;
constexpr const char* kCommentKey = "comment";
constexpr const char* kVersionsKeptKey = "version.history.num-entries";
// Unless this is true, Spark will not replace a view that has a dialect other than its own.
constexpr const char* kDropDialectKey = "replace.drop-dialect.allowed";
// In the summary of a version, each a JSON array.
constexpr const char* kColumnNamesKey = "lochan.column-names";
constexpr const char* kQueryColumnsKey = "lochan.query-columns";

std::vector<std::string> Texts(const std::vector<Json>& items) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Json& item : items) texts.push_back(item.Text());
  return texts;
}

std::vector<std::string> NamesIn(const Summary& summary, const std::string& key) {
  if (!summary.contains(key)) return {};
  return Texts(JsonDocument(summary.at(key), key).Root().Items());
}

// A version that has no SQL keeps an empty dialect.
void ChooseRepresentation(const Json& version, ViewDefinition& view) {
  view.dialect.clear();
  for (const Json& representation : version.At("representations").Items()) {
    if (representation.At("type").Text() != "sql" || view.dialect == kOwnDialect) continue;
    const std::string dialect = ToLower(representation.At("dialect").Text());
    if (!view.dialect.empty() && dialect != kOwnDialect && dialect != kSparkDialect) continue;
    view.dialect = dialect;
    view.sql = representation.At("sql").Text();
  }
}

ViewMetadata ParseView(std::string_view text) {
  const JsonDocument document(text, "view metadata");
  const Json json = document.Root();
  if (const std::int32_t version = json.At("format-version").Int(); version != kViewFormatVersion)
    throw Unsupported(fmt::format("views of Iceberg format version {}", version));
  ViewMetadata metadata{.uuid = json.At("view-uuid").Text(),
                        .location = json.At("location").Text(),
                        .current_version_id = json.At("current-version-id").Int()};
  for (const Json& schema : json.At("schemas").Items())
    metadata.schemas.push_back({.id = schema.FindInt("schema-id").value_or(0), .json = schema.Raw()});
  for (const Json& version : json.At("versions").Items()) {
    metadata.versions.push_back({.id = version.At("version-id").Int(),
                                 .json = version.Raw(),
                                 .schema_id = version.At("schema-id").Int()});
  }
  for (const Json& entry : json.ItemsOf("version-log"))
    metadata.log.push_back({entry.At("timestamp-ms").Long(), entry.At("version-id").Int()});
  const Part* current = FindById(metadata.versions, metadata.current_version_id);
  if (current == nullptr) throw Damaged("the view's current version is not among 'versions'");
  metadata.current = ParseViewVersion(JsonDocument(current->json, "version").Root(), metadata.schemas);

  Properties& properties = metadata.current.properties = json.TextMapOf("properties");
  if (auto comment = properties.extract(kCommentKey)) metadata.current.comment = std::move(comment.mapped());
  if (ValueOf(properties, kDropDialectKey) == "true") properties.erase(kDropDialectKey);
  metadata.others = json.MembersOtherThan({"format-version", "view-uuid", "location", "schemas", "versions",
                                           "version-log", "current-version-id", "properties"});
  return metadata;
}

std::string VersionJson(const Part& version, std::int64_t time_ms, const ViewDefinition& view) {
  JsonObject summary;
  summary.Text("engine-name", "lochan");
  if (!view.column_names.empty()) summary.Text(kColumnNamesKey, JsonArray(view.column_names, JsonString));
  if (!view.query_columns.empty()) summary.Text(kQueryColumnsKey, JsonArray(view.query_columns, JsonString));
  const std::string representation =
      JsonObject().Text("type", "sql").Text("sql", view.sql).Text("dialect", view.dialect).Finish();
  return JsonObject()
      .Number("version-id", version.id)
      .Number("timestamp-ms", time_ms)
      .Number("schema-id", version.schema_id)
      .Raw("summary", summary.Finish())
      .Raw("default-namespace", "[" + JsonString(view.default_namespace) + "]")
      .Raw("representations", "[" + representation + "]")
      .Finish();
}

void AddVersion(ViewMetadata& metadata, const ViewDefinition& view, std::int64_t time_ms) {
  if (!metadata.file.empty() && metadata.current.dialect != view.dialect &&
      EqualsIgnoreCase(ValueOf(view.properties, kDropDialectKey), "false")) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("the view would lose its {} query, and {} is false",
                                                          metadata.current.dialect, kDropDialectKey),
                                      .next = "unset that property with ALTER VIEW"});
  }
  Part version{.id = IdAfter(metadata.versions, 1), .json = {}};
  if (const Part* current = FindById(metadata.versions, metadata.current_version_id);
      current != nullptr && metadata.current.columns == view.columns) {
    version.schema_id = current->schema_id;
  } else {
    version.schema_id = IdAfter(metadata.schemas, 0);
    metadata.schemas.push_back(
        {version.schema_id, MakeSchema(version.schema_id, view.columns, nullptr).json});
  }
  if (!metadata.log.empty()) time_ms = std::max(time_ms, metadata.log.back().timestamp_ms);
  version.json = VersionJson(version, time_ms, view);
  metadata.current_version_id = version.id;
  metadata.log.push_back({time_ms, version.id});
  metadata.versions.push_back(std::move(version));
}

std::int64_t VersionsKept(const Properties& properties) {
  if (!properties.contains(kVersionsKeptKey)) return kDefaultVersionsKept;
  const std::optional<std::int64_t> count = ParseCount(properties.at(kVersionsKeptKey));
  if (count && *count > 0 && std::in_range<std::int32_t>(*count)) return *count;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} must be a whole number above 0", kVersionsKeptKey)});
}

void ForgetOldVersions(ViewMetadata& metadata, std::int64_t kept) {
  std::ranges::sort(metadata.versions, {}, &Part::id);
  std::int64_t surplus = std::ssize(metadata.versions) - kept;
  std::erase_if(metadata.versions, [&](const Part& version) {
    return version.id != metadata.current_version_id && surplus-- > 0;
  });
  std::erase_if(metadata.schemas, [&](const Part& schema) {
    return std::ranges::count(metadata.versions, schema.id, &Part::schema_id) == 0;
  });
  // A log with a gap would give the wrong version for a time in the gap.
  const auto gap = std::ranges::find_if(std::views::reverse(metadata.log), [&](const auto& entry) {
    return FindById(metadata.versions, entry.version_id) == nullptr;
  });
  metadata.log.erase(metadata.log.begin(), gap.base());
}

std::string ViewJson(const ViewMetadata& metadata) {
  const ViewDefinition& view = metadata.current;
  Properties stored = view.properties;
  if (!view.comment.empty()) stored[kCommentKey] = view.comment;
  stored.emplace(kDropDialectKey, "true");
  JsonObject properties;
  for (const auto& [key, value] : stored) properties.Text(key, value);
  const auto kept_json = [](const Part& part) -> const std::string& { return part.json; };
  const auto log_json = [](const ViewMetadata::LogEntry& entry) {
    return JsonObject()
        .Number("timestamp-ms", entry.timestamp_ms)
        .Number("version-id", entry.version_id)
        .Finish();
  };
  return JsonObject()
      .Text("view-uuid", metadata.uuid)
      .Number("format-version", kViewFormatVersion)
      .Text("location", metadata.location)
      .Raw("properties", properties.Finish())
      .Raw("schemas", JsonArray(metadata.schemas, kept_json))
      .Number("current-version-id", metadata.current_version_id)
      .Raw("versions", JsonArray(metadata.versions, kept_json))
      .Raw("version-log", JsonArray(metadata.log, log_json))
      .Members(metadata.others)
      .Finish();
}

}  // namespace

ViewDefinition ParseViewVersion(const Json& version, const std::vector<Part>& schemas) {
  ViewDefinition view;
  ChooseRepresentation(version, view);
  view.default_catalog = version.TextOf("default-catalog");
  // As the JDBC catalog spells a namespace of several levels.
  view.default_namespace = fmt::to_string(fmt::join(Texts(version.At("default-namespace").Items()), "."));
  const Part* schema = FindById(schemas, version.At("schema-id").Int());
  if (schema == nullptr) throw Damaged("the view's schema is not among 'schemas'");
  view.columns = ParseSchema(JsonDocument(schema->json, "schema").Root()).columns;
  const Summary summary = version.TextMapOf("summary");
  view.column_names = NamesIn(summary, kColumnNamesKey);
  view.query_columns = NamesIn(summary, kQueryColumnsKey);
  return view;
}

std::int32_t IdAfter(const std::vector<Part>& parts, std::int32_t first) {
  std::int64_t id = first;
  for (const Part& part : parts) id = std::max(id, std::int64_t{part.id} + 1);
  if (!std::in_range<std::int32_t>(id)) throw Damaged("the view has run out of ids");
  return static_cast<std::int32_t>(id);
}

ViewMetadata ReadView(ObjectStore& store, const std::string& file) {
  return InFile(file, [&] {
    std::optional<std::string> json = store.Get(file);
    if (!json) throw Error(ErrorCode::kCorrupt, {.what = "the view's metadata file is missing"});
    ViewMetadata metadata = ParseView(UnpackMetadata(*std::move(json)));
    metadata.file = file;
    return metadata;
  });
}

std::string WriteView(ViewMetadata metadata, const ViewDefinition& view, const Services& services) {
  metadata.current.comment = view.comment;
  metadata.current.properties = view.properties;
  if (metadata.file.empty() || metadata.current != view) AddVersion(metadata, view, services.clock.NowMs());
  return WriteView(std::move(metadata), services);
}

std::string WriteView(ViewMetadata metadata, const Services& services) {
  ForgetOldVersions(metadata, VersionsKept(metadata.current.properties));
  TableMetadata place;
  place.location = metadata.location;
  std::string file = NewMetadataLocation(
      place, metadata.file.empty() ? std::nullopt : std::optional(metadata.file), services.ids);
  if (!metadata.next_folder.empty()) file = JoinLocation(metadata.next_folder, FileName(file));
  AttemptFiles files(services.store);
  files.Add(file, ViewJson(metadata));
  files.Flush();
  return file;
}

std::vector<std::string> FilesOfView(ObjectStore& store, const ViewMetadata& metadata) {
  std::vector<std::string> files;
  store.List(std::string(ParentFolder(metadata.file)), ListDepth::kChildren, [&](const ObjectInfo& object) {
    if (IsMetadataFile(object.location)) files.push_back(object.location);
  });
  std::erase_if(files, [&](const std::string& file) {
    try {
      return ReadView(store, file).uuid != metadata.uuid;
    } catch (const Error&) {
      return true;
    }
  });
  return files;
}

}  // namespace lochan::iceberg
