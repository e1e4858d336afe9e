#include "commands/upkeep/optimize.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "base/text.h"
#include "commands/listing.h"
#include "commands/mirrors/mirrors.h"
#include "commands/rules/declare.h"
#include "commands/upkeep/rewrite.h"
#include "commands/upkeep/settings.h"
#include "table/clustering.h"

namespace lochan::commands {
namespace {

using Scope = CompactionRules::Scope;

bool HasBlindTerm(const Predicate& filter) {
  return (filter.op == Predicate::Op::kUnknown && !filter.formula) ||
         std::ranges::any_of(filter.operands, HasBlindTerm);
}

sql::SqlText Alias(const OpenTable& table) { return " AS " + sql::QuoteName(FullName(table).parts.back()); }

// By binding it to the columns that partitions are made from, and no others.
void CheckIsOnPartitions(Context& context, const OpenTable& table, const sql::SqlText& where) {
  const TableDefinition& definition = table.snapshot->Definition();
  std::set<std::string> names;
  std::string columns = "1";
  for (const PartitionField& field : definition.partitioning) {
    const std::vector<const Field*> path = definition.schema.PathTo(field.source);
    if (!path.empty() && names.insert(DisplayName(path.front()->name)).second)
      columns += ", " + sql::QuoteName(path.front()->name);
  }
  try {
    context.engine.Describe("SELECT 1 FROM (SELECT " + columns + " FROM " +
                            LendTasks(context, table.label, *table.snapshot, {}) + ")" + Alias(table) +
                            " WHERE (" + where + ")");
  } catch (const Error& error) {
    throw Error(ErrorCode::kInvalid,
                {.what = names.empty()
                             ? fmt::format("OPTIMIZE takes only a partition filter, and {} has no partitions",
                                           table.label)
                             : fmt::format("OPTIMIZE takes only a filter on the partition columns: {}",
                                           fmt::join(names, ", ")),
                 .where = error.Text().where,
                 .next = "leave it out, or CALL system.rewrite_data_files, whose `where` takes any filter"});
  }
}

}  // namespace

CompactionRules UsualRules(const OpenTable& table) {
  const TableDefinition& definition = table.snapshot->Definition();
  CompactionRules rules{.clustering = Clusterable(definition.clustering, definition),
                        .target_bytes = CompactionTargetBytes(definition, table.table->GetFormat())};
  if (!rules.clustering.empty()) rules.scope = Scope::kNew;
  return rules;
}

void SetZOrder(Context& context, const OpenTable& table, const std::vector<sql::Name>& columns,
               CompactionRules& rules) {
  const TableDefinition& definition = table.snapshot->Definition();
  if (!definition.clustering.empty()) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} has CLUSTER BY, so it takes no ZORDER BY", table.label),
                 .next = "leave that out, or choose other columns with ALTER TABLE ... CLUSTER BY"});
  }
  rules.scope = Scope::kChanged;
  rules.clustering = Clusterable(OrderedFields(context, columns, definition.schema), definition);
  if (!rules.clustering.empty()) return;
  throw Error(ErrorCode::kInvalid,
              {.what = "ZORDER BY names only partition columns, which are constant in a file",
               .next = "name other columns that queries filter by"});
}

Predicate FilterOf(Context& context, const OpenTable& table, const sql::SqlText& where) {
  Predicate filter =
      context.engine.FilterOf("SELECT 1 FROM " + LendTasks(context, table.label, *table.snapshot, {}) +
                              Alias(table) + " WHERE (" + where + ")");
  if (HasBlindTerm(filter))
    context.sink.Warning(
        "the metadata cannot judge all of the filter, so files that fail it may be rewritten too");
  return filter;
}

CompactionReport CompactTable(Context& context, const OpenTable& table, const CompactionRules& rules,
                              Properties parameters) {
  const TableDefinition& definition = table.snapshot->Definition();
  if (definition.clustering.empty()) {
    std::vector<std::string> names;
    names.reserve(rules.clustering.size());
    for (const FieldId id : rules.clustering) names.push_back(definition.schema.DottedName(id));
    parameters["zOrderBy"] = nlohmann::json(names).dump();
  }
  const Change description{.loses_lineage = RewriteLayout(*table.table, *table.snapshot).lineage.empty(),
                           .user_note = context.resolver.Options().UserNote(),
                           .parameters = std::move(parameters)};
  const auto rewrite = [&](const Snapshot& base, const CompactionJob& job) {
    return RewriteJob(context, table, base, job, rules);
  };
  CompactionReport report = Compact(*table.table, table.snapshot, rules, description, rewrite,
                                    context.services, context.cancellation);
  for (const std::string& warning : report.warnings) context.sink.Warning(warning);
  UpdateMirrorsAfterCompaction(context, table);
  if (report.given_up_files > 0) {
    context.sink.Warning(
        fmt::format("{} of {} stayed as they were, since other writers kept changing some of them",
                    Counted(report.given_up_files, "file"), table.label));
  }
  return report;
}

void Run(Context& context, const sql::Optimize& optimize) {
  const OpenTable table = context.resolver.ResolveTable(optimize.table, Privilege::kModify);
  RequireVersions(table, "OPTIMIZE");
  CompactionRules rules = UsualRules(table);
  rules.target_bytes = context.resolver.Options().OptimizedFileBytes().value_or(rules.target_bytes);
  rules.small_bytes = optimize.small_bytes;
  if (!optimize.zorder.empty()) SetZOrder(context, table, optimize.zorder, rules);
  if (optimize.is_full) rules.scope = Scope::kAll;
  Properties parameters;
  if (optimize.where) {
    rules.filter = FilterOf(context, table, *optimize.where);
    CheckIsOnPartitions(context, table, *optimize.where);
    parameters[kPredicateParameter] = optimize.where->Text();
  }
  const auto [before, removed, added, delete_files, given_up, warnings] =
      CompactTable(context, table, rules, std::move(parameters));
  ShowOutcome(context, CountsListing({{"files_before", before.files},
                                      {"files_after", before.files - removed.files + added.files},
                                      {"bytes_before", before.bytes},
                                      {"bytes_after", before.bytes - removed.bytes + added.bytes},
                                      {"files_removed", removed.files},
                                      {"files_added", added.files},
                                      {"delete_files_removed", delete_files}}));
}

}  // namespace lochan::commands
