// Who outside the lake may read which of its tables. Plain values, each a card in the catalog's cabinet.
// Shares and recipients are named in lower case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "catalog/cabinet.h"
#include "governance/warden.h"

namespace lochan::governance {

struct Share {
  static constexpr std::string_view kDrawer = "shares";

  std::string name;
  std::string id = {};
  std::string owner = {};
  std::string comment = {};
  std::int64_t created_ms = 0;

  Card Place() const { return {.key = name}; }
};

struct SharedTable {
  static constexpr std::string_view kDrawer = "shared-tables";

  std::string share;
  TableName alias = {};                 // What recipients call it.
  TableName source = {};                // Where it was last seen.
  std::vector<std::string> uuids = {};  // Its own, and those of the tables that replaced it.
  bool with_history = false;
  std::string sharer = {};
  std::string comment = {};
  std::int64_t added_ms = 0;

  static std::string NameOf(const TableName& alias) { return ToLower(alias.space + '.' + alias.name); }
  Card Place() const { return {.key = share, .name = NameOf(alias)}; }
};

struct Recipient {
  static constexpr std::string_view kDrawer = "recipients";

  std::string name;
  std::string owner = {};
  std::string comment = {};
  std::string endpoint = {};  // May be empty.
  std::int64_t created_ms = 0;

  Card Place() const { return {.key = name}; }
};

struct ShareGrant {
  static constexpr std::string_view kDrawer = "share-grants";

  std::string recipient;
  std::string share;

  Card Place() const { return {.key = recipient, .name = share}; }
};

struct RecipientToken {
  static constexpr std::string_view kDrawer = "local/recipient-tokens";

  std::string id;
  std::string recipient = {};
  std::string digest = {};
  // For the URLs and page tokens that its bearer is given, which so end with it. The bearer never sees it.
  std::string signing_key = {};
  std::int64_t expires_ms = 0;

  Card Place() const { return {.key = id}; }
};

// The number by which recipients know one version of a table. See commands/sharing/versions.h.
struct VersionAnchor {
  static constexpr std::string_view kDrawer = "shared-versions";

  std::string uuid;
  std::int64_t number = 0;
  std::int64_t version = 0;  // Means nothing if the number is 0.

  Card Place() const { return {.key = uuid}; }
  bool operator==(const VersionAnchor&) const = default;
};

// For each of the types above. Lists are sorted by the cards' places. Reading throws kCorrupt.
template <typename Kind>
struct Filed {
  static std::optional<Kind> Find(const Drawers& drawers, std::string_view key, std::string_view name = "");
  static std::vector<Kind> Under(const Drawers& drawers, std::string_view key);
  static std::vector<Kind> All(const Drawers& drawers);
  static void Put(Drawers& drawers, const Kind& value);
  static void Remove(Drawers& drawers, const Kind& value);
};

// Calls `read` on one state of the catalog's cabinet, and gives its result.
template <typename Read>
auto ReadCards(Catalog& catalog, const Read& read) {
  std::optional<std::invoke_result_t<Read, const Drawers&>> result;
  catalog.GetLedger().Cards().Read([&](const Drawers& drawers) { result.emplace(read(drawers)); });
  return *std::move(result);
}

// Returns the token, of which the cabinet keeps only a digest.
std::string AddRecipientToken(Drawers& drawers, const std::string& recipient, std::int64_t expires_ms);
// Expired or not.
std::optional<RecipientToken> FindRecipientToken(const Drawers& drawers, const std::string& text);

// Nullopt if it is gone. It looks through the whole catalog if the table has been renamed.
std::optional<Subject> FindSource(Catalog& catalog, const SharedTable& table);
// Throws kDenied unless the table's files may be handed out on the word of `sharer`, by the rules of now.
void RequireShareable(const Warden& sharer, const Subject& table, const std::string& label);

// The names of the shares that hold the table, sorted.
std::vector<std::string> SharesHolding(Catalog& catalog, const std::string& uuid);
bool HasSharedTables(Catalog& catalog);
// Before the name of a table passes to one with another UUID.
void ShareHeir(Catalog& catalog, const std::string& uuid, const std::string& heir_uuid);
// After a table has been dropped.
void Unshare(Catalog& catalog, const std::string& uuid);
// Throws kInvalid if the party owns a share or a recipient.
void RequireNoSharing(Catalog& catalog, const std::string& party);

}  // namespace lochan::governance
