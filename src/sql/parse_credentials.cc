// CREATE CREDENTIAL and DROP CREDENTIAL.
#include "base/text.h"
#include "sql/properties.h"
#include "sql/statements.h"

namespace lochan::sql {

namespace {

Properties ParseOptions(Cursor& cursor) {
  Properties options;
  cursor.ExpectEach([&](Cursor& item) {
    const Cursor start = item;
    const std::string key = ToLower(item.ExpectIdentifier("an option, such as TYPE"));
    item.Accept("=");
    const bool is_flag = key == "read_only" && (item.AtEnd() || item.Peek().Is(","));
    if (!options.emplace(key, is_flag ? "true" : ParsePropertyValue(item)).second)
      start.Fail(ErrorCode::kSyntax, "this option is given twice");
  });
  return options;
}

}  // namespace

CreateCredential ParseCreateCredential(Cursor& cursor, IfExists if_exists) {
  CreateCredential create{.if_exists = AcceptIfNotExists(cursor, if_exists)};
  create.name = cursor.ExpectIdentifier("a credential's name");
  create.options = ParseOptions(cursor);
  return create;
}

Statement ParseAttach(Cursor& cursor) {
  cursor.AcceptAny({"DATABASE", "CATALOG"});
  Attach attach{.if_not_exists = cursor.Accept("IF NOT EXISTS")};
  attach.address = cursor.ExpectString("a catalog's address");
  cursor.Expect("AS");
  attach.name = cursor.ExpectIdentifier("a name for the catalog");
  attach.options = ParseOptions(cursor);
  return attach;
}

Statement ParseDetach(Cursor& cursor) {
  cursor.AcceptAny({"DATABASE", "CATALOG"});
  const bool if_exists = cursor.Accept("IF EXISTS");
  return Detach{.name = cursor.ExpectIdentifier("a catalog's name"), .if_exists = if_exists};
}

DropCredential ParseDropCredential(Cursor& cursor) {
  const bool if_exists = cursor.Accept("IF EXISTS");
  return {.name = cursor.ExpectIdentifier("a credential's name"), .if_exists = if_exists};
}

}  // namespace lochan::sql
