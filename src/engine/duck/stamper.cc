#include "engine/duck/stamper.h"

#include <fmt/format.h>

#include "engine/duck/field_vector.h"
#include "engine/duck/stats_collector.h"
#include "engine/duck/types.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::string_t;

template <typename TextOf>
void FillNulls(const duckdb::Vector& carried, idx_t count, duckdb::Vector& stamps, const TextOf& text_of) {
  const auto* old = FlatVector::GetData<string_t>(carried);
  auto* texts = FlatVector::GetData<string_t>(stamps);
  for (idx_t row = 0; row < count; ++row) {
    texts[row] =
        FlatVector::IsNull(carried, row) ? duckdb::StringVector::AddString(stamps, text_of(row)) : old[row];
  }
}

}  // namespace

RowFields::RowFields(duckdb::DataChunk& rows, const Schema& schema, const std::vector<FieldId>& fields)
    : values_(fields.size()) {
  for (const FieldId id : fields) vectors_.push_back(&FieldVector(rows, schema, id));
}

const std::vector<Value>& RowFields::At(idx_t row) {
  for (std::size_t i = 0; i < vectors_.size(); ++i) values_[i] = ReadValue(*vectors_[i], row);
  return values_;
}

std::vector<Field> StampsFirst(const std::vector<Field>& columns) {
  std::vector<Field> stored = StampColumns();
  stored.insert(stored.end(), columns.begin(), columns.end() - std::ssize(CarriedStamps()));
  return stored;
}

Stamper::Stamper(const FileGroups& groups, const std::vector<Field>& columns, const std::string& location)
    : groups_(groups),
      schema_{columns},
      folder_(groups.FolderOf(location)),
      name_(groups.FileStamp(location)),
      serial_start_(fmt::format("{}_{}_", write_, groups.NumberOf(location))) {}

Stamper::Rows Stamper::Stamped(duckdb::ClientContext& context, const duckdb::ColumnDataCollection& rows) {
  return Collect(context, rows, StampsFirst(schema_.columns));
}

std::vector<parquet::EncodedChunk> Stamper::EncodeStamps(duckdb::ClientContext& context,
                                                         const duckdb::ColumnDataCollection& rows,
                                                         const FlatEncoder& encoder) {
  std::vector<Field> varying = StampColumns();
  varying.resize(fmt::underlying(Stamp::kFolder));
  const Rows stamps = Collect(context, rows, varying);
  StatsCollector stats(varying);
  for (duckdb::DataChunk& chunk : stamps->Chunks()) stats.Add(chunk);
  std::vector<parquet::EncodedChunk> chunks;
  encoder.Encode(*stamps, stats.Finish(), chunks);
  chunks.push_back(encoder.EncodeConstant(folder_, rows.Count()));
  chunks.push_back(encoder.EncodeConstant(name_, rows.Count()));
  return chunks;
}

Stamper::Rows Stamper::Collect(duckdb::ClientContext& context, const duckdb::ColumnDataCollection& rows,
                               const std::vector<Field>& first_columns) {
  auto all = duckdb::make_uniq<duckdb::ColumnDataCollection>(context, ToDuckTypes(first_columns));
  duckdb::ColumnDataAppendState appending;
  all->InitializeAppend(appending);
  duckdb::DataChunk stamped;
  stamped.Initialize(context, all->Types());
  for (duckdb::DataChunk& chunk : rows.Chunks()) {
    stamped.Reset();
    StampChunk(chunk, stamped);
    all->Append(appending, stamped);
  }
  return all;
}

void Stamper::StampChunk(duckdb::DataChunk& rows, duckdb::DataChunk& stamped) {
  const idx_t count = rows.size();
  const auto out = [&](Stamp stamp) -> duckdb::Vector& { return stamped.data[fmt::underlying(stamp)]; };
  const auto fill = [&](Stamp stamp, const auto& text_of) {
    FillNulls(FieldVector(rows, schema_, StampColumn(stamp).id), count, out(stamp), text_of);
  };
  const std::int64_t first = rows_.fetch_add(static_cast<std::int64_t>(count));
  std::string text;
  const auto serial = [&](idx_t row) -> const std::string& {
    const fmt::format_int number(first + static_cast<std::int64_t>(row));
    return text.assign(serial_start_).append(number.data(), number.size());
  };
  const std::vector<FieldId>& key_fields = groups_.Keys().fields;
  RowFields keys(rows, schema_, key_fields);
  fill(Stamp::kWrite, [&](idx_t /*row*/) -> const std::string& { return write_; });
  fill(Stamp::kSerial, serial);
  fill(Stamp::kKey,
       [&](idx_t row) { return key_fields.empty() ? serial(row) : groups_.KeyText(keys.At(row)); });
  stamped.SetCardinality(count);

  std::vector<std::string_view> texts;
  texts.reserve(count);
  for (const string_t& key : std::span(FlatVector::GetData<string_t>(out(Stamp::kKey)), count))
    texts.emplace_back(key.GetData(), key.GetSize());
  digest_->Add(texts);

  if (stamped.ColumnCount() < kStamps.size()) return;
  out(Stamp::kFolder).Reference(duckdb::Value(folder_));
  out(Stamp::kFile).Reference(duckdb::Value(name_));
  for (idx_t i = kStamps.size(); i < stamped.ColumnCount(); ++i)
    stamped.data[i].Reference(rows.data[i - kStamps.size()]);
}

}  // namespace lochan::engine
