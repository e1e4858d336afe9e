#include "formats/delta/write_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/delta/definition.h"
#include "formats/delta/properties.h"
#include "formats/delta/protocol.h"
#include "formats/delta/row_tracking.h"
#include "storage/location.h"

namespace lochan::delta {

WriteLayout LayoutOf(const DeltaSnapshot& base, const TableDefinition& definition, IdSource& ids) {
  Metadata metadata = base.State().GetMetadata();
  Protocol protocol = base.State().GetProtocol();
  if (!base.Version() || definition != base.Definition()) {
    metadata = MakeMetadata(definition, {.configuration = std::move(metadata.configuration)});
    protocol = RaiseProtocol(std::move(protocol), definition);
  }
  const TextMap& configuration = metadata.configuration;
  const WriteSettings settings = ReadSettings(configuration);
  const auto locator = [&](std::string_view folder, std::string_view prefix) {
    return [folder, prefix, table = base.State().TableLocation(), partitions = PartitionColumns(definition),
            &ids](const PartitionValues& values) {
      return JoinLocation(
          table, fmt::format("{}{}{}-{}.parquet", folder, partitions.Folder(values), prefix, ids.NewUuid()));
    };
  };
  WriteLayout layout{
      .columns = Supports(protocol, "materializePartitionColumns") || IsOn(configuration, kCompatKey)
                     ? definition.schema.columns
                     : DataColumns(definition),
      // The sink finds a variant in a file's footer by its id.
      .write_field_ids = ReadMappingMode(configuration) != MappingMode::kNone ||
                         std::ranges::any_of(definition.schema.columns, HoldsVariant, &Field::type),
      .compression = settings.compression,
      .target_file_bytes = settings.target_file_bytes,
      .new_location = locator("", "part"),
      .lineage = StoredLineage(configuration)};
  if (IsOn(configuration, kVectorsKey)) {
    layout.merge_on_read = {Operation::kDelete, Operation::kUpdate, Operation::kMerge, Operation::kOverwrite};
  }
  if (IsOn(configuration, kFeedKey)) layout.new_feed_location = locator("_change_data/", "cdc");
  return layout;
}

}  // namespace lochan::delta
