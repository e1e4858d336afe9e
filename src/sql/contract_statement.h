// The statements about data contracts, and their parser. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "sql/cursor.h"

namespace lochan::sql {

struct ContractStatement {
  enum class Kind : std::uint8_t { kSet, kDrop, kExport, kValidate };

  Kind kind = Kind::kSet;
  Name table;
  std::string file = {};
  std::string object = {};  // Which one of the file's, if the statement says.
  bool if_exists = false;
  bool overwrites = false;
};

// From after the name in ALTER TABLE.
std::optional<Statement> AcceptContractChange(Cursor& cursor, const Name& table);
// From after the word CONTRACT.
Statement ParseExportContract(Cursor& cursor);
Statement ParseValidateContract(Cursor& cursor);
// For the changes, `argument` is the file and `on` names the object.
Show ParseShowContract(Cursor& cursor);

}  // namespace lochan::sql
