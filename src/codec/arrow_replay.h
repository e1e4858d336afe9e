// Lets a stream be read more than once, as long as it is short: it keeps the newest batches. Thread-safe.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>

#include "codec/arrow_stream.h"

namespace lochan {

inline constexpr std::size_t kReplayedBytes = std::size_t{64} << 20;

class ArrowReplay {
 public:
  explicit ArrowReplay(std::unique_ptr<ArrowSource> source);

  const SharedSchema& GetSchema() const { return schema_; }
  // Null past the end. Throws kLimit for one that is no longer kept, and again whatever the source threw.
  ArrowBatch At(std::size_t index);
  // The same if that takes no waiting and cannot fail.
  std::optional<ArrowBatch> Peek(std::size_t index);
  // Reads the rest, and keeps it however much it is.
  void Load();
  // Known once the source has ended. Never waits.
  std::optional<std::int64_t> RowCount() const;
  // Lets go of the source and the batches. Later reads fail.
  void Close();

 private:
  void Pull();

  const SharedSchema schema_;
  std::mutex mutex_;
  std::unique_ptr<ArrowSource> source_;  // Null once it has ended or failed.
  std::exception_ptr failure_;
  std::deque<ArrowBatch> kept_;
  std::size_t kept_bytes_ = 0;
  std::size_t dropped_ = 0;
  std::int64_t rows_ = 0;
  std::atomic<bool> has_ended_ = false;
  bool keeps_all_ = false;
};

// From the first batch on.
std::unique_ptr<ArrowSource> Read(std::shared_ptr<ArrowReplay> replay);

}  // namespace lochan
