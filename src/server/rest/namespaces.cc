#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/ddl/ddl.h"
#include "server/request_text.h"
#include "server/rest/routes.h"

namespace lochan::server {
namespace {

// Of a namespace with a dot inside a level, which its stored name cannot tell from two levels.
constexpr const char* kLevelsKey = "lochan.levels";

std::string TextsJson(const Levels& levels) { return iceberg::JsonArray(levels, Quoted); }

HttpResponse Described(const Levels& levels, Properties properties) {
  properties.erase("exists");
  properties.erase(kLevelsKey);
  return {.body = fmt::format(R"({{"namespace":{},"properties":{}}})", TextsJson(levels),
                              TextMapJson(properties))};
}

// As JSON, by their last levels.
std::map<std::string, std::string> ChildrenOf(Call& call, const Levels& parent) {
  std::map<std::string, std::string> children;
  for (const std::string& space : call.GetCatalog().ListNamespaces()) {
    Levels levels = LevelsOf(call.GetCatalog(), space);
    if (levels.size() <= parent.size() ||
        !std::ranges::equal(parent, std::span(levels).first(parent.size()), EqualsIgnoreCase) ||
        !call.Warden().SeesNamespace(space))
      continue;
    levels.resize(parent.size() + 1);
    children.emplace(levels.back(), TextsJson(levels));
  }
  return children;
}

// Another engine may have made a namespace without those above it. Nullopt for one of these.
std::optional<std::string> RequireExisting(Call& call, const Levels& levels) {
  if (!call.GetCatalog().FindNamespace(Call::Joined(levels)) && !ChildrenOf(call, levels).empty())
    return std::nullopt;
  return call.RequireNamespace(Call::Joined(levels));
}

void Create(Call& call, const Levels& levels, Properties properties) {
  const auto has_dot = [](const std::string& level) { return level.find('.') != std::string::npos; };
  properties.erase(kLevelsKey);
  if (std::ranges::any_of(levels, has_dot)) properties[kLevelsKey] = TextsJson(levels);
  call.Keep(
      [&](const governance::Steward& steward) { steward.CreateNamespace(Call::Joined(levels), properties); });
}

}  // namespace

Levels LevelsOf(Catalog& catalog, const std::string& space) {
  if (space.find('.') == std::string::npos) return {space};
  const Properties properties = catalog.NamespaceProperties(space);
  if (!properties.contains(kLevelsKey)) return SplitAt(space, '.');
  return Call::LevelsIn(iceberg::JsonDocument(properties.at(kLevelsKey), kLevelsKey).Root());
}

HttpResponse ListNamespaces(Call& call) {
  const Levels parent = SplitAt(call.Parameter("parent").value_or(""), '\x1F');
  if (!parent.empty()) RequireExisting(call, parent);
  return call.Page("namespaces", ChildrenOf(call, parent));
}

HttpResponse CreateNamespace(Call& call) {
  const auto [levels, properties] = call.ReadingBody([](const Json& body) {
    return std::pair(Call::LevelsIn(body.At("namespace")), body.TextMapOf("properties"));
  });
  const std::string space = Call::Joined(levels);
  call.Note(DisplayName(space));
  if (levels.empty() || std::ranges::any_of(levels, &std::string::empty) ||
      space.find('\x1F') != std::string::npos)
    throw BadRequest("a namespace needs at least one level, and none may be empty");
  commands::CheckNamespaceName(space);
  call.Warden().RequireNewNamespace(space, properties);
  if (call.GetCatalog().FindNamespace(space))
    throw Refusal(409, "AlreadyExistsException", "Namespace already exists: " + space);
  for (auto end = levels.begin() + 1; end != levels.end(); ++end) {
    const Levels above(levels.begin(), end);
    if (!call.GetCatalog().FindNamespace(Call::Joined(above))) Create(call, above, {});
  }
  Create(call, levels, properties);
  return Described(levels, properties);
}

HttpResponse LoadNamespace(Call& call) {
  const std::optional<std::string> space = RequireExisting(call, call.PathLevels());
  return Described(call.PathLevels(), space ? call.GetCatalog().NamespaceProperties(*space) : Properties());
}

HttpResponse NamespaceExists(Call& call) {
  RequireExisting(call, call.PathLevels());
  return NoContent();
}

HttpResponse DropNamespace(Call& call) {
  const std::string space = call.RequireNamespace(call.PathName().space);
  call.Warden().RequireOwner(space);
  const auto is_below = [&](const std::string& other) { return IsBelow(other, space); };
  if (!call.GetCatalog().List(space).empty() ||
      std::ranges::any_of(call.GetCatalog().ListNamespaces(), is_below))
    throw Refusal(409, "NamespaceNotEmptyException", fmt::format("Namespace {} is not empty", space));
  call.Keep([&](const governance::Steward& steward) { steward.DropNamespace(space); });
  return NoContent();
}

HttpResponse UpdateProperties(Call& call) {
  const std::string space = call.RequireNamespace(call.PathName().space);
  call.Warden().RequireOwner(space);
  std::vector<std::string> removals;
  const Properties updates = call.ReadingBody([&](const Json& body) {
    for (const Json& key : body.ItemsOf("removals")) removals.push_back(key.Text());
    return body.TextMapOf("updates");
  });
  if (std::ranges::any_of(removals, [&](const std::string& key) { return updates.contains(key); }))
    throw Refusal(422, "UnprocessableEntityException", "a property cannot be both removed and set");
  if (updates.contains(kLevelsKey)) throw BadRequest(fmt::format("{} is the server's own", kLevelsKey));
  if (updates.contains("location"))
    call.Warden().RequireFiles(governance::Right::kWriteFiles, updates.at("location"));

  std::vector<std::string> updated;
  std::vector<std::string> removed;
  std::vector<std::string> missing;
  call.GetCatalog().AlterNamespace(space, [&](Properties& properties) {
    for (const std::string& key : removals) (properties.erase(key) > 0 ? removed : missing).push_back(key);
    for (const auto& [key, value] : updates) {
      properties[key] = value;
      updated.push_back(key);
    }
  });
  return {.body = fmt::format(R"({{"updated":{},"removed":{},"missing":{}}})", TextsJson(updated),
                              TextsJson(removed), TextsJson(missing))};
}

}  // namespace lochan::server
