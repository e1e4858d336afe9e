// One statement's write to one table, from its first file to its commit. Dropping it before Commit leaves
// nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/context.h"
#include "commands/rules/enforcer.h"

namespace lochan::commands {

class Derivation;

// Makes an offer of a value for a column: see Offer.
using Offering = std::function<sql::SqlText(const sql::SqlText&, const Field&)>;

class TableWrite {
 public:
  // With `definition`, the commit also gives the table that definition, and rows are written to fit it.
  TableWrite(Context& context, OpenTable target, Operation operation,
             std::optional<TableDefinition> definition = std::nullopt);

  const OpenTable& Target() const { return target_; }
  const Schema& GetSchema() const;
  // As in WriteLayout. A change query must give the first of these for each row.
  const std::vector<Field>& Lineage() const { return lineage_; }
  // Null if the table has none.
  const FileGroups* Groups() const { return groups_.get(); }
  // Where its rows come from. The queries that it is given add to that.
  Derivation& Sources() const { return *sources_; }

  // The query's columns go, in order, to the table's columns named in `columns`; the others get defaults. A
  // value that does not fit fails the write. May be called several times. Returns the number of rows.
  std::int64_t Insert(const sql::SqlText& query, const std::vector<std::string>& columns);
  // The rows that Insert would write, with the table's column names. Reading them enforces the table's rules.
  sql::SqlText Stored(const sql::SqlText& query, const std::vector<std::string>& columns,
                      const Offering& offer = Offer);
  // The same for a change query whose values are offers.
  sql::SqlText StoredChanges(const sql::SqlText& changes) {
    return enforcer_.ChangedRows(Definition(), changes);
  }
  // For a query that already has all of the table's columns and types.
  std::int64_t InsertStored(const sql::SqlText& query);
  // The query's addresses are of `rows`, which are some of the target's, or else of the target itself.
  engine::ApplyResult Apply(const sql::SqlText& changes, const Snapshot* rows = nullptr);
  // Removes the rows that pass `filter` if they are whole files, with no reading. Returns how many they were,
  // or nullopt, having removed nothing, if the metadata cannot tell.
  std::optional<std::int64_t> RemoveWholeFiles(const Predicate& filter);
  void RemoveAll();
  // Removes files that were chosen from among those that may pass `read`.
  void RemoveFiles(std::vector<DataFile> files, Predicate read);
  // Closes the files that rows have been inserted into so far, which replace their partitions, and gives
  // them.
  const std::vector<DataFile>& CloseFiles();
  // Makes the commit conflict with another writer's changes to these rows.
  void DependOn(Predicate rows);
  void RestoreTo(const Snapshot& version);
  void Record(WriterProgress progress) { change_.progress = std::move(progress); }
  // An entry for the summary of the new version, which is then made even if no row changes.
  void Note(const std::string& key, std::string value) { change_.summary[key] = std::move(value); }

  // For the history of formats that keep such things: see Change.
  void Describe(const std::string& parameter, std::string value) {
    change_.parameters[parameter] = std::move(value);
  }
  void Measure(const std::string& metric, std::int64_t value) { change_.metrics[metric] = value; }

  // Makes no commit if nothing changed. Throws kConflict after a lost race: see RetryLostRaces.
  void Commit();

 private:
  const TableDefinition& Definition() const;
  void NotePrevious(const Schema& columns);
  void OpenWriter();
  void FeedRemovedFiles();
  void FinishWriter(const engine::Leaving& is_leaving);
  void KeepFiles();

  Context& context_;
  OpenTable target_;
  Enforcer enforcer_{context_, target_.table->GetFormat()};
  Change change_;
  const std::int64_t started_ms_ = context_.services.clock.NowMs();
  std::shared_ptr<Derivation> sources_;
  std::vector<Field> lineage_;
  std::shared_ptr<const FileGroups> groups_;
  bool feeds_whole_files_ = false;
  engine::Survivors survivors_ = engine::Survivors::kCopy;
  std::unique_ptr<engine::RowWriter> writer_;
  std::vector<std::unique_ptr<engine::RowWriter>> finished_writers_;
};

// Whether queries can name the hidden columns of lineage, as they must to carry it to new files.
bool ShowsLineage(const Snapshot& base, const Schema& schema);

// Whether the table already has the write that the session's WriteOptions::Progress marks. If so, says so.
bool IsWrittenAlready(Context& context, const OpenTable& target);

// Tells that the table takes files from `folder`, which the user was found free to read.
void NoteBorrowed(Context& context, const OpenTable& table, const std::string& folder);

}  // namespace lochan::commands
