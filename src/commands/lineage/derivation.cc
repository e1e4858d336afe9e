#include "commands/lineage/derivation.h"

#include <algorithm>

#include "commands/load/source_file.h"
#include "sql/excluded_columns.h"
#include "storage/location.h"
#include "table/transaction.h"

namespace lochan::commands {
namespace {

std::optional<OpenTable> FindResolved(Resolver& resolver, const std::string& label) {
  if (const auto pinned = resolver.Pinned().find(label); pinned != resolver.Pinned().end())
    return pinned->second;
  Transaction* transaction = resolver.GetTransaction();
  if (transaction == nullptr || !transaction->Members().contains(label)) return std::nullopt;
  const Transaction::Member& member = transaction->Members().at(label);
  return OpenTable{label, member.name, member.table, member.base};
}

governance::Dataset TableOrPlace(Context& context, const std::string& address) {
  const std::optional<Subject> table = governance::FindTableAt(context.catalog, address);
  return table ? governance::DatasetOf(*table) : governance::DatasetAt(address);
}

bool Recomputes(const governance::ColumnLink& link) {
  return link.bearing > Bearing::kCopy || (link.bearing == Bearing::kCopy && link.source != link.target);
}

}  // namespace

governance::Dataset DatasetOf(Context& context, const OpenTable& table) {
  const std::string& folder = table.table->Location();
  if (table.name) {
    return governance::DatasetOf({.entry = CatalogEntry{*table.name, &table.table->GetFormat()},
                                  .uuid = table.table->Uuid(),
                                  .folder = folder,
                                  .is_attached = context.catalog.IsAttached(*table.name)});
  }
  // By its place, since a table that is named by its path may claim any UUID.
  return TableOrPlace(context, folder);
}

Derivation::Derivation(Context& context, const OpenTable& target) : context_(context) {
  traced_[{engine::Source::Kind::kTable, target.label}].emplace();
}

void Derivation::Add(const engine::Trace& trace, std::span<const Field> columns, std::size_t first) {
  if (skips_queries_) return;
  for (const auto& [source, version] : trace.sources) InputOf(source, version);
  for (const auto& [source, column] : trace.reads) {
    if (governance::Input* input = InputOf(source, {})) input->reads.insert(column);
  }
  for (std::size_t i = 0; i < columns.size() && first + i < trace.columns.size(); ++i) {
    for (const auto& [origin, bearing] : trace.columns[first + i]) {
      if (governance::Input* input = InputOf(origin.source, {}))
        input->links.push_back({columns[i].name, origin.column, bearing});
    }
  }
}

void Derivation::AddUntraced(const engine::Trace& trace) {
  for (const auto& [source, version] : trace.sources) {
    if (governance::Input* input = InputOf(source, version)) input->tells_columns = false;
  }
}

void Derivation::Declare(const governance::Dataset& source, std::span<const Field> columns,
                         std::optional<std::int64_t> version) {
  SkipQueries();
  governance::Input& input = making_.inputs.emplace_back(source, version, !columns.empty());
  for (const Field& column : columns) input.links.push_back({column.name, column.name});
}

void Derivation::NoteText(std::string_view query) { excluded_ = sql::ExcludedColumns(query); }

void Derivation::FollowColumns(const Schema& before, const Schema& after) {
  for (const Field& column : before.columns) {
    if (std::ranges::count(after.columns, column.name, &Field::name) > 0) continue;
    const Field* renamed = after.FindField(column.id);
    making_.renamings[column.name] = renamed != nullptr ? renamed->name : "";
  }
}

bool Derivation::IsNews() const {
  const auto is_news = [](const auto& traced) {
    const std::optional<governance::Input>& input = traced.second;
    return input && (!input->source.id.empty() || std::ranges::any_of(input->links, Recomputes));
  };
  return !making_.inputs.empty() || making_.effect != governance::Making::Effect::kAdds ||
         !making_.renamings.empty() || std::ranges::any_of(traced_, is_news);
}

governance::Making Derivation::Of(governance::Dataset target) const {
  governance::Making making = making_;
  for (const auto& [source, input] : traced_) {
    if (!input) continue;
    if (!input->source.id.empty() && input->source.id != target.id) {
      making.inputs.emplace_back(*input).reads.insert(excluded_.begin(), excluded_.end());
      continue;
    }
    // What a step reads of its own table, or keeps beside that, has come from its sources.
    if (making.tie != governance::Tie::kRows || input->links.empty()) continue;
    if (making.effect == governance::Making::Effect::kReplaces)
      making.effect = governance::Making::Effect::kAdds;
    for (const governance::ColumnLink& link : input->links) {
      if (Recomputes(link)) making.recomputed.insert(link.target);
    }
  }
  making.target = std::move(target);
  return making;
}

governance::Input* Derivation::InputOf(const engine::Source& source, std::optional<std::int64_t> version) {
  const auto [place, is_new] = traced_.try_emplace(source);
  std::optional<governance::Input>& input = place->second;
  if (is_new) input = Identify(source);
  if (input && version) input->version = version;
  return input ? &*input : nullptr;
}

std::optional<governance::Input> Derivation::Identify(const engine::Source& source) const {
  using Kind = engine::Source::Kind;
  if (source.kind == Kind::kTable) {
    const std::optional<OpenTable> table = FindResolved(context_.resolver, source.name);
    if (!table) return std::nullopt;
    const std::optional<VersionId> version = table->snapshot->Version();
    return governance::Input{DatasetOf(context_, *table),
                             version ? std::optional(fmt::underlying(*version)) : std::nullopt};
  }
  if (source.kind == Kind::kView) {
    const std::vector<TableName>& views = context_.resolver.ViewsRead();
    const auto name = std::ranges::find(views, source.name, &TableName::ToString);
    const std::optional<Subject> view = name == views.end() ? std::nullopt : context_.catalog.Examine(*name);
    return view ? std::optional(governance::Input{governance::DatasetOf(*view)}) : std::nullopt;
  }
  const bool is_uri = source.name.find("://") != std::string::npos;
  return governance::Input{
      TableOrPlace(context_, load::Printable(is_uri ? source.name : NormalizeLocation(source.name)))};
}

}  // namespace lochan::commands
