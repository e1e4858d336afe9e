#include "codec/arrow_replay.h"

#include <fmt/format.h>

#include <utility>

#include "lochan/error.h"

namespace lochan {
namespace {

Error ReadAlready() {
  return {
      ErrorCode::kLimit,
      {.what = fmt::format("these rows were read already, and a stream of over {} MB can be read only once",
                           kReplayedBytes >> 20),
       .next = "read it into a table in memory first, or start it anew"}};
}

class ReplayReader final : public ArrowSource {
 public:
  explicit ReplayReader(std::shared_ptr<ArrowReplay> replay) : replay_(std::move(replay)) {}

  SharedSchema GetSchema() const override { return replay_->GetSchema(); }

  ArrowBatch Next() override {
    ArrowBatch batch = replay_->At(next_);
    ++next_;
    return batch;
  }

 private:
  std::shared_ptr<ArrowReplay> replay_;
  std::size_t next_ = 0;
};

}  // namespace

ArrowReplay::ArrowReplay(std::unique_ptr<ArrowSource> source)
    : schema_(source->GetSchema()), source_(std::move(source)) {}

ArrowBatch ArrowReplay::At(std::size_t index) {
  const std::scoped_lock lock(mutex_);
  while (source_ && index >= dropped_ + kept_.size()) Pull();
  if (index < dropped_) throw ReadAlready();
  if (index < dropped_ + kept_.size()) return kept_[index - dropped_];
  if (failure_) std::rethrow_exception(failure_);
  return nullptr;
}

std::optional<ArrowBatch> ArrowReplay::Peek(std::size_t index) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || index < dropped_ || failure_) return std::nullopt;
  if (index < dropped_ + kept_.size()) return kept_[index - dropped_];
  return source_ ? std::nullopt : std::optional<ArrowBatch>(nullptr);
}

void ArrowReplay::Load() {
  const std::scoped_lock lock(mutex_);
  if (dropped_ > 0) throw ReadAlready();
  keeps_all_ = true;
  while (source_) Pull();
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<std::int64_t> ArrowReplay::RowCount() const {
  return has_ended_ ? std::optional(rows_) : std::nullopt;
}

void ArrowReplay::Close() {
  const std::scoped_lock lock(mutex_);
  source_.reset();
  kept_.clear();
  dropped_ = 0;
  failure_ = std::make_exception_ptr(Error(ErrorCode::kInvalid, {.what = "the result is closed"}));
}

void ArrowReplay::Pull() {
  ArrowBatch batch;
  try {
    batch = source_->Next();
    has_ended_ = !batch;
  } catch (...) {
    failure_ = std::current_exception();
  }
  if (!batch) return source_.reset();
  if (batch->length == 0) return;
  rows_ += batch->length;
  kept_bytes_ += BytesOf(*schema_, *batch);
  kept_.push_back(std::move(batch));
  for (; !keeps_all_ && kept_bytes_ > kReplayedBytes && kept_.size() > 1; ++dropped_) {
    kept_bytes_ -= BytesOf(*schema_, *kept_.front());
    kept_.pop_front();
  }
}

std::unique_ptr<ArrowSource> Read(std::shared_ptr<ArrowReplay> replay) {
  return std::make_unique<ReplayReader>(std::move(replay));
}

}  // namespace lochan
