// Names and paths need not be UTF-8, which JSON must be, so every text is percent-encoded.
#include "commands/backup/archive.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <nlohmann/json.hpp>
#include <sstream>
#include <utility>

#include "storage/location.h"
#include "table/gathered.h"

namespace lochan::commands {
namespace {

using nlohmann::json;

constexpr int kLayoutVersion = 1;
constexpr std::size_t kNumberDigits = 10;

constexpr auto kTexts = std::to_array<std::pair<const char*, std::string ArchivedEntry::*>>({
    {"format", &ArchivedEntry::format},
    {"uuid", &ArchivedEntry::uuid},
    {"folder", &ArchivedEntry::folder},
    {"id", &ArchivedEntry::id},
    {"list", &ArchivedEntry::list},
    {"metadata", &ArchivedEntry::metadata_path},
    {"definition", &ArchivedEntry::definition_json},
});

std::string Encode(std::string_view text) { return PercentEncode(text, "/:=@ "); }
std::string Decode(const json& text) { return PercentDecode(text.get<std::string>()); }

Error Damaged(const std::string& location) {
  return {ErrorCode::kCorrupt, {.what = "a file of the backup is damaged", .where = location}};
}

// A restore writes nothing outside the table's new folder, whatever a backup says.
bool StaysInside(const std::string& path) { return ('/' + path + '/').find("/../") == std::string::npos; }

// 0 for a file that is no point.
std::int64_t NumberOf(std::string_view location) {
  const std::string_view name = FileName(location);
  std::int64_t number = 0;
  if (name.size() > kNumberDigits && name.substr(kNumberDigits) == ".json")
    std::from_chars(name.begin(), name.begin() + kNumberDigits, number);
  return number;
}

}  // namespace

std::string ArchivedEntry::PathOf(const std::string& location) const {
  if (!IsWithin(location, folder)) return GatheredPath(location);
  return CanonicalLocation(location).substr(JoinLocation(CanonicalLocation(folder), "").size());
}

std::string Archive::FilesOf(const ArchivedEntry& entry) const {
  return JoinLocation(folder_, fmt::format("entries/{}/files", entry.id));
}

std::string Archive::ListLocation(const ArchivedEntry& entry) const {
  return JoinLocation(folder_, fmt::format("entries/{}/lists/{}", entry.id, entry.list));
}

std::optional<std::string> Archive::NewestPoint() const {
  std::optional<std::string> newest;
  store_.List(JoinLocation(folder_, "points"), ListDepth::kChildren, [&](const ObjectInfo& file) {
    if (NumberOf(file.location) > NumberOf(newest.value_or(""))) newest = file.location;
  });
  return newest;
}

Point Archive::ReadPoint(const std::string& location) const {
  try {
    const json stored = json::parse(store_.Read(location));
    if (stored.at("version") != kLayoutVersion) {
      throw Error(
          ErrorCode::kUnsupported,
          {.what = "a later Lochan made this backup", .where = location, .next = "use a newer Lochan"});
    }
    Point point{.taken_ms = stored.at("taken-ms")};
    for (const auto& [space, properties] : stored.at("schemas").items()) {
      Properties& decoded = point.namespaces[PercentDecode(space)];
      for (const auto& [key, value] : properties.items()) decoded[PercentDecode(key)] = Decode(value);
    }
    for (const json& item : stored.at("entries")) {
      ArchivedEntry& entry =
          point.entries.emplace_back(TableName{Decode(item.at("schema")), Decode(item.at("name"))});
      for (const auto& [key, member] : kTexts) entry.*member = Decode(item.at(key));
      if (!StaysInside(fmt::format("{}/{}/{}", entry.id, entry.list, entry.metadata_path)))
        throw Damaged(location);
    }
    const json records = stored.value("records", json::object());
    for (const auto& [name, body] : records.items()) point.records[PercentDecode(name)] = Decode(body);
    for (const json& card : stored.value("cards", json::array()))
      point.cards.push_back({Decode(card.at(0)), Decode(card.at(1)), Decode(card.at(2)), Decode(card.at(3))});
    return point;
  } catch (const json::exception&) {
    throw Damaged(location);
  }
}

std::string Archive::AddPoint(const Point& point) const {
  json stored = {{"version", kLayoutVersion}, {"taken-ms", point.taken_ms}, {"entries", json::array()}};
  for (const auto& [space, properties] : point.namespaces) {
    json& encoded = stored["schemas"][Encode(space)] = json::object();
    for (const auto& [key, value] : properties) encoded[Encode(key)] = Encode(value);
  }
  for (const ArchivedEntry& entry : point.entries) {
    json item = {{"schema", Encode(entry.name.space)}, {"name", Encode(entry.name.name)}};
    for (const auto& [key, member] : kTexts) item[key] = Encode(entry.*member);
    stored["entries"].push_back(std::move(item));
  }
  for (const auto& [name, body] : point.records) stored["records"][Encode(name)] = Encode(body);
  for (const auto& [drawer, key, name, body] : point.cards)
    stored["cards"].push_back(json::array({Encode(drawer), Encode(key), Encode(name), Encode(body)}));
  for (std::int64_t number = NumberOf(NewestPoint().value_or("")) + 1;; ++number) {
    std::string location = JoinLocation(folder_, fmt::format("points/{:0{}}.json", number, kNumberDigits));
    if (store_.Put(location, stored.dump(1), PutMode::kCreate) == PutResult::kWritten) return location;
  }
}

// The first line says how many follow.
std::vector<ArchivedFile> Archive::ReadList(const ArchivedEntry& entry) const {
  const std::string location = ListLocation(entry);
  std::istringstream lines(store_.Read(location));
  try {
    std::string line;
    std::getline(lines, line);
    const json count = json::parse(line);
    std::vector<ArchivedFile> files;
    while (std::getline(lines, line)) {
      const json item = json::parse(line);
      ArchivedFile& file = files.emplace_back(Decode(item.at(0)), item.at(1).get<std::int64_t>());
      if (item.size() > 2) file.modified_ms = item.at(2).get<std::int64_t>();
      if (!StaysInside(file.path)) throw Damaged(location);
    }
    if (count != files.size()) throw Damaged(location);
    return files;
  } catch (const json::exception&) {
    throw Damaged(location);
  }
}

void Archive::WriteList(const ArchivedEntry& entry, const std::vector<ArchivedFile>& files) const {
  std::string lines = fmt::format("{}\n", files.size());
  for (const ArchivedFile& file : files) {
    json item = json::array({Encode(file.path), file.size_bytes});
    if (file.modified_ms) item.push_back(*file.modified_ms);
    lines += item.dump() + '\n';
  }
  store_.Put(ListLocation(entry), lines, PutMode::kOverwrite);
}

}  // namespace lochan::commands
