// ORC files through Apache ORC's library, a stripe to a part.

#include <algorithm>
#include <list>
#include <new>
#include <orc/OrcFile.hh>
#include <ostream>
#include <stdexcept>
#include <utility>

#include "datafile/decoder.h"
#include "orc_columns.h"
#include "orc_statistics.h"
#include "orc_zones.h"

namespace lochan::datafile {
namespace {

constexpr std::uint64_t kReadBytes = std::uint64_t{256} << 10;
constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{1} << 30;

class StoreStream final : public orc::InputStream {
 public:
  StoreStream(ObjectReader& input, std::int64_t size_bytes) : input_(input), size_(size_bytes) {}

  std::uint64_t getLength() const override { return size_; }
  std::uint64_t getNaturalReadSize() const override { return kReadBytes; }
  const std::string& getName() const override { return name_; }
  void read(void* buffer, std::uint64_t length, std::uint64_t offset) override {
    input_.ReadAt(static_cast<std::int64_t>(offset), {static_cast<char*>(buffer), length});
  }

 private:
  ObjectReader& input_;
  std::uint64_t size_;
  std::string name_ = "the file";
};

// The library asks for whatever size a damaged file names, and does not check that it got it.
class CheckedPool final : public orc::MemoryPool {
 public:
  char* malloc(std::uint64_t size) override {
    if (size > kMaxBufferBytes) throw std::runtime_error("it calls for a buffer above the limit of 1 GiB");
    return static_cast<char*>(::operator new(size));
  }
  void free(char* buffer) override { ::operator delete(buffer); }
};

class OrcPart final : public FilePart {
 public:
  OrcPart(const orc::Reader& reader, const std::vector<FileColumn>& columns, std::vector<std::size_t> wanted,
          std::uint64_t stripe)
      : reader_(reader), columns_(columns), wanted_(std::move(wanted)), stripe_(reader.getStripe(stripe)) {}

  std::int64_t RowCount() const override { return static_cast<std::int64_t>(stripe_->getNumberOfRows()); }

  std::size_t Read(std::size_t max_rows, std::vector<ColumnValues>& values) override {
    if (!rows_) Open(max_rows);
    if (!rows_->next(*batch_)) return 0;
    const auto& fields = dynamic_cast<const orc::StructVectorBatch&>(*batch_).fields;
    for (std::size_t i = 0; i < wanted_.size(); ++i)
      CopyOrc(*fields.at(i), batch_->numElements, columns_[wanted_[i]], values[i]);
    return batch_->numElements;
  }

 private:
  void Open(std::size_t batch_rows) {
    orc::RowReaderOptions options;
    options.include(std::list<std::uint64_t>(wanted_.begin(), wanted_.end()));
    options.range(stripe_->getOffset(), 1);
    options.setTimezoneName("GMT");  // A timestamp with no zone then reads as its writer's clock showed it.
    rows_ = reader_.createRowReader(options);
    batch_ = rows_->createRowBatch(batch_rows);
  }

  const orc::Reader& reader_;
  const std::vector<FileColumn>& columns_;
  const std::vector<std::size_t> wanted_;
  const std::unique_ptr<orc::StripeInformation> stripe_;
  std::unique_ptr<orc::RowReader> rows_;
  std::unique_ptr<orc::ColumnVectorBatch> batch_;
};

class OrcDecoder final : public FileDecoder {
 public:
  OrcDecoder(ObjectReader& input, std::int64_t size_bytes)
      : reader_(orc::createReader(std::make_unique<StoreStream>(input, size_bytes),
                                  orc::ReaderOptions().setMemoryPool(pool_).setErrorStream(silence_))),
        columns_(OrcColumns(reader_->getType())) {
    reader_->getType().getColumnId();  // Types are numbered on first use, which threads must not race to.
  }

  const std::vector<FileColumn>& Columns() const override { return columns_; }

  // Spark and Hive convert days to Java's old calendar. Iceberg uses the same writer, and does not.
  LegacyCalendar Calendar() const override {
    const bool is_legacy =
        reader_->getWriterId() == orc::ORC_JAVA_WRITER &&
        std::ranges::none_of(columns_, [](const FileColumn& column) { return column.id.has_value(); });
    return {.dates = is_legacy, .timestamps = is_legacy};
  }

  std::unique_ptr<FilePart> NextPart(const std::vector<std::size_t>& wanted) override {
    if (next_stripe_ == reader_->getNumberOfStripes()) return nullptr;
    return std::make_unique<OrcPart>(*reader_, columns_, wanted, next_stripe_++);
  }

  FileSummary Summarize() override {
    FileSummary summary{.columns = columns_,
                        .row_count = static_cast<std::int64_t>(reader_->getNumberOfRows()),
                        .calendar = Calendar()};
    std::uint64_t rows = 0;
    for (std::uint64_t i = 0; i < reader_->getNumberOfStripes(); ++i) {
      const std::unique_ptr<orc::StripeInformation> stripe = reader_->getStripe(i);
      summary.split_offsets.push_back(static_cast<std::int64_t>(stripe->getOffset()));
      rows += stripe->getNumberOfRows();
    }
    if (rows != reader_->getNumberOfRows()) throw std::runtime_error("its counts of rows disagree");
    if (rows > 0) AddOrcStatistics(*reader_, reader_->getType(), summary.columns);
    return summary;
  }

 private:
  CheckedPool pool_;
  std::ostream silence_{nullptr};
  const std::unique_ptr<orc::Reader> reader_;
  const std::vector<FileColumn> columns_;
  std::uint64_t next_stripe_ = 0;
};

}  // namespace

// The caller owns the result.
extern "C" FileDecoder* LochanOpenOrc(ObjectReader* input, std::int64_t size_bytes) {
  FindTimeZones();
  return std::make_unique<OrcDecoder>(*input, size_bytes).release();
}

}  // namespace lochan::datafile
