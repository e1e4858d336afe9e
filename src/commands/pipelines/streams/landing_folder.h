// Watches a folder, or a pattern, for files that are whole and that a stream has yet to take. One thread at
// a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "commands/context.h"
#include "commands/load/source_file.h"

namespace lochan::commands {

class LandingFolder {
 public:
  using IsTaken = std::function<bool(const load::SourceFile&)>;

  // Borrows the options. A file on a disk counts as whole once it has been left alone for `min_age_ms`.
  LandingFolder(std::string source, const load::Options& options, std::int64_t min_age_ms)
      : source_(std::move(source)), options_(options), min_age_ms_(min_age_ms) {}

  // Lists the folder again, unless that was done too lately for what it costs. The first time, it waits for
  // files that have only just been written.
  void Look(Context& context, const std::string& table_location, const IsTaken& is_taken);
  // Of the last listing, by name. They have not been opened.
  const std::vector<load::SourceFile>& Waiting(const IsTaken& is_taken);
  // That listing has proved to be out of date.
  void Forget() { next_look_ms_ = 0; }

 private:
  // Returns how long it is until the files that are too young will be old enough.
  std::int64_t List(Context& context, const std::string& table_location, const IsTaken& is_taken);
  void WarnOnce(Context& context, const std::string& warning);

  const std::string source_;
  const load::Options& options_;
  const std::int64_t min_age_ms_;
  std::vector<load::SourceFile> waiting_;
  bool is_first_look_ = true;
  std::int64_t next_look_ms_ = 0;
  std::filesystem::file_time_type folder_changed_;
  std::set<std::string> warned_;
};

}  // namespace lochan::commands
