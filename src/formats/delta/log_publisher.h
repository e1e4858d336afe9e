// Lands a commit by creating the log's next file, which only one writer can do. Thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "formats/delta/log.h"
#include "table/publisher.h"

namespace lochan::delta {

enum class Checkpointing : std::uint8_t { kWhenDue, kNow };

// The commit that would follow `base`, with an in-commit timestamp if the table then has them. Once it has
// landed, it writes its checksum file, and if a checkpoint is due, writes that and cleans the log.
// `files` were written for it alone.
std::unique_ptr<PreparedCommit> PrepareCommit(LogPosition base, Actions actions, const Services& services,
                                              std::vector<std::string> files = {},
                                              Checkpointing checkpointing = Checkpointing::kWhenDue);

// Takes one commit at a time, made by PrepareCommit.
class LogPublisher final : public Publisher {
 public:
  [[nodiscard]] PublishResult Publish(std::span<PreparedCommit* const> commits) override;
};

}  // namespace lochan::delta
