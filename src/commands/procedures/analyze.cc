#include "commands/procedures/analyze.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/text.h"
#include "commands/commit_edit.h"
#include "commands/discovery/suggestions.h"
#include "commands/listing.h"
#include "table/sketches.h"

namespace lochan::commands {
namespace {

KeepsSketches& SketchKeeper(const OpenTable& target) {
  if (auto* keeper = dynamic_cast<KeepsSketches*>(target.table.get())) return *keeper;
  throw Error(
      ErrorCode::kUnsupported,
      {.what = fmt::format("counts of distinct values are not supported for {}", target.label),
       .next = "only an Iceberg table of the catalog keeps them; every write keeps row counts and bounds"});
}

// A column, or a field inside struct columns.
FieldId ColumnToCount(const OpenTable& target, const Schema& schema, const std::string& dotted_name) {
  const Field* found = schema.FindColumn(dotted_name);
  ForEachLeaf(schema.columns, [&](const Field& leaf) {
    if (found == nullptr && EqualsIgnoreCase(schema.DottedName(leaf.id), dotted_name)) found = &leaf;
  });
  if (found == nullptr) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format("table {} has no column {}", target.label, DisplayName(dotted_name))});
  }
  if (found->type.IsOrdered()) return found->id;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("cannot count the distinct values of {}, whose type is {}",
                                   DisplayName(dotted_name), TypeName(found->type)),
               .next = "name columns of primitive types, or fields of structs"});
}

// With no names, all the top-level columns that can be counted.
std::set<FieldId> ColumnsToCount(const OpenTable& target, const Schema& schema,
                                 const std::vector<std::string>& names) {
  std::set<FieldId> columns;
  for (const std::string& name : names) columns.insert(ColumnToCount(target, schema, name));
  for (const Field& column : schema.columns) {
    if (names.empty() && column.type.IsOrdered()) columns.insert(column.id);
  }
  if (!columns.empty()) return columns;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("table {} has no column of a primitive type", target.label),
               .next = "name the fields to count, as in FOR COLUMNS place.city"});
}

Sketches Sketch(Context& context, const engine::StoredRelation& relation, const std::set<FieldId>& columns) {
  std::vector<std::string> items;
  for (const FieldId column : columns) {
    std::string& item = items.emplace_back("t");
    for (const Field* field : relation.snapshot->Definition().schema.PathTo(column))
      item += "." + sql::QuoteName(field->name);
  }
  const std::vector<ThetaSketch> in_order = context.engine.Sketch(
      fmt::format("SELECT {} FROM ", fmt::join(items, ", ")) + context.engine.Lend(relation) + " AS t");
  Sketches sketches;
  for (const FieldId column : columns) sketches.emplace(column, in_order.at(sketches.size()));
  return sketches;
}

// Returns the location of the statistics, or nullopt if the snapshot has no version to keep them with.
std::optional<std::string> Analyze(Context& context, const OpenTable& target,
                                   const std::shared_ptr<const Snapshot>& snapshot,
                                   const std::vector<std::string>& names) {
  KeepsSketches& keeper = SketchKeeper(target);
  const std::set<FieldId> columns = ColumnsToCount(target, snapshot->Definition().schema, names);
  if (!snapshot->Version()) return std::nullopt;
  const StoredSketches stored =
      keeper.StoreSketches(*snapshot, Sketch(context, {target.label, snapshot}, columns));
  try {
    CommitEdit(context, target, stored.edit);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCommitUnknown) context.services.store.Delete(stored.location);
    throw;
  }
  return stored.location;
}

}  // namespace

void Run(Context& context, const sql::Analyze& analyze) {
  const OpenTable target = context.resolver.ResolveTable(analyze.table, Privilege::kModify);
  if (!analyze.scans) {
    context.sink.Outcome(fmt::format("the row counts and sizes of {} are up to date", target.label));
    return;
  }
  std::vector<std::string> names;
  names.reserve(analyze.columns.size());
  for (const sql::Name& column : analyze.columns)
    names.push_back(fmt::to_string(fmt::join(column.parts, ".")));
  std::set<FieldId> named;
  for (const std::string& name : names)
    named.insert(ColumnToCount(target, target.snapshot->Definition().schema, name));
  const std::vector<Suggestion> suggestions = SuggestTags(context, target, named);
  const bool keeps_counts = dynamic_cast<KeepsSketches*>(target.table.get()) != nullptr;
  const bool is_empty = keeps_counts && !Analyze(context, target, target.snapshot, names);
  context.sink.Outcome(is_empty ? fmt::format("{} has no rows to analyze", target.label)
                                : fmt::format("analyzed {}", target.label));
  ShowSuggestions(context, target, suggestions);
}

engine::ListedRelation ComputeTableStats(Context& context, const Arguments& arguments) {
  const OpenTable target = context.resolver.ResolveTable(arguments.TableName(), Privilege::kModify);
  const std::optional<std::int64_t> version = arguments.Long("snapshot_id");
  const auto snapshot = version ? target.table->AtVersion(VersionId{*version}) : target.snapshot;
  std::vector<Row> rows;
  if (const auto location = Analyze(context, target, snapshot, arguments.Strings("columns")))
    rows.push_back({Cell{*location}});
  return Listing({Column("statistics_file", TypeKind::kString)}, std::move(rows));
}

}  // namespace lochan::commands
