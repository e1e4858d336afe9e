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
      for (const Edge& edge : graph_.OutOf(source)) {
        const LineageNode& reader = graph_.NodeAt(edge.target);
        if (seen.insert(&reader).second) readers_.push_back({&reader, graph_.Into(reader)});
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
    NoteSources();
    return std::move(reach_);
  }

 private:
  struct Reader {
    const LineageNode* node;
    std::vector<Edge> edges;  // All that lead to it.
  };

  StandIns StandInsFor(const std::string& column) const {
    StandIns found = {{start_.dataset.id, {ToLower(column)}}};
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (const Reader& reader : readers_) {
        for (const std::string& own : StandInsOf(reader, found))
          has_grown |= found[reader.node->dataset.id].insert(own).second;
      }
    }
    return found;
  }

  static std::vector<std::string> StandInsOf(const Reader& reader, const StandIns& known) {
    struct Tally {
      int values = 0;
      int copies = 0;
      int copies_of_known = 0;
      bool is_joined = false;
    };
    std::map<std::string, Tally> columns;
    for (const Edge& edge : reader.edges) {
      if (!edge.tells_columns) return {};
      for (const governance::ColumnLink& link : edge.links) {
        const bool is_known =
            known.contains(edge.source) && known.at(edge.source).contains(ToLower(link.source));
        Tally& tally = columns[ToLower(link.target)];
        tally.values += link.bearing >= Bearing::kCopy;
        tally.copies += link.bearing == Bearing::kCopy;
        tally.copies_of_known += link.bearing == Bearing::kCopy && is_known;
        tally.is_joined |= link.bearing == Bearing::kMatch && is_known;
      }
    }
    std::vector<std::string> stand_ins;
    for (const auto& [name, tally] : columns) {
      if (tally.values > 0 && (tally.copies_of_known == tally.values ||
                               (tally.is_joined && tally.values == 1 && tally.copies == 1)))
        stand_ins.push_back(name);
    }
    return stand_ins;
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

  // Files are left out, since they may be named after values.
  void NoteSources() {
    for (const Reached& reached : graph_.Walk({LineagePoint{&start_}}, Direction::kUpstream)) {
      const LineageNode& node = *reached.point.node;
      if (node.dataset.kind != Dataset::Kind::kView && node.dataset.kind != Dataset::Kind::kFile)
        reach_.left.emplace(node.dataset.Label(),
                            fmt::format("its source, the {} {}", node.Type(), node.dataset.Label()));
    }
  }

  Context& context_;
  LineageGraph graph_{context_.resolver};
  const LineageNode& start_;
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

}  // namespace lochan::commands
