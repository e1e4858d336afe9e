#include "formats/hudi/archive.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/amounts.h"
#include "codec/arrow_builder.h"
#include "codec/arrow_reader.h"

namespace lochan::hudi {
namespace {

using Json = nlohmann::json;

constexpr const char* kVersionFile = "_version_";
constexpr std::int64_t kKeptManifests = 3;
constexpr std::int64_t kBatchRows = 1000;

std::string ManifestName(std::int64_t version) { return fmt::format("manifest_{}", version); }

void WriteRows(const std::vector<ArchivedInstant>& instants, const BatchVisitor& take) {
  using enum ArrowBuilder::Kind;
  const auto column = ArrowBuilder::Primitive;
  ArrowBuilder rows = ArrowBuilder::Struct(
      "", {column("instantTime", kString), column("completionTime", kString), column("action", kString),
           column("metadata", kBinary), column("plan", kBinary), column("version", kInt)});
  for (const auto& [instant, record, has_plan] : instants) {
    if (rows.Length() == kBatchRows) rows.Flush(take);
    rows.Child("instantTime").AppendText(instant.time);
    rows.Child("completionTime").AppendText(instant.completion);
    rows.Child("action").AppendText(instant.action);
    if (!record.empty()) rows.Child("metadata").AppendText(record);
    rows.Child("version").AppendInteger(1);
    rows.Close();
  }
  rows.Flush(take);
}

}  // namespace

Archive::Archive(const Place& place, const Config& config)
    : place_(place), folder_(place.Meta(config.ArchiveFolder())) {
  const std::optional<std::string> version = place.services.store.Get(At(kVersionFile));
  if (!version) return;
  version_ = ParseInteger(*version).value_or(0);
  const std::string manifest = At(ManifestName(version_));
  try {
    for (const Json json = Json::parse(place.services.store.Read(manifest));
         const Json& file : json.at("files"))
      sizes_[file.at("fileName")] = file.at("fileLen");
  } catch (const Json::exception& exception) {
    throw Error(
        ErrorCode::kCorrupt,
        {.what = fmt::format("the manifest of the archived timeline is damaged: {}", exception.what()),
         .where = manifest});
  }
}

// A file is FIRST_LAST_LEVEL.parquet.
std::string Archive::LastTime() const {
  std::string last;
  for (const auto& [name, size] : sizes_) {
    const std::size_t start = name.find('_') + 1;
    last = std::max(last, name.substr(start, name.rfind('_') - start));
  }
  return last;
}

void Archive::Visit(bool with_records, const std::function<void(ArchivedInstant)>& visit) const {
  std::vector<std::string> columns = {"instantTime", "completionTime", "action"};
  if (with_records) columns.insert(columns.end(), {"metadata", "plan"});
  for (const auto& [name, size] : sizes_) {
    place_.services.parquet.Read(At(name), columns, [&](const ArrowSchema& schema, const ArrowArray& batch) {
      for (std::int64_t i = 0; i < batch.length; ++i) {
        const ArrowValue row(schema, batch, i);
        const auto text = [&](const char* field) {
          return std::string(row.Field(field).IsNull() ? "" : row.Field(field).Text());
        };
        visit({Instant{text("instantTime"), text("completionTime"), text("action")}, text("metadata"),
               !text("plan").empty()});
      }
    });
  }
}

void Archive::Add(const std::vector<ArchivedInstant>& instants) {
  const std::string name =
      fmt::format("{}_{}_0.parquet", instants.front().instant.time, instants.back().instant.time);
  place_.DeleteChecksum(At(name));
  place_.services.parquet.Write(At(name), {}, [&](const BatchVisitor& take) { WriteRows(instants, take); });
  sizes_[name] = place_.services.store.Stat(At(name)).value().size_bytes;
  Json files = Json::array();
  for (const auto& [file, size] : sizes_) files.push_back({{"fileName", file}, {"fileLen", size}});
  place_.Put(At(ManifestName(++version_)), Json{{"files", files}}.dump());
  place_.DeleteChecksum(At(kVersionFile));
  place_.Put(At(kVersionFile), std::to_string(version_));
  place_.Delete(At(ManifestName(version_ - kKeptManifests)));
}

void Archive::Replace(const std::vector<ArchivedInstant>& instants) {
  sizes_.clear();
  Add(instants);
  std::vector<std::string> others;
  place_.services.store.List(folder_, ListDepth::kChildren, [&](const ObjectInfo& file) {
    const std::string name(FileName(file.location));
    if (name.ends_with(".parquet") && !sizes_.contains(name)) others.push_back(file.location);
  });
  for (const std::string& file : others) place_.Delete(file);
}

}  // namespace lochan::hudi
