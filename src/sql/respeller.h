// The inside of respell.h. It does not parse queries: it copies tokens, knows which clause it is in, and
// rewrites the few shapes that the engine would refuse. One thread at a time.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include "sql/cursor.h"
#include "sql/respell.h"
#include "sql/writer.h"

namespace lochan::sql {

// What a run of tokens is.
enum class Context : std::uint8_t {
  kAny,  // A query, or expressions.
  kTables,
  kKeywordArguments,  // As in extract(year FROM d), where FROM begins no clause.
};

class Respeller {
 public:
  explicit Respeller(TableWatcher watcher = {}) : watcher_(std::move(watcher)) {}

  void Respell(Cursor cursor, Context context = Context::kAny);
  // Respells the bracket that comes next, with what is inside it.
  void RespellGroup(Cursor& cursor, Context context = Context::kAny);

  const TableWatcher& Watcher() const { return watcher_; }
  Writer& Out() { return out_; }
  SqlText Finish() && { return std::move(out_).Finish(); }

 private:
  struct Clause;

  bool RespellInClause(Cursor& cursor, Clause& clause);
  void RespellNext(Cursor& cursor);
  bool RespellLiteral(Cursor& cursor);
  bool RespellOperator(Cursor& cursor);
  bool RespellWordOperator(Cursor& cursor);
  bool RespellDistribution(Cursor& cursor);
  bool RespellInterval(Cursor& cursor);

  TableWatcher watcher_;
  Writer out_;
};

// Each of these rewrites what comes next and returns true, or takes nothing and returns false.
// A call of a function that Spark spells or means otherwise, or a cast.
bool RespellCall(Cursor& cursor, Respeller& respeller);
// A table's name with its alias and time travel, a bracket, or a bare VALUES list, where a table is due.
bool RespellTable(Cursor& cursor, Respeller& respeller);
bool RespellLateralView(Cursor& cursor, Respeller& respeller);

// Whether something follows the time of day: Z, +02:00, UTC or Asia/Tokyo.
bool HasZone(std::string_view timestamp);

// Takes operands joined by arithmetic, which is as far as an expression can go with an alias right behind it.
Cursor TakeArithmetic(Cursor& cursor);

}  // namespace lochan::sql
