// ALTER TABLE on columns, rules, partitioning and sort order. It changes the definition, and no data file.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/text.h"
#include "commands/ddl/ddl.h"
#include "commands/ddl/declarations.h"
#include "commands/lineage/lineage.h"
#include "commands/new_table.h"
#include "commands/rules/declare.h"
#include "table/partition_evolution.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

// Rows that were written before a field was added hold its default.
Field WithInitialDefaults(Field field) {
  field.initial_default = field.write_default;
  for (Field& child : field.type.children) child = WithInitialDefaults(std::move(child));
  return field;
}

class Evolver {
 public:
  Evolver(Context& context, const sql::Name& table, const Format& format, TableDefinition& definition)
      : context_(context),
        table_(table),
        format_(format),
        definition_(definition),
        schema_(definition.schema) {}

  void operator()(const sql::AddColumn& add) const {
    const sql::Name& name = add.column.name;
    if (add.if_not_exists && FindFieldAt(schema_, name.parts) != nullptr) return;
    AtName(context_, name, [&] {
      const FieldId id =
          AddField(schema_, FieldPath(name.parts).first(name.parts.size() - 1), Declared(add.column));
      if (add.place) MoveField(schema_, id, add.place->after);
    });
  }

  void operator()(const sql::DropColumn& drop) const {
    if (drop.if_exists && FindFieldAt(schema_, drop.column.parts) == nullptr) return;
    AtName(context_, drop.column, [&] { DropField(definition_, IdOf(drop.column)); });
  }

  void operator()(const sql::RenameColumn& rename) const {
    if (rename.if_exists && FindFieldAt(schema_, rename.column.parts) == nullptr) return;
    AtName(context_, rename.column, [&] {
      CheckColumnName(rename.to);
      RenameField(schema_, IdOf(rename.column), rename.to);
    });
  }

  void operator()(const sql::AlterColumn& alter) const {
    AtName(context_, alter.column, [&] {
      const FieldId id = IdOf(alter.column);
      if (alter.type) ChangeType(definition_, id, DeclaredField(*alter.type).type);
      if (alter.place) MoveField(schema_, id, alter.place->after);
      if (!alter.not_null && !alter.comment && !alter.default_value && !alter.sync_identity) return;
      if (alter.comment || alter.default_value) CheckIsNamed(id);
      Field& field = EditField(schema_, id);
      field.required = alter.not_null.value_or(field.required);
      field.comment = alter.comment.value_or(field.comment);
      if (alter.default_value) SetDefault(*alter.default_value, field);
      if (alter.sync_identity) SyncIdentity(context_, table_, field);
    });
  }

  void operator()(const sql::ReplaceColumns& replace) const {
    std::vector<Field> columns;
    columns.reserve(replace.columns.size());
    for (const sql::ColumnDefinition& column : replace.columns) columns.push_back(Declared(column));
    ReplaceColumns(definition_, columns);
  }

  void operator()(const sql::ChangeIdentifiers& change) const {
    const std::vector<FieldId> fields = DeclaredFields(context_, change.fields, schema_);
    if (!change.drop) {
      definition_.identifier_fields = fields;
      return;
    }
    for (const FieldId id : fields) {
      if (std::erase(definition_.identifier_fields, id) > 0) continue;
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format("{} is not an identifier field", schema_.DottedName(id))});
    }
  }

  void operator()(const sql::ChangePartitionField& change) const {
    PartitionSpec& spec = definition_.partitioning;
    if (change.drop && change.add) {
      // A field that is replaced by its own rule is only renamed, and keeps its place.
      const std::ptrdiff_t place = PlaceOf(*change.drop);
      const PartitionField old = spec[place];
      const Field* source = FindFieldAt(schema_, change.add->column.parts);
      if (source != nullptr && source->id == old.source && DeclaredTransform(*change.add) == old.transform) {
        spec.erase(spec.begin() + place);
        Add(*change.add, change.name.empty() ? old.name : change.name);
        std::rotate(spec.begin() + std::min(place, std::ssize(spec) - 1), spec.end() - 1, spec.end());
        return;
      }
    }
    if (change.drop) spec.erase(spec.begin() + PlaceOf(*change.drop));
    if (change.add) Add(*change.add, change.name);
  }

  // The fields that stay keep their names.
  void operator()(const sql::SetPartitioning& set) const {
    const PartitionSpec before = std::exchange(definition_.partitioning, {});
    for (const sql::PartitionTerm& term : set.terms) {
      const Field* source = FindFieldAt(schema_, term.column.parts);
      const PartitionField* kept =
          source == nullptr ? nullptr : FindPartitionField(before, source->id, DeclaredTransform(term));
      Add(term, kept == nullptr ? "" : kept->name);
    }
  }

  void operator()(const sql::SetSortOrder& set) const {
    definition_.sort_order = DeclaredSortOrder(context_, set.terms, schema_);
    if (!set.distribution.empty()) definition_.properties[kDistributionKey] = set.distribution;
  }

  void operator()(const sql::SetClustering& set) const {
    SetClustering(context_, set.columns, format_, definition_);
  }

  void operator()(const sql::AddCheck& add) const {
    AtName(context_, add.name, [&] { AddCheck(context_, add, table_, format_, definition_); });
  }

  void operator()(const sql::DropCheck& drop) const {
    AtName(context_, drop.name, [&] { DropCheck(drop, definition_); });
  }

  void operator()(const Properties& properties) const { ApplyProperties(definition_, properties); }

 private:
  FieldId IdOf(const sql::Name& name) const { return FieldAt(schema_, name.parts).id; }

  Field DeclaredField(const sql::ColumnDefinition& column) const {
    if (!column.generated.empty() || column.identity) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = "only CREATE TABLE can declare a GENERATED column",
                   .next = "create a table with the column, and INSERT the rows into it"});
    }
    return WithInitialDefaults(DeclaredColumns(context_, {column}, format_).front());
  }

  // For a column that may be new.
  Field Declared(const sql::ColumnDefinition& column) const {
    const auto& given = column.options.default_value;
    if (!given || !format_.StoresRules() || EqualsIgnoreCase(given->source, "NULL"))
      return DeclaredField(column);
    throw Error(ErrorCode::kUnsupported,
                {.what = "in this format a new column cannot have a DEFAULT: the old rows would not hold it",
                 .next = "add the column, then ALTER COLUMN ... SET DEFAULT, and UPDATE the old rows"});
  }

  void SetDefault(const sql::ColumnDefault& given, Field& field) const {
    if (!format_.StoresRules()) {
      field.write_default = DeclaredDefault(context_, given.value, field);
      return;
    }
    if (schema_.PathTo(field.id).size() > 1) throw NoInnerDefault(field);
    SetDefaultRule(context_, given, field);
  }

  void CheckIsNamed(FieldId id) const {
    const std::vector<const Field*> path = schema_.PathTo(id);
    if (path.size() == 1 || path[path.size() - 2]->type.kind == TypeKind::kStruct) return;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is a part of an array or map, and takes no comment or default",
                                     schema_.DottedName(id))});
  }

  void Add(const sql::PartitionTerm& term, const std::string& name) const {
    AtName(context_, term.column,
           [&] { AddPartitionField(definition_, IdOf(term.column), DeclaredTransform(term), name); });
  }

  // A field goes by its rule, or by its name.
  std::ptrdiff_t PlaceOf(const sql::PartitionTerm& term) const {
    const PartitionSpec& spec = definition_.partitioning;
    const Transform transform = DeclaredTransform(term);
    if (const Field* source = FindFieldAt(schema_, term.column.parts)) {
      if (const PartitionField* field = FindPartitionField(spec, source->id, transform))
        return field - spec.data();
    }
    const std::string name = fmt::format("{}", fmt::join(term.column.parts, "."));
    std::vector<std::string> choices;
    for (const PartitionField& field : spec) {
      if (transform == Transform() && EqualsIgnoreCase(field.name, name)) return &field - spec.data();
      choices.push_back(PartitionFieldSql(field, schema_));
    }
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("the table has no such partition field of {}", name),
                 .where = context_.resolver.Locate(term.column),
                 .next = spec.empty() ? "it is not partitioned"
                                      : fmt::format("it is partitioned by {}", fmt::join(choices, ", "))});
  }

  Context& context_;
  const sql::Name& table_;
  const Format& format_;
  TableDefinition& definition_;
  Schema& schema_;
};

// Whether `value`, of the type of `path`'s first field, has a value that passes `test` where the last one is.
// A field of a struct that is NULL does not count.
sql::SqlText Holds(const sql::SqlText& value, std::span<const Field* const> path, const char* test) {
  if (path.size() == 1) return value + test;
  const TypeKind kind = path[0]->type.kind;
  if (kind == TypeKind::kStruct)
    return value + " IS NOT NULL AND " +
           Holds("(" + value + ")." + sql::QuoteName(path[1]->name), path.subspan(1), test);
  const std::string item = fmt::format("item{}", path.size());
  return "len(list_filter(" + (kind == TypeKind::kMap ? "map_values(" + value + ")" : value) + ", lambda " +
         item + ": " + Holds(item, path.subspan(1), test) + ")) > 0";
}

// Refuses a change that the stored values of `fields` do not allow. The commit depends on what this reads, so
// a value that is added meanwhile is found too.
void CheckStoredValues(Context& context, const sql::Name& table, const Schema& before,
                       const std::vector<Field>& fields) {
  std::vector<sql::SqlText> parts;
  parts.reserve(table.parts.size());
  for (const std::string& part : table.parts) parts.emplace_back(sql::QuoteName(part));
  for (const Field& field : fields) {
    CheckStoredValues(context, table, before, field.type.children);
    const std::vector<const Field*> path = before.PathTo(field.id);
    if (path.empty()) continue;
    const auto refuse_any = [&](const char* test, std::string_view problem) {
      const sql::SqlText query = "SELECT 1 FROM " + Join(parts, ".") + " AS stored WHERE " +
                                 Holds("stored." + sql::QuoteName(path[0]->name), path, test) + " LIMIT 1";
      if (context.engine.Fetch(query).empty()) return;
      throw Error(ErrorCode::kBadValue,
                  {.what = fmt::format("column {} cannot be {}", before.DottedName(field.id), problem),
                   .next = "UPDATE or DELETE those rows first"});
    };
    if (field.required && !path.back()->required) refuse_any(" IS NULL", "NOT NULL: it holds a NULL");
    if (field.type.kind == TypeKind::kTimestampNs && path.back()->type.kind == TypeKind::kDate) {
      refuse_any(" NOT BETWEEN DATE '1677-09-22' AND DATE '2262-04-11'",
                 "TIMESTAMP_NS, which reaches from 1677 to 2262: it holds a date beyond that");
    }
  }
}

// The spec allows it, but Spark then fails on the old files, or skips them by their bounds.
bool TurnsDateIntoTimestamp(const Schema& before, const std::vector<Field>& fields) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    const Field* old = before.FindField(field.id);
    return (old != nullptr && old->type.kind == TypeKind::kDate && field.type.kind == TypeKind::kTimestamp) ||
           TurnsDateIntoTimestamp(before, field.type.children);
  });
}

}  // namespace

void Run(Context& context, const sql::AlterTable& alter) {
  if (alter.if_exists && !context.resolver.Find(alter.table, Privilege::kModify)) return;
  if (CommentOnViewColumn(context, alter)) return;
  std::optional<std::string> to_rewrite;
  Alter(context, alter.table, [&](TableDefinition& definition, const OpenTable& target) {
    const Evolver evolver(context, alter.table, target.table->GetFormat(), definition);
    for (const sql::Alteration& alteration : alter.alterations) std::visit(evolver, alteration);
    const Schema& before = target.snapshot->Definition().schema;
    CheckRulesSurvive(before, definition);
    HeedDependents(context, target, definition.schema, alter.cascade);
    CheckStoredValues(context, alter.table, before, definition.schema.columns);
    if (TurnsDateIntoTimestamp(before, definition.schema.columns)) to_rewrite = target.label;
  });
  if (!to_rewrite) return;
  context.sink.Warning(
      fmt::format("Spark misreads files that hold a DATE where the table has a timestamp; "
                  "INSERT OVERWRITE {0} SELECT * FROM {0} rewrites them",
                  *to_rewrite));
}

}  // namespace lochan::commands
