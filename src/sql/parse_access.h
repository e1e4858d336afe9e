// The parsers of statements about users, grants and policies. Pure.
#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// Each from after its first word.
Statement ParseGrant(Cursor& cursor);
Statement ParseRevoke(Cursor& cursor);

// These take nothing unless the statement is one of theirs. From after CREATE [OR REPLACE], DROP and SHOW.
std::optional<AccessStatement> AcceptCreateAccess(Cursor& cursor, IfExists if_exists);
std::optional<AccessStatement> AcceptDropAccess(Cursor& cursor);
std::optional<Show> AcceptShowAccess(Cursor& cursor);
// From after the name in an ALTER.
std::optional<AccessStatement> AcceptOwnerChange(Cursor& cursor, const Securable& of);
std::optional<SetPolicy> AcceptPolicyChange(Cursor& cursor, const Name& table);

}  // namespace lochan::sql
