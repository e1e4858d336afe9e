#include "engine/duck/sorted_files.h"

#include <utility>

namespace lochan::engine {

void SortedFiles::Append(duckdb::DataChunk& rows) {
  if (!filling_)
    filling_ = duckdb::make_uniq<duckdb::ColumnDataCollection>(files_.Context(), rows.GetTypes());
  filling_->Append(rows);
  if (!files_.FillsRowGroup(*filling_)) return;
  waiting_bytes_ += static_cast<std::int64_t>(filling_->SizeInBytes());
  waiting_.push_back(std::move(filling_));
  // Those that wait go to one file, which they must not take far past its target size.
  if (waiting_.size() == threads_ || waiting_bytes_ >= files_.Layout().target_file_bytes / 2 ||
      (file_ && file_->IsFull(std::ssize(waiting_))))
    WriteWaiting();
}

void SortedFiles::Finish() {
  if (filling_) waiting_.push_back(std::move(filling_));
  if (!waiting_.empty()) WriteWaiting();
  if (file_) file_->Close();
}

void SortedFiles::WriteWaiting() {
  if (!file_) file_ = std::make_unique<FileFactory::File>(files_, partition_);
  file_->AppendSorted(std::exchange(waiting_, {}));
  waiting_bytes_ = 0;
  if (file_->IsFull()) std::exchange(file_, nullptr)->Close();
}

}  // namespace lochan::engine
