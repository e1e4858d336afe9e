// The routes that list what a recipient has been granted.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "server/sharing/routes.h"

namespace lochan::server {
namespace {

using governance::Filed;
using governance::ReadCards;
using governance::Share;
using governance::SharedTable;
// JSON, by the text that orders it.
using Items = std::map<std::string, std::string>;

constexpr std::int64_t kMaxPageItems = 1000;

// A token holds the key of the next item, so no change to the list makes a page skip or repeat another.
HttpResponse PageOf(const ShareCall& call, std::string_view list, const Items& items) {
  const std::string purpose = ToLower(fmt::format("{} {}", list, fmt::join(call.Names(), "/")));
  const std::optional<Sealed> start = call.Unseal("pageToken", purpose, 1);
  const std::int64_t count = std::min(call.Count("maxResults").value_or(kMaxPageItems), kMaxPageItems);
  std::vector<std::string> shown;
  auto next = start ? items.lower_bound(start->at(0)) : items.begin();
  for (; next != items.end() && std::ssize(shown) < count; ++next) shown.push_back(next->second);
  const std::string more =
      next == items.end()
          ? ""
          : fmt::format(R"(,"nextPageToken":"{}")", Seal(call.Token().signing_key, purpose, {next->first}));
  return {.body = fmt::format(R"({{"items":[{}]{}}})", fmt::join(shown, ","), more),
          .content_type = "application/json; charset=utf-8"};
}

std::string ShareJson(const Share& share) {
  return fmt::format(R"({{"name":{},"id":"{}"{}}})", Quoted(share.name), share.id,
                     share.comment.empty() ? "" : R"(,"comment":)" + Quoted(share.comment));
}

std::pair<Share, std::vector<SharedTable>> TablesOfShare(ShareCall& call) {
  return ReadCards(call.GetCatalog(), [&](const Drawers& drawers) {
    const Share share = call.RequireShare(drawers, call.Names().at(0));
    return std::pair(share, Filed<SharedTable>::Under(drawers, share.name));
  });
}

}  // namespace

HttpResponse ListShares(ShareCall& call) {
  Items items;
  call.GetCatalog().GetLedger().Cards().Read([&](const Drawers& drawers) {
    for (const auto& grant : Filed<governance::ShareGrant>::Under(drawers, call.Token().recipient)) {
      if (const auto share = Filed<Share>::Find(drawers, grant.share)) items[share->name] = ShareJson(*share);
    }
  });
  return PageOf(call, "shares", items);
}

HttpResponse GetShare(ShareCall& call) {
  const Share share = ReadCards(call.GetCatalog(), [&](const Drawers& drawers) {
    return call.RequireShare(drawers, call.Names().at(0));
  });
  return {.body = fmt::format(R"({{"share":{}}})", ShareJson(share)),
          .content_type = "application/json; charset=utf-8"};
}

HttpResponse ListSharedSchemas(ShareCall& call) {
  Items items;
  for (const SharedTable& table : TablesOfShare(call).second) {
    items.emplace(ToLower(table.alias.space),
                  fmt::format(R"({{"name":{},"share":{}}})", Quoted(table.alias.space), Quoted(table.share)));
  }
  return PageOf(call, "schemas", items);
}

HttpResponse ListSharedTables(ShareCall& call) {
  const auto [share, tables] = TablesOfShare(call);
  const std::vector<std::string>& names = call.Names();
  Items items;
  for (const SharedTable& table : tables) {
    if (names.size() > 1 && !EqualsIgnoreCase(table.alias.space, names[1])) continue;
    items[table.Place().name] =
        fmt::format(R"({{"name":{},"schema":{},"share":{},"shareId":"{}","accessModes":["url"]}})",
                    Quoted(table.alias.name), Quoted(table.alias.space), Quoted(share.name), share.id);
  }
  if (names.size() > 1 && items.empty())
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("share {} has no schema {}", share.name, names[1])});
  return PageOf(call, "tables", items);
}

}  // namespace lochan::server
