// The folder through which rows pass to one Spark job and back, as Parquet. It lies in the storage of the
// step's table, which the cluster can reach, and goes with this object. For one statement.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct StagedRows {
  std::string folder;
  bool is_empty = false;  // The folder then has a row of NULLs, by which to tell the columns.
};

class Staging {
 public:
  // Makes one under `home`, and removes those that crashed runs have left there.
  Staging(Context& context, const std::string& home);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  // Runs the query now.
  StagedRows Put(const sql::SqlText& rows);

  // It does not exist until Spark makes it.
  std::string ResultFolder() const;
  // A name by which this statement's queries read the result. Throws unless it has that many rows.
  sql::SqlText LendResult(const std::string& label, std::int64_t rows);

 private:
  void RemoveAbandoned() const;

  Context& context_;
  ObjectStore& store_ = context_.services.store;
  const std::string root_;
  const std::string folder_;
  int copies_ = 0;
};

}  // namespace lochan::commands
