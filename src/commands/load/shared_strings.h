// The list of texts that a workbook's cells point into. It grows with the rows, so only its start is kept in
// memory, and it is read no further than is asked for. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/scratch_file.h"
#include "datafile/xlsx/package.h"

namespace lochan::commands::load {

class SharedStrings {
 public:
  // `part` may be null. `name` is for errors.
  SharedStrings(std::unique_ptr<xlsx::XmlPart> part, std::string name);

  // Lent until the next call. Null if there is none.
  const std::string* Find(std::size_t index);
  // Reads to the end, where damage shows.
  void Finish();

 private:
  struct Place {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };
  struct Spill {
    ScratchFile texts;
    ScratchFile places;
    std::uint64_t bytes = 0;
  };

  bool ReadNext();

  std::unique_ptr<xlsx::XmlPart> part_;
  std::string name_;
  std::size_t count_ = 0;
  std::vector<std::string> held_;
  std::size_t held_bytes_ = 0;
  std::unique_ptr<Spill> spill_;
  // The one that was last read, from the part or from the spill.
  std::string latest_;
  std::optional<std::size_t> latest_index_;
};

}  // namespace lochan::commands::load
