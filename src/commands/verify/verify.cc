#include "commands/verify/verify.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/mirrors/mirrors.h"
#include "commands/verify/file_contents.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kBatchFiles = 1024;
constexpr std::size_t kMaxShownMismatches = 100;
// A clean-up that runs meanwhile takes the files of versions that were kept at the start.
constexpr int kMaxRuns = 3;
// For a writer that is between its commit and the mirror's.
constexpr std::int64_t kMirrorWaitMs = 200;

// Others, such as a store that does not answer, say nothing about the table.
bool IsDamage(const Error& error) {
  return error.Code() == ErrorCode::kCorrupt || error.Code() == ErrorCode::kNotFound ||
         error.Code() == ErrorCode::kBadValue || error.Code() == ErrorCode::kInvalid;
}

class Verification {
 public:
  Verification(Context& context, Table& table) : context_(context), table_(table), newest_(table.Latest()) {}

  void CheckFiles() {
    Guarded(table_.Location(), [&] {
      table_.VisitFiles(*newest_, [&](const KeptFile& file) {
        // Not every mention of a file says as much about its size.
        const std::string claim = fmt::format("{} {}", file.size_bytes.value_or(file.min_size_bytes),
                                              CanonicalLocation(file.location));
        if (file.need > KeptFile::Need::kNone || !seen_.insert(claim).second) return;
        batch_.push_back(file);
        if (batch_.size() == kBatchFiles) CheckBatch();
      });
    });
    CheckBatch();
  }

  // Each file is read once, with the columns of the first version that has it, and again if its deletes
  // change.
  void CheckRows() {
    std::shared_ptr<const Snapshot> previous;
    for (const VersionInfo& version : table_.History()) {
      if (version.is_vacuumed) continue;
      Guarded(table_.Location(), [&] {
        std::shared_ptr<const Snapshot> snapshot = table_.AtVersion(version.id);
        const bool follows = previous && previous->Version() == version.parent;
        if (const auto difference = follows ? table_.Diff(*previous, *snapshot) : std::nullopt) {
          for (const ScanTask& task : difference->added) CheckTask(*snapshot, task);
          for (const AlteredTask& task : difference->altered) CheckTask(*snapshot, task.after);
        } else {
          snapshot->Scan({.stats = StatsWanted::kAll},
                         [&](const ScanTask& task) { CheckTask(*snapshot, task); });
        }
        previous = std::move(snapshot);
      });
    }
  }

  bool IsInDoubt() const { return mismatch_count_ > 0 && table_.Latest() != newest_; }

  void Report(const std::string& label) const {
    if (mismatch_count_ > 0) {
      throw Error(ErrorCode::kCorrupt,
                  {.what = fmt::format("{} failed {}:\n{}", label, Counted(mismatch_count_, "check"),
                                       fmt::join(mismatches_, "\n")),
                   .next = "put the files back from a backup, or RESTORE a version that does not need them"});
    }
    context_.sink.Outcome(fmt::format("{} is sound: checked {}{}", label,
                                      Counted(std::ssize(checked_), "file"),
                                      read_.empty() ? "" : " and all their rows"));
  }

 private:
  void Note(const std::string& location, const std::string& what) {
    if (++mismatch_count_ <= static_cast<std::int64_t>(kMaxShownMismatches))
      mismatches_.push_back(location + ": " + what);
  }

  template <typename Check>
  void Guarded(const std::string& location, const Check& check) {
    try {
      check();
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      const std::string where = error.At(location).Text().where;
      if (unreadable_.insert(where).second) Note(where, error.Text().what);
    }
  }

  void CheckBatch() {
    const std::vector<KeptFile> files = std::exchange(batch_, {});
    ObjectStore& store = context_.services.store;
    std::vector<std::optional<ObjectInfo>> found(files.size());
    const auto look = [&](std::size_t i) {
      context_.cancellation.ThrowIfRequested();
      found[i] = store.Stat(files[i].location);
    };
    ParallelFor(files.size(), look, store.Concurrency(table_.Location()));
    for (std::size_t i = 0; i < files.size(); ++i) {
      const KeptFile& file = files[i];
      if (found[i]) checked_.insert(CanonicalLocation(file.location));
      const std::int64_t size = found[i] ? found[i]->size_bytes : -1;
      if (size >= file.min_size_bytes && size == file.size_bytes.value_or(size)) continue;
      if (!unreadable_.insert(file.location).second) continue;
      if (found[i]) {
        Note(file.location,
             fmt::format("it has {} bytes, and the metadata says {}{}", size,
                         file.size_bytes ? "" : "at least ", file.size_bytes.value_or(file.min_size_bytes)));
      } else if (file.need != KeptFile::Need::kNone) {
        Note(file.location, file.need == KeptFile::Need::kAlways
                                ? "it is missing"
                                : "it is missing, and an earlier version needs it");
      }
    }
  }

  void CheckTask(const Snapshot& snapshot, const ScanTask& task) {
    std::string key = task.file.location;
    if (unreadable_.contains(key)) return;
    if (task.file.logs) key += task.file.key;
    for (const auto& deletes : task.deletes) {
      if (unreadable_.contains(deletes->file.location)) return;
      key += fmt::format("\n{}@{}", deletes->file.location, deletes->offset);
    }
    if (!read_.insert(std::move(key)).second) return;
    Guarded(task.file.location, [&] {
      for (const std::string& mismatch : CompareContents(context_, snapshot, task))
        Note(task.file.location, mismatch);
    });
  }

  Context& context_;
  Table& table_;
  const std::shared_ptr<const Snapshot> newest_;
  std::vector<KeptFile> batch_;
  std::unordered_set<std::string> seen_;
  std::unordered_set<std::string> unreadable_;
  std::unordered_set<std::string> read_;
  std::unordered_set<std::string> checked_;
  std::int64_t mismatch_count_ = 0;
  std::vector<std::string> mismatches_;
};

void VerifyTable(Context& context, Table& table, const std::string& label, bool is_deep) {
  for (int run = 1;; ++run) {
    Verification verification(context, table);
    verification.CheckFiles();
    if (is_deep) verification.CheckRows();
    if (run == kMaxRuns || !verification.IsInDoubt()) return verification.Report(label);
  }
}

void VerifyMirror(Context& context, const Mirror& mirror) {
  std::vector<std::string> faults = mirror.Faults();
  for (int run = 1; run < kMaxRuns && !faults.empty(); ++run) {
    context.services.clock.SleepMs(kMirrorWaitMs);
    faults = mirror.Faults();
  }
  if (!faults.empty()) {
    throw Error(ErrorCode::kCorrupt,
                {.what = fmt::format("{} {}", mirror.Label(), fmt::join(faults, ", and ")),
                 .next = fmt::format("{} makes it show the table again; failing that, run {} first",
                                     mirror.Statement("ADD"), mirror.Statement("DROP"))});
  }
  if (const std::shared_ptr<Table> table = mirror.Find()) VerifyTable(context, *table, mirror.Label(), false);
}

}  // namespace

void Verify(Context& context, const sql::Name& name, bool is_deep) {
  const OpenTable target = context.resolver.ResolveTable(name, Privilege::kSelect);
  if (!target.table->GetFormat().KeepsVersions())
    throw Error(ErrorCode::kInvalid,
                {.what = target.label + " is a folder of files, with no metadata to check them against"});
  VerifyTable(context, *target.table, target.label, is_deep);
  for (const Mirror& mirror : MirrorsOf(context, target)) VerifyMirror(context, mirror);
}

}  // namespace lochan::commands
