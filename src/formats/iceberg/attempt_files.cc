#include "formats/iceberg/attempt_files.h"

#include "lochan/error.h"

namespace lochan::iceberg {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{1} << 20;

PutResult Create(ObjectStore& store, const std::string& location, std::string_view bytes) {
  try {
    return store.Put(location, bytes, PutMode::kCreate);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
}

}  // namespace

void AttemptFiles::Add(std::string location, std::string bytes) {
  waiting_bytes_ += bytes.size();
  waiting_.emplace_back(std::move(location), std::move(bytes));
  if (waiting_bytes_ > kMaxWaitingBytes) Flush();
}

void AttemptFiles::Flush() {
  for (; !waiting_.empty(); waiting_.erase(waiting_.begin())) {
    const auto& [location, bytes] = waiting_.front();
    written_.push_back(location);
    if (Create(store_, location, bytes) == PutResult::kWritten) continue;
    written_.pop_back();
    throw Error(ErrorCode::kIo, {.what = "a new metadata file's name is taken", .where = location});
  }
  waiting_bytes_ = 0;
}

void AttemptFiles::Discard() {
  // Newest first, so that no file outlives one that it names.
  for (; !written_.empty(); written_.pop_back()) store_.Delete(written_.back());
}

}  // namespace lochan::iceberg
