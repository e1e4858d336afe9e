#include "catalog/formats.h"

#include "base/text.h"
#include "formats/hudi/hudi.h"

namespace lochan {

Formats::Formats(const Services& services, const hive::TextFiles* text)
    : iceberg(services),
      delta(services),
      hudi(hudi::MakeHudiFormat(services)),
      folders{{{"parquet", FileFormat::kParquet, services.store, text},
               {"orc", FileFormat::kOrc, services.store, text},
               {"avro", FileFormat::kAvro, services.store, text},
               {"csv", FileFormat::kCsv, services.store, text},
               {"json", FileFormat::kJson, services.store, text}}} {}

const hive::FolderFormat* Formats::FindFolder(std::string_view name) const {
  for (const hive::FolderFormat& format : folders) {
    if (EqualsIgnoreCase(format.Name(), name)) return &format;
  }
  return nullptr;
}

const Format* Formats::Find(std::string_view name) const {
  for (const Format* format : All()) {
    if (EqualsIgnoreCase(format->Name(), name)) return format;
  }
  return nullptr;
}

}  // namespace lochan
