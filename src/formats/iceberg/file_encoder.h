// Encodes the `data_file` of a manifest entry: for a new file, or as a copy from another manifest. Immutable.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "codec/avro_file.h"
#include "formats/iceberg/column_properties.h"
#include "formats/iceberg/manifest_reader.h"

namespace lochan::iceberg {

// The Avro schema of an entry whose `data_file` has these fields.
std::string EntrySchemaJson(const std::vector<std::string>& file_fields);

class FileEncoder {
 public:
  // Borrows its arguments.
  FileEncoder(const TableMetadata& metadata, const PartitionCodec& partitions);

  std::vector<std::string> Fields() const;
  void Write(const ManifestEntry& entry, avro::Encoder& encoder) const;

 private:
  struct Column {
    Type type;
    MetricsMode mode;
  };

  void WriteMetrics(const DataFile& file, avro::Encoder& encoder) const;

  const TableMetadata& metadata_;
  const PartitionCodec& partitions_;
  std::map<FieldId, Column> columns_;
};

// Copies without understanding, so nothing is lost, and brings an older format version up to the table's.
class FileCopier {
 public:
  // Borrows `source`.
  FileCopier(const avro::File& source, const TableMetadata& metadata);

  const std::vector<std::string>& Fields() const { return fields_; }
  void Write(const ManifestEntry& entry, avro::Encoder& encoder) const;

 private:
  const avro::Type* type_;
  bool lacks_content_;
  bool has_lineage_;
  std::vector<std::string> fields_;
};

}  // namespace lochan::iceberg
