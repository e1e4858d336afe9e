// Avro's types and values as those of a table, by Appendix A of the Iceberg spec. Pure.
#pragma once

#include <vector>

#include "codec/avro_binary.h"
#include "datafile/decoder.h"

namespace lochan::datafile {

// One for each field of `record`. Throws kUnsupported.
std::vector<FileColumn> AvroColumns(const avro::Type& record);

// Appends the next value of `input`, whose column came from the type `declared`.
void DecodeAvro(avro::Decoder& input, const avro::Type& declared, const FileColumn& column,
                ColumnValues& values);

}  // namespace lochan::datafile
