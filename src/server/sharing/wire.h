// The lines of an answer about a table, in the response format that suits both it and the recipient.
// Immutable.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "codec/position_set.h"
#include "commands/sharing/shape.h"
#include "formats/delta/partition_values.h"
#include "formats/delta/stats_writer.h"
#include "server/http.h"

namespace lochan::server {

// What the recipient's headers say of it.
struct Capabilities {
  // Throws a Refusal.
  explicit Capabilities(const HttpRequest& request);

  bool takes_parquet = true;
  bool takes_delta = false;
  std::set<std::string> features;  // In lower case.
  bool wants_end = false;          // An endStreamAction, whether or not it has anything to say.
  std::string id_scheme;
};

// What a file is to its answer.
enum class FileRole : std::uint8_t { kLive, kAdded, kRemoved, kFeed };

// Which version a line is of.
struct Stamped {
  std::int64_t version = 0;
  std::int64_t time_ms = 0;
};

struct FileLink {
  std::string id;
  std::string url;
  std::int64_t expires_ms = 0;
};

struct TableHead {
  std::string id;
  std::string name;
  std::string comment;  // Takes the place of the table's own.
  bool has_changes = false;
  std::int64_t version = 0;
  std::optional<FileTotals> totals = {};
};

class Wire {
 public:
  // Throws kUnsupported, with the way round, if no format suits both.
  Wire(commands::SharedShape shape, Capabilities capabilities);

  bool IsDelta() const { return is_delta_; }
  bool WantsEnd() const { return capabilities_.wants_end; }
  // With no body.
  HttpResponse Response(std::int64_t version) const;

  // Each ends in a line break. The first has the protocol and the metadata.
  std::string Head(const TableHead& head) const;
  std::string File(FileRole role, const DataFile& file, const PositionSet& deleted, const FileLink& link,
                   const std::optional<Stamped>& stamp) const;

 private:
  std::optional<std::string> StatsOf(const DataFile& file, bool has_deletes) const;

  const commands::SharedShape shape_;
  const Capabilities capabilities_;
  const bool is_delta_;
  const delta::PartitionColumns partitions_{shape_.definition};
  const delta::StatsWriter stats_{shape_.definition};
};

}  // namespace lochan::server
