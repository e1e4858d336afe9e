// The partition tuples of one spec: in manifest entries, and summed up in the manifest list. Immutable.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/avro_binary.h"
#include "formats/iceberg/manifest_list.h"
#include "formats/iceberg/metadata.h"
#include "table/pruning.h"

namespace lochan::iceberg {

class PartitionCodec {
 public:
  // Values take their types from `schema`. Those of a field whose source it lacks, or whose transform is
  // unknown, are read as they are stored and cannot be written.
  PartitionCodec(const SpecInfo& spec, const Schema& schema);

  const std::shared_ptr<const PartitionSpec>& Spec() const { return spec_; }

  PartitionValues Read(avro::Decoder& decoder, const avro::Type& record) const;
  // Nullopt if the manifest's summaries are absent or make no sense.
  std::optional<std::vector<PartitionRange>> Ranges(const ManifestFile& manifest) const;

  // One that cannot be written, or null.
  const PartitionField* UntypedField() const;
  std::string AvroTypeJson() const;
  void Write(const PartitionValues& values, avro::Encoder& encoder) const;
  // Nullopt if a field can have no bounds, since a summary with none says that it has no values.
  std::optional<std::vector<FieldSummary>> Summarize(std::span<const DataFile> files) const;

 private:
  std::shared_ptr<const PartitionSpec> spec_;
  std::vector<std::int32_t> field_ids_;
  std::vector<std::optional<Type>> types_;
};

}  // namespace lochan::iceberg
