#include "commands/table_write.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "catalog/own_name.h"
#include "commands/contracts/commits.h"
#include "commands/lineage/recorder.h"
#include "commands/rows/change_query.h"
#include "commands/rows/columns.h"
#include "commands/transactions.h"
#include "commands/upkeep/settings.h"
#include "engine/task_snapshot.h"
#include "storage/location.h"
#include "table/changes.h"
#include "table/commit.h"
#include "table/file_groups.h"
#include "table/lineage.h"
#include "table/pending.h"
#include "table/pruning.h"
#include "table/refs.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

bool ChangesNothing(const Change& change) {
  return change.added.empty() && change.removed.empty() && change.deleted.empty() && change.logged.empty() &&
         !change.definition && !change.restore_to && !change.progress && change.summary.empty();
}

// Whether old rows may go to new files.
bool MovesRows(Operation operation) {
  return operation == Operation::kOverwrite || operation == Operation::kDelete ||
         operation == Operation::kUpdate || operation == Operation::kMerge;
}

void CheckVoidsAreOptional(const Schema& schema, const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kUnknown && field.required) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} is VOID, so it cannot be NOT NULL", schema.DottedName(field.id))});
    }
    CheckVoidsAreOptional(schema, field.type.children);
  }
}

}  // namespace

TableWrite::TableWrite(Context& context, OpenTable target, Operation operation,
                       std::optional<TableDefinition> definition)
    : context_(context),
      target_(std::move(target)),
      change_{.operation = operation,
              .commit_id = context.services.ids.NewUuid(),
              .definition = std::move(definition)},
      sources_(std::make_shared<Derivation>(context, target_)) {
  if (operation == Operation::kCreate) change_.definition = Definition();
  if (target_.veil && (change_.definition || operation == Operation::kOverwrite))
    throw target_.veil->Refusal();
  if (change_.definition) {
    const std::string& folder = target_.table->Location();
    context.gate.Own().RequirePlaces(folder, folder, change_.definition->properties);
    const TableDefinition* before =
        operation == Operation::kCreate ? nullptr : &target_.snapshot->Definition();
    // The user vouches only for those that they name, and not for what somebody else's metadata says.
    const auto earlier = governance::OtherPlaces(before != nullptr ? before->properties : Properties());
    for (const std::string& place : governance::OtherPlaces(change_.definition->properties)) {
      if (std::ranges::count(earlier, place) == 0) NoteBorrowed(context, target_, place);
    }
    target_.table->GetFormat().Complete(before, *change_.definition);
    CheckVoidsAreOptional(GetSchema(), GetSchema().columns);
    CheckUpkeepProperties(*change_.definition, before);
  }
  if (operation == Operation::kReplace) NotePrevious(GetSchema());
  if (operation == Operation::kAlter)
    sources_->FollowColumns(target_.snapshot->Definition().schema, GetSchema());
  if (operation == Operation::kRestore) sources_->SetEffect(governance::Making::Effect::kRestores);
  if (MovesRows(operation) || operation == Operation::kAppend || operation == Operation::kTruncate)
    change_.progress = context.resolver.Options().Progress();
  change_.user_note = context.resolver.Options().UserNote();
  OpenWriter();
}

// For a version whose parent is not the one that it follows. `columns` are those of its rows.
void TableWrite::NotePrevious(const Schema& columns) {
  const std::optional<VersionId> previous = target_.snapshot->Version();
  if (previous && SharesColumns(columns, target_.snapshot->Definition().schema))
    Note(kPreviousVersionKey, std::to_string(fmt::underlying(*previous)));
}

void TableWrite::OpenWriter() {
  WriteLayout layout = target_.table->BeginWrite(*target_.snapshot, Definition());
  const Operation operation = change_.operation;
  if (!MovesRows(operation) || !ShowsLineage(*target_.snapshot, GetSchema())) layout.lineage.clear();
  lineage_ = layout.lineage;
  change_.loses_lineage = MovesRows(operation) && lineage_.empty();
  groups_ = layout.groups;
  if (groups_ && !layout.merge_on_read.empty() && context_.resolver.Options().SkipsLogs()) {
    throw Error(ErrorCode::kReadOnly,
                {.what = fmt::format("{} cannot be written while queries leave out its logs", target_.label),
                 .next = "RESET hoodie.datasource.query.type"});
  }
  // Later statements must see this one's rows, and a log can be read only once it is committed.
  if (groups_ && context_.resolver.GetTransaction() != nullptr) layout.merge_on_read.clear();
  // So must a contract's check.
  if (groups_ && !layout.merge_on_read.empty() && IsBoundByContract(context_, target_))
    layout.merge_on_read.clear();
  // A later statement of a transaction may need a feed, which must then cover this one too.
  feeds_whole_files_ = layout.new_feed_location && context_.resolver.GetTransaction() != nullptr &&
                       operation != Operation::kCreate && operation != Operation::kReplace;
  layout.feeds_appends = feeds_whole_files_;
  if (!MovesRows(operation) && !feeds_whole_files_) layout.new_feed_location = nullptr;
  if (layout.merge_on_read.contains(operation)) survivors_ = engine::Survivors::kStay;
  context_.gate.NoteAlias(engine::kSurvivorsLabel, target_.label);
  writer_ = context_.engine.NewWriter(Definition(), std::move(layout));
}

const TableDefinition& TableWrite::Definition() const {
  return change_.definition ? *change_.definition : target_.snapshot->Definition();
}

const Schema& TableWrite::GetSchema() const { return Definition().schema; }

std::int64_t TableWrite::Insert(const sql::SqlText& query, const std::vector<std::string>& columns) {
  return InsertStored(Stored(query, columns));
}

sql::SqlText TableWrite::Stored(const sql::SqlText& query, const std::vector<std::string>& columns,
                                const Offering& offer) {
  std::vector<sql::SqlText> inputs;
  std::map<FieldId, sql::SqlText> input_by_column;
  for (const std::string& name : columns) {
    inputs.emplace_back(fmt::format("c{}", inputs.size()));
    if (!input_by_column.emplace(RequireColumn(target_, GetSchema(), name).id, "incoming." + inputs.back())
             .second) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("column {} is given two values", DisplayName(name))});
    }
  }
  std::vector<sql::SqlText> values;
  for (const Field& column : GetSchema().columns) {
    const auto input = input_by_column.find(column.id);
    const bool is_given = input != input_by_column.end();
    values.push_back((is_given ? offer(input->second, column) : Offer(std::nullopt, column)) + " AS " +
                     sql::QuoteName(column.name));
  }
  return enforcer_.NewRows(Definition(), "SELECT " + Join(values, ", ") + " FROM (" + query +
                                             ") AS incoming(" + Join(inputs, ", ") + ")");
}

std::int64_t TableWrite::InsertStored(const sql::SqlText& query) {
  std::int64_t count = 0;
  sources_->Add(context_.engine.Tracing([&] { count = writer_->Insert(query); }), GetSchema().columns);
  change_.rows.inserted += count;
  return count;
}

engine::ApplyResult TableWrite::Apply(const sql::SqlText& changes, const Snapshot* rows) {
  engine::ApplyResult result;
  const Snapshot& addressed = rows != nullptr ? *rows : *target_.snapshot;
  const engine::Trace trace = context_.engine.Tracing([&] { result = writer_->Apply(changes, addressed); });
  // A table that only tells which rows to delete gives this one nothing.
  if (result.counts.inserted + result.counts.updated > 0)
    sources_->Add(trace, GetSchema().columns, kAddressItems);
  change_.rows += result.counts;
  if (result.source_rows) Measure("numSourceRows", *result.source_rows);
  return result;
}

std::optional<std::int64_t> TableWrite::RemoveWholeFiles(const Predicate& filter) {
  if (filter.op == Predicate::Op::kUnknown) return std::nullopt;
  std::vector<DataFile> files;
  std::optional<std::int64_t> rows = 0;
  target_.snapshot->Scan({.filter = filter, .stats = StatsWanted::kAll}, [&](ScanTask task) {
    const auto count = task.ExactRowCount();
    if (!rows || !count ||
        MatchFile(filter, target_.snapshot->Definition().schema, task.file) != Match::kAll) {
      rows = std::nullopt;
      return;
    }
    *rows += *count;
    task.file.stats = std::vector<ColumnStats>();
    files.push_back(std::move(task.file));
  });
  if (!rows) return std::nullopt;
  RemoveFiles(std::move(files), filter);
  change_.rows.deleted += *rows;
  return rows;
}

void TableWrite::RemoveFiles(std::vector<DataFile> files, Predicate read) {
  std::ranges::move(files, std::back_inserter(change_.removed));
  DependOn(std::move(read));
}

void TableWrite::RemoveAll() {
  target_.snapshot->Scan({}, [&](ScanTask task) { change_.removed.push_back(std::move(task.file)); });
  sources_->SetEffect(governance::Making::Effect::kReplaces);
  DependOn({});
}

void TableWrite::RestoreTo(const Snapshot& version) {
  change_.restore_to = version.Version();
  NotePrevious(version.Definition().schema);
  DependOn({});
}

void TableWrite::DependOn(Predicate rows) {
  change_.read = change_.read ? Predicate::Or({*std::move(change_.read), std::move(rows)}) : std::move(rows);
}

const std::vector<DataFile>& TableWrite::CloseFiles() {
  FinishWriter(engine::AllLeave);
  OpenWriter();
  return change_.added;
}

void TableWrite::KeepFiles() {
  for (const auto& writer : finished_writers_) writer->Keep();
}

void TableWrite::FeedRemovedFiles() {
  std::unordered_set<std::string_view> keys;
  for (const DataFile& file : change_.removed) keys.insert(file.key);
  std::vector<ScanTask> tasks;
  target_.snapshot->Scan({}, [&](ScanTask task) {
    if (keys.contains(task.file.key)) tasks.push_back(std::move(task));
  });
  auto rows = engine::MakeTaskSnapshot(Definition(), target_.snapshot->Mapping(), std::move(tasks));
  writer_->Feed(fmt::format("SELECT *, '{}' FROM ", kDeleted) +
                context_.engine.Lend(engine::StoredRelation{target_.label, std::move(rows)}));
}

void TableWrite::FinishWriter(const engine::Leaving& is_leaving) {
  engine::FileChanges files = writer_->Finish(survivors_, is_leaving);
  // Two writers must not both start one bucket.
  if (groups_ && groups_->Keys().buckets > 0 && !files.added.empty()) DependOn({});
  std::ranges::move(files.logged, std::back_inserter(change_.logged));
  std::ranges::move(files.added, std::back_inserter(change_.added));
  std::ranges::move(files.deleted, std::back_inserter(change_.deleted));
  std::ranges::move(files.removed, std::back_inserter(change_.removed));
  std::ranges::move(files.feed, std::back_inserter(change_.feed));
  change_.rows.copied += files.copied_rows;
  finished_writers_.push_back(std::move(writer_));
}

void TableWrite::Commit() {
  if (feeds_whole_files_ && !change_.removed.empty()) FeedRemovedFiles();
  std::unordered_set<std::string> leaving;
  for (const DataFile& file : change_.removed) leaving.insert(file.location);
  FinishWriter([&](const DataFile& file) { return leaving.contains(file.location); });
  change_.elapsed_ms = context_.services.clock.NowMs() - started_ms_;
  if (auto read = context_.engine.ReadsOf(*target_.snapshot)) DependOn(*std::move(read));
  if (auto counted = enforcer_.Counted(Definition())) change_.definition = std::move(counted);
  const RowCounts counts{change_.rows.inserted, change_.rows.updated, change_.rows.deleted};
  if (ChangesNothing(change_)) return context_.sink.Wrote(counts);

  try {
    const CommitReport report = CommitOrKeep(context_, target_, change_);
    KeepFiles();
    context_.sink.Wrote(counts);
    for (const std::string& warning : report.warnings) context_.sink.Warning(warning);
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCommitUnknown) KeepFiles();
    throw;
  }
  context_.resolver.GetRecorder().NoteWrite(context_, target_, GetSchema(), *sources_, started_ms_);
}

bool ShowsLineage(const Snapshot& base, const Schema& schema) {
  if (base.Mapping().has_stamps) return true;
  return base.Mapping().has_lineage && std::ranges::none_of(LineageColumns(), [&](const Field& hidden) {
           return schema.FindColumn(hidden.name);
         });
}

bool IsWrittenAlready(Context& context, const OpenTable& target) {
  const std::optional<WriterProgress> progress = context.resolver.Options().Progress();
  if (!progress) return false;
  const std::optional<std::int64_t> written =
      CommittedPart(*target.snapshot).WriterSequence(progress->writer);
  if (!written || *written < progress->sequence) return false;
  context.sink.Outcome(fmt::format("skipped: {} already has version {} of the application {}", target.label,
                                   *written, sql::QuoteString(progress->writer)));
  return true;
}

void NoteBorrowed(Context& context, const OpenTable& table, const std::string& folder) {
  if (!IsOwnName(context.catalog, table.name) || IsWithin(folder, table.table->Location())) return;
  context.gate.Keep([&](const governance::Steward& steward) { steward.Borrow(table.table->Uuid(), folder); });
}

}  // namespace lochan::commands
