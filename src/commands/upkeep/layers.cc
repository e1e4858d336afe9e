#include "commands/upkeep/layers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/text.h"
#include "commands/lineage/graph.h"
#include "governance/tags.h"

namespace lochan::commands {
namespace {

// Empty if it has none.
std::string LayerOf(Context& context, const Subject& subject) {
  const TableName& name = subject.entry.name;
  for (const governance::Securable& tagged :
       {governance::TableWith(subject.uuid), governance::SchemaNamed(name.space)}) {
    for (const governance::Tag& tag : TagsOf(context.catalog.GetLedger().Cards(), tagged)) {
      if (!tag.column && EqualsIgnoreCase(tag.name, "layer")) return ToLower(tag.value);
    }
  }
  std::string text = ToLower(name.space + ' ' + name.name);
  std::ranges::replace_if(text, [](char c) { return c == '_' || c == '-' || c == '.'; }, ' ');
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (word == "bronze" || word == "silver" || word == "gold") return word;
  }
  return "";
}

}  // namespace

std::optional<Finding> FindSkippedLayer(Context& context, const Subject& subject) {
  if (LayerOf(context, subject) != "gold") return std::nullopt;
  LineageGraph graph(context.resolver);
  std::vector<const LineageNode*> readers = {&graph.NodeOf(subject)};
  std::set<std::string> bronze;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    for (const governance::Edge& edge : graph.Into(*readers[i])) {
      const LineageNode& source = graph.NodeAt(edge.source);
      if (!edge.is_current || !source.subject || !source.is_visible) continue;
      const std::string layer = LayerOf(context, *source.subject);
      if (layer == "bronze") bronze.insert(source.dataset.Label());
      if (layer.empty() && source.subject->entry.IsView() && std::ranges::count(readers, &source) == 0)
        readers.push_back(&source);
    }
  }
  if (bronze.empty()) return std::nullopt;
  return Finding{fmt::format("gold reads bronze directly: no silver table cleans the rows of {}",
                             fmt::join(bronze, ", ")),
                 "SHOW LINEAGE UPSTREAM OF " + subject.entry.name.ToString(), Finding::Cost::kChoice};
}

}  // namespace lochan::commands
