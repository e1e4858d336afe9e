// Reads the footers of the files that are to join a mirror. They show how another format's readers would
// match the files' columns to the table's, and their statistics are exact, as a Delta log's are not.
#pragma once

#include <span>

#include "commands/context.h"
#include "table/mirror.h"

namespace lochan::commands {

struct Footers {
  FileTraits traits;
  // The columns that a file leaves to its partition value, each with such a file.
  std::map<FieldId, std::string> only_in_partitions;
  std::optional<FieldId> left_to_default = {};  // A field with an initial default, which some file lacks.
  std::set<std::string> unread_columns = {};    // At the top of some file, whether or not they have ids.
  bool has_dropped_fields = false;              // Those that their ids tell, and all unread ones in structs.
  bool has_other_case = false;                  // Whether some file has a field's name in other letters.
  bool defies_stored_names = false;             // Whether some file does not spell a field as it is stored.
};

// `files` are of `source`, and get their footers' counts and statistics. Throws kUnsupported unless they are
// all Parquet.
Footers ReadFooters(ObjectStore& store, const Cancellation& cancellation, const Snapshot& source,
                    std::span<DataFile> files);

}  // namespace lochan::commands
