#include "commands/new_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commands/rules/declare.h"
#include "commands/rules/enforcer.h"
#include "storage/location.h"
#include "table/defaults.h"

namespace lochan::commands {
namespace {

// Hidden columns start with it.
constexpr std::string_view kReservedPrefix = "__lochan_";

Type StoredType(Type type, const Format& format, int depth = 0) {
  if (depth > kMaxTypeDepth) {
    throw Error(ErrorCode::kLimit, {.what = fmt::format("types may nest {} deep at most", kMaxTypeDepth)});
  }
  if (!type.IsNested()) return format.StoredType(type);
  for (Field& child : type.children) child.type = StoredType(std::move(child.type), format, depth + 1);
  return type;
}

Field* FindByName(std::vector<Field>& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

// Appends to `siblings`, which are the schema's columns or the fields of one of its structs.
void AddTo(std::vector<Field>& siblings, FieldId& last_id, Field field, const Format& format) {
  Schema level{.columns = siblings, .last_id = last_id};
  level.AddColumn(StoredField(std::move(field), format));
  siblings.push_back(std::move(level.columns.back()));
  last_id = level.last_id;
}

void AddMissing(std::vector<Field>& fields, FieldId& last_id, const std::vector<Field>& incoming,
                const Format& format, const TableDefinition& table) {
  const auto may_widen = [&](const Field& field) {
    return !field.type.IsNested() && !IsComputed(field) &&
           std::ranges::count(table.partitioning, field.id, &PartitionField::source) == 0;
  };
  for (const Field& field : incoming) {
    Field* known = FindByName(fields, field.name);
    if (known == nullptr) {
      AddTo(fields, last_id, field, format);
    } else if (may_widen(*known) && !field.type.IsNested() &&
               format.WidensTo(table, known->type, field.type)) {
      known->type = format.StoredType(field.type);
    } else if (known->type.kind == field.type.kind) {
      AddMissing(known->type.children, last_id, field.type.children, format, table);
    }
  }
}

}  // namespace

const Format& ChooseFormat(const Context& context, const std::string& name) {
  if (name.empty()) return context.formats.Default();
  if (const Format* format = context.formats.Find(name)) return *format;
  throw Error(ErrorCode::kUnsupported,
              {.what = fmt::format("the table format {} is not supported", ToUpper(name)),
               .next = "use ICEBERG, DELTA or HUDI"});
}

void AddStoredColumn(Schema& schema, Field column, const Format& format) {
  AddTo(schema.columns, schema.last_id, std::move(column), format);
}

void CheckColumnName(const std::string& name) {
  if (!ToLower(name).starts_with(kReservedPrefix)) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the name {} is reserved", name), .next = "rename it with AS"});
}

Field StoredField(Field field, const Format& format) {
  CheckColumnName(field.name);
  field.type = StoredType(std::move(field.type), format);
  return field;
}

std::optional<TableDefinition> Evolve(const OpenTable& target, const std::vector<Field>& incoming) {
  TableDefinition evolved = target.snapshot->Definition();
  AddMissing(evolved.schema.columns, evolved.schema.last_id, incoming, target.table->GetFormat(),
             target.snapshot->Definition());
  RefitDefaults(target.snapshot->Definition().schema, evolved.schema);
  if (evolved == target.snapshot->Definition()) return std::nullopt;
  CheckRulesSurvive(target.snapshot->Definition().schema, evolved);
  return evolved;
}

OpenTable StageTable(Context& context, const sql::Name& name, const Format& format,
                     const TableDefinition& definition, const std::optional<std::string>& location) {
  context.resolver.Require(Privilege::kCreate);
  OpenTable staged;
  if (context.resolver.PathFormat(name) != nullptr) {
    const std::string place = NormalizeLocation(name.parts[1]);
    staged = {.label = PathLabel(format, place), .table = format.StageByPath(place, definition)};
  } else {
    const TableName table = context.resolver.QualifyNew(name);
    if (location) context.gate.Own().RequirePlaces("", *location, {});
    staged = {.label = table.ToString(),
              .name = table,
              .table = context.catalog.StageTable(table, format, definition, location)};
    if (!context.catalog.IsAttached(table))
      context.gate.Keep([&](const governance::Steward& steward) { steward.Claim(staged.table->Uuid()); });
  }
  context.gate.NoteFolder(staged.label, staged.table->Location());
  staged.snapshot = staged.table->Latest();
  return staged;
}

}  // namespace lochan::commands
