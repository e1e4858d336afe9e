// Who may do what in a lake. Plain values, which a catalog's ledger keeps as records.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/ledger.h"
#include "table/snapshot.h"

namespace lochan::governance {

// These always exist. Whoever opens a lake without naming a user is the first, who holds the second.
inline constexpr const char* kLakeOwner = "lake_owner";
inline constexpr const char* kAdminRole = "lake_admin";
inline constexpr const char* kPublicRole = "public";

enum class Right : std::uint8_t { kSelect, kModify, kCreate, kReadFiles, kWriteFiles };

// As GRANT spells it.
std::string_view RightName(Right right);
std::optional<Right> RightNamed(std::string_view name);

struct Securable {
  enum class Kind : std::uint8_t { kLake, kSchema, kTable, kLocation };

  Kind kind = Kind::kLake;
  // A schema's name as it is stored, the UUID of a table or view, or a canonical location.
  std::string key = {};

  auto operator<=>(const Securable&) const = default;
};

inline Securable TableWith(std::string uuid) { return {Securable::Kind::kTable, std::move(uuid)}; }
inline Securable SchemaNamed(std::string space) { return {Securable::Kind::kSchema, std::move(space)}; }

// Finds a column again after a rename, and in other versions of its table.
struct ColumnKey {
  FieldId id{};
  std::string stored_name;
  std::string name;  // When Lochan last saw it.
  // The columns whose place it has taken, oldest first.
  std::vector<std::pair<FieldId, std::string>> forebears = {};

  static ColumnKey Of(const Field& column) { return {column.id, column.StoredName(), column.name}; }
  // Null if the table has no such column.
  const Field* FindIn(const Snapshot& table) const;
  // The same, but a column that has taken its name counts, as one does after REPLACE.
  const Field* FindHeirIn(const Snapshot& table) const;
  // Makes it that of `column`, which it then finds besides those that it did.
  void PassTo(const Field& column);
};

struct Grant {
  std::string grantee;
  Right right = Right::kSelect;
  std::optional<ColumnKey> column = {};
};

// A function of some columns. A mask stands in for the first.
struct Policy {
  std::string function;  // Its key.
  std::vector<ColumnKey> columns;
};

// All that is said of one securable.
struct Terms {
  std::string owner = {};  // Empty for the lake's.
  std::vector<Grant> grants = {};
  std::vector<Policy> masks = {};
  std::optional<Policy> filter = {};
  // Folders besides its own whose files it was given, by one who could read them.
  std::set<std::string> borrowed = {};
  std::string place = {};  // Where a server has told the owner to make the table.

  bool HasPolicies() const { return filter || !masks.empty(); }
};

// A user or a role. They share their names, which are in lower case.
struct Party {
  bool is_role = false;
  std::set<std::string> roles = {};
};

struct Token {
  std::string user;
  std::string digest;
  std::int64_t created_ms = 0;
  std::int64_t expires_ms = 0;
};

struct Formula {
  std::vector<std::string> parameters;
  std::string body;  // An expression.
};

struct Function {
  std::string space;
  std::string name;
  Formula typed;
  Formula bound;  // The same, with other names for parameters that a column could be taken for.
  // Whether it reads no table and has no effect, so that the engine can fold it and catch its errors.
  bool is_pure = false;
};

std::string FunctionKey(const std::string& space, const std::string& name);

struct Rulebook {
  std::map<std::string, Party> parties = {{kLakeOwner, {.roles = {kAdminRole}}},
                                          {kAdminRole, {.is_role = true}},
                                          {kPublicRole, {.is_role = true}}};
  std::map<std::string, Token> tokens = {};  // By id.
  std::map<std::string, Function> functions = {};
  std::map<Securable, Terms> terms = {};
  bool was_served = false;
  // Whether the catalog has more than what is said of tables. Until then nothing is audited.
  bool is_stored = false;

  const Terms& TermsOf(const Securable& securable) const;
  // The party itself, and every role that it holds, directly or through others.
  std::set<std::string> NamesOf(const std::string& party) const;
};

bool IsBuiltIn(const std::string& party);

// Throws kCorrupt.
Rulebook FromRecords(const Records& records);
// Leaves alone those of kinds that it does not know.
void ToRecords(const Rulebook& rules, Records& records);
// For a copy that may be seen by others, or restored after a token was revoked.
Records WithoutTokens(Records records);

}  // namespace lochan::governance
