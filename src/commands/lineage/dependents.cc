// What a change to a table's columns does to the views, pipelines and tables that read them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "commands/lineage/graph.h"
#include "commands/lineage/lineage.h"

namespace lochan::commands {
namespace {

using governance::Edge;
using governance::Tie;

constexpr std::size_t kMaxListed = 20;

// The last that befalls any of a column's fields stands for it.
enum class Fate : std::uint8_t { kKept, kRenamed, kRetyped, kDropped };

Fate FateOf(const Field& before, const Schema& after) {
  const Field* now = after.FindField(before.id);
  if (now == nullptr) return Fate::kDropped;
  Fate fate = EqualsIgnoreCase(now->name, before.name) ? Fate::kKept : Fate::kRenamed;
  if (!before.type.IsNested() && now->type != before.type) fate = Fate::kRetyped;
  for (const Field& child : before.type.children) fate = std::max(fate, FateOf(child, after));
  return fate;
}

// A new type breaks only what hands the values on, under the type that it has recorded.
bool Breaks(const Edge& edge, const std::string& column, Fate fate) {
  if (edge.tie == Tie::kRows || (edge.tie == Tie::kName && !edge.is_current)) return false;
  if (!edge.tells_columns) return true;
  const auto is_column = [&](const std::string& name) { return EqualsIgnoreCase(name, column); };
  if (fate != Fate::kRetyped) return std::ranges::any_of(edge.reads, is_column);
  return std::ranges::any_of(edge.links, [&](const governance::ColumnLink& link) {
    return link.is_current && link.bearing >= Bearing::kCopy && is_column(link.source);
  });
}

std::string Listed(const std::set<std::string>& names, std::int64_t hidden = 0) {
  std::vector<std::string> items(names.begin(), names.end());
  if (items.size() > kMaxListed) {
    items.resize(kMaxListed);
    items.push_back(fmt::format("{} more", names.size() - kMaxListed));
  }
  if (hidden > 0) items.push_back(fmt::format("{} that you may not see", hidden));
  return fmt::to_string(fmt::join(items, ", "));
}

class Impact {
 public:
  Impact(LineageGraph& graph, const LineageNode& table, const std::string& column, Fate fate)
      : graph_(graph) {
    for (const Edge& edge : graph.OutOf(table)) {
      if (Breaks(edge, column, fate)) Break(edge, fate);
    }
    if (fate == Fate::kRenamed) return;
    for (const Reached& reached : graph.Walk({LineagePoint{&table, column}}, Direction::kDownstream)) {
      if (!reached_.contains(reached.point.node)) fed_.insert(reached.point.Label());
    }
  }

  // Each is empty if there is nothing to tell.
  std::string Broken() const { return Listed(broken_, hidden_); }
  std::string Fed() const { return Listed(fed_); }

 private:
  // A view that cannot be bound takes along all that reads it.
  void Break(const Edge& edge, Fate fate) {
    const LineageNode& reader = graph_.NodeAt(edge.target);
    if (reader.dataset.is_dropped || !reached_.insert(&reader).second) return;
    const bool is_view = reader.dataset.kind == governance::Dataset::Kind::kView;
    if (reader.dataset.kind == governance::Dataset::Kind::kExposure) {
      fed_.insert("the exposure " + DisplayName(reader.dataset.Label()));
    } else if (reader.is_visible) {
      broken_.insert((is_view ? "the view " : "the pipeline step ") + reader.dataset.Label());
    } else {
      ++hidden_;
    }
    if (!is_view || !reader.is_visible || fate == Fate::kRetyped) return;
    for (const Edge& next : graph_.OutOf(reader)) {
      if (next.tie == Tie::kStep || (next.tie == Tie::kName && next.is_current)) Break(next, fate);
    }
  }

  LineageGraph& graph_;
  std::set<const LineageNode*> reached_;
  std::set<std::string> broken_;
  std::int64_t hidden_ = 0;
  std::set<std::string> fed_;
};

}  // namespace

void HeedDependents(Context& context, const OpenTable& table, const Schema& after, bool cascade) {
  const std::vector<Field>& columns = table.snapshot->Definition().schema.columns;
  const auto is_kept = [&](const Field& column) { return FateOf(column, after) == Fate::kKept; };
  if (!table.name || std::ranges::all_of(columns, is_kept)) return;
  const std::optional<Subject> subject = context.catalog.Examine(*table.name);
  if (!subject) return;
  RecordOtherViews(context);
  LineageGraph graph(context.resolver);
  std::vector<std::string> warnings;
  for (const Field& column : columns) {
    if (is_kept(column)) continue;
    const Fate fate = FateOf(column, after);
    const Impact impact(graph, graph.NodeOf(*subject), column.name, fate);
    const std::string change = fmt::format("{} column {} of {}",
                                           fate == Fate::kDropped   ? "dropping"
                                           : fate == Fate::kRetyped ? "retyping"
                                                                    : "renaming",
                                           DisplayName(column.name), table.label);
    const std::string broken = impact.Broken();
    const std::string fed = impact.Fed();
    if (!broken.empty() && !cascade && fate != Fate::kRenamed) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} would break {}{}", change, broken,
                                       fed.empty() ? "" : "; it also feeds " + fed),
                   .next = "change those first, or add CASCADE to go ahead and leave them broken"});
    }
    if (!broken.empty()) warnings.push_back(fmt::format("{} breaks {}", change, broken));
    if (!fed.empty()) warnings.push_back(fmt::format("{}, which feeds {}", change, fed));
  }
  for (const std::string& warning : warnings) context.sink.Warning(warning);
}

}  // namespace lochan::commands
