#include "datafile/decoder.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "base/module.h"
#include "datafile/avro_decoder.h"

namespace lochan::datafile {

std::unique_ptr<FileDecoder> OpenDecoder(FileFormat format, ObjectReader& input, std::int64_t size_bytes) {
  if (format == FileFormat::kAvro) return OpenAvro(input, size_bytes);
  using Open = FileDecoder* (*)(ObjectReader*, std::int64_t);
  static const auto kOpen = reinterpret_cast<Open>(FindInModule("orc", "LochanOpenOrc"));
  return std::unique_ptr<FileDecoder>(kOpen(&input, size_bytes));
}

Int128 DecimalOf(std::string_view bytes) {
  const bool is_negative = !bytes.empty() && static_cast<std::uint8_t>(bytes.front()) >= 0x80;
  Int128 unscaled = is_negative ? -1 : 0;
  for (const char byte : bytes) {
    // A fixed may be longer than its precision needs.
    if (__builtin_mul_overflow(unscaled, 256, &unscaled)) throw std::range_error("a decimal is too long");
    unscaled += static_cast<std::uint8_t>(byte);
  }
  return unscaled;
}

Error Damaged(FileFormat format, std::string_view cause) {
  constexpr std::array kNames = {"Parquet", "ORC", "Avro", "CSV", "JSON", "log"};
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("damaged {} file: {}", kNames.at(fmt::underlying(format)), cause),
           .next = "restore this file from a backup"}};
}

void Reset(ColumnValues& values, const FileColumn& column) {
  values.is_present.clear();
  values.integers.clear();
  values.reals.clear();
  values.decimals.clear();
  values.bytes.clear();
  values.ends.clear();
  values.children.resize(column.children.size());
  for (std::size_t i = 0; i < column.children.size(); ++i) Reset(values.children[i], column.children[i]);
}

}  // namespace lochan::datafile
