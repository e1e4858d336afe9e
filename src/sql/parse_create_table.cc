// CREATE TABLE, as Spark, Databricks, Athena and Trino spell it.
#include <fmt/format.h>

#include <set>
#include <utility>

#include "base/text.h"
#include "sql/columns.h"
#include "sql/properties.h"
#include "sql/refusals.h"
#include "sql/respell.h"
#include "sql/statements.h"

namespace lochan::sql {
namespace {

class CreateTableParser {
 public:
  explicit CreateTableParser(Cursor& cursor, std::function<bool(Cursor&)> accept_item = {})
      : cursor_(cursor), accept_item_(std::move(accept_item)) {}

  TableHead Head() && {
    ParseHead(IfExists::kFail);
    return {std::move(table_), std::move(query_columns_)};
  }

  CreateTable Parse(IfExists if_exists) && {
    ParseHead(if_exists);
    if (table_.clone_of) {
      CheckClone();
    } else if (cursor_.Accept("AS") || cursor_.LooksAtQuery()) {
      ParseQuery();
    } else if (!query_columns_.empty()) {
      cursor_.FailExpecting("AS and a query, or a type for each column");
    }
    return std::move(table_);
  }

 private:
  void ParseHead(IfExists if_exists) {
    table_.if_exists = AcceptIfNotExists(cursor_, if_exists);
    table_.name = cursor_.ExpectName("a table's name");
    if (cursor_.Peek().Is("(") && !cursor_.LooksAtQuery()) ParseColumns();
    while (AcceptClause()) {
    }
    RefuseOtherClauses();
    if (table_.format.empty()) table_.format = stored_as_;
  }

  // With no types, the names are for the query's columns.
  void ParseColumns() {
    const bool typed = !cursor_.Peek(2).IsAny({",", ")"});
    cursor_.ExpectEach([&](Cursor& item) {
      if (accept_item_ && accept_item_(item)) return;
      if (std::optional<AddCheck> check = AcceptCheck(item)) {
        table_.checks.push_back(*std::move(check));
      } else if (typed) {
        table_.columns.push_back(ParseColumn(item, &table_.checks));
      } else {
        query_columns_.emplace_back(QuoteName(item.ExpectIdentifier("a column's name")));
      }
    });
  }

  bool AcceptClause() {
    const Cursor start = cursor_;
    if (cursor_.AcceptAny({"USING", "STORED BY"})) {
      SetFormat(start,
                cursor_.Peek().IsString() ? cursor_.Take().Value() : cursor_.ExpectIdentifier("a format"));
    } else if (cursor_.Accept("STORED AS")) {
      stored_as_ = ToLower(cursor_.ExpectIdentifier("a format"));
      if (stored_as_ != "parquet" && stored_as_ != "iceberg") RefuseFileFormat(start, stored_as_);
    } else if (cursor_.Accept("SHALLOW CLONE")) {
      Once(start, "SHALLOW CLONE");
      table_.clone_of = CloneSource{.table = cursor_.ExpectName("a table's name")};
      table_.clone_of->as_of = AcceptAsOf(cursor_, {"tblproperties", "location", "comment"});
    } else if (cursor_.Accept("LOCATION")) {
      Once(start, "LOCATION");
      table_.location = cursor_.ExpectString("a location");
    } else if (cursor_.Accept("COMMENT")) {
      Once(start, "COMMENT");
      table_.comment = cursor_.ExpectString("a comment");
    } else if (cursor_.AcceptAny({"PARTITIONED BY", "PARTITION BY"})) {
      Once(start, "PARTITIONED BY");
      cursor_.ExpectEach([this](Cursor& item) { ParsePartition(item); });
    } else if (cursor_.Accept("CLUSTER BY")) {
      Once(start, "the sort order");
      table_.clustering = ParseClustering(cursor_);
    } else if (cursor_.Accept("CLUSTERED BY")) {
      ParseBuckets(start);
    } else if (cursor_.LooksAt("WITH (") || cursor_.Peek().IsAny({"tblproperties", "options"})) {
      cursor_.Take();
      if (!cursor_.Accept("( )")) cursor_.ExpectEach([this](Cursor& item) { ParseOption(item); });
    } else {
      return false;
    }
    return true;
  }

  void CheckClone() const {
    if (table_.columns.empty() && table_.checks.empty() && query_columns_.empty() &&
        !seen_.contains("PARTITIONED BY") && !seen_.contains("the sort order"))
      return;
    cursor_.Fail(ErrorCode::kSyntax, "a clone has the columns, partitioning and clustering of its source",
                 "leave them out");
  }

  void RefuseOtherClauses() const {
    constexpr std::string_view kCopy = "use SHALLOW CLONE, or copy the rows with CREATE TABLE ... AS SELECT";
    RefuseAny(cursor_, "CREATE TABLE ... ",
              {{"DEEP CLONE", kCopy},
               {"CLONE", kCopy},
               {"LIKE", "use CREATE TABLE ... AS SELECT * FROM other LIMIT 0"},
               {"ROW FORMAT", "load text files with COPY INTO"},
               {"WITH ROW FILTER"}});
  }

  void ParsePartition(Cursor& cursor) {
    if (!cursor.Peek(1).IsName()) {
      table_.partitioning.push_back(ParsePartitionTerm(cursor));
      return;
    }
    table_.columns.push_back(ParseColumn(cursor));
    table_.partitioning.push_back({.column = table_.columns.back().name, .transform = "identity"});
  }

  // Hive's CLUSTERED BY (id) INTO 4 BUCKETS, which Spark takes for bucket(4, id).
  void ParseBuckets(const Cursor& start) {
    const std::vector<Name> columns = ParseNames(cursor_);
    if (columns.size() > 1 || cursor_.LooksAt("SORTED BY"))
      start.Refuse("CLUSTERED BY with several columns or SORTED BY",
                   "use PARTITIONED BY (bucket(16, column))");
    cursor_.Expect("INTO");
    table_.partitioning.push_back({columns.front(), "bucket", cursor_.ExpectInteger("a number of buckets")});
    cursor_.Expect("BUCKETS");
  }

  // Athena and Trino say with properties what Spark says with clauses.
  void ParseOption(Cursor& cursor) {
    const Cursor start = cursor;
    const std::string key = ToLower(ParsePropertyKey(cursor));
    cursor.AcceptAny({"=", "=>"});
    if (key == "partitioning" || key == "partitioned_by") {
      Once(start, "PARTITIONED BY");
      for (PartitionTerm& term : ParseQuotedPartitioning(cursor))
        table_.partitioning.push_back(std::move(term));
    } else if (key == "sorted_by" || key == kSortOrderProperty) {
      Once(start, "the sort order");
      table_.sort_order = ParseQuotedSortOrder(cursor);
    } else if (key == kIdentifiersProperty) {
      table_.identifier_fields = ParseQuotedNames(cursor);
    } else if (key == "table_type") {
      SetFormat(start, ParsePropertyValue(cursor));
    } else if (key == "location" || key == "external_location" || key == "path") {
      Once(start, "LOCATION");
      table_.location = ParsePropertyValue(cursor);
    } else if (key == "comment") {
      Once(start, "COMMENT");
      table_.comment = ParsePropertyValue(cursor);
    } else if (key == "format") {
      const std::string format = ToLower(ParsePropertyValue(cursor));
      if (format != "parquet" && format != "iceberg/parquet") RefuseFileFormat(start, format);
    } else if (key == "is_external") {  // Athena demands it, and it changes nothing here.
      ParsePropertyValue(cursor);
    } else {
      cursor = start;
      ParseTableProperty(cursor, table_.properties);
    }
  }

  void ParseQuery() {
    Cursor text = cursor_.TakeRest();
    const bool no_data = text.Last(3).LooksAt("WITH NO DATA");
    if (no_data) text = text.WithoutLast(3);
    if (text.Last(2).LooksAt("WITH DATA")) text = text.WithoutLast(2);
    SqlText query = RespellQuery(text);
    if (!query_columns_.empty()) {
      query = "SELECT * FROM (" + query + ") AS query(" + Join(query_columns_, ", ") + ")";
    }
    table_.query = no_data ? "SELECT * FROM (" + query + ") LIMIT 0" : query;
  }

  void SetFormat(const Cursor& at, std::string_view name) {
    const std::string format = ToLower(name);
    if (!table_.format.empty() && table_.format != format) {
      at.Fail(ErrorCode::kSyntax, fmt::format("the table cannot be both {} and {}", table_.format, format));
    }
    table_.format = format;
  }

  [[noreturn]] static void RefuseFileFormat(const Cursor& at, std::string_view format) {
    at.Refuse(fmt::format("storing a table as {}", format), "tables keep their rows in Parquet files");
  }

  void Once(const Cursor& at, std::string_view clause) {
    if (!seen_.insert(clause).second) at.Fail(ErrorCode::kSyntax, fmt::format("{} is given twice", clause));
  }

  Cursor& cursor_;
  std::function<bool(Cursor&)> accept_item_;
  CreateTable table_;
  std::vector<SqlText> query_columns_;
  // Hive's STORED AS names the table's format only if nothing else does.
  std::string stored_as_;
  std::set<std::string_view> seen_;
};

}  // namespace

TableHead ParseTableHead(Cursor& cursor, const std::function<bool(Cursor&)>& accept_item) {
  return CreateTableParser(cursor, accept_item).Head();
}

CreateTable ParseCreateTable(Cursor& cursor, IfExists if_exists) {
  return CreateTableParser(cursor).Parse(if_exists);
}

}  // namespace lochan::sql
