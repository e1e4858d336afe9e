#include "engine/duck/stamper.h"

#include <fmt/format.h>

#include "engine/duck/field_vector.h"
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
  auto all =
      duckdb::make_uniq<duckdb::ColumnDataCollection>(context, ToDuckTypes(StampsFirst(schema_.columns)));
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
    return text.assign(serial_start_).append(fmt::format_int(first + static_cast<std::int64_t>(row)).c_str());
  };
  const std::vector<FieldId>& key_fields = groups_.Keys().fields;
  RowFields keys(rows, schema_, key_fields);
  fill(Stamp::kWrite, [&](idx_t /*row*/) -> const std::string& { return write_; });
  fill(Stamp::kSerial, serial);
  fill(Stamp::kKey,
       [&](idx_t row) { return key_fields.empty() ? serial(row) : groups_.KeyText(keys.At(row)); });
  out(Stamp::kFolder).Reference(duckdb::Value(folder_));
  out(Stamp::kFile).Reference(duckdb::Value(name_));
  for (idx_t i = kStamps.size(); i < stamped.ColumnCount(); ++i)
    stamped.data[i].Reference(rows.data[i - kStamps.size()]);
  stamped.SetCardinality(count);

  const auto* texts = FlatVector::GetData<string_t>(out(Stamp::kKey));
  const std::scoped_lock lock(mutex_);
  for (idx_t row = 0; row < count; ++row) digest_->Add({texts[row].GetData(), texts[row].GetSize()});
}

}  // namespace lochan::engine
