// Parsed statements about shares and recipients, which are named in lower case. Plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "sql/access_statement.h"
#include "sql/name.h"

namespace lochan::sql {

struct ShareOrRecipient {
  std::string name;
  bool is_share = true;
};

struct TokenTerms {
  std::optional<std::string> profile = {};  // The file to write.
  std::optional<std::string> endpoint = {};
  std::optional<std::int64_t> life_ms = {};
  std::int64_t old_life_ms = 0;  // Of the token that it replaces.
};

struct CreateShare {
  std::string name;
  bool if_not_exists = false;
  std::string comment = {};
};

struct CreateRecipient {
  std::string name;
  bool if_not_exists = false;
  std::string comment = {};
  TokenTerms terms = {};
};

struct RotateToken {
  std::string recipient;
  TokenTerms terms = {};
};

// Changes those of its parts that are given.
struct AlterSharing {
  ShareOrRecipient of;
  std::optional<std::string> new_name = {};
  std::optional<Party> owner = {};
  std::optional<std::string> comment = {};
  std::optional<std::string> endpoint = {};
};

struct DropSharing {
  ShareOrRecipient of;
  bool if_exists = false;
};

// A table that the share holds already keeps what is not given.
struct ShareTable {
  std::string share;
  Name table;
  std::optional<Name> alias = {};
  std::optional<bool> with_history = {};
  std::optional<std::string> comment = {};
  bool must_exist = false;
};

struct UnshareTable {
  std::string share;
  Name table;                 // As the lake or the share calls it.
  bool prefers_lake = false;  // Where the two call different tables so.
};

struct GrantShare {
  std::string share;
  std::string recipient;
  bool revokes = false;
};

struct SharingStatement {
  std::variant<CreateShare, CreateRecipient, RotateToken, AlterSharing, DropSharing, ShareTable, UnshareTable,
               GrantShare>
      kind;
};

}  // namespace lochan::sql
