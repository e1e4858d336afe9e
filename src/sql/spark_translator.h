// The parser behind TranslateSparkQuery. Each method takes a phrase from the front of a cursor, and returns
// it in Lochan's SQL. For one thread.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/cursor.h"

namespace lochan::sql {

class SparkTranslator {
 public:
  explicit SparkTranslator(std::string_view default_catalog) : default_catalog_(default_catalog) {}

  // All of the cursor.
  std::string WholeQuery(Cursor cursor);
  // All of the cursor, which may have no aggregate and no subquery.
  std::string WholeRowExpression(Cursor cursor);
  // Whether anything so far depends on the current date or time.
  bool ReadsClock() const { return reads_clock_; }
  // Whether nothing so far is known to give a number another type than it has in Spark.
  bool KeepsTypes() const { return keeps_types_; }

 private:
  using Phrase = std::string (SparkTranslator::*)(Cursor&);

  // An expression, and whether it is a literal, which takes its type from its place.
  struct Operand {
    std::string text;
    bool is_literal = false;
  };

  // In spark_query.cc.
  std::string CommonTable(Cursor& cursor);
  std::string QueryTerm(Cursor& cursor);
  std::string Select(Cursor& cursor);
  std::string SelectItem(Cursor& cursor);
  std::string Joins(Cursor& cursor, bool selects_all);
  std::string Source(Cursor& cursor);
  std::string SortKey(Cursor& cursor);
  std::string Window(Cursor cursor);
  std::string List(Cursor& cursor, Phrase item);
  std::string Name(Cursor& cursor);

  // In spark_expression.cc.
  std::string Expression(Cursor& cursor);
  std::string Negation(Cursor& cursor);
  std::string Test(Cursor& cursor);
  Operand Sum(Cursor& cursor);
  Operand Product(Cursor& cursor);
  Operand Factor(Cursor& cursor);
  Operand Primary(Cursor& cursor);
  std::string Column(Cursor& cursor);
  std::string Case(Cursor& cursor);
  std::string Cast(Cursor cursor);
  std::string Call(Cursor& cursor);
  std::string Aggregate(const std::string& name, Cursor arguments, Cursor& cursor);
  static std::string Compared(const Operand& operand);

  std::string_view default_catalog_;
  std::vector<std::string> common_tables_;  // Those in scope.
  int depth_ = 0;
  bool is_of_one_row_ = false;
  bool reads_clock_ = false;
  bool keeps_types_ = true;
};

// Throws kUnsupported, naming `what`, or else the next token.
[[noreturn]] void RefuseSpark(const Cursor& cursor, std::string_view what = {});
// Throws likewise unless the cursor is at its end.
void RequireEndOfSpark(const Cursor& cursor);

// `value`, which is refused when the query is bound unless it is of one of `kinds`: see
// engine/duck/spark_meaning.h.
std::string Guarded(const std::string& value, std::string_view kinds, std::string_view operation);

// In spark_calls.cc. A call of a function that is not an aggregate. `name` is in lower case, and `at` is the
// call.
std::string SparkScalarCall(const std::string& name, std::vector<std::string> arguments, const Cursor& at);
// `type` is all of the cursor.
std::string SparkCast(const std::string& value, Cursor type);

// In spark_regex.cc. Whether a part of `subject` matches. Both have been translated.
std::string SparkRegexTest(const std::string& subject, std::string_view pattern, const Cursor& at);

}  // namespace lochan::sql
