#include "storage/object_store.h"

#include <set>
#include <utility>

#include "base/error.h"
#include "storage/location.h"

namespace lochan {

void ObjectStore::ListFrom(const std::string& folder, std::string_view first_name,
                           const std::function<void(const ObjectInfo&)>& visit) {
  List(folder, ListDepth::kChildren, [&](const ObjectInfo& object) {
    if (FileName(object.location) >= first_name) visit(object);
  });
}

void ObjectStore::ListFolders(const std::string& folder,
                              const std::function<void(const std::string&)>& visit) {
  const std::size_t prefix = JoinLocation(folder, "").size();
  std::set<std::string> children;
  List(folder, ListDepth::kDescendants, [&](const ObjectInfo& object) {
    const std::size_t slash = object.location.find('/', prefix);
    if (slash != std::string::npos) children.insert(object.location.substr(0, slash));
  });
  for (const std::string& child : children) visit(child);
}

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
