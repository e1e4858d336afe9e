#include "sql/alterations.h"

#include <optional>
#include <utility>

#include "base/text.h"
#include "sql/columns.h"
#include "sql/properties.h"
#include "sql/refusals.h"

namespace lochan::sql {
namespace {

std::optional<ColumnPlace> AcceptPlace(Cursor& cursor) {
  if (cursor.Accept("FIRST")) return ColumnPlace{};
  if (cursor.Accept("AFTER")) return ColumnPlace{.after = cursor.ExpectName("a column's name").parts.back()};
  return std::nullopt;
}

// Takes the spellings of Spark, Hive, Athena and Trino.
class AlterationParser {
 public:
  explicit AlterationParser(Cursor& cursor) : cursor_(cursor) {}

  std::vector<Alteration> Parse() && {
    if (!AcceptLayoutChange() && !AcceptConstraintChange()) AcceptColumnChange();
    return std::move(found_);
  }

 private:
  bool AcceptLayoutChange() {
    if (cursor_.Accept("ADD PARTITION FIELD")) {
      found_.emplace_back(ParseNewField({}));
    } else if (cursor_.Accept("DROP PARTITION FIELD")) {
      found_.emplace_back(ChangePartitionField{.drop = ParsePartitionTerm(cursor_)});
    } else if (cursor_.Accept("REPLACE PARTITION FIELD")) {
      ChangePartitionField change{.drop = ParsePartitionTerm(cursor_)};
      cursor_.Expect("WITH");
      found_.emplace_back(ParseNewField(std::move(change)));
    } else if (cursor_.Accept("CLUSTER BY")) {
      found_.emplace_back(SetClustering{ParseClustering(cursor_)});
    } else if (cursor_.Accept("WRITE")) {
      ParseWrite();
    } else if (cursor_.Accept("SET IDENTIFIER FIELDS")) {
      found_.emplace_back(ChangeIdentifiers{.fields = ParseNames(cursor_)});
    } else if (cursor_.Accept("DROP IDENTIFIER FIELDS")) {
      found_.emplace_back(ChangeIdentifiers{.fields = ParseNames(cursor_), .drop = true});
    } else if (cursor_.Accept("SET PROPERTIES")) {
      ParseTrinoProperties();
    }
    return !found_.empty();
  }

  bool AcceptConstraintChange() {
    if (cursor_.Peek(2).IsName() && cursor_.Accept("DROP CONSTRAINT")) {
      const bool if_exists = cursor_.Accept("IF EXISTS");
      const std::size_t offset = cursor_.Offset();
      found_.emplace_back(
          DropCheck{Name{{cursor_.ExpectIdentifier("a constraint's name")}, offset}, if_exists});
      cursor_.AcceptAny({"RESTRICT", "CASCADE"});
    } else if (Cursor ahead = cursor_; ahead.Accept("ADD")) {
      if (std::optional<AddCheck> check = AcceptCheck(ahead)) {
        found_.emplace_back(*std::move(check));
        cursor_ = ahead;
      }
    }
    return !found_.empty();
  }

  void AcceptColumnChange() {
    RefuseAny(cursor_, "ALTER TABLE ... ",
              {{"ADD PARTITION", "partitions appear as rows are written"},
               {"ADD IF NOT EXISTS PARTITION", "partitions appear as rows are written"},
               {"DROP PARTITION", "use DELETE with a filter on the partition's columns"},
               {"DROP IF EXISTS PARTITION", "use DELETE with a filter on the partition's columns"},
               {"DROP FEATURE"}});
    if (cursor_.AcceptAny({"ADD COLUMNS", "ADD COLUMN", "ADD"})) {
      ParseAdd();
    } else if (cursor_.AcceptAny({"DROP COLUMNS", "DROP COLUMN", "DROP"})) {
      const bool if_exists = cursor_.Accept("IF EXISTS");
      for (Name& name : ParseNames(cursor_)) found_.emplace_back(DropColumn{std::move(name), if_exists});
    } else if (cursor_.AcceptAny({"RENAME COLUMN", "RENAME"})) {
      const bool if_exists = cursor_.Accept("IF EXISTS");
      Name column = cursor_.ExpectName("a column's name");
      cursor_.Expect("TO");
      found_.emplace_back(RenameColumn{std::move(column), cursor_.ExpectIdentifier("a new name"), if_exists});
    } else if (cursor_.AcceptAny({"ALTER COLUMN", "ALTER"})) {
      ParseAlterColumns();
    } else if (cursor_.AcceptAny({"CHANGE COLUMN", "CHANGE"})) {
      LooksAtAction() ? ParseAlterColumns() : ParseHiveChange();
    } else if (cursor_.Accept("REPLACE COLUMNS")) {
      ReplaceColumns replace;
      cursor_.ExpectEach([&](Cursor& item) { replace.columns.push_back(ParseColumn(item)); });
      found_.emplace_back(std::move(replace));
    }
  }

  void ParseAdd() {
    const bool if_not_exists = cursor_.Accept("IF NOT EXISTS");
    const auto read = [&](Cursor& item) {
      AddColumn add{.column = ParseColumn(item), .if_not_exists = if_not_exists};
      if (!item.Accept("LAST")) add.place = AcceptPlace(item);
      found_.emplace_back(std::move(add));
    };
    if (cursor_.Peek().Is("(")) return cursor_.ExpectEach(read);
    read(cursor_);
    while (cursor_.AcceptAny({", ADD COLUMN", ","})) read(cursor_);
  }

  // Whether the column's name that comes next is followed by Spark's words, and not by Hive's new name.
  bool LooksAtAction() const {
    Cursor ahead = cursor_;
    const Name name = ahead.ExpectName("a column's name");
    if (ahead.Peek().Is("comment")) return ahead.Peek(1).IsString();
    return ahead.Peek().IsAny({"type", "set", "drop", "first", "after", "sync"}) &&
           !ahead.Peek().Is(name.parts.back());
  }

  void ParseAlterColumns() {
    found_.emplace_back(ParseAlterColumn());
    while (cursor_.AcceptAny({", ALTER COLUMN", ","})) found_.emplace_back(ParseAlterColumn());
  }

  AlterColumn ParseAlterColumn() {
    AlterColumn alter{.column = cursor_.ExpectName("a column's name")};
    if (!AcceptAction(alter)) {
      cursor_.FailExpecting("TYPE, COMMENT, FIRST, AFTER, or SET or DROP with NOT NULL or DEFAULT");
    }
    while (AcceptAction(alter)) {
    }
    RefuseAny(cursor_, "ALTER COLUMN ... ", {{"USING", "add a new column and fill it with UPDATE"}});
    return alter;
  }

  bool AcceptAction(AlterColumn& alter) {
    if (cursor_.AcceptAny({"TYPE", "SET DATA TYPE", "SET TYPE"})) {
      alter.type = ColumnDefinition{.name = alter.column};
      ParseColumnType(cursor_, *alter.type);
    } else if (cursor_.Accept("COMMENT")) {
      alter.comment = cursor_.ExpectString("a comment");
    } else if (cursor_.Accept("SET NOT NULL")) {
      alter.not_null = true;
    } else if (cursor_.Accept("DROP NOT NULL")) {
      alter.not_null = false;
    } else if (cursor_.Accept("SET DEFAULT")) {
      alter.default_value = ParseDefault(cursor_);
    } else if (cursor_.Accept("DROP DEFAULT")) {
      alter.default_value = {"NULL", "NULL"};
    } else if (cursor_.Accept("SYNC IDENTITY")) {
      alter.sync_identity = true;
    } else if (std::optional<ColumnPlace> place = AcceptPlace(cursor_)) {
      alter.place = std::move(place);
    } else {
      return false;
    }
    return true;
  }

  // CHANGE old new TYPE [COMMENT ...] [FIRST | AFTER ...]
  void ParseHiveChange() {
    AlterColumn alter{.column = cursor_.ExpectName("a column's name")};
    const ColumnDefinition& column = alter.type.emplace(ParseColumn(cursor_));
    if (column.options.not_null) alter.not_null = true;
    if (!column.options.comment.empty()) alter.comment = column.options.comment;
    alter.default_value = column.options.default_value;
    alter.place = AcceptPlace(cursor_);
    RenameColumn rename{.column = alter.column, .to = column.name.parts.back()};
    found_.emplace_back(std::move(alter));
    if (rename.to != rename.column.parts.back()) found_.emplace_back(std::move(rename));
  }

  ChangePartitionField ParseNewField(ChangePartitionField change) {
    change.add = ParsePartitionTerm(cursor_);
    if (cursor_.Accept("AS")) change.name = cursor_.ExpectIdentifier("a name for the partition field");
    return change;
  }

  // As in Spark, each such statement replaces the sort order, and only LOCALLY leaves the distribution as it
  // is.
  void ParseWrite() {
    bool by_partition = cursor_.Accept("DISTRIBUTED BY PARTITION");
    SetSortOrder order;
    if (cursor_.Accept("LOCALLY ORDERED BY")) {
      order.terms = ParseSortTerms(cursor_);
    } else if (cursor_.Accept("ORDERED BY")) {
      order = {.terms = ParseSortTerms(cursor_), .distribution = "range"};
    } else if (cursor_.Accept("UNORDERED")) {
      order.distribution = "none";
    } else if (!by_partition) {
      cursor_.FailExpecting("ORDERED BY, LOCALLY ORDERED BY, UNORDERED or DISTRIBUTED BY PARTITION");
    }
    by_partition = by_partition || cursor_.Accept("DISTRIBUTED BY PARTITION");
    if (by_partition) order.distribution = "hash";
    found_.emplace_back(std::move(order));
  }

  void ParseTrinoProperties() {
    Properties properties;
    const auto read = [&](Cursor& item) {
      if (item.Accept("partitioning =")) {
        found_.emplace_back(SetPartitioning{ParseQuotedPartitioning(item)});
      } else if (item.Accept("sorted_by =")) {
        found_.emplace_back(SetSortOrder{.terms = ParseQuotedSortOrder(item)});
      } else if (item.Accept("format =")) {
        properties["write.format.default"] = ToLower(ParsePropertyValue(item));
      } else {
        ParseTableProperty(item, properties);
      }
    };
    if (cursor_.Peek().Is("(")) {
      cursor_.ExpectEach(read);
    } else {
      read(cursor_);
      while (cursor_.Accept(",")) read(cursor_);
    }
    found_.emplace_back(std::move(properties));
  }

  Cursor& cursor_;
  std::vector<Alteration> found_;
};

}  // namespace

std::vector<Alteration> AcceptAlterations(Cursor& cursor) { return AlterationParser(cursor).Parse(); }

AlterTable ParseColumnComment(Cursor& cursor) {
  const Cursor start = cursor;
  AlterTable alter{.table = cursor.ExpectName("a table's name, a dot and a column's name")};
  if (alter.table.parts.size() < 2) start.FailExpecting("a table's name, a dot and a column's name");
  AlterColumn change{.column = Name{.parts = {alter.table.parts.back()}, .offset = start.Offset()}};
  alter.table.parts.pop_back();
  cursor.Expect("IS");
  change.comment = cursor.Accept("NULL") ? "" : cursor.ExpectString("a comment");
  alter.alterations.emplace_back(std::move(change));
  return alter;
}

}  // namespace lochan::sql
