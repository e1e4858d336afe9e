// A folder of plain files of one format, or one such file, and the means to read it. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "datafile/decoder.h"
#include "table/snapshot.h"

namespace lochan::hive {

// How much is looked at to learn columns and types.
enum class Extent : std::uint8_t { kSample, kWhole };

// CSV and JSON, which a higher layer knows how to read. `options` are those of OPTIONS (...).
class TextFiles {
 public:
  virtual ~TextFiles() = default;

  // A column that has shown no value is VOID.
  virtual std::vector<Field> InferColumns(const std::vector<DataFile>& files, const Properties& options,
                                          Extent extent, const Cancellation& cancellation) const = 0;
  // It gives exactly `columns`, whose types rest on `basis`.
  virtual std::unique_ptr<datafile::FileDecoder> Open(const DataFile& file, std::vector<Field> columns,
                                                      Extent basis, const Properties& options) const = 0;
};

struct Folder {
  ObjectStore& store;
  const TextFiles* text;  // Null if text cannot be read.
  FileFormat format;
  std::string location;
  Extent basis = Extent::kWhole;  // Of the types of its columns.

  bool IsText() const { return format == FileFormat::kCsv || format == FileFormat::kJson; }

  const TextFiles& Text() const {
    if (text != nullptr) return *text;
    throw Error(ErrorCode::kUnsupported, {.what = "CSV and JSON cannot be read here", .where = location});
  }

  // Without a spec.
  DataFile FileOf(const ObjectInfo& object) const {
    return {.location = object.location,
            .key = object.location,
            .format = format,
            .size_bytes = object.size_bytes,
            .modified_ms = object.modified_ms};
  }
};

}  // namespace lochan::hive
