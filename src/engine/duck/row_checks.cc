#include "engine/duck/row_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "duckdb/common/types/interval.hpp"
#include "lochan/error.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using Rows = std::vector<idx_t>;

bool NeedsCheck(const Field& field) {
  using enum TypeKind;
  const TypeKind kind = field.type.kind;
  return field.required || kind == kDate || kind == kTime || kind == kTimestamp || kind == kTimestampTz ||
         kind == kFixed || kind == kUnknown || field.type.HasNanoseconds() ||
         std::ranges::any_of(field.type.children, NeedsCheck);
}

class Checker {
 public:
  explicit Checker(const Schema& schema) : schema_(schema) {}

  // `rows` are the places in `values`, of which there are `size`, that belong to a value being stored.
  void Check(const Field& field, duckdb::Vector& values, idx_t size, const Rows& rows) const {
    if (!NeedsCheck(field)) return;
    values.Flatten(size);
    const duckdb::ValidityMask& validity = duckdb::FlatVector::Validity(values);
    if (validity.AllValid()) {
      CheckPresent(field, values, size, rows);
      return;
    }
    Rows present;
    std::ranges::copy_if(rows, std::back_inserter(present),
                         [&](idx_t row) { return validity.RowIsValid(row); });
    if (field.required && present.size() < rows.size())
      Refuse(field, "NOT NULL", "NULL", ErrorCode::kViolation);
    CheckPresent(field, values, size, present);
  }

 private:
  void CheckPresent(const Field& field, duckdb::Vector& values, idx_t size, const Rows& rows) const {
    switch (field.type.kind) {
      case TypeKind::kDate:
        Require<duckdb::date_t>(field, values, rows, [](auto day) { return duckdb::Date::IsFinite(day); });
        break;
      case TypeKind::kTimestamp:
      case TypeKind::kTimestampTz:
      case TypeKind::kTimestampNs:
      case TypeKind::kTimestampTzNs:
        Require<duckdb::timestamp_t>(field, values, rows,
                                     [](auto moment) { return duckdb::Timestamp::IsFinite(moment); });
        break;
      case TypeKind::kTime:
        Require<duckdb::dtime_t>(field, values, rows,
                                 [](auto time) { return time.micros < duckdb::Interval::MICROS_PER_DAY; });
        break;
      case TypeKind::kFixed:
        Require<duckdb::string_t>(field, values, rows, [&](auto bytes) {
          return std::cmp_equal(bytes.GetSize(), field.type.length);
        });
        break;
      case TypeKind::kUnknown:
        if (!rows.empty()) Refuse(field, "VOID", "anything but NULL");
        break;
      case TypeKind::kStruct: CheckFields(field.type.children, values, size, rows); break;
      case TypeKind::kList:
      case TypeKind::kMap: CheckItems(field.type, values, rows); break;
      default: break;
    }
  }

  void CheckFields(const std::vector<Field>& fields, duckdb::Vector& values, idx_t size,
                   const Rows& rows) const {
    values.Flatten(size);
    const auto& parts = duckdb::StructVector::GetEntries(values);
    for (std::size_t i = 0; i < fields.size(); ++i) Check(fields[i], *parts[i], size, rows);
  }

  void CheckItems(const Type& type, duckdb::Vector& values, const Rows& rows) const {
    Rows item_rows;
    for (const idx_t row : rows) {
      const auto list = duckdb::FlatVector::GetData<duckdb::list_entry_t>(values)[row];
      for (idx_t i = 0; i < list.length; ++i) item_rows.push_back(list.offset + i);
    }
    duckdb::Vector& items = duckdb::ListVector::GetEntry(values);
    const idx_t size = duckdb::ListVector::GetListSize(values);
    if (type.kind == TypeKind::kMap) {
      CheckFields(type.children, items, size, item_rows);
    } else {
      Check(type.children[0], items, size, item_rows);
    }
  }

  template <typename Stored, typename Test>
  void Require(const Field& field, duckdb::Vector& values, const Rows& rows, Test fits) const {
    const Stored* data = duckdb::FlatVector::GetData<Stored>(values);
    for (const idx_t row : rows) {
      if (!fits(data[row])) Refuse(field, TypeName(field.type), values.GetValue(row).ToString());
    }
  }

  [[noreturn]] void Refuse(const Field& field, std::string_view rule, std::string_view value,
                           ErrorCode code = ErrorCode::kBadValue) const {
    throw Error(code, {.what = fmt::format("column {} is {} and cannot hold {}", schema_.DottedName(field.id),
                                           rule, value),
                       .next = "correct the value, or leave its row out"});
  }

  const Schema& schema_;
};

}  // namespace

void CheckRows(const Schema& schema, duckdb::DataChunk& rows) {
  Rows all(rows.size());
  std::iota(all.begin(), all.end(), 0);
  const Checker checker(schema);
  for (std::size_t i = 0; i < schema.columns.size(); ++i)
    checker.Check(schema.columns[i], rows.data[i], rows.size(), all);
}

}  // namespace lochan::engine
