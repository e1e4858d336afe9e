// What one commit does to a table, as plain data that can be checked against other commits and tried again.
#pragma once

#include <cstdint>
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
  kAlter,  // Only `definition`.
};

// Marks how far a loader has come, in the same commit as its rows.
struct WriterProgress {
  std::string writer;
  std::int64_t sequence = 0;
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
  // With kRestore: the version whose rows come back.
  std::optional<VersionId> restore_to = {};
  // The rows of this table that the change depends on. Nullopt for a blind append or a change of definition.
  std::optional<Predicate> read = {};
  std::optional<WriterProgress> progress = {};
};

}  // namespace lochan
