#include "formats/delta/protocol.h"

#include <algorithm>
#include <array>
#include <functional>

#include <fmt/format.h>

#include "base/text.h"
#include "formats/delta/properties.h"

namespace lochan::delta {
namespace {

// The versions from which a protocol lists its features.
constexpr std::int64_t kListingReader = 3;
constexpr std::int64_t kListingWriter = 7;

// What we cannot do to a table that has a feature.
enum class Blocks : std::uint8_t { kNothing, kWritesIfActive, kWritesIfListed, kAllIfActive };

struct Feature {
  std::string_view name;
  Blocks blocks = Blocks::kNothing;
  // The lowest old versions that imply it.
  std::int64_t implied_by_writer = kListingWriter;
  std::int64_t implied_by_reader = kListingReader;
  // What makes it active: a property that is not off, or the start of a key among properties or field
  // metadata.
  std::string_view property = {};
  std::string_view key_prefix = {};
};

constexpr auto kFeatures = std::to_array<Feature>({
    {.name = "appendOnly", .implied_by_writer = 2},
    {.name = "invariants",
     .blocks = Blocks::kWritesIfActive,
     .implied_by_writer = 2,
     .key_prefix = "delta.invariants"},
    {.name = "checkConstraints",
     .blocks = Blocks::kWritesIfActive,
     .implied_by_writer = 3,
     .key_prefix = "delta.constraints."},
    {.name = "changeDataFeed",
     .blocks = Blocks::kWritesIfActive,
     .implied_by_writer = 4,
     .property = "delta.enableChangeDataFeed"},
    {.name = "generatedColumns",
     .blocks = Blocks::kWritesIfActive,
     .implied_by_writer = 4,
     .key_prefix = "delta.generationExpression"},
    {.name = "columnMapping",
     .blocks = Blocks::kAllIfActive,
     .implied_by_writer = 5,
     .implied_by_reader = 2,
     .property = "delta.columnMapping.mode"},
    {.name = "identityColumns",
     .blocks = Blocks::kWritesIfActive,
     .implied_by_writer = 6,
     .key_prefix = "delta.identity."},
    {.name = "allowColumnDefaults", .blocks = Blocks::kWritesIfActive, .key_prefix = "CURRENT_DEFAULT"},
    {.name = "clustering", .blocks = Blocks::kWritesIfListed},
    // Writers may rewrite files instead. A scan refuses a file that has a vector.
    {.name = "deletionVectors", .property = "delta.enableDeletionVectors"},
    {.name = "domainMetadata"},
    {.name = "icebergCompatV1", .blocks = Blocks::kWritesIfActive, .property = "delta.enableIcebergCompatV1"},
    {.name = "icebergCompatV2", .blocks = Blocks::kWritesIfActive, .property = "delta.enableIcebergCompatV2"},
    {.name = "inCommitTimestamp",
     .blocks = Blocks::kWritesIfActive,
     .property = "delta.enableInCommitTimestamps"},
    {.name = "rowTracking", .blocks = Blocks::kWritesIfListed, .property = "delta.enableRowTracking"},
    {.name = "timestampNtz"},
    {.name = "typeWidening", .blocks = Blocks::kAllIfActive, .key_prefix = "delta.typeChanges"},
    {.name = "typeWidening", .property = "delta.enableTypeWidening"},
    // Readers may replay the commits instead, and are refused where those are gone.
    {.name = "v2Checkpoint", .blocks = Blocks::kWritesIfActive, .property = "delta.checkpointPolicy"},
    {.name = "vacuumProtocolCheck"},
    // A column of this type is refused as the schema is parsed.
    {.name = "variantType"},
    {.name = "variantShredding", .property = "delta.enableVariantShredding"},
});

// Null for an unknown feature.
const Feature* FindFeature(std::string_view name) {
  constexpr std::string_view kPreview = "-preview";
  if (name.ends_with(kPreview)) name.remove_suffix(kPreview.size());
  const auto* feature = std::ranges::find(kFeatures, name, &Feature::name);
  return feature == kFeatures.end() ? nullptr : feature;
}

bool HasKey(const Feature& feature, std::string_view key) {
  return !feature.key_prefix.empty() &&
         EqualsIgnoreCase(key.substr(0, feature.key_prefix.size()), feature.key_prefix);
}

bool IsSwitchedOn(const Feature& feature, const TextMap& configuration) {
  if (feature.property.empty()) {
    return std::ranges::any_of(configuration,
                               [&](const auto& entry) { return HasKey(feature, entry.first); });
  }
  const std::string word = PropertyWord(configuration, feature.property);
  return !word.empty() && word != "false" && word != "none" && word != "classic";
}

bool IsActive(const Feature& feature, const TextMap& configuration, const ParsedSchema& schema) {
  return IsSwitchedOn(feature, configuration) ||
         std::ranges::any_of(schema.metadata_keys,
                             [&](const std::string& key) { return HasKey(feature, key); });
}

void CheckSide(std::int64_t version, const std::optional<std::vector<std::string>>& features, Access access) {
  const bool reading = access == Access::kRead;
  if (version > (reading ? kListingReader : kListingWriter)) {
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("the table needs Delta {} version {}, which Lochan does not support",
                                     reading ? "reader" : "writer", version)});
  }
  if (!features) return;
  for (const std::string& name : *features) {
    const Feature* feature = FindFeature(name);
    if (feature == nullptr || (!reading && feature->blocks == Blocks::kWritesIfListed)) {
      throw UnsupportedFeature(name, access);
    }
  }
}

bool AnyField(const std::vector<Field>& fields, const std::function<bool(const Field&)>& test) {
  return std::ranges::any_of(
      fields, [&](const Field& field) { return test(field) || AnyField(field.type.children, test); });
}

// A map's key is never null, but that is no constraint of the user's.
bool HasNotNull(const Schema& schema) {
  const auto any_required = [](const std::vector<Field>& fields) {
    return std::ranges::any_of(fields, &Field::required);
  };
  return any_required(schema.columns) || AnyField(schema.columns, [&](const Field& field) {
           return field.type.kind == TypeKind::kStruct && any_required(field.type.children);
         });
}

// Moves one side of a protocol to the version that lists features, keeping those that its old number implied.
void AddFeature(std::string_view name, Access side, Protocol& protocol) {
  const bool reading = side == Access::kRead;
  std::int64_t& version = reading ? protocol.min_reader_version : protocol.min_writer_version;
  auto& listed = reading ? protocol.reader_features : protocol.writer_features;
  const std::int64_t listing_version = reading ? kListingReader : kListingWriter;
  if (!listed) listed.emplace();
  const auto add = [&list = *listed](std::string_view feature) {
    if (std::ranges::find(list, feature) == list.end()) list.emplace_back(feature);
  };
  if (version < listing_version) {
    for (const Feature& feature : kFeatures) {
      if ((reading ? feature.implied_by_reader : feature.implied_by_writer) <= version) add(feature.name);
    }
    version = listing_version;
  }
  add(name);
}

// For the two features that writer version 2 brought.
void RequireEarlyFeature(std::string_view name, Protocol& protocol) {
  protocol.min_writer_version = std::max<std::int64_t>(protocol.min_writer_version, 2);
  if (protocol.min_writer_version == kListingWriter) AddFeature(name, Access::kWrite, protocol);
}

}  // namespace

Error UnsupportedFeature(std::string_view feature, Access access) {
  const bool reading = access == Access::kRead;
  return {
      ErrorCode::kUnsupported,
      {.what = fmt::format("the table uses the Delta feature {}, which Lochan cannot {}", feature,
                           reading ? "read" : "write"),
       .next =
           reading
               ? "have an engine that supports it copy the rows to a table without it"
               : "the table can still be read; CREATE TABLE ... AS SELECT makes a copy that can be changed"}};
}

void CheckProtocol(const Protocol& protocol, Access access) {
  CheckSide(protocol.min_reader_version, protocol.reader_features, Access::kRead);
  if (access == Access::kWrite) CheckSide(protocol.min_writer_version, protocol.writer_features, access);
}

void CheckActiveFeatures(const TextMap& configuration, const ParsedSchema& schema, Access access) {
  for (const Feature& feature : kFeatures) {
    const bool blocks = feature.blocks == Blocks::kAllIfActive ||
                        (access == Access::kWrite && feature.blocks != Blocks::kNothing);
    if (blocks && IsActive(feature, configuration, schema)) throw UnsupportedFeature(feature.name, access);
  }
}

void CheckNothingSwitchedOn(const TextMap& before, const TextMap& after) {
  for (const Feature& feature : kFeatures) {
    if (!IsSwitchedOn(feature, after) || IsSwitchedOn(feature, before)) continue;
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("Lochan does not support the Delta feature {}", feature.name),
                 .next = fmt::format("leave out the property {}{}{}", feature.property, feature.key_prefix,
                                     feature.property.empty() ? "*" : "")});
  }
}

Protocol RaiseProtocol(Protocol current, const TextMap& configuration, const Schema& schema) {
  if (AnyField(schema.columns, [](const Field& field) { return field.type.kind == TypeKind::kTimestamp; })) {
    AddFeature("timestampNtz", Access::kRead, current);
    AddFeature("timestampNtz", Access::kWrite, current);
  }
  if (ReadSettings(configuration).append_only) RequireEarlyFeature("appendOnly", current);
  // Spark counts NOT NULL as an invariant.
  if (HasNotNull(schema)) RequireEarlyFeature("invariants", current);
  return current;
}

}  // namespace lochan::delta
