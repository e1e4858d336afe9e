// Avro records on their way to the engine, in a temporary container file. One thread at a time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/scratch_file.h"
#include "codec/avro_binary.h"
#include "commands/context.h"

namespace lochan::commands {

class AvroSpool {
 public:
  explicit AvroSpool(std::string_view schema_json);

  // The caller writes one record to it.
  avro::Encoder& NewRecord();
  std::int64_t Bytes() const { return written_bytes_ + std::ssize(block_.Output()); }

  // These serve while the object lives.
  std::string Path();
  sql::SqlText Lend(Context& context);

 private:
  void Write(std::string_view bytes);
  void EndBlock();

  ScratchFile file_;
  std::int64_t written_bytes_ = 0;
  avro::Encoder block_;
  std::size_t block_records_ = 0;
};

}  // namespace lochan::commands
