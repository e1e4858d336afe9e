// Reads Lochan's SQL. Table statements are parsed; queries and expressions pass through, respelled for the
// engine. No I/O. Errors are kSyntax, kLimit, or kUnsupported for a statement that Lochan knows but cannot
// run, and carry a line and column.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/parameters.h"
#include "sql/statement.h"

namespace lochan::sql {

// The lake's own catalog.
inline constexpr std::string_view kCatalogName = "lochan";

// Parses a statement at a time, so that those before a bad one still run. Borrows its arguments.
class ScriptParser {
 public:
  // Throws kInvalid if there are more positional parameters than `?`s, or some but too few.
  ScriptParser(std::string_view script, const Parameters& parameters);
  ~ScriptParser();

  // Nullopt at the end of the script.
  std::optional<Statement> Next();
  // Whether no statement is left, good or bad.
  bool AtEnd() const;
  // Where the statement that Next last returned begins.
  std::size_t StatementOffset() const;
  // That statement as it was typed, without its `;`.
  std::string_view StatementText() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Gives a name its schema, if it has none.
using Qualifier = std::function<Name(Name)>;

// A lone query, such as a view's. The engine looks for tables in the view's own schema, except those that
// may be named as in t.files, t.branch_x and table_changes('t'): these names go through `qualify`.
SqlText ParseQuery(std::string_view text, const Qualifier& qualify = {});
// A lone expression, such as a function's body. Offsets in it mean nothing in the running script.
std::string ParseExpression(std::string_view text);
// A lone dotted name, such as a command-line argument.
Name ParseName(std::string_view text);

// A lone condition in an argument of one of Spark's procedures, where double quotes hold a string.
SqlText ParseFilterArgument(std::string_view text);
// One of the two is empty: "zorder(a, b)", or "a DESC NULLS LAST, b".
struct OrderArgument {
  std::vector<Name> zorder = {};
  std::vector<SortTerm> terms = {};
};
OrderArgument ParseOrderArgument(std::string_view text);

// Whether it has a statement such as CREATE CREDENTIAL or ERASE, and so may not be shown or saved.
bool MayHoldSecret(std::string_view text);

// "line 3, column 14", then, unless the script may hold a secret, that line (a part, if it is long) with a
// caret under the place.
std::string DescribePosition(std::string_view script, std::size_t offset);

// How many `?`s it has.
std::size_t CountPlaceholders(std::string_view script);

// Whether the text ends with a `;` that is outside any string, name or comment. Never throws.
bool EndsStatement(std::string_view text);

// Whether it closes no bracket that it did not open, so that it stays one operand between brackets.
bool StaysInBrackets(std::string_view text);

// The engine's names have at most three parts, so it knows ns.t.files and ns.t.branch_x as ns."t$files" and
// ns."t$branch_x". lochan.ns.files and t.files stay as they are. The levels of a nested namespace become one
// part.
Name EngineName(const Name& name);

// A reference to the table with these name parts, as queries are respelled:
//   - it is the EngineName, with every part quoted;
//   - a namespace that the engine would take for a catalog of its own (temp, system, ...) gains "lochan".
SqlText TableReference(const Name& name);

}  // namespace lochan::sql
