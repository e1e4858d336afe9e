#include "sql/parse_refs.h"

#include <chrono>
#include <string>

#include "sql/statements.h"

namespace lochan::sql {
namespace {

std::string ExpectRefName(Cursor& cursor) {
  const Cursor start = cursor;
  std::string name =
      cursor.Peek().IsString() ? cursor.ExpectString("a name") : cursor.ExpectIdentifier("a name");
  if (name.empty()) start.FailExpecting("a name");
  return name;
}

std::string ExpectVersion(Cursor& cursor) {
  if (cursor.Peek().IsString()) return cursor.ExpectString("a version");
  const std::string sign = cursor.Accept("-") ? "-" : "";
  if (cursor.Peek().Digits().empty()) cursor.FailExpecting("a snapshot id");
  std::string_view digits = cursor.Take().Digits();
  if (digits.ends_with('L') || digits.ends_with('l')) digits.remove_suffix(1);
  return sign + std::string(digits);
}

std::int32_t ExpectPositive(Cursor& cursor) {
  constexpr std::string_view kWanted = "a whole number from 1 to 2147483647";
  const Cursor start = cursor;
  const std::int32_t number = cursor.ExpectInteger(kWanted);
  if (number < 1) start.FailExpecting(kWanted);
  return number;
}

std::int64_t ExpectAgeMs(Cursor& cursor) {
  const auto times = [count = ExpectPositive(cursor)](std::chrono::milliseconds unit) {
    return (unit * count).count();
  };
  if (cursor.AcceptAny({"DAYS", "DAY"})) return times(std::chrono::days(1));
  if (cursor.AcceptAny({"HOURS", "HOUR"})) return times(std::chrono::hours(1));
  if (cursor.AcceptAny({"MINUTES", "MINUTE"})) return times(std::chrono::minutes(1));
  cursor.FailExpecting("DAYS, HOURS or MINUTES");
}

void ParseSnapshotRetention(Cursor& cursor, PutRef& put) {
  if (cursor.Peek(1).IsAny({"snapshots", "snapshot"})) {
    put.min_versions = ExpectPositive(cursor);
    cursor.Take();
    if (cursor.AtEnd()) return;
  }
  put.max_version_age_ms = ExpectAgeMs(cursor);
}

PutRef ParsePutRef(Cursor& cursor, PutRef put) {
  put.if_exists = AcceptIfNotExists(cursor, put.if_exists);
  put.name = ExpectRefName(cursor);
  if (cursor.Accept("AS OF VERSION")) put.version = ExpectVersion(cursor);
  if (cursor.Accept("RETAIN")) put.max_age_ms = ExpectAgeMs(cursor);
  if (put.is_tag && cursor.LooksAt("WITH SNAPSHOT RETENTION"))
    cursor.Fail(ErrorCode::kSyntax, "a tag keeps only its one snapshot", "leave out WITH SNAPSHOT RETENTION");
  if (cursor.Accept("WITH SNAPSHOT RETENTION")) ParseSnapshotRetention(cursor, put);
  return put;
}

}  // namespace

std::optional<Statement> AcceptRefChange(Cursor& cursor, const Name& table) {
  if (cursor.Accept("MERGE BRANCH")) return MergeBranch{.table = table, .branch = ExpectRefName(cursor)};

  Cursor rest = cursor;
  const bool drops = rest.Accept("DROP");
  const bool creates = !drops && rest.Accept("CREATE");
  const bool replaces = !drops && rest.Accept(creates ? "OR REPLACE" : "REPLACE");
  const bool is_tag = rest.Peek().Is("tag");
  // DROP tag, with nothing after it, drops a column.
  if (!(drops || creates || replaces) || !rest.AcceptAny({"BRANCH", "TAG"}) || (drops && rest.AtEnd()))
    return std::nullopt;
  cursor = rest;
  if (drops) {
    return DropRef{.table = table,
                   .is_tag = is_tag,
                   .if_exists = cursor.Accept("IF EXISTS"),
                   .name = ExpectRefName(cursor)};
  }
  return ParsePutRef(cursor, {.table = table,
                              .is_tag = is_tag,
                              .if_exists = replaces ? IfExists::kReplace : IfExists::kFail,
                              .must_exist = !creates});
}

}  // namespace lochan::sql
