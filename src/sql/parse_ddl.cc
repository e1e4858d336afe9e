// Statements that make, change and drop namespaces, tables and views, other than CREATE TABLE.
#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "sql/alterations.h"
#include "sql/contract_statement.h"
#include "sql/lineage_statement.h"
#include "sql/parse_access.h"
#include "sql/parse_discovery.h"
#include "sql/parse_refs.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

bool AcceptSchemaWord(Cursor& cursor) { return cursor.AcceptAny({"SCHEMA", "NAMESPACE", "DATABASE"}); }

// What other engines can CREATE, ALTER and DROP.
[[noreturn]] void FailAtOtherObject(const Cursor& cursor, std::string_view verb, std::string_view expected) {
  constexpr std::string_view kNoIndexes = "queries skip files by their partitions and statistics";
  constexpr std::string_view kUseCredential = "use CREATE OR REPLACE CREDENTIAL, or DROP CREDENTIAL";
  constexpr std::string_view kUseTable = "it is a table, so say TABLE";
  RefuseAny(cursor, fmt::format("{} ", verb),
            {{"MATERIALIZED VIEW", kUseTable},
             {"STREAMING TABLE", kUseTable},
             {"INDEX", kNoIndexes},
             {"UNIQUE INDEX", kNoIndexes},
             {"BRANCH", "use ALTER TABLE ... CREATE BRANCH, MERGE BRANCH or DROP BRANCH"},
             {"FUNCTION"},
             {"MACRO"},
             {"SEQUENCE"},
             {"TYPE"},
             {"CATALOG"},
             {"VOLUME"},
             {"CREDENTIAL", kUseCredential},
             {"SECRET", kUseCredential},
             {"PERSISTENT SECRET", kUseCredential},
             {"USER"},
             {"ROLE"},
             {"TOKEN"},
             {"EXPOSURE", "use CREATE OR REPLACE EXPOSURE"},
             {"SCHEMA"},
             {"NAMESPACE"},
             {"DATABASE"}});
  cursor.FailExpecting(expected);
}

CreateSchema ParseCreateSchema(Cursor& cursor) {
  CreateSchema schema;
  schema.if_not_exists = cursor.Accept("IF NOT EXISTS");
  schema.name = cursor.ExpectName("a schema's name");
  while (true) {
    if (cursor.Accept("COMMENT")) {
      schema.properties["comment"] = cursor.ExpectString("a comment");
    } else if (cursor.AcceptAny({"LOCATION", "MANAGED LOCATION"})) {
      schema.properties["location"] = cursor.ExpectString("a location");
    } else if (cursor.AcceptAny({"WITH DBPROPERTIES", "WITH PROPERTIES", "WITH"})) {
      ParseProperties(cursor, schema.properties);
    } else {
      return schema;
    }
  }
}

SetProperties ParseSetProperties(Cursor& cursor, Name table) {
  const Cursor start = cursor;
  SetProperties set{.table = std::move(table)};
  const auto read = [&set](Cursor& item) { ParseTableProperty(item, set.properties); };
  if (!cursor.Peek().Is("(")) {
    read(cursor);
    while (cursor.Accept(",")) read(cursor);
  } else if (!cursor.Accept("( )")) {
    cursor.ExpectEach(read);
  }
  if (set.properties.contains(kSortOrderProperty) || set.properties.contains(kIdentifiersProperty)) {
    start.Fail(ErrorCode::kInvalid, "the sort order and the identifier fields are not set as properties",
               "use ALTER TABLE ... WRITE ORDERED BY, or SET IDENTIFIER FIELDS");
  }
  return set;
}

UnsetProperties ParseUnsetProperties(Cursor& cursor, Name table) {
  UnsetProperties unset{.table = std::move(table)};
  unset.if_exists = cursor.Accept("IF EXISTS");
  cursor.ExpectEach([&unset](Cursor& item) { unset.keys.push_back(StandardKey(ParsePropertyKey(item))); });
  return unset;
}

void RefuseOtherAlterations(const Cursor& cursor) {
  RefuseAny(cursor, "ALTER TABLE ... ", {{"SET LOCATION"}, {"RECOVER PARTITIONS"}});
}

std::optional<ChangeMirror> AcceptMirrorChange(Cursor& cursor, const Name& table) {
  const bool drop = cursor.Accept("DROP FORMAT");
  if (!drop && !cursor.Accept("ADD FORMAT")) return std::nullopt;
  return ChangeMirror{table, ToLower(cursor.ExpectIdentifier("DELTA or ICEBERG")), drop};
}

Statement ParseAlterTable(Cursor& cursor) {
  const bool if_exists = cursor.Accept("IF EXISTS");
  Name table = cursor.ExpectName("a table's name");
  if (if_exists)
    RefuseAny(cursor, "ALTER TABLE IF EXISTS ... ",
              {{"RENAME TO"},
               {"ADOPT"},
               {"EXECUTE"},
               {"SET TBLPROPERTIES"},
               {"UNSET"},
               {"SET CONTRACT"},
               {"DROP CONTRACT"},
               {"ADD FORMAT"},
               {"DROP FORMAT"}});
  if (cursor.Accept("RENAME TO"))
    return Rename{.from = std::move(table), .to = cursor.ExpectName("a new name")};
  if (cursor.Accept("SET TBLPROPERTIES")) return ParseSetProperties(cursor, std::move(table));
  if (cursor.Accept("UNSET TBLPROPERTIES")) return ParseUnsetProperties(cursor, std::move(table));
  if (auto change = AcceptRefChange(cursor, table)) return *std::move(change);
  if (auto change = AcceptOwnerChange(cursor, {.name = table})) return *std::move(change);
  if (auto change = AcceptTagChange(cursor, {.name = table})) return *std::move(change);
  if (auto change = AcceptPolicyChange(cursor, table)) return *std::move(change);
  if (auto change = AcceptContractChange(cursor, table)) return *std::move(change);
  if (cursor.Accept("ADOPT")) return Adopt{std::move(table)};
  if (cursor.Accept("EXECUTE")) return ParseExecute(cursor, table);
  if (auto change = AcceptMirrorChange(cursor, table)) return *std::move(change);
  RefuseOtherAlterations(cursor);
  std::vector<Alteration> alterations = AcceptAlterations(cursor);
  if (alterations.empty())
    cursor.FailExpecting("ADD, DROP, RENAME, ALTER COLUMN, REPLACE, WRITE, SET or UNSET");
  const bool cascade = !cursor.Accept("RESTRICT") && cursor.Accept("CASCADE");
  return AlterTable{std::move(table), if_exists, std::move(alterations), cascade};
}

}  // namespace

IfExists AcceptIfNotExists(Cursor& cursor, IfExists otherwise) {
  if (otherwise == IfExists::kReplace && cursor.LooksAt("IF NOT EXISTS")) {
    cursor.Fail(ErrorCode::kSyntax, "REPLACE and IF NOT EXISTS contradict each other",
                "leave one of them out");
  }
  return cursor.Accept("IF NOT EXISTS") ? IfExists::kSkip : otherwise;
}

Statement ParseCreate(Cursor& cursor) {
  if (AcceptSchemaWord(cursor)) return ParseCreateSchema(cursor);
  const IfExists if_exists = cursor.Accept("OR REPLACE") ? IfExists::kReplace : IfExists::kFail;
  if (cursor.Accept("CREDENTIAL")) return ParseCreateCredential(cursor, if_exists);
  if (cursor.Accept("EXPOSURE")) return ParseCreateExposure(cursor, if_exists);
  if (auto create = AcceptCreateAccess(cursor, if_exists)) return *std::move(create);
  RefuseAny(cursor, "CREATE ", {{"GLOBAL", "use CREATE TEMPORARY VIEW"}});
  const bool temporary = cursor.AcceptAny({"TEMPORARY", "TEMP"});
  if (cursor.Accept("VIEW")) {
    CreateView view = ParseCreateView(cursor, if_exists);
    view.temporary = temporary;
    return view;
  }
  if (temporary) RefuseAny(cursor, "CREATE TEMPORARY ", {{"TABLE", "use CREATE TEMPORARY VIEW"}});
  if (!temporary && cursor.AcceptAny({"TABLE", "EXTERNAL TABLE"})) return ParseCreateTable(cursor, if_exists);
  FailAtOtherObject(cursor, if_exists == IfExists::kReplace ? "CREATE OR REPLACE" : "CREATE",
                    "TABLE, VIEW or SCHEMA");
}

Statement ParseDrop(Cursor& cursor) {
  if (cursor.Accept("CREDENTIAL")) return ParseDropCredential(cursor);
  if (cursor.Accept("EXPOSURE")) return ParseDropExposure(cursor);
  if (auto drop = AcceptDropAccess(cursor)) return *std::move(drop);
  if (AcceptSchemaWord(cursor)) {
    DropSchema drop;
    drop.if_exists = cursor.Accept("IF EXISTS");
    drop.name = cursor.ExpectName("a schema's name");
    drop.cascade = !cursor.Accept("RESTRICT") && cursor.Accept("CASCADE");
    return drop;
  }
  Drop drop{.kind = cursor.Peek().Is("view") ? Drop::Kind::kView : Drop::Kind::kTable};
  if (!cursor.AcceptAny({"TABLE", "VIEW", "MATERIALIZED VIEW", "STREAMING TABLE"}))
    FailAtOtherObject(cursor, "DROP", "TABLE, VIEW or SCHEMA");
  drop.if_exists = cursor.Accept("IF EXISTS");
  drop.name = cursor.ExpectName("a name");
  drop.purge = drop.kind == Drop::Kind::kTable && cursor.Accept("PURGE");
  RefuseAny(cursor, "DROP ... ", {{"CASCADE", "drop each view by its name"}});
  cursor.Accept("RESTRICT");
  return drop;
}

Statement ParseAlter(Cursor& cursor) {
  if (cursor.Accept("TABLE")) return ParseAlterTable(cursor);
  if (cursor.Accept("VIEW")) return ParseAlterView(cursor);
  if (AcceptSchemaWord(cursor)) return ParseAlterSchema(cursor);
  FailAtOtherObject(cursor, "ALTER", "TABLE, VIEW or SCHEMA");
}

Statement ParseTruncate(Cursor& cursor) {
  cursor.Accept("TABLE");
  Truncate truncate{.table = cursor.ExpectName("a table's name")};
  RefuseAny(cursor, "TRUNCATE ... ", {{"PARTITION", "use DELETE with a filter on the partition's columns"}});
  return truncate;
}

Statement ParseComment(Cursor& cursor) {
  cursor.Expect("ON");
  if (cursor.Accept("COLUMN")) return ParseColumnComment(cursor);
  if (cursor.Accept("VIEW")) return ParseViewComment(cursor);
  if (AcceptSchemaWord(cursor)) return ParseSchemaComment(cursor);
  if (!cursor.Accept("TABLE")) FailAtOtherObject(cursor, "COMMENT ON", "TABLE, VIEW, COLUMN or SCHEMA");
  Name table = cursor.ExpectName("a table's name");
  cursor.Expect("IS");
  if (cursor.Accept("NULL"))
    return UnsetProperties{.table = std::move(table), .keys = {"comment"}, .if_exists = true};
  return SetProperties{.table = std::move(table),
                       .properties = {{"comment", cursor.ExpectString("a comment")}}};
}

}  // namespace lochan::sql
