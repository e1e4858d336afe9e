// Reads a classic checkpoint, of one part or several. Thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "codec/parquet_io.h"
#include "formats/delta/actions.h"
#include "storage/object_store.h"

namespace lochan::delta {

// The fields of `add` that a caller needs; it may get more.
enum class AddFields : std::uint8_t {
  kBasic,  // Identity, partition values and size.
  kWithStats,
  kAll,
};

class Checkpoint {
 public:
  Checkpoint(ParquetIo& parquet, std::vector<ObjectInfo> parts)
      : parquet_(parquet), parts_(std::move(parts)) {}

  const ObjectInfo& FirstPart() const { return parts_.front(); }

  // The protocol, metadata, transactions and domains. Throws kCorrupt if either of the first two is missing,
  // and kUnsupported if the files are kept in sidecars.
  Actions ReadHeader() const;
  void VisitAdds(AddFields fields, const std::function<void(const AddFile&)>& visit) const;
  void VisitRemoves(const std::function<void(const RemoveFile&)>& visit) const;

 private:
  void Read(const std::vector<std::string>& columns, const std::function<void(Actions)>& visit) const;
  const std::vector<AddFile>& CachedAdds() const;

  ParquetIo& parquet_;
  std::vector<ObjectInfo> parts_;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<AddFile>> cached_adds_;
};

}  // namespace lochan::delta
