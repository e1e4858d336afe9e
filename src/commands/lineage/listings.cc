// SHOW LINEAGE, and the system tables.
#include <fmt/format.h>
#include <fnmatch.h>

#include <array>

#include "base/text.h"
#include "commands/lineage/graph.h"
#include "commands/lineage/lineage.h"
#include "commands/listing.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using enum TypeKind;
using governance::Dataset;
using governance::Edge;

std::vector<Field> WithWriteColumns(std::vector<Field> columns) {
  columns.insert(columns.end(),
                 {Column("statement", kString), Column("user_name", kString), Column("source_version", kLong),
                  Column("target_version", kLong), Column("recorded_at", kTimestampTz)});
  return columns;
}

Row WithWrite(Row row, LineageGraph& graph, const Edge& edge, const governance::PastWrite& write) {
  row.insert(row.end(),
             {graph.ShowsStatement(edge, write) ? Cell{write.statement} : Cell(), NullIfEmpty(write.user),
              CellOf(write.source_version), CellOf(write.target_version), InstantCell(write.time_ms)});
  return row;
}

// The table that lies there. Otherwise a file, a folder or pattern that holds it, or the files in a folder.
std::vector<LineagePoint> PointsAt(Context& context, LineageGraph& graph, const std::string& address) {
  const bool is_stored =
      IsRemote(address) || address.starts_with("file:") || address.find("://") == std::string::npos;
  if (is_stored) context.gate.Own().RequireFiles(governance::Right::kReadFiles, address);
  const Dataset asked = governance::DatasetAt(is_stored ? NormalizeLocation(address) : address);
  if (const std::optional<Subject> table = governance::FindTableAt(context.catalog, asked.Label()))
    return {LineagePoint{&graph.NodeOf(*table)}};
  std::vector<LineagePoint> points;
  for (const Dataset& known : governance::LineageStore(context.catalog).Datasets()) {
    const bool holds_it =
        known.kind == Dataset::Kind::kFile && (asked.id.starts_with(known.id + '/') ||
                                               fnmatch(known.Label().c_str(), asked.Label().c_str(), 0) == 0);
    if (holds_it || known.id == asked.id || known.id.starts_with(asked.id + '/'))
      points.push_back({&graph.NodeAt(known.id)});
  }
  return points;
}

std::vector<LineagePoint> StartsOf(Context& context, LineageGraph& graph, const sql::Show& show) {
  if (show.argument) return PointsAt(context, graph, *show.argument);
  if (context.resolver.PathFormat(show.name) != nullptr)
    return PointsAt(context, graph, show.name.parts.back());
  if (const std::optional<LineagePoint> point = FindPoint(context, graph, show.name, Privilege::kDescribe))
    return {*point};
  const std::string exposure = governance::ExposureNamed(show.name.parts[0]).id;
  if (show.name.parts.size() == 1 && governance::LineageStore(context.catalog).Find(exposure))
    return {LineagePoint{&graph.NodeAt(exposure)}};
  sql::Name table = show.name;
  if (table.parts.size() > 2 && !EqualsIgnoreCase(table.parts[0], "lochan")) table.parts.pop_back();
  throw context.resolver.NotFound(table);
}

Row RowOf(LineageGraph& graph, const Reached& reached, Direction direction) {
  const LineageNode& node = *reached.point.node;
  Row via;
  for (const std::string& label : reached.via) via.push_back({label});
  const auto url = node.dataset.notes.find("url");
  return WithWrite({Cell{reached.point.Label()}, Cell{node.Type()},
                    Cell{std::string(direction == Direction::kUpstream ? "upstream" : "downstream")},
                    Cell{reached.depth}, Cell{.items = std::move(via)}, NullIfEmpty(reached.point.column),
                    url != node.dataset.notes.end() ? Cell{url->second} : Cell()},
                   graph, reached.edge, reached.edge.writes.front());
}

// The catalog's table at one end is what lets a user know of a place at the other.
void VisitVisibleEdges(Resolver& resolver,
                       const std::function<void(LineageGraph&, const Edge&, Row)>& visit) {
  LineageGraph graph(resolver);
  for (const LineageNode* target : graph.Nodes()) {
    if (!target->is_visible) continue;
    for (const Edge& edge : graph.Into(*target)) {
      const LineageNode& source = graph.NodeAt(edge.source);
      if (!graph.MayCross(source, *target) ||
          (!source.subject && !target->subject && !resolver.GetGate().Acting().IsAdmin()))
        continue;
      visit(graph, edge,
            {Cell{source.dataset.Label()}, Cell{source.Type()}, Cell{target->dataset.Label()},
             Cell{target->Type()}});
    }
  }
}

std::vector<Field> WithEnds(const std::vector<Field>& own) {
  std::vector<Field> columns = {Column("source_name", kString), Column("source_type", kString),
                                Column("target_name", kString), Column("target_type", kString)};
  columns.insert(columns.end(), own.begin(), own.end());
  return columns;
}

engine::ListedRelation TableLineage(Resolver& resolver) {
  std::vector<Row> rows;
  VisitVisibleEdges(resolver, [&](LineageGraph& graph, const Edge& edge, Row ends) {
    ends.push_back({edge.is_current});
    for (const governance::PastWrite& write : edge.writes)
      rows.push_back(WithWrite(ends, graph, edge, write));
  });
  return Listing(WithWriteColumns(WithEnds({Column("is_current", kBoolean)})), std::move(rows));
}

engine::ListedRelation ColumnLineage(Resolver& resolver) {
  constexpr std::array kBearings = {"join key", "condition", "copy", "transformation", "aggregation"};
  std::vector<Row> rows;
  VisitVisibleEdges(resolver, [&](LineageGraph& /*graph*/, const Edge& edge, const Row& ends) {
    for (const governance::ColumnLink& link : edge.links) {
      Row& row = rows.emplace_back(ends);
      row.insert(row.end(),
                 {Cell{link.source}, NullIfEmpty(link.target),
                  Cell{std::string(kBearings.at(fmt::underlying(link.bearing)))}, Cell{link.is_current}});
    }
  });
  return Listing(WithEnds({Column("source_column", kString), Column("target_column", kString),
                           Column("bearing", kString), Column("is_current", kBoolean)}),
                 std::move(rows));
}

}  // namespace

std::optional<LineagePoint> FindPoint(Context& context, LineageGraph& graph, const sql::Name& name,
                                      Privilege privilege) {
  Resolver& resolver = context.resolver;
  const auto node_of = [&](const sql::Name& table) -> const LineageNode* {
    const std::optional<CatalogEntry> entry = resolver.FindEntry(table, privilege);
    const std::optional<Subject> subject = entry ? context.catalog.Examine(entry->name) : std::nullopt;
    return subject ? &graph.NodeOf(*subject) : nullptr;
  };
  if (const LineageNode* whole = node_of(name)) return LineagePoint{whole};
  const sql::Name table{{name.parts.begin(), name.parts.end() - 1}, name.offset};
  const LineageNode* node = table.parts.empty() ? nullptr : node_of(table);
  if (node == nullptr) return std::nullopt;
  const Resolved open = resolver.Resolve(table, Privilege::kDescribe);
  const auto* view = std::get_if<OpenView>(&open);
  const Schema schema = view != nullptr ? Schema{view->definition.columns}
                                        : std::get<OpenTable>(open).snapshot->Definition().schema;
  if (const Field* column = schema.FindColumn(name.parts.back())) return LineagePoint{node, column->name};
  throw Error(ErrorCode::kNotFound, {.what = fmt::format("{} has no column {}", node->dataset.Label(),
                                                         DisplayName(name.parts.back())),
                                     .where = resolver.Locate(name),
                                     .next = "DESCRIBE lists its columns"});
}

engine::ListedRelation ListLineage(Context& context, const sql::Show& show) {
  RecordOtherViews(context);
  LineageGraph graph(context.resolver);
  const std::vector<LineagePoint> starts = StartsOf(context, graph, show);
  std::vector<Row> rows;
  for (const Direction direction : {Direction::kUpstream, Direction::kDownstream}) {
    if (show.kind ==
        (direction == Direction::kUpstream ? sql::Show::Kind::kDownstream : sql::Show::Kind::kUpstream))
      continue;
    for (const Reached& reached : graph.Walk(starts, direction))
      rows.push_back(RowOf(graph, reached, direction));
  }
  return Listing(
      WithWriteColumns({Column("name", kString), Column("type", kString), Column("direction", kString),
                        Column("depth", kLong), ListColumn("via", kString), Column("column_name", kString),
                        Column("url", kString)}),
      std::move(rows));
}

std::optional<engine::ListedRelation> FindLineageTable(Resolver& resolver, const std::string& space,
                                                       const std::string& name) {
  const bool is_of_tables = EqualsIgnoreCase(name, "lineage");
  if (!EqualsIgnoreCase(space, "system") || (!is_of_tables && !EqualsIgnoreCase(name, "column_lineage")))
    return std::nullopt;
  resolver.GetGate().NoteObject("system." + ToLower(name));
  return is_of_tables ? TableLineage(resolver) : ColumnLineage(resolver);
}

}  // namespace lochan::commands
