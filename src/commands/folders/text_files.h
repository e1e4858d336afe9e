// Lets a query read the CSV and JSON files of a folder by the rules of a load. Thread-safe.
#pragma once

#include "formats/hive/folder.h"

namespace lochan::commands {

class TextFiles final : public hive::TextFiles {
 public:
  explicit TextFiles(ObjectStore& store) : store_(store) {}

  std::vector<Field> InferColumns(const std::vector<DataFile>& files, const Properties& options,
                                  hive::Extent extent, const Cancellation& cancellation) const override;
  std::unique_ptr<datafile::FileDecoder> Open(const DataFile& file, std::vector<Field> columns,
                                              hive::Extent basis, const Properties& options) const override;

 private:
  ObjectStore& store_;
};

// Throws for an option that CSV and JSON files do not have.
void CheckTextOptions(const Properties& options);

}  // namespace lochan::commands
