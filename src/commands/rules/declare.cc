#include "commands/rules/declare.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "commands/ddl/declarations.h"
#include "commands/rules/enforcer.h"
#include "commands/rules/rule.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using enum TypeKind;

constexpr std::size_t kMaxClusteringColumns = 4;  // Spark's limit.

void RequireRules(const Format& format, std::string_view feature, std::string_view way_round) {
  if (format.StoresRules()) return;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("{} tables have no {}", ToUpper(format.Name()), feature),
               .next = fmt::format("create the table USING DELTA, or {}", way_round)});
}

Error Invalid(std::string what, std::string next = {}) {
  return {ErrorCode::kInvalid, {.what = std::move(what), .next = std::move(next)}};
}

void RequireDeterministic(const Rule& rule, const sql::RowExpression& expression) {
  if (!expression.reads_clock) return;
  throw Invalid(rule.ToString() + " is not deterministic: it depends on when it is evaluated",
                "only a DEFAULT may use the current date or time");
}

std::string CastTo(const Type& type, const std::string& value) {
  return fmt::format("CAST({} AS {})", value, TypeName(type));
}

bool IsCastTo(const Type& type, const std::string& value) {
  std::string packed = ToUpper(value);
  std::erase(packed, ' ');
  return packed.starts_with("CAST(") && packed.ends_with("AS" + TypeName(type) + ")");
}

bool LosesFraction(const Type& from, const Type& to) { return to.IsInteger() && !from.IsInteger(); }

// In Spark these give a whole number.
bool RoundsOff(const std::string& value) {
  const std::string start = ToLower(value);
  return start.starts_with("floor(") || start.starts_with("ceil(") || start.starts_with("ceiling(");
}

// Spark wants the expression to have exactly the column's type. Its decimals and small integers grow
// otherwise than the engine's, so those get a cast in any case.
std::string WithColumnType(const Rule& rule, const BoundRule& bound, const Type& column) {
  const Type& result = bound.type;
  const bool is_sure = !column.IsNumber() || IsCastTo(column, rule.sql) ||
                       (bound.expression.keeps_types && column.kind != kDecimal && column.kind != kByte &&
                        column.kind != kShort);
  if (is_sure && TypeName(result) == TypeName(column)) return rule.sql;
  if (result.IsNumber() && column.IsNumber() && (!LosesFraction(result, column) || RoundsOff(rule.sql)))
    return CastTo(column, rule.sql);
  throw Invalid(
      fmt::format("{} gives {}, but the column is {}", rule.ToString(), TypeName(result), TypeName(column)),
      "write " + CastTo(column, rule.sql));
}

void SettleGeneration(Context& context, const Schema& schema, Field& column) {
  const Rule rule = GenerationRule(column);
  for (const Field* used : FieldsUsed(rule, schema)) {
    if (!IsComputed(*schema.PathTo(used->id).front())) continue;
    throw Invalid(fmt::format("{} uses the generated column {}", rule.ToString(), DisplayName(used->name)),
                  "compute it from columns that are not generated");
  }
  if (column.type.kind == kVariant) throw Invalid(rule.label + " cannot be a VARIANT");
  const BoundRule bound = Bind(context, rule, schema);
  RequireDeterministic(rule, bound.expression);
  column.rules.generated_sql = WithColumnType(rule, bound, column.type);
  Bind(context, GenerationRule(column), schema);
}

void CheckIdentity(const TableDefinition& definition, const Field& column) {
  const std::string subject = "the identity column " + DisplayName(column.name);
  if (column.type.kind != kLong) throw Invalid(subject + " must be BIGINT");
  if (column.rules.identity->step == 0) throw Invalid(subject + " cannot have INCREMENT BY 0");
  if (std::ranges::count(definition.partitioning, column.id, &PartitionField::source) > 0)
    throw Invalid(subject + " cannot partition the table");
}

void DeclareColumn(Context& context, const sql::ColumnDefinition& declared, const Format& format,
                   const TableDefinition& definition, Field& column) {
  if (!declared.generated.empty()) {
    RequireRules(format, "generated columns", "compute the value in each INSERT");
    SettleGeneration(context, definition.schema, column);
  }
  if (declared.identity) {
    RequireRules(format, "identity columns", "number the rows in each INSERT with row_number()");
    CheckIdentity(definition, column);
  }
  if (declared.options.default_value && format.StoresRules())
    SetDefaultRule(context, *declared.options.default_value, column);
}

// Returns it, with its condition for the engine.
std::pair<Rule, sql::SqlText> DeclareCheck(Context& context, const sql::AddCheck& add, const Format& format,
                                           TableDefinition& definition) {
  RequireRules(format, "CHECK constraints", "put the rule in a contract, with SET CONTRACT");
  std::string name = ToLower(add.name.parts.empty() ? "" : add.name.parts[0]);
  for (int number = 1; name.empty(); ++number) {
    name = fmt::format("check_{}", number);
    if (definition.checks.contains(name)) name.clear();
  }
  for (const auto& [other, condition] : definition.checks) {
    if (!EqualsIgnoreCase(other, name)) continue;
    throw Error(ErrorCode::kAlreadyExists,
                {.what = CheckRule(other, condition).ToString() + " already exists",
                 .next = "DROP CONSTRAINT first, or choose another name"});
  }
  Rule rule = CheckRule(name, add.condition);
  sql::RowExpression condition = BindCondition(context, rule, definition.schema);
  RequireDeterministic(rule, condition);
  definition.checks[name] = add.condition;
  return {std::move(rule), std::move(condition.text)};
}

// A format may take constraints from among the properties.
void CheckCompleted(Context& context, const Format& format, TableDefinition definition) {
  const std::map<std::string, std::string> declared = definition.checks;
  format.Complete(nullptr, definition);
  for (const auto& [name, condition] : definition.checks) {
    if (declared.contains(name) && declared.at(name) == condition) continue;
    const Rule rule = CheckRule(name, condition);
    RequireDeterministic(rule, BindCondition(context, rule, definition.schema));
  }
}

void CheckClustering(const TableDefinition& definition) {
  if (definition.clustering.empty()) return;
  if (!definition.partitioning.empty())
    throw Invalid("a partitioned table cannot have CLUSTER BY", "choose PARTITIONED BY or CLUSTER BY");
  if (definition.clustering.size() > kMaxClusteringColumns)
    throw Invalid(fmt::format("CLUSTER BY takes at most {} columns", kMaxClusteringColumns));
  for (const FieldId id : definition.clustering) {
    const Type& type = definition.schema.FindField(id)->type;
    const bool has_bounds = type.IsNumber() || type.kind == kString || type.kind == kDate ||
                            type.kind == kTimestamp || type.kind == kTimestampTz;
    if (has_bounds) continue;
    throw Invalid(fmt::format("cannot CLUSTER BY {}: it has no statistics", definition.schema.DottedName(id)),
                  "choose numbers, strings, dates or timestamps outside arrays and maps");
  }
}

void CheckKept(const Rule& rule, const Field& old, const Schema& before, const Schema& after) {
  const Field* now = after.FindField(old.id);
  const bool is_renamed = now != nullptr && after.DottedName(old.id) != before.DottedName(old.id);
  if (now != nullptr && !is_renamed && TypeName(now->type) == TypeName(old.type)) return;
  const std::string_view action = now == nullptr ? "drop" : (is_renamed ? "rename" : "change the type of");
  throw Invalid(fmt::format("cannot {} {}: {} uses it", action, before.DottedName(old.id), rule.ToString()),
                "first drop that constraint or column");
}

}  // namespace

void DeclareRules(Context& context, const sql::CreateTable& create, const Format& format,
                  TableDefinition& definition) {
  std::vector<Field>& columns = definition.schema.columns;
  for (std::size_t i = 0; i < create.columns.size(); ++i) {
    columns[i].rules.generated_sql = create.columns[i].generated;
    if (const auto& identity = create.columns[i].identity) {
      columns[i].rules.identity = {
          .start = identity->start, .step = identity->step, .takes_given_values = identity->by_default};
    }
  }
  for (std::size_t i = 0; i < create.columns.size(); ++i) {
    AtName(context, create.columns[i].name,
           [&] { DeclareColumn(context, create.columns[i], format, definition, columns[i]); });
  }
  for (const sql::AddCheck& check : create.checks)
    AtName(context, check.name, [&] { DeclareCheck(context, check, format, definition); });
  if (format.StoresRules()) CheckCompleted(context, format, definition);
}

bool HasRules(const TableDefinition& found, const TableDefinition& declared) {
  const auto has_rules = [](const Field& own, const Field& wanted) {
    const FieldRules& rules = wanted.rules;
    return (rules.default_sql.empty() || rules.default_sql == own.rules.default_sql) &&
           (rules.generated_sql.empty() || rules.generated_sql == own.rules.generated_sql) &&
           (!rules.identity || rules.identity == own.rules.identity);
  };
  const auto names = [](const TableDefinition& definition) {
    std::vector<std::string> dotted;
    dotted.reserve(definition.clustering.size());
    for (const FieldId id : definition.clustering)
      dotted.push_back(ToLower(definition.schema.DottedName(id)));
    return dotted;
  };
  return std::ranges::equal(WithoutCounts(found.schema).columns, declared.schema.columns, has_rules) &&
         std::ranges::includes(found.checks, declared.checks) &&
         (declared.clustering.empty() || names(declared) == names(found));
}

void SetDefaultRule(Context& context, const sql::ColumnDefault& given, Field& column) {
  column.rules.default_sql.clear();
  if (EqualsIgnoreCase(given.source, "NULL")) return;
  Rule rule{"the DEFAULT of " + DisplayName(column.name), given.source};
  if (IsComputed(column)) throw Invalid(rule.label + " would never be used: the column is generated");
  if (column.type.kind == kVariant) throw Invalid(rule.label + " must be NULL: the column is a VARIANT");
  const BoundRule bound = Bind(context, rule, {});
  context.engine.Fetch("SELECT " + engine::StoreAs(bound.expression.text, column));
  // Spark takes no text for a date or a number, no instant for a date, and no fraction for a whole number.
  const bool fits =
      bound.type.IsNumber() ? !LosesFraction(bound.type, column.type) : bound.type.kind == column.type.kind;
  if (!fits && column.type.kind != kString && !column.type.IsNested()) {
    rule.sql = CastTo(column.type, rule.sql);
    Bind(context, rule, {});
  }
  column.rules.default_sql = rule.sql;
}

std::vector<FieldId> OrderedFields(Context& context, const std::vector<sql::Name>& columns,
                                   const Schema& schema) {
  std::vector<FieldId> fields = DeclaredFields(context, columns, schema);
  for (const FieldId id : fields) {
    const std::vector<const Field*> path = schema.PathTo(id);
    const auto is_struct = [](const Field* outer) { return outer->type.kind == kStruct; };
    if (path.back()->type.IsOrdered() && std::all_of(path.begin(), path.end() - 1, is_struct)) continue;
    throw Invalid(fmt::format("cannot cluster by {}: it has no statistics", schema.DottedName(id)),
                  "choose numbers, strings, dates or timestamps outside arrays and maps");
  }
  return fields;
}

void SetClustering(Context& context, const std::vector<sql::Name>& columns, const Format& format,
                   TableDefinition& definition) {
  definition.clustering = OrderedFields(context, columns, definition.schema);
  if (format.StoresRules()) CheckClustering(definition);
}

void AddCheck(Context& context, const sql::AddCheck& add, const sql::Name& table, const Format& format,
              TableDefinition& definition) {
  const auto [rule, condition] = DeclareCheck(context, add, format, definition);
  const std::vector<engine::TextRow> violations = context.engine.Fetch(
      "SELECT " + Violation(rule, definition.schema) + " FROM " + sql::TableReference(table) + " AS " +
      sql::kRowAlias + " WHERE " + condition + " IS NOT TRUE LIMIT 1");
  if (violations.empty()) return;
  throw Error(ErrorCode::kViolation,
              {.what = violations[0][0].value(),
               .next = "UPDATE or DELETE such rows first; a condition that is NULL is violated too"});
}

void DropCheck(const sql::DropCheck& drop, TableDefinition& definition) {
  const std::string& name = drop.name.parts[0];
  const auto is_it = [&](const auto& check) { return EqualsIgnoreCase(check.first, name); };
  if (std::erase_if(definition.checks, is_it) > 0 || drop.if_exists) return;
  throw Error(ErrorCode::kNotFound,
              {.what = "the table has no constraint " + DisplayName(name),
               .next = definition.checks.empty()
                           ? "add IF EXISTS"
                           : fmt::format("it has {}", fmt::join(std::views::keys(definition.checks), ", "))});
}

void SyncIdentity(Context& context, const sql::Name& table, Field& column) {
  if (!column.rules.identity) throw Invalid(DisplayName(column.name) + " is not an identity column");
  const std::string furthest = fmt::format(
      "SELECT {}({}) FROM ", column.rules.identity->step < 0 ? "min" : "max", sql::QuoteName(column.name));
  if (const auto value = context.engine.Fetch(furthest + sql::TableReference(table)).at(0).at(0))
    CountPast(column, std::stoll(*value));
}

void CheckRulesSurvive(const Schema& before, const TableDefinition& after) {
  if (before == after.schema) return;
  std::vector<Rule> rules = Conditions(after);
  for (const Field& column : after.schema.columns) {
    if (!IsComputed(column)) continue;
    if (!column.rules.identity) rules.push_back(GenerationRule(column));
    const Field* old = before.FindField(column.id);
    if (old != nullptr && TypeName(old->type) != TypeName(column.type))
      throw Invalid(fmt::format("cannot change the type of {}: it is generated", DisplayName(column.name)));
  }
  for (const Rule& rule : rules) {
    for (const Field* used : FieldsUsed(rule, before)) CheckKept(rule, *used, before, after.schema);
  }
}

}  // namespace lochan::commands
