// The tables of the catalog that need files in another table's folder: shallow clones, and folders of plain
// files. It reads the lake once, on first use.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "commands/context.h"
#include "table/clean_up.h"

namespace lochan::commands {

class Borrowers {
 public:
  explicit Borrowers(Context& context) : context_(context) {}

  // At least those that lie in the folder of `lender`. Throws if a table that may be a clone cannot be read.
  const BorrowedFiles& FilesOf(const Table& lender);
  std::vector<TableName> ClonesOf(const Table& lender);

 private:
  void Add(const CatalogEntry& entry);

  Context& context_;
  std::map<std::string, CatalogEntry> read_;  // By label.
  std::map<std::string, std::shared_ptr<const Snapshot>> possible_clones_;
  BorrowedFiles files_;
};

}  // namespace lochan::commands
