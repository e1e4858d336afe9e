#include "commands/folders/transcode.h"

#include <fmt/format.h>

#include "commands/new_table.h"
#include "commands/rows/columns.h"
#include "datafile/column_types.h"
#include "datafile/encoder.h"
#include "datafile/summary.h"
#include "engine/row_writer.h"

namespace lochan::commands {

sql::SqlText WithTranscodedTypes(Context& context, const sql::SqlText& query) {
  std::vector<sql::SqlText> items;
  for (Field& column : context.engine.DescribeAsFields(query)) {
    column.type = datafile::WithKnownTypes(std::move(column.type));
    // Delta has just these types: Spark's.
    const Field stored = StoredField(column, context.formats.delta);
    items.push_back(engine::StoreAs(fmt::format("#{}", items.size() + 1), stored) + " AS " +
                    sql::QuoteName(column.name));
  }
  return "SELECT " + Join(items, ", ") + " FROM (" + query + ")";
}

void Transcode(const Services& services, const ObjectInfo& parquet, FileFormat format, ObjectWriter& output) {
  const std::vector<Field> columns =
      datafile::ReadFields(services.store, {.location = parquet.location, .size_bytes = parquet.size_bytes});
  const std::unique_ptr<datafile::FileEncoder> encoder =
      format == FileFormat::kOrc ? datafile::OpenOrcEncoder(columns, output)
                                 : datafile::OpenAvroEncoder(columns, output, services.ids);
  services.parquet.Read(
      parquet.location, ColumnNames(columns),
      [&](const ArrowSchema& schema, const ArrowArray& rows) { encoder->Append(schema, rows); });
  encoder->Finish();
}

}  // namespace lochan::commands
