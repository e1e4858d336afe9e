// Parsed statements. Plain values. Every SqlText in them is respelled for the engine, has no comments and has
// balanced brackets, so it can be placed inside a larger query.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sql/access_statement.h"
#include "sql/name.h"
#include "sql/sql_text.h"

namespace lochan::sql {

using Properties = std::map<std::string, std::string>;

// The properties as which Spark shows these parts of a table.
inline constexpr const char* kSortOrderProperty = "sort-order";
inline constexpr const char* kIdentifiersProperty = "identifier-fields";

// One format stores a default's value, and another its text.
struct ColumnDefault {
  SqlText value;
  std::string source;  // In Spark's SQL.
};

struct FieldOptions {
  bool not_null = false;
  std::string comment;
  std::optional<ColumnDefault> default_value;
};

struct IdentityOptions {
  bool by_default = false;
  std::int64_t start = 1;
  std::int64_t step = 1;
};

struct AddCheck {
  Name name;              // With no parts if none is given.
  std::string condition;  // In Spark's SQL.
};

struct ColumnDefinition {
  Name name;
  // Plain TIMESTAMP, nested too, is the format's own type of that name, so a type has two spellings.
  SqlText type_if_zoneless;
  SqlText type_if_instant;
  FieldOptions options;
  std::vector<FieldOptions>
      inner_options;           // One for each field of a struct in the type, as they were written.
  std::string generated = {};  // In Spark's SQL.
  std::optional<IdentityOptions> identity = {};
};

struct PartitionTerm {
  Name column;
  std::string transform;  // identity, year, month, day, hour, bucket, truncate or void.
  std::int32_t argument = 0;
};

struct SortTerm {
  PartitionTerm term;
  bool descending = false;
  bool nulls_first = true;
};

// A table to change.
struct Target {
  Name name;
  std::string alias;  // Empty if there is none.
};

// A missing value stands for DEFAULT.
struct Assignment {
  Name column;  // As typed: `amount`, `dest.amount`, `place.city`.
  std::optional<SqlText> value;
};

// SELECT and its kin.
struct Query {
  SqlText text;
};

// COPY ... TO a file.
struct CopyTo {
  SqlText query;
  std::string path;
  std::map<std::string, SqlText> options;  // Keys in lower case; a bare key has empty text.
};

struct Explain {
  bool analyze = false;
  SqlText query;
};

// SET and RESET. SET TIME ZONE has the name "timezone". With no value: RESET.
struct Set {
  std::string name;  // In lower case, dots included.
  std::optional<std::string> value;
};

struct Use {
  Name space;
};

struct TransactionControl {
  enum class Step : std::uint8_t { kBegin, kCommit, kRollback };

  Step step = Step::kBegin;
  bool read_only = false;
};

// SHOW, SEARCH and DESCRIBE, other than DESCRIBE of a query. As a subquery it is respelled to
// lochan_show('its text').
struct Show {
  enum class Kind : std::uint8_t {
    kSchemas,
    kTables,  // Views too.
    kViews,
    kCreateTable,
    kProperties,
    kPartitions,
    kColumns,  // DESCRIBE t, SHOW COLUMNS IN t.
    kExtended,
    kDetail,
    kHistory,
    kCatalogs,
    kCredentials,
    kUsers,
    kRoles,
    kTokens,
    kFunctions,
    kGrants,
    kPolicies,
    kSchema,  // DESCRIBE SCHEMA.
    kSearch,
    kTags,
    kLineage,  // Both ways.
    kUpstream,
    kDownstream,
    kExposures,
    kContract,
    kContractChanges,
    kShares,
    kShare,  // What is in one.
    kRecipients,
    kShareGrants,
  };

  Kind kind = Kind::kTables;
  Name name;                            // The table, or the namespace after IN or FROM; may have no parts.
  std::optional<std::string> argument;  // A pattern, a search's words, a property, a grantee or a contract.
  std::size_t limit = SIZE_MAX;         // Of a history or a search.
  std::optional<Securable> on = {};     // Of grants, policies and tags.
};

struct CreateSchema {
  Name name;
  bool if_not_exists = false;
  Properties properties;  // COMMENT is "comment".
};

struct DropSchema {
  Name name;
  bool if_exists = false;
  bool cascade = false;
};

// VERSION AS OF or TIMESTAMP AS OF, in a statement that is no query.
struct AsOf {
  enum class By : std::uint8_t { kVersion, kTimestamp };

  By by = By::kVersion;
  SqlText value;
};

struct CloneSource {
  Name table;
  std::optional<AsOf> as_of;
};

struct CreateTable {
  Name name;
  IfExists if_exists = IfExists::kFail;
  // Columns that PARTITIONED BY declares with a type, as Hive does, come last.
  std::vector<ColumnDefinition> columns;
  std::string format;  // In lower case, from USING or the property table_type. Empty if neither is given.
  std::optional<std::string> location;
  std::vector<PartitionTerm> partitioning;
  std::vector<SortTerm> sort_order;
  std::vector<Name> identifier_fields;
  std::vector<Name> clustering;
  std::vector<AddCheck> checks;
  std::string comment;
  Properties properties;
  std::optional<SqlText> query;
  std::optional<CloneSource> clone_of;
};

struct CreateView {
  Name name;
  IfExists if_exists = IfExists::kFail;
  bool must_exist = false;  // ALTER VIEW ... AS.
  bool temporary = false;
  std::vector<std::string> column_names;
  std::vector<std::string> column_comments;  // One for each name.
  Properties properties;                     // COMMENT is "comment".
  SqlText query;
  std::string source;  // The query as typed, with its parameters filled in.
};

// ALTER VIEW of properties, and COMMENT ON VIEW.
struct AlterView {
  Name view;
  Properties set;
  std::vector<std::string> unset;
};

struct Adopt {
  Name table;
};

// ALTER TABLE ... ADD FORMAT and DROP FORMAT.
struct ChangeMirror {
  Name table;
  std::string format;  // In lower case.
  bool drop = false;
};

struct Drop {
  enum class Kind : std::uint8_t { kTable, kView };

  Kind kind = Kind::kTable;
  Name name;
  bool if_exists = false;
  bool purge = false;
};

struct Truncate {
  Name table;
};

// ALTER TABLE and ALTER VIEW ... RENAME TO.
struct Rename {
  bool only_view = false;
  Name from;
  Name to;
};

// FIRST, if `after` is empty.
struct ColumnPlace {
  std::string after;
};

struct AddColumn {
  ColumnDefinition column;
  std::optional<ColumnPlace> place;
  bool if_not_exists = false;
};

struct DropColumn {
  Name column;
  bool if_exists = false;
};

struct RenameColumn {
  Name column;
  std::string to;
  bool if_exists = false;
};

// What is absent stays as it is.
struct AlterColumn {
  Name column;
  std::optional<ColumnDefinition> type;
  std::optional<bool> not_null;
  std::optional<std::string> comment;
  std::optional<ColumnDefault> default_value;
  std::optional<ColumnPlace> place;
  bool sync_identity = false;
};

struct ReplaceColumns {
  std::vector<ColumnDefinition> columns;
};

struct ChangeIdentifiers {
  std::vector<Name> fields;
  bool drop = false;
};

// ADD, DROP or, with both terms, REPLACE PARTITION FIELD.
struct ChangePartitionField {
  std::optional<PartitionTerm> drop;  // May be a field's name, in place of a column.
  std::optional<PartitionTerm> add;
  std::string name;  // After AS.
};

struct SetPartitioning {
  std::vector<PartitionTerm> terms;
};

struct SetSortOrder {
  std::vector<SortTerm> terms;
  std::string distribution;  // none, hash or range. Empty if it stays as it is.
};

struct SetClustering {
  std::vector<Name> columns;
};

struct DropCheck {
  Name name;
  bool if_exists = false;
};

using Alteration = std::variant<AddColumn, DropColumn, RenameColumn, AlterColumn, ReplaceColumns,
                                ChangeIdentifiers, ChangePartitionField, SetPartitioning, SetSortOrder,
                                SetClustering, AddCheck, DropCheck, Properties>;

// Its alterations apply in order, and commit together.
struct AlterTable {
  Name table;
  bool if_exists = false;
  std::vector<Alteration> alterations;
  bool cascade = false;  // Whether it may break what depends on a column.
};

struct SetProperties {
  Name table;
  Properties properties;  // COMMENT ON TABLE sets "comment".
};

struct UnsetProperties {
  Name table;
  std::vector<std::string> keys;
  bool if_exists = false;
};

// A bare VALUES list. A missing value stands for DEFAULT, and no rows for DEFAULT VALUES.
using ValuesList = std::vector<std::vector<std::optional<SqlText>>>;

struct Insert {
  Name table;
  bool overwrite = false;
  bool by_name = false;
  bool evolve_schema = false;
  std::vector<Name> columns;
  // PARTITION (p = 1, q). A column with no value takes it from the rows.
  std::vector<Assignment> partition;
  std::optional<SqlText> replace_where;
  // A query has the WITH clause that stood before INSERT, if any.
  std::variant<SqlText, ValuesList> rows;
};

// In UPDATE, DELETE and MERGE, `ctes` is what followed a leading WITH, or empty.
struct Update {
  SqlText ctes;
  Target target;
  std::vector<Assignment> assignments;
  std::optional<SqlText> from;
  std::optional<SqlText> where;
};

struct Delete {
  SqlText ctes;
  Target target;
  std::optional<SqlText> using_tables;
  std::optional<SqlText> where;
};

struct MergeClause {
  enum class When : std::uint8_t { kMatched, kNotMatched, kNotMatchedBySource };
  enum class Action : std::uint8_t { kUpdate, kDelete, kInsert, kNothing };

  When when = When::kMatched;
  std::optional<SqlText> condition;
  Action action = Action::kUpdate;
  bool star = false;  // SET * or INSERT *.
  // INSERT VALUES with no column list gives names with no parts, in the table's order.
  std::vector<Assignment> assignments;
  std::size_t offset = 0;
};

struct MergeSource {
  SqlText text;  // As it can stand after FROM, with its alias.
  SqlText qualifier =
      {};  // Of its columns: the alias, else its own name. Empty for a join or a bare subquery.
  std::string alias = {};         // The last part of that, unquoted.
  std::optional<Name> name = {};  // If it is just a name, with no sample taken.
  bool is_join = false;
};

struct Merge {
  SqlText ctes;
  bool evolve_schema = false;
  Target target;
  MergeSource source;
  SqlText on;
  std::vector<std::string> names_in_on;  // Every identifier in the condition, to name the key in errors.
  std::vector<MergeClause> clauses;
};

struct CopyInto {
  Name table;
  std::string source;
  std::string file_format;  // In lower case. Empty if it is not given.
  std::optional<std::string> pattern;
  std::vector<std::string> files;
  Properties options;  // FORMAT_OPTIONS and COPY_OPTIONS, keys in lower case.
};

struct Restore {
  Name table;
  AsOf to;
};

// CREATE or REPLACE of a branch or tag.
struct PutRef {
  Name table;
  bool is_tag = false;
  IfExists if_exists = IfExists::kFail;
  bool must_exist = false;
  std::string name = {};
  std::optional<std::string> version = {};  // As VERSION AS OF takes it.
  std::optional<std::int64_t> max_age_ms = {};
  std::optional<std::int64_t> max_version_age_ms = {};
  std::optional<std::int32_t> min_versions = {};
};

struct DropRef {
  Name table;
  bool is_tag = false;
  bool if_exists = false;
  std::string name;
};

struct MergeBranch {
  Name table;
  std::string branch;
};

struct Argument {
  std::string name;  // In lower case. Empty if it is given by position.
  SqlText value;
  std::size_t offset = 0;
};

struct Analyze {
  Name table;
  std::vector<Name> columns = {};  // Empty for all.
  bool scans = true;
};

struct Optimize {
  Name table;
  std::optional<SqlText> where = {};
  std::vector<Name> zorder = {};
  bool is_full = false;
  std::optional<std::int64_t> small_bytes = {};  // Trino's file_size_threshold.
};

struct Vacuum {
  Name table;
  std::optional<std::int64_t> retain_ms = {};
  bool is_dry_run = false;
  bool force = false;
};

struct Erase {
  Target target;
  SqlText where = {};
  bool force = false;
  bool cascade = false;
};

struct CallProcedure {
  Name procedure;
  std::vector<Argument> arguments;
};

// CONVERT TO DELTA or ICEBERG.
struct ConvertTable {
  Name source;
  std::string format;                               // In lower case.
  std::vector<ColumnDefinition> partitioning = {};  // Empty if the folders are to tell.
  bool takes_statistics = true;
};

// MSCK REPAIR TABLE.
struct RepairTable {
  Name table;
};

struct CreateCredential {
  std::string name;
  IfExists if_exists = IfExists::kFail;
  Properties options = {};  // TYPE and SCOPE too. Keys are in lower case.
};

struct DropCredential {
  std::string name;
  bool if_exists = false;
};

struct Attach {
  std::string address;
  std::string name;
  bool if_not_exists = false;
  Properties options = {};  // TYPE too. Keys are in lower case.
};

struct Detach {
  std::string name;
  bool if_exists = false;
};

struct Step;

// A streaming table, a materialized view or APPLY CHANGES: see sql/step.h.
struct DefineStep {
  std::shared_ptr<const Step> step;
};

struct Refresh {
  Name table;
  bool is_full = false;
};

// Each of these has a header of its own, so that only the few files that look inside depend on it.
struct DiscoveryStatement;
struct LineageStatement;
struct ContractStatement;
struct SharingStatement;

template <typename Kind>
using Boxed = std::shared_ptr<const Kind>;

using Statement =
    std::variant<Query, CopyTo, Explain, Set, Use, Show, CreateSchema, DropSchema, CreateTable, CreateView,
                 AlterView, Adopt, Drop, Truncate, Rename, AlterTable, SetProperties, UnsetProperties, Insert,
                 Update, Delete, Merge, CopyInto, Restore, PutRef, DropRef, MergeBranch, Analyze,
                 CallProcedure, ConvertTable, RepairTable, CreateCredential, DropCredential,
                 TransactionControl, Optimize, Vacuum, Erase, ChangeMirror, AccessStatement, Attach, Detach,
                 DefineStep, Refresh, Boxed<DiscoveryStatement>, Boxed<LineageStatement>,
                 Boxed<ContractStatement>, Boxed<SharingStatement>>;

}  // namespace lochan::sql
