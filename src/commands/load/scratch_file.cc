#include "commands/load/scratch_file.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "commands/temporary_folder.h"
#include "lochan/error.h"

namespace lochan::commands::load {

ScratchFile::ScratchFile() {
  folder_ = TemporaryFolder();
  std::string path = folder_ + "/lochan-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) Fail();
  unlink(path.c_str());
  file_ = fdopen(descriptor, "w");
  if (file_ == nullptr) Fail();
}

ScratchFile::~ScratchFile() { std::fclose(file_); }

void ScratchFile::Append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) Fail();
}

void ScratchFile::ReadAt(std::uint64_t offset, std::span<char> buffer) {
  if (std::fflush(file_) != 0) Fail();
  if (pread(fileno(file_), buffer.data(), buffer.size(), static_cast<off_t>(offset)) != std::ssize(buffer))
    Fail();
}

std::string ScratchFile::Finish() {
  if (std::fflush(file_) != 0) Fail();
  return "/dev/fd/" + std::to_string(fileno(file_));
}

void ScratchFile::Fail() const {
  throw Error(ErrorCode::kIo,
              {.what = "cannot write a temporary file: " + std::generic_category().message(errno),
               .where = folder_,
               .next = "set TMPDIR to a folder with room"});
}

std::shared_ptr<ScratchFile> CopyOf(ByteInput& input) {
  auto copy = std::make_shared<ScratchFile>();
  for (std::string_view bytes; !(bytes = input.Read()).empty();) copy->Append(bytes);
  return copy;
}

}  // namespace lochan::commands::load
