#include "formats/iceberg/view_updates.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "formats/iceberg/errors.h"
#include "formats/iceberg/rest_json.h"
#include "formats/iceberg/schema_json.h"

namespace lochan::iceberg {
namespace {

using Part = ViewMetadata::Part;

Error Invalid(std::string what) { return {ErrorCode::kInvalid, {.what = std::move(what)}}; }

class ViewUpdater {
 public:
  explicit ViewUpdater(ViewMetadata& view) : view_(view) {}

  void AddSchema(const Json& schema) {
    const std::vector<Field> columns = ParseSchema(schema).columns;
    const auto alike = std::ranges::find_if(view_.schemas, [&](const Part& known) {
      return ParseSchema(JsonDocument(known.json, "schema").Root()).columns == columns;
    });
    last_schema_ = alike != view_.schemas.end() ? alike->id : IdAfter(view_.schemas, 0);
    if (alike == view_.schemas.end())
      view_.schemas.push_back({last_schema_, WithNumber(schema.Raw(), "schema-id", last_schema_)});
  }

  void AddVersion(const Json& version, std::int32_t schema_id) {
    std::set<std::string> dialects;
    for (const Json& representation : version.At("representations").Items()) {
      const std::string dialect = ToLower(representation.TextOf("dialect"));
      if (!dialect.empty() && !dialects.insert(dialect).second)
        throw Invalid("Invalid view version: Cannot add multiple queries for dialect " + dialect);
    }
    Part part{.id = IdAfter(view_.versions, 1), .json = {}, .schema_id = schema_id};
    if (schema_id == kLastAdded) part.schema_id = last_schema_;
    if (FindById(view_.schemas, part.schema_id) == nullptr)
      throw Invalid(fmt::format("the view has no schema {}", schema_id));
    part.json = WithNumber(WithNumber(version.Raw(), "schema-id", part.schema_id), "version-id", part.id);
    ParseViewVersion(JsonDocument(part.json, "version").Root(), view_.schemas);
    last_version_ = {version.At("timestamp-ms").Long(), part.id};
    view_.versions.push_back(std::move(part));
  }

  void SetCurrent(std::int32_t id, std::int64_t now_ms) {
    const bool is_new = id == kLastAdded || id == last_version_.version_id;
    const ViewMetadata::LogEntry entry = is_new ? last_version_ : ViewMetadata::LogEntry{now_ms, id};
    if (FindById(view_.versions, entry.version_id) == nullptr)
      throw Invalid(fmt::format("the view has no version {}", id));
    if (std::exchange(view_.current_version_id, entry.version_id) != entry.version_id)
      view_.log.push_back(entry);
  }

  void SetProperties(const Properties& properties) {
    for (const auto& [key, value] : properties)
      (key == "comment" ? view_.current.comment : view_.current.properties[key]) = value;
  }

  void RemoveProperties(const Json& keys) {
    for (const Json& key : keys.Items()) {
      view_.current.properties.erase(key.Text());
      if (key.Text() == "comment") view_.current.comment.clear();
    }
  }

  void Apply(const Json& update, std::int64_t now_ms) {
    const std::string action = update.At("action").Text();
    if (action == "add-schema") return AddSchema(update.At("schema"));
    if (action == "add-view-version")
      return AddVersion(update.At("view-version"), update.At("view-version").At("schema-id").Int());
    if (action == "set-current-view-version") return SetCurrent(update.At("view-version-id").Int(), now_ms);
    if (action == "set-properties") return SetProperties(update.TextMapOf("updates"));
    if (action == "remove-properties") return RemoveProperties(update.At("removals"));
    if (action == "set-location") {
      view_.location = update.At("location").Text();
    } else if (action == "assign-uuid") {
      if (update.At("uuid").Text() != view_.uuid) throw Invalid("a view's UUID cannot change");
    } else if (action != "upgrade-format-version") {
      throw Invalid(fmt::format("unknown update '{}'", action));
    } else if (update.At("format-version").Int() != 1) {
      throw Unsupported("views of any Iceberg format version but 1");
    }
  }

 private:
  ViewMetadata& view_;
  std::int32_t last_schema_ = kLastAdded;
  ViewMetadata::LogEntry last_version_{.version_id = kLastAdded};
};

}  // namespace

void ApplyViewCreation(ViewMetadata& view, const Json& request) {
  ViewUpdater updater(view);
  updater.AddSchema(request.At("schema"));
  updater.AddVersion(request.At("view-version"), kLastAdded);
  updater.SetCurrent(kLastAdded, 0);
  updater.SetProperties(request.TextMapOf("properties"));
}

void ApplyViewCommit(ViewMetadata& view, const Json& request, std::int64_t now_ms) {
  for (const Json& requirement : request.ItemsOf("requirements")) {
    if (requirement.At("type").Text() != "assert-view-uuid")
      throw Invalid(fmt::format("unknown requirement '{}'", requirement.At("type").Text()));
    if (const std::string uuid = requirement.At("uuid").Text(); uuid != view.uuid) {
      throw Error(ErrorCode::kConflict,
                  {.what = fmt::format("Requirement failed: view UUID does not match: expected {} != {}",
                                       view.uuid, uuid)});
    }
  }
  ViewUpdater updater(view);
  for (const Json& update : request.At("updates").Items()) updater.Apply(update, now_ms);
}

}  // namespace lochan::iceberg
