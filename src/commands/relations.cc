#include "commands/relations.h"

#include <fmt/format.h>

#include "base/text.h"
#include "commands/access/audit.h"
#include "commands/discovery/discovery.h"
#include "commands/history/ancestry.h"
#include "commands/history/metadata_tables.h"
#include "commands/history/ref_names.h"
#include "commands/history/time_travel.h"
#include "commands/lineage/lineage.h"
#include "commands/pipelines/system_tables.h"
#include "engine/row_writer.h"
#include "engine/trace.h"
#include "sql/metadata_tables.h"
#include "sql/parser.h"
#include "sql/spark_query.h"
#include "table/file_groups.h"

namespace lochan::commands {
namespace {

// Where a temporary view's own names are looked up: among the temporary views, and then in `space`.
std::string SessionThen(const std::string& space) {
  return fmt::format("{} {}", engine::kSessionNamespace, space);
}

// As in Spark, the query's columns are taken by position, and given the names and types that the view
// records.
sql::SqlText SparkQuery(const ViewDefinition& view) {
  std::vector<sql::SqlText> inputs;
  std::vector<sql::SqlText> columns;
  for (const Field& column : view.columns) {
    inputs.emplace_back(fmt::format("c{}", inputs.size()));
    columns.push_back("CAST(query." + inputs.back() + " AS " + engine::EngineTypeName(column.type) + ") AS " +
                      sql::QuoteName(column.name));
  }
  const sql::SqlText query = sql::ParseQuery(sql::TranslateSparkQuery(view.sql, view.default_catalog)).Text();
  return "SELECT " + Join(columns, ", ") + " FROM (" + query + ") AS query(" + Join(inputs, ", ") + ")";
}

engine::ViewRelation ForeignRelation(const OpenView& view) {
  const ViewDefinition& definition = view.definition;
  try {
    if (definition.dialect != kSparkDialect) {
      throw Error(
          ErrorCode::kUnsupported,
          {.what = fmt::format("its SQL dialect is '{}', which is not supported", definition.dialect)});
    }
    return {.query = SparkQuery(definition),
            .default_namespace =
                definition.default_namespace.empty() ? view.name.space : definition.default_namespace};
  } catch (const Error& error) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("another engine stored the view {}, and {}", view.name.ToString(),
                             error.Text().what),
         .where = error.Text().where.empty() ? "" : "the view's " + error.Text().where,
         .next = "SHOW CREATE TABLE shows its query, and CREATE OR REPLACE VIEW gives it Lochan's meaning"});
  }
}

engine::Relation ToRelation(Resolver& resolver, const Resolved& resolved, const engine::AsOf& as_of) {
  if (const auto* table = std::get_if<OpenTable>(&resolved)) {
    OpenTable seen = *table;
    seen.snapshot = SnapshotAsOf(*table, as_of);
    if (seen.snapshot != table->snapshot) resolver.NoteTimeTravel(seen);
    const auto* logged = dynamic_cast<const MayHaveLogs*>(seen.snapshot.get());
    const auto bases = logged != nullptr && resolver.Options().SkipsLogs() ? logged->WithoutLogs() : nullptr;
    engine::StoredRelation rows{seen.label, bases ? bases : seen.snapshot};
    if (table->veil) return table->veil->Over(std::move(rows), *seen.snapshot);
    return rows;
  }
  const auto& view = std::get<OpenView>(resolved);
  if (!std::holds_alternative<std::monostate>(as_of)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is a view, and has no versions", DisplayName(view.name.name)),
                 .next = "use AS OF on the tables that it reads"});
  }
  engine::ViewRelation relation = RelationOf(resolver, view);
  if (view.name.space == engine::kSessionNamespace) return relation;
  // What is made from it has the view for its source, and not the view's tables.
  std::vector<sql::SqlText> names;
  names.reserve(relation.column_names.size());
  for (const std::string& name : relation.column_names) names.emplace_back(sql::QuoteName(name));
  const sql::SqlText rows =
      "(" + relation.query + ")" + (names.empty() ? "" : " AS named(" + Join(names, ", ") + ")");
  relation.query = "FROM " + engine::Marked(rows, {engine::Source::Kind::kView, view.name.ToString()});
  return relation;
}

// As t does, and t.files unless that is a table of the schema t.
bool LacksNamespace(Resolver& resolver, const sql::Name& name) {
  if (name.parts.size() != 2) return name.parts.size() == 1;
  return resolver.PathFormat(name) == nullptr && !resolver.FindEntry(name, Privilege::kDescribe) &&
         (sql::IsMetadataTable(name.parts[1]) || sql::ReadSelector(name.parts[1]));
}

engine::ViewRelation OwnRelation(Resolver& resolver, const OpenView& view) {
  const ViewDefinition& definition = view.definition;
  const auto qualify = [&](sql::Name name) {
    if (LacksNamespace(resolver, name)) name.parts.insert(name.parts.begin(), definition.default_namespace);
    return name;
  };
  // Offsets in the view's text mean nothing in the running script.
  sql::SqlText query = sql::ParseQuery(definition.sql, qualify).Text();
  // The engine shows this name if the query has lost a column.
  const std::string alias = sql::QuoteName("the query of the view " + view.name.name);
  std::vector<sql::SqlText> columns;
  columns.reserve(definition.query_columns.size());
  for (const std::string& name : definition.query_columns)
    columns.emplace_back(alias + "." + sql::QuoteName(name));
  if (!columns.empty()) query = "SELECT " + Join(columns, ", ") + " FROM (" + query + ") AS " + alias;
  const bool is_temporary = view.name.space == engine::kSessionNamespace;
  return {.query = std::move(query),
          .default_namespace =
              is_temporary ? SessionThen(definition.default_namespace) : definition.default_namespace,
          .column_names = definition.column_names};
}

// VERSION AS OF a branch shows the transaction's writes to it, as t.branch_NAME does.
std::optional<Resolved> FindBranchInTransaction(Resolver& resolver, const Resolved& resolved,
                                                const engine::AsOf& as_of) {
  const auto* table = std::get_if<OpenTable>(&resolved);
  const auto* at = std::get_if<engine::AsOfVersion>(&as_of);
  if (resolver.GetTransaction() == nullptr || table == nullptr || at == nullptr) return std::nullopt;
  if (!table->name || table->is_selected || !HasBranches(*table) || ReadVersion(at->version))
    return std::nullopt;
  if (at->version != kMainRef && RequireRef(*table, at->version).kind != RefKind::kBranch)
    return std::nullopt;
  return resolver.Find(
      {{std::string(sql::kCatalogName), table->name->space, table->name->name, "branch_" + at->version}},
      Privilege::kQuery);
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
  // They read manifests without a scan, which would check where those lie.
  if (const engine::FileCheck check = resolver.GetGate().FileCheckOf(table->label)) {
    table->table->VisitFiles(*table->snapshot, [&](const KeptFile& file) {
      if (file.need <= KeptFile::Need::kForHistory) check(file.location);
    });
  }
  return MetadataTable(*table, kind, as_of);
}

}  // namespace

void ExpectRelations(Resolver& resolver, const std::vector<engine::RelationName>& names) {
  std::vector<sql::Name> expected;
  expected.reserve(names.size());
  for (const auto& [space, name] : names)
    expected.push_back(space.empty() ? sql::Name{{name}} : sql::Name{{space, name}});
  resolver.OpenAhead(expected);
}

engine::Relation ResolveRelation(Resolver& resolver, const std::string& space, const std::string& name,
                                 const engine::AsOf& as_of) {
  if (space == kInputNamespace) return engine::ArrowRelation{resolver.GetInputs().Rows(name)};
  if (space.starts_with(engine::kSessionNamespace)) {
    if (resolver.TemporaryViews().contains(ToLower(name)) || resolver.FindInput(name) != nullptr)
      return ToRelation(resolver, resolver.Resolve({{name}}, Privilege::kQuery), as_of);
    if (space == engine::kSessionNamespace) throw Error(ErrorCode::kNotFound, {.what = "no such view"});
    return ResolveRelation(resolver, space.substr(SessionThen("").size()), name, as_of);
  }
  if (auto listed = FindCatalogTable(resolver, space, name)) return *std::move(listed);
  if (IsAuditTable(space, name)) return AuditTable(resolver.GetGate(), resolver.GetCatalog().GetLedger());
  if (auto runs = FindRunTable(resolver, space, name)) return *std::move(runs);
  if (auto lineage = FindLineageTable(resolver, space, name)) return *std::move(lineage);
  const sql::Name qualified{{space, name}};
  if (const auto found = resolver.Find(qualified, Privilege::kQuery)) {
    if (const auto branch = FindBranchInTransaction(resolver, *found, as_of))
      return ToRelation(resolver, *branch, {});
    return ToRelation(resolver, *found, as_of);
  }
  if (auto metadata = FindMetadataTable(resolver, space, name, as_of)) return *std::move(metadata);
  if (resolver.PathFormat(qualified) != nullptr && name.find('*') != std::string::npos) {
    throw Error(ErrorCode::kInvalid, {.what = "a path is never a pattern",
                                      .next = "name the folder, and choose partitions with WHERE"});
  }
  throw resolver.NotFound(qualified);
}

engine::ViewRelation RelationOf(Resolver& resolver, const OpenView& view) {
  engine::ViewRelation relation =
      view.definition.dialect == kOwnDialect ? OwnRelation(resolver, view) : ForeignRelation(view);
  relation.authority = view.authority;
  relation.is_barrier = view.authority.has_value();
  return relation;
}

}  // namespace lochan::commands
