// What a session has SET about its writes, under the names that Spark gives those settings.
#pragma once

#include <optional>
#include <string>

#include "table/change.h"
#include "table/format.h"

namespace lochan::commands {

class WriteOptions {
 public:
  // `name` is in lower case, and nullopt resets it. Returns false if the setting is not one of these.
  bool Set(const std::string& name, const std::optional<std::string>& value);

  // Whether INSERT and MERGE act as if they said WITH SCHEMA EVOLUTION.
  bool MergesSchemas() const { return merges_schemas_; }
  // Whether every VACUUM acts as if it said FORCE.
  bool ForcesVacuum() const { return forces_vacuum_; }
  // These go before a table's own properties.
  std::optional<bool> AutoCompacts() const { return auto_compacts_; }
  std::optional<std::int64_t> AutoCompactFiles() const { return auto_compact_files_; }
  std::optional<std::int64_t> OptimizedFileBytes() const { return optimized_file_bytes_; }
  std::optional<bool> Upserts() const { return upserts_; }
  // Whether queries leave out the logs of merge-on-read tables.
  bool SkipsLogs() const { return skips_logs_; }
  // For the history of the tables that are written.
  const std::optional<std::string>& UserNote() const { return user_note_; }
  // What marks a write, so that it is not done twice. Throws kInvalid if only half of it is set.
  std::optional<WriterProgress> Progress() const;
  // Gives a new table those of the session's default properties that are for its format.
  void AddDefaults(const Format& format, Properties& properties) const;

 private:
  bool merges_schemas_ = false;
  bool forces_vacuum_ = false;
  bool skips_logs_ = false;
  std::optional<bool> upserts_;
  std::optional<bool> auto_compacts_;
  std::optional<std::int64_t> auto_compact_files_;
  std::optional<std::int64_t> optimized_file_bytes_;
  std::optional<std::string> user_note_;
  std::optional<std::string> writer_;
  std::optional<std::int64_t> sequence_;
  Properties defaults_;
};

}  // namespace lochan::commands
