// Finds the delete files that apply to a data file, by the rules of the spec's "Scan Planning". Immutable.
//
// A query's filter never rules out a delete file, since a rewrite copies the rows that did not pass it too.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/iceberg/manifest_set.h"

namespace lochan::iceberg {

class DeleteIndex {
 public:
  // Reads the delete manifests that `wants_manifest` chooses. Borrows `manifests` and `metadata`.
  DeleteIndex(const ManifestSet& manifests, const TableMetadata& metadata,
              const ManifestChoice& wants_manifest);

  // `columns`, and those whose statistics can tell that an equality delete misses a data file.
  StatsColumns WithKeyColumns(StatsColumns columns) const;
  ScanTask TaskOf(ManifestEntry data) const;

 private:
  struct Indexed {
    std::shared_ptr<const DeleteFile> file;
    std::int64_t sequence_number = 0;
    Predicate keys = {};  // Every row that it deletes passes this.
  };
  using Scope = std::vector<Indexed>;

  void Add(ManifestEntry entry);
  std::shared_ptr<const std::vector<Field>> KeyColumns(std::vector<FieldId> ids);

  const Schema& schema_;
  const TableMetadata& metadata_;
  Scope global_;
  std::unordered_map<std::string, Scope> by_partition_;
  std::unordered_map<std::string, Scope> by_data_file_;
  std::map<std::vector<FieldId>, std::shared_ptr<const std::vector<Field>>> key_columns_;
};

}  // namespace lochan::iceberg
