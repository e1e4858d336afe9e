#include "commands/relations.h"

#include <fmt/format.h>

#include "base/text.h"
#include "commands/history/metadata_tables.h"
#include "commands/history/time_travel.h"
#include "sql/metadata_tables.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

// Where a temporary view's own names are looked up: among the temporary views, and then in `space`.
std::string SessionThen(const std::string& space) {
  return fmt::format("{} {}", engine::kSessionNamespace, space);
}

engine::Relation ToRelation(const Resolved& resolved, const engine::AsOf& as_of) {
  if (const auto* table = std::get_if<OpenTable>(&resolved)) {
    return engine::StoredRelation{table->label, SnapshotAsOf(*table, as_of)};
  }
  const auto& view = std::get<OpenView>(resolved);
  if (!std::holds_alternative<std::monostate>(as_of)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is a view, and has no versions", DisplayName(view.name.name)),
                 .next = "use AS OF on the tables that it reads"});
  }
  return RelationOf(view);
}

// "t$files", or t.files where t is no namespace.
std::optional<engine::Relation> FindMetadataTable(Resolver& resolver, const std::string& space,
                                                  const std::string& name, const engine::AsOf& as_of) {
  const std::size_t dollar = name.rfind('$');
  const bool is_suffix = dollar != std::string::npos;
  const std::string kind = ToLower(is_suffix ? name.substr(dollar + 1) : name);
  if (!sql::IsMetadataTable(kind)) return std::nullopt;
  const sql::Name owner = is_suffix ? sql::Name{{space, name.substr(0, dollar)}} : sql::Name{{space}};
  auto found = resolver.Find(owner, Privilege::kSelect);
  auto* table = found ? std::get_if<OpenTable>(&*found) : nullptr;
  if (table == nullptr) return std::nullopt;
  return MetadataTable(*table, kind, as_of);
}

}  // namespace

engine::Relation ResolveRelation(Resolver& resolver, const std::string& space, const std::string& name,
                                 const engine::AsOf& as_of) {
  if (space.starts_with(engine::kSessionNamespace)) {
    if (resolver.TemporaryViews().contains(ToLower(name)))
      return ToRelation(resolver.Resolve({{name}}, Privilege::kSelect), as_of);
    if (space == engine::kSessionNamespace) throw Error(ErrorCode::kNotFound, {.what = "no such view"});
    return ResolveRelation(resolver, space.substr(SessionThen("").size()), name, as_of);
  }
  if (EqualsIgnoreCase(space, "information_schema")) {
    throw Error(ErrorCode::kUnsupported, {.what = "information_schema is not supported",
                                          .next = "SHOW TABLES and DESCRIBE also work as subqueries"});
  }
  const sql::Name qualified{{space, name}};
  if (const auto found = resolver.Find(qualified, Privilege::kSelect)) return ToRelation(*found, as_of);
  if (auto metadata = FindMetadataTable(resolver, space, name, as_of)) return *std::move(metadata);
  throw resolver.NotFound(qualified);
}

engine::ViewRelation RelationOf(const OpenView& view) {
  const ViewDefinition& definition = view.definition;
  // Offsets in the view's text mean nothing in the running script.
  sql::SqlText query = sql::ParseQuery(definition.sql).Text();
  std::vector<sql::SqlText> columns;
  columns.reserve(definition.query_columns.size());
  for (const std::string& name : definition.query_columns)
    columns.emplace_back("query." + sql::QuoteName(name));
  if (!columns.empty()) query = "SELECT " + Join(columns, ", ") + " FROM (" + query + ") AS query";
  const bool is_temporary = view.name.space == engine::kSessionNamespace;
  return {.query = std::move(query),
          .default_namespace =
              is_temporary ? SessionThen(definition.default_namespace) : definition.default_namespace,
          .column_names = definition.column_names};
}

}  // namespace lochan::commands
