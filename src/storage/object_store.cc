#include "storage/object_store.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "storage/location.h"

namespace lochan {

void ObjectStore::ListFrom(const std::string& folder, std::string_view first_name,
                           const std::function<void(const ObjectInfo&)>& visit) {
  List(folder, ListDepth::kChildren, [&](const ObjectInfo& object) {
    if (FileName(object.location) >= first_name) visit(object);
  });
}

void ObjectStore::ListNamed(const std::string& folder, const std::function<bool(std::string_view)>& is_wanted,
                            const std::function<void(const ObjectInfo&)>& visit) {
  List(folder, ListDepth::kChildren, [&](const ObjectInfo& object) {
    if (is_wanted(FileName(object.location))) visit(object);
  });
}

void ObjectStore::ListStartingWith(const std::string& folder, std::string_view start,
                                   const std::function<void(const ObjectInfo&)>& visit) {
  ListFrom(folder, start, [&](const ObjectInfo& object) {
    if (FileName(object.location).starts_with(start)) visit(object);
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

void ObjectStore::DeleteAll(std::span<const std::string> locations) {
  for (const std::string& location : locations) Delete(location);
}

std::size_t ObjectStore::Concurrency(const std::string& /*location*/) { return CoreCount(); }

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

PutResult ObjectStore::Copy(const ObjectInfo& from, const std::string& to, PutMode mode) {
  constexpr std::int64_t kStepBytes = std::int64_t{8} << 20;
  const std::unique_ptr<ObjectReader> input = OpenReaderOfSize(from.location, from.size_bytes);
  const std::unique_ptr<ObjectWriter> output = OpenWriter(to, mode);
  std::string buffer;
  for (std::int64_t offset = 0; offset < from.size_bytes; offset += kStepBytes) {
    buffer.resize(static_cast<std::size_t>(std::min(kStepBytes, from.size_bytes - offset)));
    input->ReadAt(offset, buffer);
    output->Append(buffer);
  }
  return output->Finish();
}

Error TooShort(std::int64_t offset, std::size_t length, const std::string& location) {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the file is too short to hold {} bytes at offset {}", length, offset),
           .where = location}};
}

Error WithoutDoubt(const Error& error) {
  if (const auto* write = dynamic_cast<const WriteInDoubt*>(&error)) return {write->cause, error.Text()};
  return error.Code() == ErrorCode::kCommitUnknown ? Error(ErrorCode::kBusy, error.Text()) : error;
}

}  // namespace lochan
