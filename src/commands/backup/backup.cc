#include "commands/backup/backup.h"

#include <fmt/format.h>
#include <zlib.h>

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/backup/archive.h"
#include "commands/table_files.h"
#include "formats/hive/definition_json.h"

namespace lochan::commands {
namespace {

// A clean-up can take a file that the chosen moment needs. A later moment does not need it, and has little to
// add.
constexpr int kMaxMoments = 5;

// A copy of a table has the same UUID.
std::string IdOf(const ArchivedEntry& entry) {
  const std::string identity = entry.uuid + ' ' + CanonicalLocation(entry.folder);
  return fmt::format("{}-{:08x}", PercentEncode(entry.uuid.substr(0, 36)),
                     crc32_z(0, reinterpret_cast<const Bytef*>(identity.data()), identity.size()));
}

Error Missing(const std::string& file) {
  return {ErrorCode::kNotFound, {.what = "a file of the table is missing", .where = file}};
}

class BackupRun {
 public:
  BackupRun(Context& context, Archive archive)
      : context_(context), store_(context.services.store), archive_(std::move(archive)) {}

  void Run() {
    const FrozenCatalog frozen = context_.catalog.Freeze();
    // Its point would hide the good ones from a restore.
    if (frozen.entries.empty()) {
      throw Error(ErrorCode::kInvalid, {.what = "the lake has no table or view to back up",
                                        .next = "check --lake, --catalog and the working folder"});
    }
    const std::set<std::string> lost_before = std::exchange(lost_, {});
    Point point{.taken_ms = context_.services.clock.NowMs(),
                .namespaces = frozen.namespaces,
                .records = governance::WithoutTokens(context_.catalog.GetLedger().Read())};
    context_.catalog.GetLedger().Cards().Read([&](const Drawers& cards) { point.cards = cards.ForBackup(); });
    for (const FrozenEntry& entry : frozen.entries) point.entries.push_back(Save(entry));
    // It may have gone with a clean-up that a later moment knows of.
    for (const std::string& file : lost_) {
      if (!lost_before.contains(file)) throw Missing(file);
    }
    if (!lost_.empty()) {
      context_.sink.Warning(fmt::format("earlier versions lack {}, such as {}, and so will their copies",
                                        Counted(std::ssize(lost_), "file"), *lost_.begin()));
    }
    const std::string location = archive_.AddPoint(point);
    context_.sink.Outcome(fmt::format("backed up {} as {}; copied {} of {} bytes",
                                      Counted(std::ssize(point.entries), "name"), location,
                                      Counted(copied_files_, "file"), copied_bytes_.load()));
  }

 private:
  ArchivedEntry Save(const FrozenEntry& frozen) {
    const CatalogEntry& named = frozen.entry;
    ArchivedEntry entry{.name = named.name,
                        .format = named.IsView() ? "" : std::string(named.format->Name())};
    std::vector<KeptFile> files;
    if (named.IsView()) {
      if (frozen.location.empty()) {
        throw Error(ErrorCode::kUnsupported,
                    {.what = fmt::format("view {} has no metadata file", named.name.ToString()),
                     .next = "make it again with CREATE OR REPLACE VIEW"});
      }
      entry.uuid = "view";
      entry.folder = ParentFolder(ParentFolder(frozen.location));
      files.push_back({frozen.location});
    } else if (!named.format->KeepsVersions()) {
      entry.folder = frozen.location;
      entry.definition_json = hive::DefinitionToJson(frozen.snapshot->Definition());
      return entry;
    } else {
      entry.uuid = frozen.table->Uuid();
      entry.folder = frozen.table->Location();
      std::unordered_set<std::string> seen;
      VisitAllFiles(*frozen.table, *frozen.snapshot, store_, [&](const KeptFile& file) {
        context_.cancellation.ThrowIfRequested();
        if (file.need <= KeptFile::Need::kNone && seen.insert(CanonicalLocation(file.location)).second)
          files.push_back(file);
      });
    }
    if (CanonicalLocation(frozen.location) != CanonicalLocation(entry.folder))
      entry.metadata_path = entry.PathOf(frozen.location);
    entry.id = IdOf(entry);
    entry.list = context_.services.ids.NewUuid();
    archive_.WriteList(entry, CopyFiles(entry, files));
    return entry;
  }

  std::vector<ArchivedFile> CopyFiles(const ArchivedEntry& entry, const std::vector<KeptFile>& files) {
    const std::string folder = archive_.FilesOf(entry);
    std::unordered_map<std::string, std::int64_t> sizes;
    store_.List(folder, ListDepth::kDescendants,
                [&](const ObjectInfo& copy) { sizes[copy.location] = copy.size_bytes; });
    std::vector<ArchivedFile> saved(files.size());
    const auto save = [&](std::size_t i) {
      context_.cancellation.ThrowIfRequested();
      ArchivedFile file{.path = entry.PathOf(files[i].location), .modified_ms = files[i].modified_ms};
      const std::string target = JoinLocation(folder, file.StoredPath());
      const auto held = sizes.find(target);
      const std::int64_t held_bytes = held == sizes.end() ? -1 : held->second;
      const std::optional<std::int64_t> size =
          held_bytes == files[i].size_bytes ? held_bytes : CopyFile(files[i], target, held_bytes);
      if (!size) return;
      file.size_bytes = *size;
      saved[i] = std::move(file);
    };
    ParallelFor(files.size(), save, std::max(store_.Concurrency(folder), store_.Concurrency(entry.folder)));
    std::erase_if(saved, [](const ArchivedFile& file) { return file.path.empty(); });
    return saved;
  }

  // Its size, or nullopt if it is gone and can be done without.
  std::optional<std::int64_t> CopyFile(const KeptFile& file, const std::string& target,
                                       std::int64_t held_bytes) {
    try {
      const std::optional<ObjectInfo> source = store_.Stat(file.location);
      // No file of a table changes, so one that has shrunk or gone since it was copied was damaged.
      const std::int64_t size = source ? source->size_bytes : 0;
      if (held_bytes == size || (held_bytes > size && !file.size_bytes)) return held_bytes;
      if (!source) throw Missing(file.location);
      const std::int64_t least = file.is_parsed ? 0 : file.size_bytes.value_or(file.min_size_bytes);
      if (source->size_bytes < least) throw TooShort(0, least, file.location);
      store_.Copy(*source, target, PutMode::kOverwrite);
      ++copied_files_;
      copied_bytes_ += source->size_bytes;
      return source->size_bytes;
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kNotFound || file.need == KeptFile::Need::kAlways)
        throw WithoutDoubt(error);
      const std::scoped_lock lock(mutex_);
      if (file.need == KeptFile::Need::kForHistory) lost_.insert(file.location);
      return std::nullopt;
    }
  }

  Context& context_;
  ObjectStore& store_;
  const Archive archive_;
  std::mutex mutex_;
  std::set<std::string> lost_;  // Files that only earlier versions need.
  std::atomic<std::int64_t> copied_files_ = 0;
  std::atomic<std::int64_t> copied_bytes_ = 0;
};

}  // namespace

void Backup(Context& context, const std::string& destination) {
  context.gate.Own().RequireAdmin("a backup");
  const std::string folder = NormalizeLocation(destination);
  context.catalog.RequireOutsideTables(folder);
  BackupRun run(context, Archive(context.services.store, folder));
  for (int moment = 1;; ++moment) {
    try {
      return run.Run();
    } catch (const Error& error) {
      const ErrorCode code = error.Code();
      if (code != ErrorCode::kNotFound && code != ErrorCode::kCorrupt && code != ErrorCode::kConflict) throw;
      if (moment < kMaxMoments) continue;
      throw Error(code,
                  {.what = error.Text().what,
                   .where = error.Text().where,
                   .next = "no point was added, and the earlier ones stand; repair or drop that table"});
    }
  }
}

}  // namespace lochan::commands
