// A table at one moment. A snapshot never changes, and is thread-safe.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "table/data_file.h"
#include "table/partitioning.h"
#include "table/predicate.h"
#include "table/schema.h"

namespace lochan {

// What VERSION AS OF takes: a Delta version or an Iceberg snapshot id. Ids need not rise.
enum class VersionId : std::int64_t {};

using Properties = std::map<std::string, std::string>;

// All that CREATE TABLE says.
struct TableDefinition {
  Schema schema;
  PartitionSpec partitioning = {};
  // As users see them: without the comment, and without what a format keeps there for itself.
  Properties properties = {};
  std::string comment = {};
  SortOrder sort_order = {};
  // The fields that together identify a row, for engines that upsert. Nothing enforces it.
  std::vector<FieldId> identifier_fields = {};
  // By name: conditions that every row meets, in Spark's SQL.
  std::map<std::string, std::string> checks = {};
  // The fields by which upkeep gathers like rows.
  std::vector<FieldId> clustering = {};

  bool operator==(const TableDefinition&) const = default;
};

enum class StatsWanted : std::uint8_t { kNone, kAll };

struct ScanRequest {
  Predicate filter = {};
  // What the tasks must carry. Statistics that the filter needs are read either way.
  StatsWanted stats = StatsWanted::kNone;
};

struct FileTotals {
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

// What only some formats record.
struct FormatFacts {
  std::optional<std::int64_t> created_ms = {};
  std::optional<std::int64_t> min_reader_version = {};
  std::optional<std::int64_t> min_writer_version = {};
  std::vector<std::string> features = {};
  // What the format's own engines list as properties, and a definition holds otherwise or not at all.
  Properties check_properties = {};
  Properties protocol_properties = {};
};

// What makes the metadata slower to read than it need be.
struct MetadataDebt {
  std::int64_t pieces = 0;         // Small manifests, or commits since a checkpoint.
  std::int64_t spent_deletes = 0;  // Delete files that apply to no data file.
  std::int64_t versions = 0;       // Those that every commit must write down again.
};

class Snapshot {
 public:
  virtual ~Snapshot() = default;

  // Nullopt until the table has a version.
  virtual std::optional<VersionId> Version() const = 0;
  virtual const TableDefinition& Definition() const = 0;
  virtual const ColumnMapping& Mapping() const = 0;

  // Streams the tasks for which MatchFile does not say kNone, one call at a time, in the same order on every
  // call and oldest first where the metadata tells.
  virtual void Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const = 0;
  // Reads some of the metadata that any Scan will need, so that several tables can do that side by side.
  virtual void FetchAhead() const {}
  // The live data files.
  virtual FileTotals Totals() const = 0;
  // An estimate of how many distinct values a column has, if one is stored.
  virtual std::optional<std::int64_t> DistinctCount(FieldId /*column*/) const { return std::nullopt; }

  virtual FormatFacts Facts() const { return {}; }
  virtual MetadataDebt Debt() const { return {}; }

  // The sequence number that a loader last committed. RESTORE, TRUNCATE and REPLACE do not rewind it.
  virtual std::optional<std::int64_t> WriterSequence(const std::string& writer) const = 0;
  // Of a committed version: those who have a sequence number, without the format's own records.
  virtual std::vector<std::string> Writers() const { return {}; }
};

}  // namespace lochan
