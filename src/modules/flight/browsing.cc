#include "browsing.h"

#include <arrow/ipc/writer.h>
#include <fmt/format.h>

#include <algorithm>

namespace lochan::flight {
namespace {

using arrow::flight::sql::SqlSchema;
using Texts = std::vector<std::string>;

std::string Quoted(const std::string& name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + '`';
}

// Every column of the schema is text or bytes.
Batch BatchOf(const std::shared_ptr<arrow::Schema>& schema, const std::vector<Texts>& rows) {
  const auto builder = OrThrow(arrow::RecordBatchBuilder::Make(schema, arrow::default_memory_pool()));
  for (const Texts& row : rows) {
    for (int i = 0; i < schema->num_fields(); ++i) {
      if (!builder->GetFieldAs<arrow::BinaryBuilder>(i)->Append(row.at(i)).ok()) throw std::bad_alloc();
    }
  }
  return OrThrow(builder->Flush());
}

// The rows of a SHOW whose name is like the pattern, in which JDBC's clients escape with a backslash.
std::vector<Texts> Show(server::SqlService& service, const server::SqlClient& client,
                        std::string_view columns, const std::string& show,
                        const std::optional<std::string>& pattern) {
  const std::string query =
      fmt::format(R"(SELECT {} FROM ({}) WHERE name ILIKE ? ESCAPE '\' ORDER BY name)", columns, show);
  Values values(1);
  values[0].emplace_back(pattern.value_or("%"));
  const auto reader = ReaderOf(service, client, service.Run(client, query, values).handle);
  std::vector<Texts> rows;
  while (const Batch batch = OrThrow(reader->Next())) {
    for (std::int64_t row = 0; row < batch->num_rows(); ++row) {
      Texts& texts = rows.emplace_back();
      for (const auto& column : batch->columns())
        texts.push_back(OrThrow(column->GetScalar(row))->ToString());
    }
  }
  return rows;
}

std::vector<Texts> SchemaRows(server::SqlService& service, const server::SqlClient& client,
                              const std::optional<std::string>& catalog,
                              const std::optional<std::string>& pattern) {
  if (catalog && !catalog->empty() && *catalog != kCatalog) return {};
  return Show(service, client, fmt::format("'{}', name", kCatalog), "SHOW SCHEMAS", pattern);
}

// One that cannot be read must not hide the others.
std::string ColumnsOf(server::SqlService& service, const server::SqlClient& client, const Texts& table) {
  std::shared_ptr<arrow::Schema> schema = arrow::schema(arrow::FieldVector());
  try {
    const std::string name = fmt::format("lochan.{}.{}", Quoted(table[1]), Quoted(table[2]));
    schema = TrySchema(service, client, "FROM " + name);
    for (const Texts& required :
         Show(service, client, "name", "FROM (DESCRIBE " + name + ") WHERE NOT nullable", {})) {
      if (const int i = schema->GetFieldIndex(required[0]); i >= 0)
        schema = OrThrow(schema->SetField(i, schema->field(i)->WithNullable(false)));
    }
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kBusy || error.Code() == ErrorCode::kCancelled) throw;
  }
  return OrThrow(arrow::ipc::SerializeSchema(*schema))->ToString();
}

}  // namespace

Batch Catalogs() { return BatchOf(SqlSchema::GetCatalogsSchema(), {Texts{kCatalog}}); }

Batch TableTypes() { return BatchOf(SqlSchema::GetTableTypesSchema(), {Texts{"TABLE"}, Texts{"VIEW"}}); }

Batch Schemas(server::SqlService& service, const server::SqlClient& client,
              const arrow::flight::sql::GetDbSchemas& command) {
  return BatchOf(SqlSchema::GetDbSchemasSchema(),
                 SchemaRows(service, client, command.catalog, command.db_schema_filter_pattern));
}

Batch Tables(server::SqlService& service, const server::SqlClient& client,
             const arrow::flight::sql::GetTables& command) {
  const std::string columns =
      fmt::format("'{}', namespace, name, if(type = 'view', 'VIEW', 'TABLE')", kCatalog);
  std::vector<Texts> rows;
  for (const Texts& space : SchemaRows(service, client, command.catalog, command.db_schema_filter_pattern)) {
    for (Texts& table : Show(service, client, columns, "SHOW TABLES IN " + Quoted(space[1]),
                             command.table_name_filter_pattern)) {
      if (!command.table_types.empty() && std::ranges::count(command.table_types, table.back()) == 0)
        continue;
      if (command.include_schema) table.push_back(ColumnsOf(service, client, table));
      rows.push_back(std::move(table));
    }
  }
  return BatchOf(SchemaOfTables(command), rows);
}

std::shared_ptr<arrow::Schema> SchemaOfTables(const arrow::flight::sql::GetTables& command) {
  return command.include_schema ? SqlSchema::GetTablesSchemaWithIncludedSchema()
                                : SqlSchema::GetTablesSchema();
}

}  // namespace lochan::flight
