// Streams of Arrow record batches, and their way in and out through Arrow's C stream interface.
#pragma once

#include <cstddef>
#include <memory>

#include "lochan/arrow.h"

namespace lochan {

// Each is released with its last owner.
using SharedSchema = std::shared_ptr<const ArrowSchema>;
using ArrowBatch = std::shared_ptr<const ArrowArray>;

// These take over what they are given.
SharedSchema Own(ArrowSchema& schema);
ArrowBatch Own(ArrowArray& array);
// One more owner, in the form that the C interface passes on. No values are copied.
ArrowArray Share(const ArrowBatch& batch);

// About how much memory its values take.
std::size_t BytesOf(const ArrowSchema& schema, const ArrowArray& array);

// One thread at a time.
class ArrowSource {
 public:
  virtual ~ArrowSource() = default;

  // A struct of the columns.
  virtual SharedSchema GetSchema() const = 0;
  // Null at the end. Throws Error.
  virtual ArrowBatch Next() = 0;
};

// Takes over the stream. Throws kInvalid unless it is one of record batches.
std::unique_ptr<ArrowSource> ImportStream(ArrowArrayStream& stream);
ArrowArrayStream ExportStream(std::unique_ptr<ArrowSource> source);

}  // namespace lochan
