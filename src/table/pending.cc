#include "table/pending.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "lochan/error.h"
#include "table/partition_evolution.h"
#include "table/pruning.h"
#include "table/refs.h"

namespace lochan {
namespace {

bool IsAlike(FieldId id, const Schema& one, const Schema& other) {
  const Field* here = one.FindField(id);
  const Field* there = other.FindField(id);
  return here != nullptr && there != nullptr && here->type == there->type;
}

// Bounds are held in the way of the type that they were taken for.
void DropStaleStats(DataFile& file, const Schema& before, const Schema& after) {
  std::erase_if(file.stats, [&](const ColumnStats& stats) { return !IsAlike(stats.field, before, after); });
}

void NameNewFields(std::vector<FieldNames>& names, const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    auto known = std::ranges::find(names, field.id, &FieldNames::field);
    if (known == names.end()) known = names.insert(known, {.field = field.id, .names = {field.StoredName()}});
    NameNewFields(known->children, field.type.children);
  }
}

bool StartsAfresh(Operation operation) {
  return operation == Operation::kCreate || operation == Operation::kReplace;
}

class PendingSnapshot final : public Snapshot {
 public:
  PendingSnapshot(std::shared_ptr<const Snapshot> base, std::shared_ptr<const Change> change)
      : base_(std::move(base)), change_(std::move(change)), mapping_(base_->Mapping()) {
    for (const DataFile& file : change_->removed) removed_.insert(file.key);
    for (const DeletedRows& rows : change_->deleted) deleted_.emplace(rows.file.key, rows.positions);
    if (mapping_.by_id) return;
    if (StartsAfresh(change_->operation)) mapping_.names.clear();
    NameNewFields(mapping_.names, Definition().schema.columns);
  }

  const Snapshot& Base() const { return *base_; }

  std::optional<VersionId> Version() const override { return base_->Version(); }
  const TableDefinition& Definition() const override {
    return change_->definition ? *change_->definition : base_->Definition();
  }
  const ColumnMapping& Mapping() const override { return mapping_; }
  FormatFacts Facts() const override { return base_->Facts(); }

  void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const override {
    const auto offer = [&](ScanTask task) {
      if (MatchFile(request.filter, Definition().schema, task.file) == Match::kNone) return;
      if (const auto rows = deleted_.find(task.file.key); rows != deleted_.end())
        task.pending_deletes = rows->second;
      visit(std::move(task));
    };
    if (!StartsAfresh(change_->operation)) ScanBase(request, offer);
    for (DataFile file : change_->added) {
      file.key = file.location;
      offer({.file = std::move(file)});
    }
  }

  FileTotals Totals() const override {
    FileTotals totals = base_->Totals();
    totals.files += std::ssize(change_->added) - std::ssize(change_->removed);
    for (const DataFile& file : change_->added) totals.bytes += file.size_bytes;
    for (const DataFile& file : change_->removed) totals.bytes -= file.size_bytes;
    return totals;
  }

  std::optional<std::int64_t> DistinctCount(FieldId column) const override {
    return base_->DistinctCount(column);
  }

  std::optional<std::int64_t> WriterSequence(const std::string& writer) const override {
    if (change_->progress && change_->progress->writer == writer) return change_->progress->sequence;
    return base_->WriterSequence(writer);
  }

 private:
  void ScanBase(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const {
    const Schema& before = base_->Definition().schema;
    const Schema& after = Definition().schema;
    const bool is_altered = before != after;
    base_->Scan({.filter = FilterOnBase(request.filter, after, before), .stats = request.stats},
                [&](ScanTask task) {
                  if (removed_.contains(task.file.key)) return;
                  if (is_altered) DropStaleStats(task.file, before, after);
                  visit(std::move(task));
                });
  }

  const std::shared_ptr<const Snapshot> base_;
  const std::shared_ptr<const Change> change_;
  ColumnMapping mapping_;
  std::unordered_set<std::string_view> removed_;
  std::unordered_map<std::string_view, std::shared_ptr<const PositionSet>> deleted_;
};

Error NotInOneCommit(std::string_view step) {
  return {ErrorCode::kUnsupported,
          {.what = fmt::format("a transaction cannot {}", step), .next = "COMMIT between the two"}};
}

// Returns the files that `change` no longer adds.
std::vector<std::string> Remove(Change& change, std::vector<DataFile> files) {
  std::unordered_set<std::string> keys;
  for (const DataFile& file : files) keys.insert(file.key);
  std::erase_if(change.deleted, [&](const DeletedRows& rows) { return keys.contains(rows.file.key); });
  std::vector<std::string> unused;
  std::erase_if(change.added, [&](const DataFile& file) {
    if (keys.erase(file.location) == 0) return false;
    unused.push_back(file.location);
    return true;
  });
  for (DataFile& file : files) {
    if (keys.contains(file.key)) change.removed.push_back(std::move(file));
  }
  return unused;
}

void Delete(Change& change, std::vector<DeletedRows> deleted) {
  std::unordered_set<std::string_view> keys;
  for (const DeletedRows& rows : deleted) keys.insert(rows.file.key);
  std::erase_if(change.deleted, [&](const DeletedRows& rows) { return keys.contains(rows.file.key); });
  std::ranges::move(deleted, std::back_inserter(change.deleted));
}

// No version would record the id of such a field, so a later one could be given the id, and with it the
// values.
bool LosesNewField(const std::vector<Field>& fields, const Schema& base, const Schema& after) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    return (field.id > base.last_id && base.FindField(field.id) == nullptr &&
            after.FindField(field.id) == nullptr) ||
           LosesNewField(field.type.children, base, after);
  });
}

// A commit describes all of its new files by the definition that it ends with.
void Redefine(const TableDefinition& base, Change& change, TableDefinition after) {
  const TableDefinition& before = change.definition ? *change.definition : base;
  if (!change.added.empty() && !std::ranges::equal(before.partitioning, after.partitioning, HasOneRule))
    throw NotInOneCommit("write rows to a table and then change its partitioning");
  if (!change.added.empty() && LosesNewField(before.schema.columns, base.schema, after.schema))
    throw NotInOneCommit("write rows with a new column and then drop that column");
  for (DataFile& file : change.added) {
    DropStaleStats(file, before.schema, after.schema);
    file.is_sorted &= before.sort_order == after.sort_order;
  }
  change.definition = std::move(after);
}

bool ChangesRows(const Change& change) {
  return !change.added.empty() || !change.removed.empty() || !change.deleted.empty();
}

// A feed must tell all that a commit does to rows. Without one, the commit's files tell it. Returns the files
// that are then of no use.
std::vector<std::string> JoinFeeds(Change& change, Change& later) {
  const auto has_gap = [](const Change& part) {
    return StartsAfresh(part.operation) || (ChangesRows(part) && part.feed.empty());
  };
  const bool is_whole = !has_gap(change) && !has_gap(later);
  std::ranges::move(later.feed, std::back_inserter(change.feed));
  std::vector<std::string> unused;
  if (is_whole) return unused;
  for (const DataFile& file : std::exchange(change.feed, {})) unused.push_back(file.location);
  return unused;
}

// Only a lone statement that changes rows has its own words.
void JoinHistory(Change& change, Change& later) {
  change.rows += later.rows;
  change.elapsed_ms += later.elapsed_ms;
  change.loses_lineage |= later.loses_lineage;
  if (later.user_note) change.user_note = std::move(later.user_note);
  if (!ChangesRows(later)) return;
  const bool is_alone = !ChangesRows(change);
  change.metrics = is_alone ? std::move(later.metrics) : decltype(change.metrics)();
  change.parameters = is_alone ? std::move(later.parameters) : Properties();
}

Operation Combined(Operation earlier, Operation later) {
  if (earlier == Operation::kCreate || later == Operation::kAlter || earlier == later) return earlier;
  if (earlier == Operation::kAlter || StartsAfresh(later)) return later;
  return earlier == Operation::kReplace ? earlier : Operation::kMerge;
}

}  // namespace

std::shared_ptr<const Snapshot> WithChange(std::shared_ptr<const Snapshot> base,
                                           std::shared_ptr<const Change> change) {
  return std::make_shared<const PendingSnapshot>(std::move(base), std::move(change));
}

const Snapshot& CommittedPart(const Snapshot& snapshot) {
  const auto* pending = dynamic_cast<const PendingSnapshot*>(&snapshot);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the caller holds the snapshot either way.
  return pending == nullptr ? snapshot : pending->Base();
}

Predicate FilterOnBase(const Predicate& filter, const Schema& present, const Schema& base) {
  const auto is_alike = [&](FieldId field) { return IsAlike(field, present, base); };
  return std::ranges::all_of(filter.Fields(), is_alike) ? filter : Predicate();
}

Composed Compose(const Snapshot& base, Change earlier, Change later) {
  if (later.restore_to || later.edit) {
    throw Error(ErrorCode::kUnsupported, {.what = "a transaction cannot change a table's history"});
  }
  if (earlier.progress && later.progress && earlier.progress->writer != later.progress->writer)
    throw NotInOneCommit("load a table with two loaders");

  Composed composed{.change = std::move(earlier)};
  Change& change = composed.change;
  const bool are_both_of_rows = ChangesRows(change) && ChangesRows(later);
  JoinHistory(change, later);
  composed.unused = JoinFeeds(change, later);
  std::ranges::move(Remove(change, std::move(later.removed)), std::back_inserter(composed.unused));
  Delete(change, std::move(later.deleted));
  if (later.definition) Redefine(base.Definition(), change, *std::move(later.definition));
  std::ranges::move(later.added, std::back_inserter(change.added));
  if (later.progress && (!change.progress || change.progress->sequence < later.progress->sequence))
    change.progress = std::move(later.progress);
  change.summary.merge(later.summary);
  // Spark's cherry-pick of such a version takes only its data files, and would lose the other's deletes.
  if (are_both_of_rows) change.summary.erase(kReplacesPartitionsKey);

  change.is_mixed |= change.operation != later.operation && change.operation != Operation::kAlter &&
                     later.operation != Operation::kAlter;
  change.is_mixed |= later.is_mixed;
  change.operation = Combined(change.operation, later.operation);
  if (ChangesRows(change)) return composed;
  for (const DataFile& file : std::exchange(change.feed, {})) composed.unused.push_back(file.location);
  if (!change.progress && !StartsAfresh(change.operation)) change.operation = Operation::kAlter;
  return composed;
}

}  // namespace lochan
