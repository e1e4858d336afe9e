// Writers do not wait for each other. Each reads the mirror's head first and the source's second, so that it
// never takes the mirror back in time. Each commit moves the mark, so of two that race the loser conflicts,
// and looks again.
#include "commands/mirrors/mirror.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include "base/text.h"
#include "commands/mirrors/catch_up.h"
#include "storage/location.h"
#include "table/clean_up.h"
#include "table/forgetting.h"

namespace lochan::commands {
namespace {

// Each lost race is another writer's progress, which soon covers this one's commit too.
constexpr int kMaxRuns = 20;
// Where every commit lists all versions, a mirror has from this many to twice as many.
constexpr std::int64_t kListedVersions = 50;

bool IsRefusal(const Error& error) {
  return error.Code() == ErrorCode::kUnsupported || error.Code() == ErrorCode::kBadValue ||
         error.Code() == ErrorCode::kInvalid;
}

std::string ForeignCommit(const MirrorSigns& signs) {
  return fmt::format("has a commit by another writer ({})", signs.foreign_commit);
}

std::string Fork(const MirrorSigns& signs) {
  return fmt::format("has a commit by another writer, through a catalog of its own ({})", signs.fork);
}

constexpr std::string_view kReleased =
    "is no longer marked as a mirror, by another writer or an unfinished CONVERT";

}  // namespace

std::unique_ptr<MirrorFormat> FindMirrorFormat(const Context& context, std::string_view name) {
  const Format* format = context.formats.Find(name);
  const auto* maker = dynamic_cast<const MakesMirrors*>(format);
  return maker != nullptr && format->Name() == name ? maker->AsMirror() : nullptr;
}

Mirror::Mirror(Context& context, const OpenTable& source, const std::string& format)
    : context_(context), source_(source), format_(FindMirrorFormat(context, format)), name_(format) {
  const std::string_view own = source.table->GetFormat().Name();
  if (!source.table->GetFormat().KeepsVersions()) {
    throw Error(ErrorCode::kInvalid,
                {.what = source.label + " is a folder of plain files, which has no commits to mirror",
                 .next = "first make a table of it with CONVERT TO"});
  }
  if (own == format) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} is a table in {} format, so it needs no such mirror", source.label, own)});
  }
  if (format_) return;
  throw Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("a mirror cannot be in {} format, only in delta or iceberg", format),
       .next =
           context.formats.Find(format) == nullptr
               ? "name DELTA or ICEBERG"
               : fmt::format("copy the rows with CREATE TABLE ... USING {} AS SELECT, and mirror that table",
                             ToUpper(format))});
}

std::string Mirror::Label() const { return fmt::format("the {} mirror of {}", name_, source_.label); }

std::string Mirror::Statement(std::string_view verb) const {
  return fmt::format("ALTER TABLE {} {} FORMAT {}", source_.label, verb, ToUpper(name_));
}

std::shared_ptr<Table> Mirror::Find() const {
  const std::string& location = source_.table->Location();
  const SeenTable seen =
      context_.resolver.OpenMirrors().Get(name_ + ' ' + location, [&] { return format_->Open(location); });
  if (!seen.table) return nullptr;
  const std::shared_ptr<const Snapshot> latest = seen.snapshot ? seen.snapshot : seen.table->Latest();
  if (latest->WriterSequence(MirrorWriter(*source_.table))) return seen.table;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the folder of {} holds a table in {} format that is not its mirror",
                                   source_.label, name_),
               .where = location,
               .next = "if nothing uses that table, delete its metadata"});
}

Error Mirror::Refusal(const Error& cause) const {
  if (!IsRefusal(cause)) return cause;
  ErrorText text = cause.Text();
  text.what = fmt::format("{} cannot be shown in {} format: {}", source_.label, name_, text.what);
  if (MirrorNames(source_.snapshot->Definition().properties).contains(name_) && source_.snapshot->Version())
    text.next +=
        fmt::format("{}give up the mirror with {}", text.next.empty() ? "" : "; or ", Statement("DROP"));
  return {cause.Code(), std::move(text)};
}

void Mirror::CheckNew(const TableDefinition& definition) const {
  const WriteLayout layout = source_.table->BeginWrite(*source_.snapshot, definition);
  if (layout.groups && !layout.merge_on_read.empty()) throw Refusal(MergesLogs());
  Find();
}

void Mirror::CheckNewFiles(const TableDefinition& definition, const std::vector<DataFile>& files) const {
  try {
    CheckPartitions(*format_, definition, files);
  } catch (const Error& error) {
    throw Refusal(error);
  }
}

// The state of a mirror stops no commit to its source.
std::shared_ptr<const Snapshot> Mirror::SoundHead() const {
  try {
    if (const std::shared_ptr<Table> table = Find()) return table->Latest();
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCancelled) throw;
  }
  return nullptr;
}

TableDefinition Mirror::Foresee(const Snapshot& future, const std::vector<DataFile>* added,
                                bool with_deletes) const {
  const std::shared_ptr<const Snapshot> head = added != nullptr ? SoundHead() : nullptr;
  try {
    DeletedPositions positions(context_.services);
    const Reflector reflector(context_, *format_, *source_.table, future, positions);
    if (head) {
      std::vector<ScanTask> tasks;
      tasks.reserve(added->size());
      for (const DataFile& file : *added) tasks.push_back({.file = file});
      if (auto part = reflector.Part(*head, std::move(tasks), with_deletes))
        return std::move(part->definition);
    }
    return reflector.Whole(with_deletes).definition;
  } catch (const Error& error) {
    throw Refusal(error);
  }
}

void Mirror::Rehearse(const Snapshot& future, const std::vector<DataFile>* added) const {
  Foresee(future, added, false);
}

Demands Mirror::DemandsOf(const Snapshot* head, const TableDefinition& definition) const {
  return dynamic_cast<const StatesDemands&>(format_->GetFormat()).DemandsOf(head, definition);
}

Demands Mirror::FutureDemands(const Snapshot& future, const std::vector<DataFile>* added,
                              bool with_deletes) const {
  return DemandsOf(SoundHead().get(), Foresee(future, added, with_deletes));
}

Demands Mirror::PresentDemands() const {
  const std::shared_ptr<const Snapshot> head = SoundHead();
  return head ? DemandsOf(head.get(), head->Definition()) : Demands();
}

void Mirror::Update(const Recent& recent) const { Advance(recent, Start::kFromHead); }

void Mirror::StartOver() const { Advance({}, Start::kAfresh); }

void Mirror::Advance(const Recent& recent, Start start) const {
  for (int run = 1;; ++run) {
    try {
      return TryAdvance(recent, start);
    } catch (const Error& error) {
      const bool is_lost_race =
          error.Code() == ErrorCode::kConflict || error.Code() == ErrorCode::kAlreadyExists;
      if (!is_lost_race || run == kMaxRuns) throw;
    }
    BackOff(run, context_.services);
  }
}

MirrorSigns Mirror::Examine(const Snapshot& head, Start start) const {
  if (!IsMirror(head.Definition().properties)) {
    // It may be the table's heir by now.
    if (start == Start::kAfresh) return {};
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("it {}", kReleased)});
  }
  MirrorSigns signs = format_->SignsOf(head);
  if (!signs.fork.empty()) {
    context_.sink.Warning(fmt::format("{} {}; the table lacks that commit, and VACUUM will delete its files",
                                      Label(), Fork(signs)));
  }
  return signs;
}

void Mirror::TryAdvance(const Recent& recent, Start start) const {
  std::shared_ptr<Table> table = Find();
  std::shared_ptr<const Snapshot> head = table ? table->Latest() : nullptr;
  const std::shared_ptr<const Snapshot> latest = source_.table->Latest();
  if (!MirrorNames(latest->Definition().properties).contains(name_)) return;
  const MirrorSigns signs = head ? Examine(*head, start) : MirrorSigns();
  if (signs.has_moved) {
    Remove();
    head = nullptr;
  }

  Change change;
  try {
    CatchUp catch_up(context_, *format_, *source_.table, *latest);
    const bool goes_on = head && start == Start::kFromHead && signs.foreign_commit.empty();
    change = goes_on ? catch_up.From(*head, recent) : catch_up.Afresh(head.get());
  } catch (const Error& error) {
    throw Refusal(error);
  }
  if (!ChangesMirror(change) && !signs.is_unannounced) return;
  if (!head) {
    table = format_->Stage(source_.table->Location(), source_.table->Uuid(), change.definition.value());
    head = table->Latest();
    if (head->WriterSequence(MirrorWriter(*source_.table)))
      throw Error(ErrorCode::kConflict, {.what = "conflict: another writer has just made it"});
  }
  for (const std::string& warning :
       Commit(*table, head, change, context_.services, context_.cancellation).warnings)
    context_.sink.Warning(fmt::format("in {}, {}", Label(), warning));
  if (!signs.foreign_commit.empty()) {
    context_.sink.Warning(
        fmt::format("{} {}; the table lacks that commit, so it has been undone. Write only to {}", Label(),
                    ForeignCommit(signs), source_.label));
  }
  if (signs.listed_versions >= 2 * kListedVersions) Expire(*table, kListedVersions);
}

std::vector<std::string> Mirror::Faults() const {
  const std::shared_ptr<Table> table = Find();
  if (!table) return {"is missing"};
  const std::shared_ptr<const Snapshot> head = table->Latest();
  if (!IsMirror(head->Definition().properties)) return {std::string(kReleased)};
  const MirrorSigns signs = format_->SignsOf(*head);
  if (signs.has_moved) return {"names the files of the folder that the table was copied or moved from"};
  std::vector<std::string> faults;
  if (!signs.fork.empty()) faults.push_back(Fork(signs));
  if (!signs.foreign_commit.empty()) {
    faults.push_back(ForeignCommit(signs));
    return faults;
  }
  const std::shared_ptr<const Snapshot> latest = source_.table->Latest();
  DeletedPositions positions(context_.services);
  try {
    if (signs.is_unannounced || !CompareFiles(*latest, *head, positions).IsEmpty() ||
        ChangesMirror(CatchUp(context_, *format_, *source_.table, *latest).From(*head, {})))
      faults.emplace_back("is behind the table");
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
    faults.push_back("is behind the table, which it cannot show: " + error.Text().what);
  }
  return faults;
}

void Mirror::Expire(Table& table, std::int64_t kept_versions) const {
  const CleanUpRules rules{.expiry = ExpiryRules{.older_than_ms = std::numeric_limits<std::int64_t>::max(),
                                                 .min_versions = kept_versions},
                           .spares_data = true};
  const CleanUpReport report =
      CleanUp(table, table.Latest(), rules, context_.services, context_.cancellation);
  if (report.failure) throw Error(*report.failure);
}

void Mirror::KeepOnly(const std::set<VersionId>& source_versions) const {
  const std::shared_ptr<Table> table = Find();
  if (!table) return;
  const std::vector<VersionInfo> history = table->History();
  std::int64_t kept = 0;
  for (std::int64_t count = 1; count <= std::ssize(history); ++count) {
    const std::optional<VersionId> shown = ShownBy(history[history.size() - count]);
    if (!shown) continue;
    // The newest shows the table as it is, even if the commits that changed nothing since have replaced its
    // mark.
    if (kept > 0 && !source_versions.contains(*shown)) return Expire(*table, kept);
    kept = count;
  }
}

void Mirror::Forget() const {
  const std::vector<std::string> listed = OwnFiles();
  std::unordered_set<std::string> earlier(listed.begin(), listed.end());
  Update();
  StartOver();
  const std::shared_ptr<Table> table = Find();
  if (!table) return;
  const CleanUpRules rules{.expiry = ExpiryRules{.age = ExpiryRules::Age::kIgnored, .forgets = true},
                           .spares_data = true};
  const CleanUpReport report =
      CleanUp(*table, table->Latest(), rules, context_.services, context_.cancellation);
  if (report.failure) throw Error(*report.failure);
  dynamic_cast<const CanForget&>(table->GetFormat()).Forget(*table->Latest());
  table->VisitFiles(*table->Latest(), [&](const KeptFile& file) {
    if (file.need != KeptFile::Need::kSpent) earlier.erase(file.location);
  });
  context_.services.store.DeleteAll(std::vector(earlier.begin(), earlier.end()));
}

std::vector<std::string> Mirror::OwnFiles() const {
  try {
    const std::shared_ptr<Table> table = Find();
    // Without a name, the source may be what a conversion has left behind.
    if (table && !source_.name) Examine(*table->Latest(), Start::kFromHead);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCorrupt && error.Code() != ErrorCode::kNotFound &&
        error.Code() != ErrorCode::kUnsupported)
      throw;
  }
  return format_->OwnFiles(source_.table->Location());
}

void Mirror::Remove() const {
  ObjectStore& store = context_.services.store;
  const std::vector<std::string> files = OwnFiles();
  store.DeleteAll(files);
  std::set<std::string> folders;
  for (const std::string& file : files) folders.emplace(ParentFolder(file));
  folders.erase(source_.table->Location());
  for (const std::string& folder : folders) store.RemoveEmptyFolders(folder);
}

}  // namespace lochan::commands
