// A feature is listed once it is generally available. Entries only gain words: taking one away would refuse
// statements that worked.
#include "governance/engines.h"

#include <array>

#include "base/text.h"

namespace lochan::governance {
namespace {

struct Ability {
  std::string_view engine;
  std::string_view format;
  std::string_view demands = {};
};

constexpr auto kAbilities = std::to_array<Ability>({
    {"athena", "iceberg", "time orc avro equalityDeletes"},
    {"athena", "delta", "columnMapping timestampNtz"},
    {"athena", "hudi", "mor"},
    {"bigquery", "iceberg", "time uuid fixed equalityDeletes"},
    {"bigquery", "delta", "columnMapping deletionVectors"},
    {"delta-rs", "delta",
     "columnMapping deletionVectors timestampNtz v2Checkpoint vacuumProtocolCheck variantType"},
    {"dremio", "iceberg", "time fixed"},
    {"dremio", "delta", "columnMapping"},
    {"duckdb", "iceberg", "time uuid fixed v3 defaults nanoseconds variant geometry"},
    {"duckdb", "delta",
     "columnMapping deletionVectors timestampNtz typeWidening v2Checkpoint vacuumProtocolCheck variantType"},
    {"pyiceberg", "iceberg", "time uuid fixed v3 defaults nanoseconds void orc"},
    {"redshift", "iceberg", "equalityDeletes"},
    {"redshift", "hudi"},
    {"snowflake", "iceberg", "time uuid fixed v3 defaults nanoseconds variant geometry geography"},
    {"snowflake", "delta", "columnMapping deletionVectors"},
    {"spark", "iceberg", "uuid fixed v3 defaults variant geometry geography void orc avro equalityDeletes"},
    {"spark", "delta",
     "columnMapping deletionVectors timestampNtz typeWidening v2Checkpoint vacuumProtocolCheck variantType "
     "variantShredding"},
    {"spark", "hudi", "v8 v9 mor"},
    {"synapse", "delta"},
    {"trino", "iceberg", "time uuid fixed orc avro equalityDeletes"},
    {"trino", "delta", "columnMapping deletionVectors timestampNtz v2Checkpoint vacuumProtocolCheck"},
    {"trino", "hudi"},
});

void AddWords(std::string_view words, Demands& demands) {
  for (std::string& word : SplitAt(words, ' ')) demands.insert(std::move(word));
}

}  // namespace

std::vector<std::string_view> EngineNames() {
  std::vector<std::string_view> names;
  for (const Ability& ability : kAbilities) {
    if (names.empty() || names.back() != ability.engine) names.push_back(ability.engine);
  }
  return names;
}

std::optional<Demands> DemandsMetBy(std::string_view engine, std::string_view format) {
  for (const Ability& ability : kAbilities) {
    if (ability.engine != engine || ability.format != format) continue;
    Demands demands;
    AddWords(ability.demands, demands);
    return demands;
  }
  return std::nullopt;
}

// Some engine meets each.
Demands KnownDemands() {
  Demands demands;
  for (const Ability& ability : kAbilities) AddWords(ability.demands, demands);
  return demands;
}

}  // namespace lochan::governance
