#include "storage/object_store.h"

#include <utility>

#include "base/error.h"

namespace lochan {

std::string ObjectStore::Read(const std::string& location) {
  std::optional<std::string> bytes = Get(location);
  if (!bytes) throw Error(ErrorCode::kNotFound, {.what = "the file does not exist", .where = location});
  return std::move(*bytes);
}

PutResult ObjectStore::Put(const std::string& location, std::string_view bytes, PutMode mode) {
  const std::unique_ptr<ObjectWriter> writer = OpenWriter(location, mode);
  writer->Append(bytes);
  return writer->Finish();
}

}  // namespace lochan
