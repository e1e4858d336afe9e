// DESCRIBE DETAIL of a Parquet file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "commands/folders/folders.h"
#include "commands/listing.h"
#include "commands/load/source_file.h"
#include "datafile/summary.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

struct Detail {
  const char* name;
  TypeKind kind;
  const char* expression;  // Over parquet_metadata.
};

constexpr auto kDetails = std::to_array<Detail>({
    {"row_group", TypeKind::kLong, "row_group_id"},
    {"row_count", TypeKind::kLong, "row_group_num_rows"},
    {"column_name", TypeKind::kString, "replace(path_in_schema, ', ', '.')"},
    {"physical_type", TypeKind::kString, "type"},
    {"encodings", TypeKind::kString, "encodings"},
    {"compression", TypeKind::kString, "compression"},
    {"compressed_bytes", TypeKind::kLong, "total_compressed_size"},
    {"uncompressed_bytes", TypeKind::kLong, "total_uncompressed_size"},
    {"null_count", TypeKind::kLong, "stats_null_count"},
    {"min_value", TypeKind::kString, "coalesce(stats_min_value, stats_min)"},
    {"max_value", TypeKind::kString, "coalesce(stats_max_value, stats_max)"},
    {"bloom_filter", TypeKind::kBoolean, "bloom_filter_offset IS NOT NULL"},
});

}  // namespace

std::optional<engine::ListedRelation> DescribeParquetFile(Context& context, const sql::Name& name) {
  const Format* format = context.resolver.PathFormat(name);
  if (format == nullptr || format != context.formats.FindFolder("parquet")) return std::nullopt;
  context.gate.AdmitPath(name.parts.back());
  const std::optional<ObjectInfo> file = context.services.store.Stat(NormalizeLocation(name.parts.back()));
  if (!file) return std::nullopt;
  // For its errors, which say what is wrong with a damaged file.
  datafile::ReadFields(context.services.store, {.location = file->location, .size_bytes = file->size_bytes});

  std::vector<Field> columns;
  std::vector<std::string_view> expressions;
  for (const Detail& detail : kDetails) {
    columns.push_back(Column(detail.name, detail.kind));
    expressions.emplace_back(detail.expression);
  }
  std::vector<Row> rows;
  std::vector<engine::TextRow> chunks;
  context.gate.WithTrustedPaths([&] {
    chunks = context.engine.Fetch(
        fmt::format("SELECT {} FROM parquet_metadata({}) ORDER BY row_group_id, column_id",
                    fmt::join(expressions, ", "), load::PathLiteral(file->location)));
  });
  for (const engine::TextRow& texts : chunks) {
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < texts.size(); ++i)
      row.push_back(CellOf(texts[i] ? FromText(*texts[i], columns[i].type) : std::nullopt));
  }
  return Listing(std::move(columns), std::move(rows));
}

}  // namespace lochan::commands
