#include "sql/contract_statement.h"

namespace lochan::sql {
namespace {

using Kind = ContractStatement::Kind;

Statement Box(ContractStatement statement) {
  return std::make_shared<const ContractStatement>(std::move(statement));
}

Name ExpectTable(Cursor& cursor) {
  for (const char* word : {"OF", "TABLE"}) {
    if (cursor.Peek(1).IsName() && !cursor.Peek(1).Is("to")) cursor.Accept(word);
  }
  return cursor.ExpectName("a table's name");
}

std::string ExpectFile(Cursor& cursor) { return cursor.ExpectString("the name of a contract's file"); }

std::string AcceptObject(Cursor& cursor) {
  return cursor.Accept("OBJECT") ? cursor.ExpectString("the name of an object in the contract") : "";
}

}  // namespace

std::optional<Statement> AcceptContractChange(Cursor& cursor, const Name& table) {
  if (cursor.Accept("SET CONTRACT"))
    return Box({Kind::kSet, table, ExpectFile(cursor), AcceptObject(cursor)});
  // A column may have that name.
  if (cursor.Peek(2).IsAny({",", "."}) || !cursor.Accept("DROP CONTRACT")) return std::nullopt;
  return Box({.kind = Kind::kDrop, .table = table, .if_exists = cursor.Accept("IF EXISTS")});
}

Statement ParseExportContract(Cursor& cursor) {
  const Name table = ExpectTable(cursor);
  cursor.Expect("TO");
  return Box({.kind = Kind::kExport,
              .table = table,
              .file = ExpectFile(cursor),
              .overwrites = cursor.Accept("OVERWRITE")});
}

Statement ParseValidateContract(Cursor& cursor) { return Box({Kind::kValidate, ExpectTable(cursor)}); }

Show ParseShowContract(Cursor& cursor) {
  if (!cursor.Peek(1).IsName() || !cursor.Accept("CHANGES"))
    return {.kind = Show::Kind::kContract, .name = ExpectTable(cursor)};
  Show show{.kind = Show::Kind::kContractChanges, .name = ExpectTable(cursor)};
  cursor.Expect("TO");
  show.argument = ExpectFile(cursor);
  show.on = Securable{.name = Name{{AcceptObject(cursor)}}};
  return show;
}

}  // namespace lochan::sql
