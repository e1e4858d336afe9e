#include "commands/upkeep/erase_reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "commands/lineage/graph.h"
#include "commands/lineage/lineage.h"

namespace lochan::commands {
namespace {

using governance::Dataset;
using governance::Edge;

// The stand-ins for one column of the condition: by the dataset's id, its columns in lower case.
using StandIns = std::map<std::string, std::set<std::string>>;

class Follower {
 public:
  Follower(Context& context, const Subject& table) : context_(context), start_(graph_.NodeOf(table)) {
    std::set<const LineageNode*> seen = {&start_};
    const auto add_readers = [&](const LineageNode& source) {
      for (const Edge& edge : store_.OutOf(source.dataset)) {
        const LineageNode& reader = graph_.NodeAt(edge.target);
        if (seen.insert(&reader).second) readers_.push_back(ReaderOf(reader));
      }
    };
    add_readers(start_);
    // NOLINTNEXTLINE(modernize-loop-convert): it grows meanwhile.
    for (std::size_t i = 0; i < readers_.size(); ++i) add_readers(*readers_[i].node);
  }

  ErasureReach Follow(const std::vector<std::string>& columns, const std::string& why_not) {
    std::map<std::string, StandIns> stand_ins;
    for (const std::string& column : columns) stand_ins[column] = StandInsFor(column);
    std::int64_t hidden = 0;
    for (const Reader& reader : readers_) {
      const LineageNode& node = *reader.node;
      if (node.dataset.kind == Dataset::Kind::kView || IsGone(node.dataset)) continue;
      if (!node.is_visible) {
        ++hidden;
      } else if (!node.subject) {
        reach_.left.emplace(
            "", fmt::format("the {} {}{}", node.Type(), node.dataset.Label(),
                            node.dataset.is_dropped ? ", whose files are in " + node.dataset.folder : ""));
      } else if (const std::string obstacle = columns.empty() ? why_not : Add(node, stand_ins);
                 !obstacle.empty()) {
        reach_.left.emplace(node.dataset.Label(),
                            fmt::format("the derived table {}: {}", node.dataset.Label(), obstacle));
      }
    }
    if (hidden > 0) reach_.left.emplace("", Counted(hidden, "derived table") + " that you may not see");
    for (const std::string& column : referring_)
      reach_.left.emplace("", fmt::format("the rows of others in which {} refers to these", column));
    NoteSources();
    return std::move(reach_);
  }

 private:
  struct Reader {
    const LineageNode* node;
    std::vector<Edge> edges;  // All that lead to it. None if they cannot be relied on.
    std::set<std::string> recomputed;
  };

  // What all that was ever written to one column amounts to.
  struct Tally {
    int values = 0;
    int copies_of_known = 0;
    std::string copied = {};            // The id of the source, if the last of the values are copies.
    std::set<std::string> joined = {};  // The ids of those to whose stand-ins it was joined.
  };

  // A file may have been written after it was read, and a view's name may have passed to another table.
  Reader ReaderOf(const LineageNode& node) {
    Reader reader{&node, store_.Into(node.dataset.id), store_.Recomputed(node.dataset.id)};
    if (!node.dataset.IsInCatalog() || !std::ranges::all_of(reader.edges, &Edge::tells_columns) ||
        !std::ranges::equal(reader.edges, graph_.Into(node), {}, &Edge::source, &Edge::source))
      reader.edges.clear();
    return reader;
  }

  StandIns StandInsFor(const std::string& column) {
    StandIns found = {{start_.dataset.id, {ToLower(column)}}};
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (const Reader& reader : readers_) {
        for (const auto& [name, tally] : TalliesOf(reader, found)) {
          if (!reader.recomputed.contains(name) && StandsIn(*reader.node, name, tally))
            has_grown |= found[reader.node->dataset.id].insert(name).second;
        }
      }
    }
    return found;
  }

  static std::map<std::string, Tally> TalliesOf(const Reader& reader, const StandIns& known) {
    std::map<std::string, Tally> columns;
    for (const Edge& edge : reader.edges) {
      for (const governance::ColumnLink& link : edge.links) {
        const bool is_known =
            known.contains(edge.source) && known.at(edge.source).contains(ToLower(link.source));
        Tally& tally = columns[ToLower(link.target)];
        if (link.bearing == Bearing::kMatch && is_known) tally.joined.insert(edge.source);
        if (link.bearing < Bearing::kCopy) continue;
        ++tally.values;
        tally.copies_of_known += link.bearing == Bearing::kCopy && is_known;
        tally.copied = link.bearing == Bearing::kCopy ? edge.source : "";
      }
    }
    return columns;
  }

  bool StandsIn(const LineageNode& table, const std::string& column, const Tally& tally) {
    if (tally.values > 0 && tally.copies_of_known == tally.values) return true;
    if (tally.values != 1 || tally.copied.empty() || tally.joined.empty()) return false;
    if (!tally.joined.contains(tally.copied)) return true;
    // A table that is joined to itself has rows that refer to one another.
    if (table.is_visible) referring_.insert(LineagePoint{&table, column}.Label());
    return false;
  }

  // Returns what stands in the way, if anything does.
  std::string Add(const LineageNode& table, std::map<std::string, StandIns>& stand_ins) {
    std::vector<DerivedTable> choices = {DerivedTable{table.dataset.name, {}}};
    for (auto& [column, all] : stand_ins) {
      const std::set<std::string>& own = all[table.dataset.id];
      if (own.empty())
        return fmt::format("none of its columns is known to hold only copies of {}", DisplayName(column));
      if (own.size() > 1 && stand_ins.size() > 1)
        return fmt::format("several of its columns are copies of {}", DisplayName(column));
      choices.resize(own.size(), choices.front());
      auto choice = choices.begin();
      for (const std::string& name : own) (choice++)->stand_ins[column] = name;
    }
    reach_.tables.insert(reach_.tables.end(), choices.begin(), choices.end());
    return "";
  }

  bool IsGone(const Dataset& dataset) const {
    if (!dataset.is_dropped) return false;
    if (dataset.folder.empty() || governance::FindTableAt(context_.catalog, dataset.folder)) return true;
    bool has_files = false;
    context_.services.store.List(dataset.folder, ListDepth::kDescendants,
                                 [&](const ObjectInfo& /*file*/) { has_files = true; });
    return !has_files;
  }

  // Files are not named, since they may be named after values.
  void NoteSources() {
    std::map<std::string, std::string> texts;
    for (const Reached& source : graph_.Walk({LineagePoint{&start_}}, Direction::kUpstream)) {
      const LineageNode& node = *source.point.node;
      const std::string label = node.dataset.Label();
      if (node.dataset.kind == Dataset::Kind::kView) continue;
      if (node.dataset.kind != Dataset::Kind::kFile) {
        texts[label] = fmt::format("its source, the {} {}", node.Type(), label);
        continue;
      }
      for (const Edge& edge : store_.OutOf(node.dataset)) {
        const LineageNode& sibling = graph_.NodeAt(edge.target);
        if (sibling.subject && graph_.MayCross(node, sibling) &&
            !reach_.left.contains(sibling.dataset.Label()))
          texts.try_emplace(sibling.dataset.Label(),
                            sibling.dataset.Label() + ", which was made from the same files");
      }
    }
    reach_.left.insert(texts.begin(), texts.end());
  }

  Context& context_;
  LineageGraph graph_{context_.resolver};
  const governance::LineageStore store_{context_.catalog};
  const LineageNode& start_;
  std::set<std::string> referring_;
  std::vector<Reader> readers_;  // At any depth, whether the edge is current or not.
  ErasureReach reach_;
};

}  // namespace

ErasureReach FollowLineage(Context& context, const OpenTable& table, const std::vector<std::string>& columns,
                           const std::string& why_not) {
  const std::optional<Subject> subject =
      table.name ? context.catalog.Examine(*table.name)
                 : governance::FindTableAt(context.catalog, table.table->Location());
  if (!subject) return {};
  RecordOtherViews(context);
  return Follower(context, *subject).Follow(columns, why_not);
}

std::set<std::string> LoadedNames(Context& context, const OpenTable& table, const std::string& column) {
  const governance::LineageStore store(context.catalog);
  std::set<std::string> names;
  for (const Edge& edge : store.Into(store.IdOf(table.table->Uuid()))) {
    for (const governance::ColumnLink& link : edge.links) {
      if (edge.source_name.space.empty() && link.bearing == Bearing::kCopy &&
          EqualsIgnoreCase(link.target, column))
        names.insert(ToLower(link.source));
    }
  }
  return names;
}

}  // namespace lochan::commands
