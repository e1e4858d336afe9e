#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/ddl/clone.h"
#include "commands/ddl/create_table.h"
#include "commands/ddl/ddl.h"
#include "commands/ddl/declarations.h"
#include "commands/folders/folders.h"
#include "commands/history/ref_names.h"
#include "commands/new_table.h"
#include "commands/pipelines/step_writer.h"
#include "commands/rows/columns.h"
#include "commands/rules/declare.h"
#include "commands/table_write.h"
#include "storage/location.h"
#include "table/lasting_properties.h"
#include "table/schema_evolution.h"

namespace lochan::commands {
namespace {

PartitionSpec Partitioning(Context& context, const sql::CreateTable& create, const Schema& schema) {
  PartitionSpec spec;
  for (const sql::PartitionTerm& term : create.partitioning) {
    const std::string where = context.resolver.Locate(term.column);
    const Field* source = FindPath(schema.columns, term.column.parts);
    if (source == nullptr) {
      throw Error(ErrorCode::kNotFound, {.what = fmt::format("there is no column {} to partition by",
                                                             fmt::join(term.column.parts, ".")),
                                         .where = where});
    }
    try {
      spec.push_back(MakePartitionField(schema, source->id, DeclaredTransform(term)));
    } catch (const Error& error) {
      throw error.At(where);
    }
    if (std::ranges::count(spec, spec.back().name, &PartitionField::name) > 1) {
      throw Error(
          ErrorCode::kInvalid,
          {.what = fmt::format("the table is partitioned by {} twice", spec.back().name), .where = where});
    }
  }
  return spec;
}

}  // namespace

TableDefinition Define(Context& context, const sql::CreateTable& create, const Format& format,
                       const Schema& replaced) {
  std::vector<Field> columns = DeclaredColumns(context, create.columns, format);
  if (columns.empty() && create.query) columns = context.engine.DescribeAsFields(*create.query);
  if (columns.empty()) {
    throw Error(ErrorCode::kInvalid,
                {.what = "the table has no columns",
                 .next = "give a column list or AS SELECT, or let COPY INTO create the table"});
  }
  TableDefinition definition{.schema = {.last_id = replaced.last_id}, .comment = create.comment};
  for (Field& column : columns) AddStoredColumn(definition.schema, std::move(column), format);
  definition.schema = WithIdsOf(replaced, definition.schema).value_or(definition.schema);
  definition.partitioning = Partitioning(context, create, definition.schema);
  definition.sort_order = DeclaredSortOrder(context, create.sort_order, definition.schema);
  definition.identifier_fields = DeclaredFields(context, create.identifier_fields, definition.schema);
  if (!create.clustering.empty()) SetClustering(context, create.clustering, format, definition);
  ApplyProperties(definition, create.properties);
  context.resolver.Options().AddDefaults(format, definition.properties);
  DeclareRules(context, create, format, definition);
  return definition;
}

void RequireSamePlace(Context& context, const sql::CreateTable& create, const OpenTable& target) {
  const Format& format = target.table->GetFormat();
  if (format.IsPlainFolder()) {
    throw Error(ErrorCode::kInvalid,
                {.what = target.label + " is a folder of plain files, which cannot be replaced",
                 .next = "DROP it first, or write its files with COPY ... TO"});
  }
  const bool changes_format = !create.format.empty() && &ChooseFormat(context, create.format) != &format;
  const bool moves =
      create.location && NormalizeLocation(*create.location) != NormalizeLocation(target.table->Location());
  if (changes_format || moves) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} keeps its format, {}, and its location, {}", target.label,
                                     format.Name(), target.table->Location()),
                 .next = "DROP it first"});
  }
}

TableDefinition Redefine(Context& context, const sql::CreateTable& create, const OpenTable& target) {
  TableDefinition old = target.snapshot->Definition();
  TableDefinition definition = Define(context, create, target.table->GetFormat(), old.schema);
  KeepLasting(old.properties, definition.properties);
  // Branches outlive this, and as in Spark so do the properties that govern them and their files.
  if (HasBranches(target)) {
    definition.properties.merge(old.properties);
    if (definition.comment.empty()) definition.comment = old.comment;
  }
  return definition;
}

namespace {

void FillAndCommit(Context& context, const sql::CreateTable& create, TableWrite& write,
                   std::string_view verb) {
  std::string outcome =
      fmt::format("{} {} table {}", verb, write.Target().table->GetFormat().Name(), write.Target().label);
  if (create.query) {
    const std::vector<std::string> columns = ColumnNames(write.GetSchema().columns);
    if (!create.columns.empty())
      RequireCount(context.engine.Describe(*create.query).size(), columns, write.Target());
    if (const auto progress = context.resolver.Options().Progress()) write.Record(*progress);
    outcome += " with " + Counted(write.Insert(*create.query, columns), "row");
  }
  write.Commit();
  context.sink.Outcome(outcome);
}

void Replace(Context& context, const sql::CreateTable& create, const OpenTable& target) {
  RequireSamePlace(context, create, target);
  if (target.snapshot->WriterSequence(kStepWriter)) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = target.label + " is kept by a pipeline's step, which would take the new rows for its own",
         .next = "DROP it first, or change the step"});
  }
  if (create.clone_of) return CreateClone(context, create, target);
  if (create.query && IsWrittenAlready(context, target)) return;
  TableWrite write(context, target, Operation::kReplace, Redefine(context, create, target));
  write.RemoveAll();
  FillAndCommit(context, create, write, "replaced");
}

std::vector<std::string> Outline(const TableDefinition& definition) {
  std::vector<std::string> outline;
  outline.reserve(definition.schema.columns.size());
  for (const Field& column : definition.schema.columns)
    outline.push_back(ToLower(column.name + " " + TypeName(column.type)));
  return outline;
}

// Gives a name to the table that is at the location already. As in Spark, what else the statement says must
// agree.
void Register(Context& context, const sql::CreateTable& create, Table& table) {
  const std::shared_ptr<const Snapshot> snapshot = table.Latest();
  const TableDefinition& found = snapshot->Definition();
  const auto has = [&](const auto& property) {
    const auto own = found.properties.find(property.first);
    return own != found.properties.end() && own->second == property.second;
  };
  const auto is_found = [&](const TableDefinition& declared) {
    return Outline(declared) == Outline(found) && HasRules(found, declared);
  };
  if ((!create.columns.empty() && !is_found(Define(context, create, table.GetFormat()))) ||
      (create.columns.empty() && (!create.checks.empty() || !create.clustering.empty())) ||
      (!create.partitioning.empty() && Partitioning(context, create, found.schema) != found.partitioning) ||
      !std::ranges::all_of(create.properties, has)) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("a table with other columns, rules, layout or properties exists at {}",
                                     table.Location()),
                 .next = "give only USING and LOCATION to register it, or choose another location"});
  }
  RegisterAs(context, create.name, table);
}

const Format& FormatOf(Context& context, const sql::CreateTable& create) {
  const Format* by_path = context.resolver.PathFormat(create.name);
  if (by_path == nullptr) return ChooseFormat(context, create.format);
  if (create.location || (!create.format.empty() && create.format != by_path->Name())) {
    throw Error(ErrorCode::kInvalid, {.what = "a path gives the table's format and location",
                                      .next = "leave out USING and LOCATION"});
  }
  return *by_path;
}

// As in Spark, OR REPLACE takes the table that is at its LOCATION, even if that has no name yet.
void NameReplaced(Context& context, const sql::CreateTable& create) {
  if (create.if_exists != sql::IfExists::kReplace || !create.location ||
      (create.columns.empty() && !create.query) || context.formats.FindFolder(create.format) != nullptr)
    return;
  const Format& format = FormatOf(context, create);
  const auto table = format.OpenByPath(NormalizeLocation(*create.location));
  if (!table) return;
  // A statement that is bound to fail leaves no name behind.
  TableDefinition definition = Define(context, create, format);
  format.Complete(nullptr, definition);
  table->BeginWrite(*table->Latest(), definition);
  RegisterAs(context, create.name, *table);
}

void CreateNew(Context& context, const sql::CreateTable& create) {
  if (const auto* plain = context.formats.FindFolder(create.format))
    return RegisterFolder(context, create, *plain);
  const Format& format = FormatOf(context, create);
  if (create.clone_of) return CreateClone(context, create, std::nullopt);
  if (create.location && !create.query) {
    const std::string location = NormalizeLocation(*create.location);
    if (const auto table = format.OpenByPath(location)) return Register(context, create, *table);
    if (create.columns.empty()) {
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format("there is no {} table at {}", format.Name(), location),
                   .next = "name its format with USING, or give the columns of a new table"});
    }
  }
  TableWrite write(context,
                   StageTable(context, create.name, format, Define(context, create, format), create.location),
                   Operation::kCreate);
  FillAndCommit(context, create, write, "created");
}

bool Exists(Context& context, const sql::Name& name) {
  if (context.resolver.PathFormat(name) != nullptr)
    return context.resolver.Find(name, Privilege::kCreate).has_value();
  return context.resolver.FindEntry(name, Privilege::kCreate).has_value();
}

}  // namespace

void Run(Context& context, const sql::CreateTable& create) {
  if (create.location) context.gate.Own().RequireFiles(governance::Right::kReadFiles, *create.location);
  if (!Exists(context, create.name)) NameReplaced(context, create);
  if (!Exists(context, create.name)) {
    try {
      CreateNew(context, create);
      return;
    } catch (const Error& error) {
      // Another writer may have taken the name meanwhile.
      if (error.Code() != ErrorCode::kAlreadyExists || !Exists(context, create.name)) throw;
    }
  }
  if (create.if_exists == sql::IfExists::kReplace) {
    Replace(context, create, context.resolver.ResolveTable(create.name, Privilege::kCreate));
  } else if (create.if_exists == sql::IfExists::kFail) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("{} already exists", context.resolver.Qualify(create.name).ToString()),
                 .where = context.resolver.Locate(create.name),
                 .next = "add IF NOT EXISTS to keep it, or OR REPLACE to replace it"});
  }
}

}  // namespace lochan::commands
