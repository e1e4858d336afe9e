#include "engine/duck/position_listing.h"

#include <utility>

#include "engine/duck/direct_scan.h"
#include "engine/duck/types.h"
#include "table/listing_parts.h"
#include "table/position_deletes.h"

namespace lochan::engine {
namespace {

using enum TypeKind;

// The deleted row itself, which a delete file may hold after the path and the position.
constexpr FieldId kRowField{2147483544};
constexpr std::size_t kRowColumn = 2;

Cell ToCell(const duckdb::Value& value) {
  if (value.IsNull()) return {};
  if (!value.type().IsNested()) return {FromDuckValue(value)};
  // A map is a list of structs here too.
  const bool is_struct = value.type().InternalType() == duckdb::PhysicalType::STRUCT;
  Row items;
  for (const duckdb::Value& item :
       is_struct ? duckdb::StructValue::GetChildren(value) : duckdb::ListValue::GetChildren(value)) {
    items.push_back(ToCell(item));
  }
  return {.items = std::move(items)};
}

std::vector<Field> StoredColumns(const FileList& files) {
  std::vector<Field> columns = PositionDeleteColumns();
  columns.emplace_back(StructColumn("row", files.schema.columns)).id = kRowField;
  return columns;
}

// A row with all that is the same throughout one delete file.
Row RowOf(const FileRecord& record, const FileList& files) {
  Row row(kRowColumn + 1);
  if (!record.partition.empty()) row.push_back(PartitionCell(record.partition));
  row.insert(row.end(),
             {{std::int64_t{record.file.spec_id}}, {ShownPath(record.file.key, record.file.location)}});
  if (files.may_have_vectors) row.insert(row.end(), {record.content_offset, record.content_size_in_bytes});
  return row;
}

void ListVector(const FileRecord& record, Row row, DeleteLoader& loader, const RowVisitor& visit) {
  const DeleteFile vector{.kind = DeleteFile::Kind::kVector,
                          .file = record.file,
                          .offset = std::get<std::int64_t>(record.content_offset.value),
                          .length = std::get<std::int64_t>(record.content_size_in_bytes.value)};
  row[0] = record.referenced_data_file;
  loader.ReadVector(vector).ForEach([&](std::int64_t position) {
    row[1] = {position};
    visit(row);
  });
}

void ListFile(const DataFile& file, const FileList& files, Row row, DeleteLoader& loader,
              const RowVisitor& visit) {
  std::vector<Field> columns = StoredColumns(files);
  if (!visit.wanted[kRowColumn]) columns.pop_back();
  ColumnMapping mapping;
  for (const Field& column : PositionDeleteColumns()) mapping.names.push_back({column.id, {column.name}});
  ScanDirectly(loader.Scans(), file, columns, mapping, [&](duckdb::DataChunk& rows) {
    for (duckdb::idx_t i = 0; i < rows.size(); ++i) {
      for (std::size_t column = 0; column < columns.size(); ++column)
        row[column] = ToCell(rows.GetValue(column, i));
      if (auto* path = std::get_if<std::string>(&row[0].value)) *path = files.show_path(*path);
      visit(row);
    }
  });
}

}  // namespace

ListedRelation ListPositionDeletes(const FileList& files, DeleteLoader& loader) {
  std::vector<Field> columns = StoredColumns(files);
  if (!files.partition_fields.empty()) columns.push_back(StructColumn("partition", files.partition_fields));
  columns.insert(columns.end(), {Column("spec_id", kInt), Column("delete_file_path", kString)});
  if (files.may_have_vectors)
    columns.insert(columns.end(), {Column("content_offset", kLong), Column("content_size_in_bytes", kLong)});
  return {std::move(columns), [files, &loader](const RowVisitor& visit) {
            files.visit(Metrics::kSkip, [&](const FileRecord& record) {
              if (record.content != FileContent::kPositionDeletes) return;
              record.is_vector ? ListVector(record, RowOf(record, files), loader, visit)
                               : ListFile(record.file, files, RowOf(record, files), loader, visit);
            });
          }};
}

}  // namespace lochan::engine
