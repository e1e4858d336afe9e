// Puffin files, which hold blobs such as sketches and deletion vectors. There is no reader: a table's
// metadata repeats all that we need of a footer.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lochan::puffin {

struct Blob {
  std::string type;
  std::vector<std::int32_t> fields;
  // Of the snapshot that it was worked out from. The spec has -1 where that is not known yet.
  std::int64_t snapshot_id = -1;
  std::int64_t sequence_number = -1;
  std::map<std::string, std::string> properties = {};
};

struct File {
  std::string bytes;
  std::int64_t footer_bytes = 0;
};

// Builds a file in memory, with no compression. For one thread.
class Writer {
 public:
  Writer();

  // Returns the offset of `bytes` in the file.
  std::int64_t Add(const Blob& blob, std::string_view bytes);
  std::int64_t Size() const { return std::ssize(bytes_); }
  File Finish() &&;

 private:
  std::string bytes_;
  std::vector<std::string> descriptions_;
};

// The file with `edit` applied to one property of each blob. Blobs stay where they are. A file whose footer
// is compressed comes back as it is, and so does a blob that was stored with no file around it. Throws
// kCorrupt.
std::string EditBlobProperty(std::string file, const std::string& key,
                             const std::function<std::string(const std::string&)>& edit);

}  // namespace lochan::puffin
