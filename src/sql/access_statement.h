// Parsed statements about users, grants and policies. Plain values. Users and roles are named in lower case.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/name.h"

namespace lochan::sql {

struct Party {
  std::string name;
  std::optional<bool> is_role = {};  // If the statement says USER or ROLE.
};

struct Securable {
  enum class Kind : std::uint8_t { kCatalog, kSchema, kTable, kLocation };

  Kind kind = Kind::kTable;  // Views too.
  Name name = {};            // A location is its one part.
};

struct CreateParty {
  Party party;
  bool if_not_exists = false;
};

struct DropParty {
  Party party;
  bool if_exists = false;
};

// GRANT ROLE and REVOKE ROLE.
struct GrantRoles {
  bool revokes = false;
  std::vector<std::string> roles = {};
  std::vector<Party> members = {};
};

struct NamedRight {
  std::string name;  // In upper case: SELECT, MODIFY, CREATE, READ FILES, WRITE FILES or ALL.
  std::vector<Name> columns = {};
};

struct GrantRights {
  bool revokes = false;
  std::vector<NamedRight> rights = {};
  Securable on = {};
  std::vector<Party> grantees = {};
};

struct SetOwner {
  Securable of;
  Party owner;
};

struct CreateToken {
  std::string user;
  std::optional<std::int64_t> life_ms = {};
};

struct DropToken {
  std::string id;
};

struct CreateFunction {
  Name name;
  IfExists if_exists = IfExists::kFail;
  std::vector<std::string> parameters = {};
  std::vector<std::string> types = {};  // Of those, as the engine spells them.
  std::string body = {};                // An expression, as typed.
};

struct DropFunction {
  Name name;
  bool if_exists = false;
};

// SET or DROP, of a MASK or a ROW FILTER.
struct SetPolicy {
  Name table;
  bool is_mask = false;
  std::optional<Name> function = {};  // Nullopt drops it.
  std::vector<Name> columns = {};     // A mask's own comes first.
};

using AccessStatement = std::variant<CreateParty, DropParty, GrantRoles, GrantRights, SetOwner, CreateToken,
                                     DropToken, CreateFunction, DropFunction, SetPolicy>;

}  // namespace lochan::sql
