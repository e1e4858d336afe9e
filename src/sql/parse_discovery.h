// The parsers of SEARCH, and of statements about tags and about what a schema is for. Pure.
#pragma once

#include <optional>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// Only with a string after it, so that a column or a table may have the name.
bool LooksAtSearch(const Cursor& cursor);
// From its first word.
Show ParseSearch(Cursor& cursor);
// From after SHOW TAGS.
Show ParseShowTags(Cursor& cursor);

// From after the word SCHEMA, in ALTER SCHEMA and COMMENT ON SCHEMA.
Statement ParseAlterSchema(Cursor& cursor);
Statement ParseSchemaComment(Cursor& cursor);

// These take nothing unless the statement is theirs. From after the name in an ALTER.
std::optional<Statement> AcceptTagChange(Cursor& cursor, const Securable& on);
// SET TAG ON and UNSET TAG ON, from the first word.
std::optional<Statement> AcceptLoneTagChange(Cursor& cursor);

}  // namespace lochan::sql
