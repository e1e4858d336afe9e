// The end of a made-up data file, for a format that takes its statistics from Parquet's footers.
#pragma once

#include <cstdint>
#include <string>

#include "codec/thrift.h"

namespace lochan::testing {

template <typename Number>
std::string BytesOf(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// Of one BIGINT column. The numbers are the ids that parquet.thrift gives its fields.
inline std::string FooterOf(const std::string& column, std::int64_t rows, std::int64_t lower,
                            std::int64_t upper) {
  using thrift::Struct;
  constexpr int kInt64 = 2;
  const Struct statistics = Struct().SetI64(3, 0).SetString(5, BytesOf(upper)).SetString(6, BytesOf(lower));
  const Struct chunk =
      Struct().SetChild(3, Struct().SetI32(1, kInt64).SetI64(5, rows).SetI64(9, 0).SetChild(12, statistics));
  const std::string footer =
      Struct()
          .SetChildren(2, {Struct().SetString(4, "root").SetI32(5, 1),
                           Struct().SetI32(1, kInt64).SetI32(3, 1).SetString(4, column)})
          .SetChildren(4, {Struct().SetChildren(1, {chunk}).SetI64(3, rows)})
          .Encode();
  return footer + BytesOf(static_cast<std::uint32_t>(footer.size())) + "PAR1";
}

}  // namespace lochan::testing
