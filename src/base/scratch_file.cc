#include "base/scratch_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/environment.h"
#include "lochan/error.h"

namespace lochan {

ScratchFile::ScratchFile() {
  folder_ = TemporaryFolder();
  std::string path = folder_ + "/lochan-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) Fail();
  unlink(path.c_str());
  file_ = fdopen(descriptor, "w");
  if (file_ == nullptr) Fail();
}

ScratchFile::~ScratchFile() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
  std::fclose(file_);
}

void ScratchFile::Append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) Fail();
}

void ScratchFile::ReadAt(std::uint64_t offset, std::span<char> buffer) {
  Flush();
  if (pread(fileno(file_), buffer.data(), buffer.size(), static_cast<off_t>(offset)) != std::ssize(buffer))
    Fail();
}

std::string ScratchFile::Finish() {
  Flush();
  return "/dev/fd/" + std::to_string(fileno(file_));
}

std::string_view ScratchFile::Map() {
  if (mapping_.empty()) {
    Flush();
    const auto size = static_cast<std::size_t>(std::ftell(file_));
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, fileno(file_), 0);
    if (start == MAP_FAILED) Fail();
    mapping_ = {static_cast<char*>(start), size};
  }
  return {mapping_.data(), mapping_.size()};
}

// An append that failed may have left a part of its bytes, so nothing is read after one.
void ScratchFile::Flush() {
  if (std::fflush(file_) != 0 || std::ferror(file_) != 0) Fail();
}

void ScratchFile::Fail() const {
  throw Error(ErrorCode::kIo,
              {.what = "cannot write a temporary file: " + std::generic_category().message(errno),
               .where = folder_,
               .next = "set TMPDIR to a folder with room"});
}

}  // namespace lochan
