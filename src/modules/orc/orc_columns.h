// ORC's types and values as those of a table, by Appendix A of the Iceberg spec. Pure.
#pragma once

#include <cstddef>
#include <orc/Type.hh>
#include <orc/Vector.hh>
#include <vector>

#include "datafile/decoder.h"

namespace lochan::datafile {

// One for each field of the struct `root`. Throws kUnsupported or kLimit.
std::vector<FileColumn> OrcColumns(const orc::Type& root);

inline Int128 ToInt128(const orc::Int128& value) {
  return Int128{value.getHighBits()} << 64 | value.getLowBits();
}

// Copies the first `rows` of a batch to `values`, which is empty.
void CopyOrc(const orc::ColumnVectorBatch& batch, std::size_t rows, const FileColumn& column,
             ColumnValues& values);

}  // namespace lochan::datafile
