#include "engine/duck/partition_router.h"

#include <algorithm>

#include "base/parallel.h"
#include "duckdb/common/types/hash.hpp"
#include "engine/duck/binned_rows.h"
#include "engine/duck/field_vector.h"
#include "engine/duck/sorted_files.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;

void MoveRows(duckdb::ColumnDataCollection& from, RowGroup& to, duckdb::ClientContext& context) {
  if (!to) to = duckdb::make_uniq<duckdb::ColumnDataCollection>(context, from.Types());
  to->Combine(from);
}

// Rows are sorted in full if that is by one column, or if each file is so small as to be one cell.
bool Bins(const WriteLayout& layout) {
  return layout.cells && layout.cells->Columns().size() > 1 &&
         layout.cells->CellCount() > layout.cells->FileCount() &&
         BinnedRows::CanHold(ToDuckTypes(layout.columns));
}

}  // namespace

// The files of one partition. Thread-safe.
class PartitionRouter::Partition {
 public:
  Partition(const PartitionRouter& router, PartitionValues values)
      : router_(router), files_(router.files_), values_(std::move(values)) {}

  void Write(RowGroup rows) {
    if (router_.sorter_) {
      WriteLater(*rows);
      return;
    }
    const std::shared_ptr<SharedFile> shared = Join();
    shared->file.Append(std::move(rows));
    if (Leave(shared)) shared->file.Close();
  }

  // Pools what threads have left over, so that a small write makes one row group. Rows that are to be
  // sorted all wait here, in a buffer that spills to disk.
  void WriteLater(duckdb::ColumnDataCollection& rows) {
    std::unique_lock lock(mutex_);
    MoveRows(rows, leftovers_, files_.Context());
    // At the end of a large write, each thread encodes its own share.
    const bool is_large =
        current_ && leftovers_->Count() >= DEFAULT_ROW_GROUP_SIZE / 4 && !files_.Layout().row_group_bytes;
    if (router_.sorter_ || !(is_large || files_.FillsRowGroup(*leftovers_))) return;
    RowGroup full = std::move(leftovers_);
    lock.unlock();
    Write(std::move(full));
  }

  void WriteLater(BinnedRows rows) {
    const std::scoped_lock lock(mutex_);
    if (binned_) return binned_->Take(std::move(rows));
    binned_ = std::move(rows);
  }

  void Finish(std::size_t threads) {
    SortedFiles sorted(files_, values_, threads);
    const auto write = [&](duckdb::DataChunk& rows) {
      router_.cancellation_.ThrowIfRequested();
      sorted.Append(rows);
    };
    if (binned_) std::move(*binned_).Drain(write);
    if (leftovers_ && router_.sorter_)
      router_.sorter_->Sort(std::move(leftovers_), threads, router_.cancellation_, write);
    sorted.Finish();
    if (leftovers_) Write(std::move(leftovers_));
    if (current_) std::exchange(current_, nullptr)->file.Close();
  }

 private:
  struct SharedFile {
    SharedFile(FileFactory& files, const PartitionValues& values) : file(files, values) {}

    FileFactory::File file;
    int writers = 0;
  };

  std::shared_ptr<SharedFile> Join() {
    const std::scoped_lock lock(mutex_);
    // What other threads are encoding counts too, or a file would grow with their number.
    if (current_ && current_->writers > 0 && current_->file.IsFull(current_->writers)) current_ = nullptr;
    if (!current_) current_ = std::make_shared<SharedFile>(files_, values_);
    ++current_->writers;
    return current_;
  }

  // True for the last writer to leave a full file.
  bool Leave(const std::shared_ptr<SharedFile>& shared) {
    const std::scoped_lock lock(mutex_);
    if (shared == current_ && shared->file.IsFull()) current_ = nullptr;
    return --shared->writers == 0 && shared != current_;
  }

  const PartitionRouter& router_;
  FileFactory& files_;
  const PartitionValues values_;
  std::mutex mutex_;
  std::shared_ptr<SharedFile> current_;
  RowGroup leftovers_;
  std::optional<BinnedRows> binned_;
};

class PartitionRouter::Consumer final : public ChunkConsumer {
 public:
  explicit Consumer(PartitionRouter& router)
      : router_(router), schema_(router.definition_.schema), spec_(router.definition_.partitioning) {
    for (const Field& column : router.files_.Layout().columns)
      file_columns_.push_back(IndexOf(schema_.columns, column.id));
    for (const PartitionField& field : spec_) sources_.push_back(schema_.FindField(field.source));
    table_rows_.InitializeEmpty(ToDuckTypes(schema_.columns));
    file_rows_.InitializeEmpty(ToDuckTypes(router.files_.Layout().columns));
  }

  void Consume(duckdb::DataChunk& rows) override {
    if (spec_.empty() && cells_ == nullptr) {
      Append(DestinationOf({}, {}), rows);
      return;
    }
    for (Destination* destination : Route(rows)) {
      if (router_.bins_ && destination->partition != nullptr) {
        Bin(*destination, rows);
      } else {
        table_rows_.Slice(rows, duckdb::SelectionVector(destination->selected.data()),
                          destination->selected.size());
        Append(*destination, table_rows_);
      }
      destination->selected.clear();
    }
  }

  void Finish() override {
    for (auto& [key, destination] : open_) {
      if (destination.rows) destination.partition->WriteLater(*destination.rows);
      if (destination.binned) destination.partition->WriteLater(*std::move(destination.binned));
    }
    for (std::size_t i = 0; i < aside_.size(); ++i) {
      if (aside_[i].rows) router_.SetAside(i, *aside_[i].rows);
    }
  }

 private:
  struct Destination {
    Partition* partition = nullptr;  // Null for rows that are set aside.
    RowGroup rows;
    std::optional<BinnedRows> binned;
    std::vector<duckdb::sel_t> selected;  // From the chunk in hand.
  };

  // Selects each row for its destination, and returns those that got any.
  std::vector<Destination*> Route(duckdb::DataChunk& rows) {
    rows.Flatten();
    std::vector<duckdb::Vector*> vectors;
    for (const PartitionField& field : spec_) {
      vectors.push_back(
          field.transform.kind == TransformKind::kVoid ? nullptr : &FieldVector(rows, schema_, field.source));
    }
    PartitionValues values(spec_.size());
    std::string key;
    const auto find = [&](idx_t row) {
      key.clear();
      if (cells_ != nullptr) AppendKey(std::int64_t{places_[row].file}, key);
      for (std::size_t i = 0; i < spec_.size(); ++i) {
        if (vectors[i] != nullptr)
          values[i] = spec_[i].transform.Apply(ReadValue(*vectors[i], row), sources_[i]->type);
        AppendKey(values[i], key);
      }
      return &DestinationOf(values, key);
    };
    if (cells_ != nullptr) places_ = PlacesOf(rows, schema_, *cells_);
    std::vector<Destination*> used;
    for (idx_t row = 0; row < rows.size(); ++row) {
      Destination* unknown = nullptr;
      Destination*& destination = spec_.empty() ? by_box_[places_[row].file] : unknown;
      if (destination == nullptr) destination = find(row);
      if (destination->selected.empty()) used.push_back(destination);
      destination->selected.push_back(static_cast<duckdb::sel_t>(row));
    }
    return used;
  }

  void Bin(Destination& destination, duckdb::DataChunk& rows) {
    file_rows_.ReferenceColumns(rows, file_columns_);
    if (!destination.binned) destination.binned.emplace(router_.files_.Context(), file_rows_.GetTypes());
    destination.binned->Append(file_rows_, destination.selected, places_);
  }

  Destination& DestinationOf(const PartitionValues& values, const std::string& key) {
    if (const auto known = open_.find(key); known != open_.end()) return known->second;
    if (open_.size() < kMaxOpenPartitions) {
      if (Partition* partition = router_.Open(values, key)) return open_[key] = {.partition = partition};
    }
    // Each depth spreads the partitions differently.
    const duckdb::hash_t hash =
        duckdb::Hash<std::uint64_t>(duckdb::Hash(key.data(), key.size()) + router_.depth_);
    return aside_[hash % kSpillBuffers];
  }

  void Append(Destination& destination, duckdb::DataChunk& rows) {
    if (destination.partition != nullptr) file_rows_.ReferenceColumns(rows, file_columns_);
    duckdb::DataChunk& kept = destination.partition != nullptr ? file_rows_ : rows;
    if (!destination.rows) {
      destination.rows =
          duckdb::make_uniq<duckdb::ColumnDataCollection>(router_.files_.Context(), kept.GetTypes());
    }
    destination.rows->Append(kept);
    if (destination.partition != nullptr && router_.files_.FillsRowGroup(*destination.rows)) {
      destination.partition->Write(std::move(destination.rows));
    }
  }

  PartitionRouter& router_;
  const Schema& schema_;
  const PartitionSpec& spec_;
  const Cells* cells_ = router_.files_.Layout().cells.get();
  std::vector<Cells::Place> places_;  // Of the chunk in hand.
  // Where there are no partitions.
  std::vector<Destination*> by_box_ = std::vector<Destination*>(cells_ != nullptr ? cells_->FileCount() : 0);
  std::vector<const Field*> sources_;
  duckdb::vector<duckdb::column_t> file_columns_;
  duckdb::DataChunk table_rows_;
  duckdb::DataChunk file_rows_;
  std::unordered_map<std::string, Destination> open_;
  std::array<Destination, kSpillBuffers> aside_;
};

PartitionRouter::PartitionRouter(FileFactory& files, const TableDefinition& definition,
                                 const Cancellation& cancellation, int depth)
    : files_(files),
      definition_(definition),
      cancellation_(cancellation),
      depth_(depth),
      bins_(Bins(files.Layout())),
      sorter_(bins_ ? nullptr : RowSorter::Make(files.Context(), files.Layout(), definition.sort_order)) {}

PartitionRouter::~PartitionRouter() = default;

std::unique_ptr<ChunkConsumer> PartitionRouter::NewConsumer() { return std::make_unique<Consumer>(*this); }

PartitionRouter::Partition* PartitionRouter::Open(const PartitionValues& values, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = partitions_.find(key); known != partitions_.end()) return known->second.get();
  if (partitions_.size() == kMaxOpenPartitions) return nullptr;
  return (partitions_[key] = std::make_unique<Partition>(*this, values)).get();
}

void PartitionRouter::SetAside(std::size_t buffer, duckdb::ColumnDataCollection& rows) {
  const std::scoped_lock lock(mutex_);
  MoveRows(rows, set_aside_[buffer], files_.Context());
}

void PartitionRouter::Finish(std::size_t threads) {
  std::vector<Partition*> open;
  open.reserve(partitions_.size());
  for (const auto& [key, partition] : partitions_) open.push_back(partition.get());
  ParallelFor(
      open.size(),
      [&](std::size_t i) {
        cancellation_.ThrowIfRequested();
        open[i]->Finish(std::max<std::size_t>(1, threads / open.size()));
      },
      threads);

  std::vector<RowGroup> waiting;
  for (RowGroup& rows : set_aside_) {
    if (rows) waiting.push_back(std::move(rows));
  }
  ParallelFor(waiting.size(), [&](std::size_t i) { Replay(std::move(waiting[i])); }, threads);
}

void PartitionRouter::Replay(RowGroup rows) const {
  PartitionRouter router(files_, definition_, cancellation_, depth_ + 1);
  const auto consumer = router.NewConsumer();
  for (duckdb::DataChunk& chunk : rows->Chunks()) {
    cancellation_.ThrowIfRequested();
    consumer->Consume(chunk);
  }
  rows.reset();
  consumer->Finish();
  router.Finish(1);
}

}  // namespace lochan::engine
