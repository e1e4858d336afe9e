// Hudi's log files, with the schemas, records and deletes in their blocks.
#include "../unit/support/fake_clock.h"
#include "../unit/support/memory_store.h"
#include "codec/avro_json.h"
#include "formats/hudi/log_format.h"
#include "formats/hudi/schema.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    testing::FakeClock clock;
    testing::MemoryStore store(clock);
    store.Put("/log", bytes, PutMode::kCreate);
    for (const hudi::LogBlock& block : hudi::ListLogBlocks(store, "/log", std::ssize(bytes))) {
      const std::string_view content = bytes.substr(block.content_offset, block.content_length);
      if (block.kind == hudi::LogBlock::Kind::kRollback) continue;
      for (const Field& column : hudi::ParseSchema(block.schema_json, "").columns) {
        if (block.kind == hudi::LogBlock::Kind::kDelete) hudi::ReadDeleteBlock(content, &column.type, "");
      }
      if (block.kind == hudi::LogBlock::Kind::kAvro)
        ReadAvroRecords(hudi::AvroContainerOf(block, content), "");
    }
  });
}
