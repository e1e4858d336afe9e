// Iceberg's manifests, of a table with one partition field.
#include "formats/iceberg/manifest_reader.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    Schema schema;
    schema.AddColumn({.name = "id", .type = {TypeKind::kLong}});
    schema.AddColumn({.name = "net", .type = {.kind = TypeKind::kDecimal, .precision = 9, .scale = 2}});
    schema.AddColumn({.name = "region"});
    const iceberg::SpecInfo spec{.fields = {{.source = schema.columns[2].id, .name = "region"}},
                                 .field_ids = {1000}};
    iceberg::ReadManifest(avro::ReadFile(bytes), {}, {spec, schema}, iceberg::AllLeaves(schema),
                          [](const iceberg::ManifestEntry&) {});
  });
}
