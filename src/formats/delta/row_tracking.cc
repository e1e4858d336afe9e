#include "formats/delta/row_tracking.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "formats/delta/paths.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/stats_reader.h"
#include "lochan/error.h"
#include "table/lineage.h"

namespace lochan::delta {
namespace {

// In the order of LineageColumns.
constexpr std::array kNameKeys = {kRowIdNameKey, kRowVersionNameKey};
constexpr std::array kNamePrefixes = {"_row-id-col-", "_row-commit-version-col-"};

std::int64_t HighWaterMark(const DomainMetadata& domain, const std::string& table) {
  const auto json = nlohmann::json::parse(domain.configuration, nullptr, false);
  if (json.contains("rowIdHighWaterMark") && json.at("rowIdHighWaterMark").is_number_integer())
    return json.at("rowIdHighWaterMark");
  throw Error(ErrorCode::kCorrupt,
              {.what = "the Delta log is damaged: it does not say which row ids are taken",
               .where = LogFolder(table)});
}

std::int64_t RowCount(const AddFile& add, const std::string& table) {
  if (const auto count = CountInStats(add.stats.value_or(""))) return *count;
  throw Error(ErrorCode::kUnsupported,
              {.what = "row tracking needs every file's number of rows, and the log lacks one",
               .where = ResolvePath(table, add.file.path),
               .next = "rewrite the files with INSERT OVERWRITE t SELECT * FROM t"});
}

// Adds again, as they are, the files that stay in the table and have no ids.
void Backfill(const LogState& base, Actions& commit) {
  const auto mentioned = std::make_shared<const Actions>(commit);
  const NewestActions newest(base.TableLocation(), {mentioned});
  base.VisitLiveFiles(AddFields::kAll, [&](const AddFile& add) {
    if (!add.file.base_row_id && !newest.Mentions(add.file))
      commit.adds.emplace_back(add).file.data_change = false;
  });
}

}  // namespace

std::vector<Field> StoredLineage(const TextMap& configuration) {
  if (!IsOn(configuration, kRowTrackingKey)) return {};
  std::vector<Field> columns = LineageColumns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const auto name = configuration.find(kNameKeys.at(i));
    if (name == configuration.end() || !name->second) return {};
    columns[i].stored_name = *name->second;
  }
  return columns;
}

bool IsLineageName(std::string_view name) {
  return std::ranges::any_of(kNamePrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void NameLineage(TextMap& configuration, IdSource& ids) {
  if (!IsOn(configuration, kRowTrackingKey)) return;
  if (IsOn(configuration, kRowTrackingSuspendedKey)) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} and {} cannot both be true", kRowTrackingKey,
                                                          kRowTrackingSuspendedKey)});
  }
  for (std::size_t i = 0; i < kNameKeys.size(); ++i)
    configuration.try_emplace(kNameKeys.at(i), kNamePrefixes.at(i) + ids.NewUuid());
}

void AssignRowIds(const LogState& base, Actions& commit) {
  const std::string& table = base.TableLocation();
  const TextMap& configuration =
      commit.metadata ? commit.metadata->configuration : base.GetMetadata().configuration;
  if (!Supports(commit.protocol.value_or(base.GetProtocol()), "rowTracking") ||
      IsOn(configuration, kRowTrackingSuspendedKey))
    return;
  if (IsOn(configuration, kRowTrackingKey) && !IsOn(base.GetMetadata().configuration, kRowTrackingKey))
    Backfill(base, commit);

  const auto stored = base.Domains().find(kRowTrackingDomain);
  const std::int64_t old_mark = stored == base.Domains().end() ? -1 : HighWaterMark(stored->second, table);
  std::int64_t mark = old_mark;
  // A clone brings its source's.
  std::erase_if(commit.domains, [&](const DomainMetadata& domain) {
    if (domain.domain == kRowTrackingDomain) mark = std::max(mark, HighWaterMark(domain, table));
    return domain.domain == kRowTrackingDomain;
  });

  std::unordered_map<std::string_view, const LogicalFile*> removed;
  for (const RemoveFile& remove : commit.removes) {
    if (remove.file.base_row_id) removed.emplace(remove.file.path, &remove.file);
  }
  for (AddFile& add : commit.adds) {
    LogicalFile& file = add.file;
    if (const auto same = removed.find(file.path); same != removed.end() && !file.base_row_id) {
      file.base_row_id = same->second->base_row_id;
      file.default_row_commit_version = same->second->default_row_commit_version;
    }
    if (!file.default_row_commit_version) file.default_row_commit_version = base.Version() + 1;
    if (file.base_row_id) continue;
    file.base_row_id = mark + 1;
    mark += RowCount(add, table);
  }
  if (mark == old_mark) return;
  commit.domains.push_back(
      {.domain = kRowTrackingDomain, .configuration = fmt::format(R"({{"rowIdHighWaterMark":{}}})", mark)});
}

}  // namespace lochan::delta
