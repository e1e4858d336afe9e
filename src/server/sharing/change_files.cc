#include "server/sharing/change_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "api/runner.h"
#include "base/environment.h"
#include "commands/history/ancestry.h"
#include "commands/sharing/survey.h"
#include "sql/sql_text.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

// Past this, no more are written until some have expired.
constexpr std::int64_t kMaxScratchBytes = 8192 * kMebibyte;
constexpr std::size_t kMaxBatches = 10'000;

std::string ChangesQuery(const TableName& table, const Schema& schema, VersionId first, VersionId last) {
  std::string columns;
  for (const Field& column : schema.columns) {
    if (column.type.kind != TypeKind::kUnknown) columns += sql::QuoteName(column.name) + ", ";
  }
  return fmt::format("SELECT {}_change_type, _commit_version FROM table_changes({}, {}, {})", columns,
                     sql::QuoteString(sql::QuoteName(table.space) + '.' + sql::QuoteName(table.name)),
                     fmt::underlying(first), fmt::underlying(last));
}

}  // namespace

ChangeFiles::Batch::~Batch() {
  std::error_code ignored;
  if (!folder.empty()) std::filesystem::remove_all(folder, ignored);
}

std::shared_ptr<const ChangeFiles::Batch> ChangeFiles::Of(const Subject& table, const Snapshot& columns,
                                                          const std::string& origin, Start first,
                                                          VersionId last) {
  const std::string query = ChangesQuery(table.entry.name, columns.Definition().schema, first.id, last);
  const std::string key =
      fmt::format("{} {} {} {}", table.uuid, origin, commands::ColumnsKey(columns), query);
  const std::scoped_lock writing(writing_mutex_);
  std::unique_lock lock(mutex_);
  const std::int64_t half_spent_ms = site_.lake->clock.NowMs() + site_.options.shared_url_s * 500;
  std::int64_t size_bytes = 0;
  for (const auto& [known, batch] : batches_) {
    if (known == key && batch->expires_ms > half_spent_ms) return batch;
    size_bytes += batch->size_bytes;
  }
  if (size_bytes > kMaxScratchBytes || batches_.size() >= kMaxBatches)
    throw Error(ErrorCode::kBusy, {.what = "too many changes wait in scratch files for their recipients"});
  lock.unlock();
  std::shared_ptr<const Batch> batch = Write(query, first);
  lock.lock();
  batches_.emplace(key, batch);
  return batch;
}

std::shared_ptr<const ChangeFiles::Batch> ChangeFiles::Write(const std::string& query, Start start) {
  std::string folder = JoinLocation(NormalizeLocation(TemporaryFolder()), "lochan-changes-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr)
    throw Error(ErrorCode::kIo, {.what = "cannot make a folder", .where = folder, .next = "set TMPDIR"});
  const auto batch = std::make_shared<Batch>();
  batch->folder = folder;
  batch->start = start;
  api::Runner(site_.lake, {.source = "sharing"})
      .Ask(fmt::format("COPY ({}) TO {} (FORMAT parquet, PARTITION_BY (_commit_version))", query,
                       sql::QuoteString(folder)),
           {}, {}, std::make_shared<api::Monitor>());
  std::map<std::string, std::int64_t> sizes;
  site_.lake->stores.List(folder, ListDepth::kDescendants,
                          [&](const ObjectInfo& file) { sizes[file.location] = file.size_bytes; });
  for (const auto& [location, size_bytes] : sizes) {
    const std::string_view parent = FileName(ParentFolder(location));
    batch->files.emplace(commands::ReadVersion(std::string(parent.substr(parent.find('=') + 1))).value(),
                         DataFile{.location = location, .size_bytes = size_bytes});
    batch->size_bytes += size_bytes;
  }
  batch->expires_ms = site_.lake->clock.NowMs() + site_.options.shared_url_s * 1000;
  return batch;
}

std::shared_ptr<const ChangeFiles::Batch> ChangeFiles::Find(const std::string& location) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      batches_, [&](const auto& batch) { return location.starts_with(batch.second->folder + '/'); });
  return found == batches_.end() ? nullptr : found->second;
}

void ChangeFiles::Delete(const Batch& batch) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(batches_, [&](const auto& known) { return known.second.get() == &batch; });
}

void ChangeFiles::DeleteExpired() {
  const std::int64_t now_ms = site_.lake->clock.NowMs();
  const std::scoped_lock lock(mutex_);
  std::erase_if(batches_, [&](const auto& batch) { return batch.second->expires_ms <= now_ms; });
}

}  // namespace lochan::server
