#include "datafile/avro_decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "codec/avro_file.h"
#include "datafile/avro_columns.h"
#include "datafile/spark_calendar.h"

namespace lochan::datafile {
namespace {

constexpr std::size_t kFirstHeaderBytes = std::size_t{16} << 10;
constexpr std::size_t kMaxHeaderBytes = std::size_t{64} << 20;
constexpr std::size_t kPartBytes = std::size_t{1} << 20;
constexpr std::size_t kBatchBytes = std::size_t{16} << 20;
constexpr std::size_t kSummaryBatchRows = 4096;
// The count of a block's records, and its size.
constexpr std::size_t kMaxBlockPrefixBytes = 20;

struct Layout {
  avro::Header header;
  std::vector<FileColumn> columns;
};

// The size of the block that `bytes` starts with, or starts to hold.
std::size_t BlockSize(std::string_view bytes) {
  avro::Decoder decoder(bytes);
  decoder.Long();
  const auto size = static_cast<std::size_t>(decoder.Long());
  if (size > avro::kMaxRecordBytes)
    throw avro::Damaged(fmt::format("a block claims more than the limit of {} bytes", avro::kMaxRecordBytes));
  return bytes.size() - decoder.Rest().size() + size + avro::kSyncBytes;
}

void Count(const ColumnValues& values, FileColumn& column) {
  ColumnStats& stats = column.stats;
  stats.value_count = stats.value_count.value_or(0) + std::ssize(values.is_present);
  stats.null_count = stats.null_count.value_or(0) + std::ranges::count(values.is_present, 0);
  for (std::size_t i = 0; i < column.children.size(); ++i) Count(values.children[i], column.children[i]);
}

class AvroPart final : public FilePart {
 public:
  AvroPart(const Layout& layout, std::vector<std::size_t> wanted, std::string blocks)
      : layout_(layout), wanted_(std::move(wanted)), stored_(std::move(blocks)) {
    for (std::string_view rest = stored_; !rest.empty(); rest.remove_prefix(BlockSize(rest))) {
      const auto count = static_cast<std::size_t>(avro::Decoder(rest).Long());
      if (count > avro::kMaxRecordBytes) throw avro::Damaged("a block claims more records than it has bytes");
      row_count_ += static_cast<std::int64_t>(count);
    }
  }

  std::int64_t RowCount() const override { return row_count_; }

  std::size_t Read(std::size_t max_rows, std::vector<ColumnValues>& values) override {
    std::size_t rows = 0;
    for (std::size_t bytes = 0; rows < max_rows && bytes < kBatchBytes && HasRecord(); ++rows) {
      const std::size_t before = records_.Rest().size();
      DecodeRecord(values);
      bytes += before - records_.Rest().size();
    }
    return rows;
  }

 private:
  bool HasRecord() {
    while (block_.record_count == 0) {
      if (!records_.Rest().empty()) throw avro::Damaged("bytes are left after the last record of a block");
      if (blocks_.Rest().empty()) return false;
      block_ = avro::ReadBlock(blocks_, layout_.header, avro::kMaxRecordBytes);
      records_ = avro::Decoder(block_.records);
    }
    return true;
  }

  void DecodeRecord(std::vector<ColumnValues>& values) {
    const std::vector<avro::Field>& fields = layout_.header.schema->fields;
    std::size_t next = 0;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (next < wanted_.size() && wanted_[next] == i) {
        DecodeAvro(records_, *fields[i].type, layout_.columns[i], values[next++]);
      } else {
        records_.Skip(*fields[i].type);
      }
    }
    --block_.record_count;
  }

  const Layout& layout_;
  const std::vector<std::size_t> wanted_;
  const std::string stored_;
  std::int64_t row_count_ = 0;
  avro::Decoder blocks_{stored_};
  avro::Block block_;  // Its count is of the records that are left.
  avro::Decoder records_{{}};
};

class AvroDecoder final : public FileDecoder {
 public:
  AvroDecoder(ObjectReader& input, std::int64_t size_bytes)
      : input_(input), size_(static_cast<std::size_t>(size_bytes)) {
    ReadHeader();
    if (layout_.header.schema->fields.empty())
      throw Error(ErrorCode::kUnsupported, {.what = "the Avro file holds no records with fields"});
    layout_.columns = AvroColumns(*layout_.header.schema);
  }

  const std::vector<FileColumn>& Columns() const override { return layout_.columns; }
  LegacyCalendar Calendar() const override { return CalendarOf(layout_.header.metadata); }

  std::unique_ptr<FilePart> NextPart(const std::vector<std::size_t>& wanted) override {
    Buffer(kPartBytes + kMaxBlockPrefixBytes);
    if (buffer_.empty()) return nullptr;
    std::size_t end = 0;
    while (end < std::min(buffer_.size(), kPartBytes))
      end += BlockSize(std::string_view(buffer_).substr(end));
    if (end - std::min(end, buffer_.size()) > size_ - offset_) throw avro::Damaged("it ends too soon");
    Buffer(end);
    std::string blocks = std::exchange(buffer_, buffer_.substr(end));
    blocks.resize(end);
    return std::make_unique<AvroPart>(layout_, wanted, std::move(blocks));
  }

  FileSummary Summarize() override {
    FileSummary summary{.columns = layout_.columns, .calendar = Calendar()};
    std::vector<std::size_t> all(summary.columns.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<ColumnValues> values(all.size());
    while (const std::unique_ptr<FilePart> part = NextPart(all)) {
      summary.row_count += part->RowCount();
      for (bool has_rows = true; has_rows;) {
        for (const std::size_t i : all) Reset(values[i], summary.columns[i]);
        has_rows = part->Read(kSummaryBatchRows, values) > 0;
        for (const std::size_t i : all) Count(values[i], summary.columns[i]);
      }
    }
    return summary;
  }

 private:
  // Reads on until the buffer has this size, or the file ends.
  void Buffer(std::size_t size) {
    const std::size_t held = buffer_.size();
    const std::size_t more = std::min(size - std::min(size, held), size_ - offset_);
    if (more == 0) return;
    buffer_.resize(held + more);
    input_.ReadAt(static_cast<std::int64_t>(offset_), {buffer_.data() + held, more});
    offset_ += more;
  }

  // A header does not say how long it is.
  void ReadHeader() {
    for (std::size_t size = kFirstHeaderBytes;; size *= 8) {
      Buffer(size);
      avro::Decoder decoder(buffer_);
      try {
        layout_.header = avro::ReadHeader(decoder);
        buffer_.erase(0, buffer_.size() - decoder.Rest().size());
        return;
      } catch (const Error& error) {
        if (error.Code() != ErrorCode::kCorrupt || offset_ == size_ || size >= kMaxHeaderBytes) throw;
      }
    }
  }

  ObjectReader& input_;
  const std::size_t size_;
  std::size_t offset_ = 0;  // Of the first byte that is not yet read.
  std::string buffer_;      // Read, and not yet handed out.
  Layout layout_;
};

}  // namespace

std::unique_ptr<FileDecoder> OpenAvro(ObjectReader& input, std::int64_t size_bytes) {
  return std::make_unique<AvroDecoder>(input, size_bytes);
}

}  // namespace lochan::datafile
