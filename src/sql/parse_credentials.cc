// CREATE CREDENTIAL and DROP CREDENTIAL.
#include "base/text.h"
#include "sql/properties.h"
#include "sql/statements.h"

namespace lochan::sql {

CreateCredential ParseCreateCredential(Cursor& cursor, IfExists if_exists) {
  CreateCredential create{.if_exists = AcceptIfNotExists(cursor, if_exists)};
  create.name = cursor.ExpectIdentifier("a credential's name");
  cursor.ExpectEach([&](Cursor& item) {
    const Cursor start = item;
    const std::string key = ToLower(item.ExpectIdentifier("an option, such as TYPE"));
    item.Accept("=");
    if (!create.options.emplace(key, ParsePropertyValue(item)).second)
      start.Fail(ErrorCode::kSyntax, "this option is given twice");
  });
  return create;
}

DropCredential ParseDropCredential(Cursor& cursor) {
  const bool if_exists = cursor.Accept("IF EXISTS");
  return {.name = cursor.ExpectIdentifier("a credential's name"), .if_exists = if_exists};
}

}  // namespace lochan::sql
