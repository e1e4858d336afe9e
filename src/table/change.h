// What one commit does to a table, as plain data that can be checked against other commits and tried again.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/data_file.h"
#include "table/predicate.h"
#include "table/snapshot.h"

namespace lochan {

enum class Operation : std::uint8_t {
  kCreate,   // The first commit of a staged table, with or without files.
  kReplace,  // CREATE OR REPLACE: `definition` owes nothing to the old one, and every old file is in
             // `removed`.
  kAppend,
  kOverwrite,
  kDelete,
  kUpdate,
  kMerge,
  kTruncate,
  kRestore,
  kCompact,  // The same rows in other files. Records of deletes that no file needs any more go too.
  kAlter,    // Only `definition`.
  kEdit,     // Only `edit`.
};

// Marks how far a loader has come, in the same commit as its rows.
struct WriterProgress {
  std::string writer;
  std::int64_t sequence = 0;
};

// The rows that are gone from a file that stays in the table.
struct DeletedRows {
  DataFile file;
  // All of them, those that earlier commits deleted by position included. They replace the earlier records.
  std::shared_ptr<const PositionSet> positions;
};

// A new log of a file group: see table/file_groups.h.
struct LoggedRows {
  DataFile group;
  DataFile log;
  bool only_deletes = false;
};

// What a change did to rows, for the table's history.
struct RowTally {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t copied = 0;  // Moved to a new file as they were.

  RowTally& operator+=(const RowTally& other) {
    inserted += other.inserted;
    updated += other.updated;
    deleted += other.deleted;
    copied += other.copied;
    return *this;
  }
};

// In Change::parameters: the statement's condition, in SQL.
inline constexpr const char* kPredicateParameter = "predicate";

// A change to what only one format has, such as its branches. Only the table that made it can read it.
class MetadataEdit {
 public:
  virtual ~MetadataEdit() = default;
};

struct Change {
  Operation operation = Operation::kAppend;
  // A UUID, stored with the commit, by which a writer that got no answer finds out whether it landed.
  std::string commit_id;
  // The definition from this commit on, if it changes. Field ids in `added` are then this one's.
  std::optional<TableDefinition> definition = {};
  std::vector<DataFile> added = {};
  // As a scan of the base gave them.
  std::vector<DataFile> removed = {};
  // At most one for each file. The file is one of the base, or of `added` with its location for a key.
  std::vector<DeletedRows> deleted = {};
  // Never in a transaction.
  std::vector<LoggedRows> logged = {};
  // The rows that changed, as the table's change feed keeps them: see WriteLayout::new_feed_location.
  std::vector<DataFile> feed = {};
  std::shared_ptr<const MetadataEdit> edit = {};
  // With kRestore: the version whose rows come back.
  std::optional<VersionId> restore_to = {};
  // With kCreate or kReplace: a version of another table of this format, whose files this one takes as its
  // own.
  std::shared_ptr<const Snapshot> clone_of = {};
  // The rows of this table that the change depends on. Nullopt for a blind append or a change of definition.
  std::optional<Predicate> read = {};
  std::optional<WriterProgress> progress = {};
  // Whether it joins statements of several kinds, which no one isolation level speaks for.
  bool is_mixed = false;
  // Whether it also merges the pieces of metadata that a scan must read: see MetadataDebt.
  bool merges_metadata = false;
  // Whether the new version must not mention a file that is gone, as far as one version can help that.
  bool forgets = false;
  // Further entries for the summary of its version.
  Properties summary = {};
  // The rest is for formats whose history tells what each statement was.
  RowTally rows = {};
  std::int64_t elapsed_ms = 0;
  // Whether it moves rows to new files without their lineage.
  bool loses_lineage = false;
  std::optional<std::string> user_note = {};
  // In Spark's words: counts that only the statement knows, its name if `operation` does not say enough
  // (CONVERT), and its parameters.
  std::map<std::string, std::int64_t> metrics = {};
  std::string statement = {};
  Properties parameters = {};
};

}  // namespace lochan
