#include "commands/pipelines/run_request.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace lochan {

const char* StatusName(StepStatus status) {
  constexpr std::array kNames = {"skipped",   "waiting",     "planned", "unchanged",
                                 "refreshed", "done before", "failed"};
  return kNames.at(fmt::underlying(status));
}

void StepReport::Add(const StepReport& batch) {
  if (status != StepStatus::kRefreshed || batch.status != StepStatus::kUnchanged) status = batch.status;
  if (batch.full_because) full_because = batch.full_because;
  inserted += batch.inserted;
  updated += batch.updated;
  deleted += batch.deleted;
  quarantined += batch.quarantined;
  elapsed_ms += batch.elapsed_ms;
  error = batch.error;
  for (const RuleCount& rule : batch.rules) {
    auto known = std::ranges::find(rules, rule.name, &RuleCount::name);
    if (known == rules.end()) known = rules.insert(known, {rule.name, rule.action});
    known->passed_rows += rule.passed_rows;
    known->failed_rows += rule.failed_rows;
  }
}

std::string StepReport::Summary() const {
  const std::string how = full_because ? fmt::format("in full ({})", *full_because) : "incrementally";
  switch (status) {
    case StepStatus::kSkipped: return "skipped, since a step before it did not succeed";
    case StepStatus::kWaiting: return "waiting for the first rows, which tell its columns";
    case StepStatus::kPlanned: return "would be refreshed " + how;
    case StepStatus::kDoneBefore: return "done before, under this run id";
    case StepStatus::kRefreshed: break;
    default: return StatusName(status);
  }
  std::vector<std::string> counts = {Counted(inserted, "row") + (full_because ? "" : " inserted")};
  for (const auto& [count, verb] : {std::pair(updated, "updated"), std::pair(deleted, "deleted"),
                                    std::pair(quarantined, "quarantined")}) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count, verb));
  }
  for (const RuleCount& rule : rules) {
    if (rule.failed_rows > 0) counts.push_back(fmt::format("{} broke {}", rule.failed_rows, rule.name));
  }
  return fmt::format("refreshed {}: {}", how, fmt::join(counts, ", "));
}

}  // namespace lochan
