// A record is first unwrapped: the row's columns come to stand beside what the record says of them. The
// user's conditions see both.
#include "commands/pipelines/change_events.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commands/count_rows.h"
#include "commands/history/table_changes.h"
#include "commands/load/column_names.h"
#include "commands/load/shape.h"
#include "commands/pipelines/expectations.h"
#include "commands/rows/columns.h"

namespace lochan::commands {
namespace {

using load::FindByKey;
using sql::QuoteName;
using sql::SqlText;
using Records = sql::ApplyChanges::Records;

constexpr const char* kProblemColumn = "__lochan_problem";

struct Unwrapped {
  SqlText from;                      // The records.
  std::vector<Field> columns;        // Of a row.
  std::string row = {};              // The struct that holds them, if they are not columns already.
  std::optional<Field> before = {};  // The row before an update or a delete, if the records have it.
  SqlText is_row = "true";
  SqlText deletes = "false";
  std::vector<SqlText> sequence = {};
  bool is_feed = false;
};

Error Lacks(std::string_view records, std::string_view part) {
  return {ErrorCode::kInvalid,
          {.what = fmt::format("the stream lacks {}, which {} have", part, records),
           .next = "stream the records whole; a struct that has been NULL in all of them needs a schema"}};
}

const Field& StructIn(const std::vector<Field>& fields, const char* name, std::string_view records) {
  const Field* field = FindByKey(fields, name);
  if (field == nullptr || field->type.kind != TypeKind::kStruct)
    throw Lacks(records, fmt::format("a struct {}", name));
  return *field;
}

std::optional<Field> FirstOf(const std::vector<Field>& fields, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const Field* field = FindByKey(fields, name)) return *field;
  }
  return std::nullopt;
}

// Where the connector was in the database's log.
std::vector<SqlText> LogPosition(const std::vector<Field>& source) {
  const auto has = [&](const char* name) { return FindByKey(source, name) != nullptr; };
  if (has("lsn")) {
    // A transaction that was open during the snapshot has earlier numbers, but follows a later commit.
    const char* last_commit =
        has("sequence") ? "TRY_CAST(TRY(__lochan_record.source.sequence ->> 0) AS BIGINT)" : "NULL";
    return {fmt::format("greatest(CAST(__lochan_record.source.lsn AS BIGINT), {})", last_commit),
            "CAST(__lochan_record.source.lsn AS BIGINT)"};
  }
  if (has("file") && has("pos") && has("row"))
    return {"length(__lochan_record.source.file)", "__lochan_record.source.file",
            "CAST(__lochan_record.source.pos AS BIGINT)", "CAST(__lochan_record.source.\"row\" AS BIGINT)"};
  if (has("commit_lsn") && has("change_lsn") && has("event_serial_no")) {
    return {"__lochan_record.source.commit_lsn", "coalesce(__lochan_record.source.change_lsn, '')",
            "coalesce(CAST(__lochan_record.source.event_serial_no AS BIGINT), 0)"};
  }
  return {};
}

Unwrapped UnwrapDebezium(const SqlText& records, const std::vector<Field>& fields) {
  constexpr std::string_view kRecords = "Debezium's records";
  if (FindByKey(fields, "op") == nullptr) {
    if (FindByKey(fields, "payload") == nullptr) throw Lacks(kRecords, "op");
    return UnwrapDebezium("SELECT payload.* FROM (" + records + ")",
                          StructIn(fields, "payload", kRecords).type.children);
  }
  return {.from = records,
          .columns = StructIn(fields, "after", kRecords).type.children,
          .row = "\"after\"",
          .before = FirstOf(fields, {"before"}),
          .is_row = "__lochan_record.op IS NOT NULL AND __lochan_record.op <> 'm'",
          .deletes = "__lochan_record.op = 'd'",
          .sequence = LogPosition(StructIn(fields, "source", kRecords).type.children)};
}

// What is wrong with one of its records, of which these columns are kept.
SqlText DebeziumProblem(const std::vector<std::string>& columns) {
  std::vector<SqlText> values;
  values.reserve(columns.size());
  for (const std::string& name : columns) values.emplace_back(QuoteName(name));
  // JSON has binary values in Base64.
  return "CASE WHEN __lochan_record.op = 't' THEN error('the source table was truncated, which APPLY CHANGES "
         "cannot follow: start a new table from a new snapshot, or pass over it with WHERE op <> ''t''') "
         "WHEN regexp_matches(json_array(" +
         Join(values, ", ") +
         "), '__debezium_unavailable_value|X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ') "
         "THEN 'a large value is missing: set REPLICA IDENTITY FULL' END";
}

Unwrapped UnwrapDms(const SqlText& records, const std::vector<Field>& fields) {
  constexpr std::string_view kRecords = "the records of AWS DMS";
  if (const Field* operation = FindByKey(fields, "Op")) {  // Its files.
    Unwrapped unwrapped{.from = records, .columns = fields, .deletes = QuoteName(operation->name) + " = 'D'"};
    unwrapped.columns.erase(unwrapped.columns.begin() + (operation - fields.data()));
    return unwrapped;
  }
  const std::vector<Field>& metadata = StructIn(fields, "metadata", kRecords).type.children;
  if (FindByKey(metadata, "operation") == nullptr) throw Lacks(kRecords, "metadata.operation");
  return {.from = records,
          .columns = StructIn(fields, "data", kRecords).type.children,
          .row = "\"data\"",
          .before = FirstOf(fields, {"before-image", "BeforeImage"}),
          .is_row = "__lochan_record.metadata.operation IN ('load', 'insert', 'update', 'delete')",
          .deletes = "__lochan_record.metadata.operation = 'delete'",
          .sequence = {"CAST(__lochan_record.metadata.\"timestamp\" AS TIMESTAMPTZ)"}};
}

// Whether its versions are known to rise.
bool IsNumbered(Context& context, const sql::StreamSource& source) {
  const OpenTable table = context.resolver.ResolveTable(source.table, Privilege::kQuery);
  return dynamic_cast<const HasChangeFeed*>(&table.table->GetFormat()) != nullptr;
}

Unwrapped UnwrapRows(Context& context, const sql::Step& step, const SqlText& records,
                     const std::vector<Field>& fields) {
  const auto has = [&](const char* name) { return FindByKey(fields, name) != nullptr; };
  const sql::StreamSource& source = step.streams.front();
  const bool is_direct = step.streams.size() == 1 && source.function == "table_changes";
  Unwrapped unwrapped{.from = records, .columns = fields};
  unwrapped.is_feed =
      has("_change_type") && (is_direct || has("_commit_version") || has("_commit_timestamp"));
  if (!unwrapped.is_feed) return unwrapped;
  unwrapped.deletes = fmt::format("_change_type IN ('{}', '{}')", kDeleted, kBeforeUpdate);
  const auto names = [&](const char* column) {
    return std::ranges::any_of(step.changes->sequence, [&](const SqlText& term) {
      return ToLower(term.Text()).find(column) != std::string::npos;
    });
  };
  // A delete bears the values of the row that it deletes, so none of them can tell that it came later.
  if (!step.changes->sequence.empty() && !names("_commit_")) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a change feed is in the order of its commits",
                 .next = "leave out SEQUENCE BY, or leave out _change_type in a subquery"});
  }
  // Iceberg's versions are in no order.
  const bool by_version = has("_commit_version") && !names("_commit_timestamp") &&
                          (is_direct ? IsNumbered(context, source) : names("_commit_version"));
  if (!by_version && !has("_commit_timestamp")) throw Lacks("the rows of a change feed", "_commit_timestamp");
  unwrapped.sequence = {by_version ? "_commit_version" : "_commit_timestamp"};
  return unwrapped;
}

class EventQuery {
 public:
  EventQuery(Context& context, const sql::Step& step, const SqlText& records)
      : context_(context),
        step_(step),
        fields_(context.engine.DescribeAsFields(records)),
        unwrapped_(changes_.records == Records::kDebezium ? UnwrapDebezium(records, fields_)
                   : changes_.records == Records::kDms    ? UnwrapDms(records, fields_)
                                                          : UnwrapRows(context, step, records, fields_)) {}

  ChangeEvents Run(StepTable& table) const {
    ChangeEvents events{.columns = KeptColumns(), .order = ToLower(Join(SequenceTerms(), ", ").Text())};
    if (changes_.sequence.empty() && !unwrapped_.is_feed) events.order = "the records' own";
    std::vector<SqlText> keys;
    for (const sql::Name& key : changes_.keys) {
      events.keys.push_back(Require(key).name);
      keys.emplace_back(QuoteName(events.keys.back()));
      if (std::ranges::count(events.columns, events.keys.back()) == 0)
        Fail(key, fmt::format("the key {} must be among the columns", DisplayName(events.keys.back())));
    }
    const SqlText all = context_.engine.Hold(Flattened(events, keys));
    const SqlText own = fmt::format("* EXCLUDE ({})", kProblemColumn);
    const SqlText rejected = " FROM " + all + fmt::format(" WHERE {} IS NOT NULL", kProblemColumn);
    if (CountRows(context_, rejected) > 0)
      table.Reject(fmt::format("SELECT {}, 'change', {}", kProblemColumn, kRowAsJson) + rejected);
    // A delete may hold nothing but its key, which is no fault.
    const SqlText sound =
        "SELECT " + own + " FROM " + all + fmt::format(" WHERE {} IS NULL AND ", kProblemColumn);
    const SqlText rows =
        "(" + table.Screen(sound + "NOT " + kGoneColumn) + ") UNION ALL " + sound + kGoneColumn;
    std::vector<SqlText> items;
    items.reserve(events.columns.size());
    for (const std::string& name : events.columns) items.emplace_back(QuoteName(name));
    // A feed may tell of an update as a delete and an insert.
    events.rows = "SELECT " + Join(items, ", ") +
                  fmt::format(", {}, {}, {}{} AS {} FROM (", kSequenceColumn, kGoneColumn,
                              unwrapped_.is_feed ? "NOT " : "", kGoneColumn, kRankColumn) +
                  rows + ")";
    return events;
  }

 private:
  [[noreturn]] void Fail(const sql::Name& at, std::string what) const {
    throw Error(ErrorCode::kInvalid, {.what = std::move(what), .where = context_.resolver.Locate(at)});
  }

  const Field& Require(const sql::Name& name) const {
    const Field* column = name.parts.size() == 1 ? FindPath(unwrapped_.columns, name.parts) : nullptr;
    if (column == nullptr)
      Fail(name, fmt::format("the changed rows have no column {}", DisplayName(name.parts.back())));
    return *column;
  }

  std::vector<std::string> KeptColumns() const {
    std::vector<std::string> names;
    names.reserve(changes_.columns.size());
    for (const sql::Name& name : changes_.columns) names.push_back(Require(name).name);
    if (!names.empty()) return names;
    names = ColumnNames(unwrapped_.columns);
    for (const sql::Name& name : changes_.except) std::erase(names, Require(name).name);
    for (const Field& column : unwrapped_.is_feed ? ChangeColumns() : std::vector<Field>())
      std::erase(names, column.name);
    if (step_.mentions_metadata) std::erase(names, sql::kMetadataColumn);
    return names;
  }

  std::vector<SqlText> SequenceTerms() const {
    const std::vector<SqlText>& given = changes_.sequence;
    if (!given.empty() && !unwrapped_.is_feed) return given;
    if (!unwrapped_.sequence.empty()) return unwrapped_.sequence;
    throw Error(ErrorCode::kInvalid,
                {.what = "nothing tells in which order these changes were made",
                 .next = "add SEQUENCE BY with a column that rises, such as a time or a log position"});
  }

  SqlText ValueBefore(const Field& column) const {
    const SqlText before = "__lochan_record." + QuoteName(unwrapped_.before->name);
    if (unwrapped_.before->type.kind == TypeKind::kStruct) {
      const Field* own = FindByKey(unwrapped_.before->type.children, column.name);
      return engine::StoreAs(own != nullptr ? before + "." + QuoteName(own->name) : "NULL", column);
    }
    // It was NULL when the columns were inferred, and so holds its JSON.
    return engine::StoreAs("CAST(CAST(" + before + " AS JSON) AS MAP(VARCHAR, JSON))[" +
                               sql::QuoteString(column.name) + "] ->> '$'",
                           column);
  }

  // The records with the row's columns first, which hide any of theirs with the same name.
  SqlText WithRow(const std::vector<std::string>& keys, bool as_it_was) const {
    const std::string row = "__lochan_record." + unwrapped_.row;
    std::vector<SqlText> items;
    for (const Field& column : unwrapped_.columns) {
      SqlText value = row + "." + QuoteName(column.name);
      if (unwrapped_.before && std::ranges::count(keys, column.name) > 0)
        value = as_it_was
                    ? ValueBefore(column)
                    : "CASE WHEN " + row + " IS NULL THEN " + ValueBefore(column) + " ELSE " + value + " END";
      items.push_back(value + " AS " + QuoteName(column.name));
    }
    SqlText had_key = "false";
    SqlText differs = "false";
    for (const Field& column : unwrapped_.columns) {
      if (!as_it_was || std::ranges::count(keys, column.name) == 0) continue;
      had_key += " OR " + ValueBefore(column) + " IS NOT NULL";
      differs += " OR " + ValueBefore(column) + " IS DISTINCT FROM " + row + "." + QuoteName(column.name);
    }
    const SqlText moved = row + " IS NOT NULL AND (" + had_key + ") AND (" + differs + ")";
    std::vector<SqlText> others;
    for (const Field& field : context_.engine.DescribeAsFields(unwrapped_.from)) {
      if (FindPath(unwrapped_.columns, {&field.name, 1}) == nullptr)
        others.emplace_back(QuoteName(field.name));
    }
    return "SELECT " + Join(items, ", ") + ", " + Join(others, ", ") + ", __lochan_record, " +
           (as_it_was ? "true" : "false") + " AS __lochan_moved FROM (" + unwrapped_.from +
           ") AS __lochan_record WHERE " + unwrapped_.is_row + (as_it_was ? " AND (" + moved + ")" : "");
  }

  // The row's columns, its sequence, whether it is gone, and what is wrong with it.
  SqlText Flattened(const ChangeEvents& events, const std::vector<SqlText>& keys) const {
    SqlText from = unwrapped_.from;
    SqlText gone = "(" + unwrapped_.deletes + ") OR (" + changes_.deletes.value_or("false") + ")";
    if (!unwrapped_.row.empty()) {
      // An update of the key is also a delete of the old one.
      from = WithRow(events.keys, false);
      if (unwrapped_.before) from += " UNION ALL " + WithRow(events.keys, true);
      gone += " OR __lochan_moved";
    }
    std::vector<SqlText> values;
    SqlText has_values = "false";
    for (const Field& column : unwrapped_.columns) {
      values.emplace_back(QuoteName(column.name));
      if (std::ranges::count(events.keys, column.name) == 0 && column.name != sql::kMetadataColumn)
        has_values += " OR " + values.back() + " IS NOT NULL";
    }
    std::vector<SqlText> terms = SequenceTerms();
    const SqlText is_placed = "(" + Join(terms, ") IS NOT NULL AND (") + ") IS NOT NULL";
    for (std::size_t i = 0; i < terms.size() && terms.size() > 1; ++i)
      terms[i] = fmt::format("part{} := ", i + 1) + terms[i];
    const SqlText sequence = terms.size() > 1 ? "struct_pack(" + Join(terms, ", ") + ")" : terms.front();
    const SqlText problem = changes_.records == Records::kDebezium ? DebeziumProblem(events.columns) : "NULL";
    // A delete may lack what WHERE asks about. A tombstone, which lets a queue forget a key, has nothing
    // else.
    return "SELECT " + Join(values, ", ") + ", " + sequence +
           fmt::format(" AS {}, coalesce(", kSequenceColumn) + gone +
           fmt::format(", false) AS {}, coalesce(CAST(", kGoneColumn) + problem + " AS VARCHAR), CASE WHEN " +
           Join(keys, " IS NULL AND ") + " IS NULL THEN 'its key is NULL' WHEN NOT (" + is_placed +
           fmt::format(") THEN 'its sequence is NULL' END) AS {} FROM (", kProblemColumn) + from +
           ") WHERE coalesce((" + changes_.where.value_or("true") + "), " + gone + ") AND (" + is_placed +
           " OR " + has_values + " OR " + gone + ")";
  }

  Context& context_;
  const sql::Step& step_;
  const sql::ApplyChanges& changes_ = *step_.changes;
  const std::vector<Field> fields_;
  const Unwrapped unwrapped_;
};

}  // namespace

ChangeEvents EventsOf(Context& context, const sql::Step& step, StepTable& table, const SqlText& records) {
  return EventQuery(context, step, records).Run(table);
}

}  // namespace lochan::commands
