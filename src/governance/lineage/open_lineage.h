// Lineage as the events of the OpenLineage standard, release 2. Pure.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "governance/lineage/model.h"

namespace lochan::governance {

// The namespace in which the catalog's tables and views go by their names.
inline constexpr std::string_view kOwnNamespace = "lochan";

struct OwnRun {
  std::string id;  // A UUID.
  std::string job_namespace;
  std::int64_t started_ms = 0;
  std::vector<Field> columns = {};  // Of the target.
};

// The start of the run, and its end.
std::vector<std::string> EventsOf(const Making& making, const OwnRun& run);

struct ForeignEvent {
  enum class Stage : std::uint8_t { kUnderWay, kStreaming, kDone, kFailed };

  Stage stage = Stage::kDone;
  std::string run_id = {};  // Empty if it is of no run.
  // What it and the earlier events of its run say of their datasets.
  std::string gist = {};
};

// `earlier` gives the gist of a run's last event, if there was one. Throws kInvalid, naming what is amiss.
ForeignEvent ReadEvent(std::string_view text,
                       const std::function<std::optional<std::string>(const std::string& run_id)>& earlier);

// The names that an event has for a dataset.
struct ForeignName {
  std::string address;                 // A path or a URI.
  std::optional<TableName> name = {};  // If it is given in kOwnNamespace.
};

// One for each output, with no user and no time. Each `statement` is the job's name.
std::vector<Making> MakingsOf(const ForeignEvent& event,
                              const std::function<Dataset(const ForeignName&)>& identify);

}  // namespace lochan::governance
