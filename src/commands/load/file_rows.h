// The rows of some files as one relation, read as a load reads them, for a stream whose columns must keep
// their types from batch to batch.
#pragma once

#include <string>
#include <vector>

#include "commands/load/reader.h"

namespace lochan::commands::load {

struct KnownColumns {
  std::vector<Field> columns = {};  // If there are none, the files' are taken.
  Origin origin = Origin::kEarlierLoad;
};

// Its queries read no file, and give the same rows until the statement ends.
struct FileRows {
  // The known ones as they were and, with Options::merge_schema, new columns and fields of structs after
  // them.
  std::vector<Field> columns;
  sql::SqlText rows = {};     // As it can stand after FROM. Empty if there are no columns.
  sql::SqlText rejects = {};  // With Options::quarantine, for Progress::Reject. Empty if there are none.
};

// `files` may be none, and need only a name, a path and a format. The caller has asked the gate about them.
// If there is an `extra`, it is one more item of the SELECT list, in which kFileNumber is a row's file,
// from 1.
//
// JSON Lines are fastest if every key is a known column's exact name, and each value has its column's kind.
FileRows ReadFileRows(Context& context, const std::vector<SourceFile>& files, const Options& options,
                      const KnownColumns& known, const std::string& extra = {});

// From a list such as `id BIGINT, tags ARRAY<STRING>`, and back. A plain TIMESTAMP is an instant.
std::vector<Field> ParseColumns(Context& context, const std::string& list);
std::string ColumnList(const std::vector<Field>& columns);

// Adds the columns, and the fields of structs, that `columns` lacks.
void Widen(std::vector<Field>& columns, const std::vector<Field>& found);

}  // namespace lochan::commands::load
