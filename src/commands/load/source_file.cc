#include "commands/load/source_file.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/stream_digest.h"
#include "base/utf8.h"
#include "commands/load/byte_input.h"
#include "sql/sql_text.h"
#include "storage/address.h"
#include "storage/location.h"

namespace lochan::commands::load {

ByteInput SourceFile::Open(const Cancellation& cancellation) const {
  return Open(cancellation, IsOpaque() ? Bytes::kAsStored : Bytes::kExpanded);
}

ByteInput SourceFile::Open(const Cancellation& cancellation, Bytes bytes) const {
  if (IsRemote(path))
    return {store->OpenReaderOfSize(path, size_bytes), size_bytes, name, cancellation, bytes};
  return {path, name, cancellation, bytes};
}

std::string SourceFile::Origin() const { return Printable(copy && !IsRemote(path) ? name : path); }

bool NoteStatus(SourceFile& file) {
  struct stat status = {};
  if (stat(file.path.c_str(), &status) != 0) return false;
  // The time of the last change of status, because `cp -p` and rsync set the time of modification back.
  file.stamp = fmt::format("{} {}.{:09}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  file.size_bytes = status.st_size;
  file.modified_ms = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000);
  return true;
}

Error CannotRead(const std::string& name, const std::error_code& why) {
  return {ErrorCode::kIo, {.what = fmt::format("cannot read {}: {}", name, why.message())}};
}

std::string Stamp(const SourceFile& file) {
  if (IsRemote(file.path)) return file.store->Stat(file.path).value_or(ObjectInfo()).Stamp();
  SourceFile now = {.name = file.name, .path = file.path};
  if (!NoteStatus(now)) throw CannotRead(file.name, {errno, std::generic_category()});
  return now.stamp;
}

Error ChangedWhileLoading(const SourceFile& file) {
  return {ErrorCode::kBusy,
          {.what = file.name + " changed while it was being loaded", .next = "load it once it is complete"}};
}

std::string Sha256(const SourceFile& file, const Cancellation& cancellation, ObjectWriter* copy) {
  ByteInput input = file.Open(cancellation, Bytes::kAsStored);
  return StreamDigest([&] {
    const std::string_view bytes = input.Read();
    if (copy != nullptr) copy->Append(bytes);
    return bytes;
  });
}

std::string Checksum(const SourceFile& file, const Cancellation& cancellation) {
  ByteInput input = file.Open(cancellation);
  std::size_t size = 0;
  uLong crc = 0;
  for (std::string_view bytes; !(bytes = input.Read()).empty(); size += bytes.size()) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  return fmt::format("{} {:08x}", size, crc);
}

std::string Printable(const std::string& path) { return IsUtf8(path) ? path : PercentEncode(path, "/:, "); }

std::string PathLiteral(const std::string& path) {
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return sql::QuoteString(pattern);
}

}  // namespace lochan::commands::load
