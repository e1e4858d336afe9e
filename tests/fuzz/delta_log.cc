// Delta's commit and checksum files, with the schemas and statistics in them.
#include "formats/delta/action_reader.h"
#include "formats/delta/definition.h"
#include "formats/delta/schema_json.h"
#include "formats/delta/stats_reader.h"
#include "formats/delta/vectors.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    delta::ParseChecksum(bytes);
    delta::ParseLastCheckpoint(bytes);
    const delta::Actions actions = delta::ParseCommit(bytes, "");
    const TableDefinition definition =
        actions.metadata
            ? delta::ReadDefinition(*actions.metadata, delta::ParseSchema(*actions.metadata).schema)
            : TableDefinition();
    const delta::StatsReader stats(definition.schema.columns, [](FieldId) { return true; });
    for (const delta::AddFile& add : actions.adds) {
      stats.Read(add.stats.value_or(""));
      delta::DeletesOf("/t", add.file);
    }
  });
}
