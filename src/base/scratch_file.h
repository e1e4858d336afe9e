// A temporary file with no name, so that nothing is left of it however the process ends. One thread at a
// time.
#pragma once

#include <cstdint>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>

namespace lochan {

class ScratchFile {
 public:
  // In the folder that TMPDIR names, or else /tmp.
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void Append(std::string_view bytes);
  // Fills all of `buffer` from what was appended.
  void ReadAt(std::uint64_t offset, std::span<char> buffer);
  // A path by which this process can read what was appended, for as long as this object lives.
  std::string Finish();
  // All that was appended, mapped into memory. There must be some bytes, and no more may follow.
  std::string_view Map();

 private:
  void Flush();
  [[noreturn]] void Fail() const;

  std::string folder_;
  std::FILE* file_ = nullptr;
  std::span<char> mapping_;
};

}  // namespace lochan
