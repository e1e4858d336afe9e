// How far one writer of a table has come: the files that it has loaded, its notes, such as a queue's offsets,
// and rows that it keeps for itself. One thread at a time. A copy is cheap.
//
// Before its commit, a writer puts a record under TABLE/_lochan/, at the first free number after the one that
// the table has committed; the commit then names that number. A record that no commit names, left by a writer
// that crashed or lost a race, means nothing.
//
// A record lists files and points to an older record for the rest. It takes in older records that are not
// much larger than itself, so the chain for n files is log n long and each file is written again log n times.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "commands/progress/side_files.h"
#include "commands/table_write.h"

namespace lochan::commands {

struct LoadedFile {
  std::string stamp;
  std::string checksum;
};
using LoadedFiles = std::map<std::string, LoadedFile>;  // By path.

// What the methods change counts from the next Commit, after which the object is of no further use.
class Progress {
 public:
  // Of a table that does not exist yet.
  explicit Progress(std::string writer) : writer_(std::move(writer)) {}
  Progress(std::string writer, ObjectStore& store, const OpenTable& table);

  // The number of the record that the table has committed, or 0.
  std::int64_t Sequence() const { return sequence_; }

  // Null if no commit has loaded the file.
  const LoadedFile* Find(const std::string& path) const;
  void AddFiles(LoadedFiles files) { new_files_.merge(files); }
  // The columns whose types a load chose.
  std::set<std::string>& InferredColumns() { return inferred_columns_; }
  const std::set<std::string>& InferredColumns() const { return inferred_columns_; }
  // They stay until they are changed.
  Properties& Notes() { return notes_; }
  const Properties& Notes() const { return notes_; }

  // A name by which this statement's queries read the rows that are kept under `name`, perhaps none.
  sql::SqlText State(Context& context, const OpenTable& table, const std::string& name,
                     std::vector<Field> columns) const;
  bool HasState(const std::string& name) const { return state_.contains(name); }
  bool HasAnyState() const { return !state_.empty(); }
  // Each runs its query now.
  void PutState(Context& context, const OpenTable& table, const std::string& name, const sql::SqlText& rows);
  // Now and then, `reduce` is given a query of these rows and some earlier ones, for one that has fewer.
  void ExtendState(Context& context, const OpenTable& table, const std::string& name,
                   const sql::SqlText& rows, const std::function<sql::SqlText(const sql::SqlText&)>& reduce);
  void DropState(const std::string& name) { state_.erase(name); }

  // Sends rows to the table's quarantine, exactly once, and only if the commit lands. The query gives three
  // strings: the reason, where the row came from, and the row. Returns how many they are.
  std::int64_t Reject(Context& context, const OpenTable& table, const sql::SqlText& rejects);
  void EmptyQuarantine() { rejects_.replace_earlier = true; }
  // Forgets all files, notes and state, and empties the quarantine.
  void Restart();

  // Commits `write` together with the record. Throws kConflict if the same writer came first elsewhere. If
  // there are rejects, it then ends the statement.
  void Commit(Context& context, TableWrite& write);
  // Call it first: it completes the last commit, if that was cut short before its rejects were delivered.
  void Deliver(Context& context, const OpenTable& table) const;

 private:
  struct Link {
    std::int64_t sequence = 0;
    LoadedFiles files = {};
  };

  SideFiles Write(Context& context, const OpenTable& table, const sql::SqlText& rows);
  std::string RecordLocation(const Table& table, std::int64_t sequence) const;
  void ReadHead(const std::string& text);
  std::string RecordText() const;
  void Sweep(Context& context, const Table& table);

  std::string writer_;
  std::int64_t sequence_ = 0;
  std::vector<std::shared_ptr<const Link>> chain_;  // Newest first.
  LoadedFiles new_files_;
  std::set<std::string> inferred_columns_;
  Properties notes_;
  std::map<std::string, SideFiles> state_;  // Newest first.

  struct Rejects {
    SideFiles files = {};
    bool replace_earlier = false;
  };
  Rejects undelivered_;
  Rejects rejects_;
  std::vector<std::shared_ptr<engine::RowWriter>> writers_;

  // What was in use at the last sweep. A reader of that time, such as a backup, may still need it.
  struct Swept {
    std::int64_t time_ms = 0;
    std::int64_t sequence = 0;
    std::set<std::string> in_use = {};
  };
  Swept swept_;
};

}  // namespace lochan::commands
