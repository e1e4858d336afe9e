// Reads a checkpoint of any kind: classic, of several parts, or V2 with or without sidecars. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "formats/delta/actions.h"
#include "formats/delta/log_listing.h"
#include "table/format.h"

namespace lochan::delta {

// The fields of `add` that a caller needs; it may get more.
enum class AddFields : std::uint8_t {
  kBasic,  // Identity, row ids, partition values and size.
  kWithStats,
  kAll,
};

class Checkpoint {
 public:
  // Reads all but the file actions. Throws kCorrupt or kNotFound, naming the file, if the protocol, the
  // metadata or a sidecar is missing.
  Checkpoint(const Services& services, const std::string& table, const CheckpointFiles& files);

  const ObjectInfo& FirstPart() const { return first_part_; }
  // The protocol, metadata, transactions and domains.
  const Actions& Header() const { return held_; }
  const std::vector<ObjectInfo>& Sidecars() const { return sidecars_; }

  void VisitAdds(AddFields fields, const std::function<void(const AddFile&)>& visit) const;
  void VisitRemoves(const std::function<void(const RemoveFile&)>& visit) const;

 private:
  Actions ReadParquetHeader() const;
  void FindSidecars(ObjectStore& store, const std::string& table);
  std::vector<std::string> AddColumns(AddFields fields) const;
  void Read(const std::vector<std::string>& columns, const std::function<void(Actions)>& visit) const;
  const std::vector<AddFile>& CachedAdds() const;

  ParquetIo& parquet_;
  ObjectInfo first_part_;
  Actions held_;  // The header. Of a JSON checkpoint, also any file actions that are not in sidecars.
  std::vector<ObjectInfo> sidecars_;
  std::vector<ObjectInfo> parquet_files_;  // Parts and sidecars.
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<AddFile>> cached_adds_;
};

}  // namespace lochan::delta
