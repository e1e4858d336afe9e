#include "commands/load/legacy_dates.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "datafile/summary.h"

namespace lochan::commands::load {
namespace {

enum class Unit : std::uint8_t { kDays, kMicros };

// SQL for the earliest date, or timestamp, within a value, counted from 1970.
std::string Earliest(const std::string& value, const Type& type, Unit unit) {
  const auto in_list = [&](const std::string& list, const Field& item) {
    return fmt::format("list_min(list_transform({}, lambda item: {}))", list,
                       Earliest("item", item.type, unit));
  };
  std::vector<std::string> parts = {"0"};
  if (type.kind == TypeKind::kDate && unit == Unit::kDays) {
    parts.push_back(value + " - DATE '1970-01-01'");
  } else if ((type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampTz) &&
             unit == Unit::kMicros) {
    parts.push_back("epoch_us(" + value + ")");
  } else if (type.kind == TypeKind::kList) {
    parts.push_back(in_list(value, type.children[0]));
  } else if (type.kind == TypeKind::kMap) {
    parts.push_back(in_list("map_keys(" + value + ")", type.children[0]));
    parts.push_back(in_list("map_values(" + value + ")", type.children[1]));
  } else {
    for (const Field& field : type.children)
      parts.push_back(Earliest(fmt::format("({}).{}", value, sql::QuoteName(field.name)), field.type, unit));
  }
  return fmt::format("least({})", fmt::join(parts, ", "));
}

}  // namespace

void RefuseLegacyDates(Context& context, const std::string& path, const std::string& scan,
                       const std::vector<Field>& columns) {
  ObjectStore& store = context.services.store;
  const std::int64_t size_bytes = store.Stat(path).value_or(ObjectInfo()).size_bytes;
  const datafile::LegacyCalendar calendar =
      datafile::ReadParquetFacts(*store.OpenReader(path), size_bytes).calendar;
  if (!calendar.dates && !calendar.timestamps) return;
  const auto earliest = [&](Unit unit) {
    std::vector<std::string> parts;
    parts.reserve(columns.size());
    for (const Field& column : columns)
      parts.push_back(Earliest(sql::QuoteName(column.name), column.type, unit));
    const std::string query = fmt::format("SELECT min(least({})) FROM {}", fmt::join(parts, ", "), scan);
    return std::stoll(context.engine.Fetch(query).at(0).at(0).value_or("0"));
  };
  calendar.CheckDate(earliest(Unit::kDays));
  calendar.CheckTimestamp(earliest(Unit::kMicros));
}

}  // namespace lochan::commands::load
