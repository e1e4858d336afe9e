#include "datafile/encoder.h"

#include "base/module.h"

namespace lochan::datafile {

std::unique_ptr<FileEncoder> OpenOrcEncoder(const std::vector<Field>& columns, ObjectWriter& output) {
  using Open = FileEncoder* (*)(const std::vector<Field>*, ObjectWriter*);
  static const auto kOpen = reinterpret_cast<Open>(FindInModule("orc", "LochanWriteOrc"));
  return std::unique_ptr<FileEncoder>(kOpen(&columns, &output));
}

}  // namespace lochan::datafile
