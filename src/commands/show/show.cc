#include "commands/show/show.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "commands/access/access.h"
#include "commands/contracts/statements.h"
#include "commands/ddl/attachments.h"
#include "commands/ddl/credentials.h"
#include "commands/discovery/discovery.h"
#include "commands/folders/folders.h"
#include "commands/history/metadata_tables.h"
#include "commands/lineage/lineage.h"
#include "commands/listing.h"
#include "commands/sharing/sharing.h"
#include "commands/show/create_statement.h"
#include "commands/show/describe.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using engine::ListedRelation;
using Kind = sql::Show::Kind;
using enum TypeKind;

// Spark's patterns, with `*` for any text and `|` between choices, and SQL's `%` and `_`.
bool IsLike(const std::string& name, const std::optional<std::string>& pattern) {
  if (!pattern) return true;
  std::string choice;
  for (const char c : *pattern + '|') {
    if (c != '|') {
      choice += c == '%' ? '*' : c == '_' ? '?' : c;
    } else if (fnmatch(std::exchange(choice, {}).c_str(), name.c_str(), FNM_CASEFOLD) == 0) {
      return true;
    }
  }
  return false;
}

ListedRelation Schemas(Context& context, const sql::Show& show) {
  std::vector<Row> rows;
  const bool lists_all = show.name.parts.empty() || (show.name.parts.size() == 1 &&
                                                     EqualsIgnoreCase(show.name.parts[0], sql::kCatalogName));
  const std::string parent = lists_all ? "" : context.resolver.ResolveNamespace(show.name);
  for (const std::string& name : context.catalog.ListNamespacesBeside(parent)) {
    if ((lists_all || IsBelow(name, parent)) && IsLike(name, show.argument) &&
        context.gate.Own().SeesNamespace(name))
      rows.push_back({{name}});
  }
  return Listing({Column("name", kString)}, std::move(rows));
}

ListedRelation Tables(Context& context, const sql::Show& show) {
  std::vector<Row> rows;
  const std::string space = context.resolver.QualifyNamespace(show.name);
  const std::vector<std::string> standard = StandardTablesIn(space);
  for (const std::string& name : standard) {
    if (IsLike(name, show.argument)) rows.push_back({{"information_schema"}, {name}, {"view"}});
  }
  const std::vector<std::string> built_in = SystemTablesIn(space);
  std::vector<CatalogEntry> entries;
  // A schema of the user's may be called system.
  if (standard.empty() && (built_in.empty() || context.resolver.FindNamespace(space)))
    entries = context.resolver.List(context.resolver.ResolveNamespace(show.name));
  for (const std::string& name : built_in) {
    const auto hides = [&](const CatalogEntry& entry) { return EqualsIgnoreCase(entry.name.name, name); };
    if (IsLike(name, show.argument) && std::ranges::none_of(entries, hides))
      rows.push_back({{"system"}, {name}, {"view"}});
  }
  for (const CatalogEntry& entry : entries) {
    if ((show.kind == Kind::kViews && !entry.IsView()) || !IsLike(entry.name.name, show.argument)) continue;
    rows.push_back({{entry.name.space},
                    {entry.name.name},
                    {std::string(entry.IsView() ? "view" : entry.format->Name())}});
  }
  for (const auto& [key, view] : context.resolver.TemporaryViews()) {
    if (IsLike(view.name.name, show.argument)) rows.push_back({{}, {view.name.name}, {"temporary view"}});
  }
  return Listing({Column("namespace", kString), Column("name", kString), Column("type", kString)},
                 std::move(rows));
}

ListedRelation TableProperties(const Resolved& subject, const std::optional<std::string>& wanted) {
  const auto* table = std::get_if<OpenTable>(&subject);
  Properties properties = table != nullptr ? ShownProperties(table->snapshot->Definition())
                                           : std::get<OpenView>(subject).definition.properties;
  FormatFacts facts = table != nullptr ? table->snapshot->Facts() : FormatFacts();
  properties.merge(facts.check_properties);
  properties.merge(facts.protocol_properties);
  std::vector<Row> rows;
  for (const auto& [key, value] : properties) {
    if (!wanted || key == *wanted) rows.push_back({{key}, {value}});
  }
  return Listing({Column("name", kString), Column("value", kString)}, std::move(rows));
}

ListedRelation Partitions(const OpenTable& table) {
  const TableDefinition& definition = table.snapshot->Definition();
  std::set<std::string> labels;
  table.snapshot->Scan(
      {}, [&](const ScanTask& task) { labels.insert(PartitionLabel(task.file, definition.schema)); });
  labels.erase("");  // That of files from a time with no partitioning.
  if (labels.empty() && definition.partitioning.empty())
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is not partitioned", table.label)});
  std::vector<Row> rows;
  rows.reserve(labels.size());
  for (const std::string& label : labels) rows.push_back({{label}});
  return Listing({Column("name", kString)}, std::move(rows));
}

ListedRelation CreateTable(const Resolved& subject) {
  const std::string text = std::visit([](const auto& open) { return CreateStatement(open); }, subject);
  return Listing({Column("statement", kString)}, {{{text}}});
}

}  // namespace

ListedRelation ListingOf(Context& context, const sql::Show& show) {
  if (auto file = show.kind == Kind::kDetail ? DescribeParquetFile(context, show.name) : std::nullopt)
    return *std::move(file);
  const auto subject = [&] { return context.resolver.Resolve(show.name, Privilege::kDescribe); };
  const auto table = [&] { return context.resolver.ResolveTable(show.name, Privilege::kSelect); };
  switch (show.kind) {
    case Kind::kSchemas: return Schemas(context, show);
    case Kind::kTables:
    case Kind::kViews: return Tables(context, show);
    case Kind::kCreateTable: return CreateTable(subject());
    case Kind::kProperties: return TableProperties(subject(), show.argument);
    case Kind::kPartitions: return Partitions(table());
    case Kind::kExtended: return DescribeExtended(context, subject());
    case Kind::kDetail: return DescribeDetail(table());
    case Kind::kHistory: return DescribeHistory(table(), show.limit);
    case Kind::kContract:
    case Kind::kContractChanges: return ShowContract(context, show);
    case Kind::kSchema: return DescribeSchema(context, show.name);
    case Kind::kSearch: return Search(context, show);
    case Kind::kTags: return ListTags(context, show);
    case Kind::kLineage:
    case Kind::kUpstream:
    case Kind::kDownstream: return ListLineage(context, show);
    case Kind::kExposures: return ListExposures(context);
    case Kind::kCatalogs: return ListCatalogs(context);
    case Kind::kCredentials: return ListCredentials(context);
    case Kind::kShares:
    case Kind::kShare:
    case Kind::kRecipients:
    case Kind::kShareGrants:
      return ListSharing(context, show, [&](const std::string& name) { return IsLike(name, show.argument); });
    case Kind::kUsers:
    case Kind::kRoles:
    case Kind::kTokens:
    case Kind::kFunctions:
    case Kind::kGrants:
    case Kind::kPolicies: return ListAccess(context, show);
    case Kind::kColumns: break;
  }
  return DescribeColumns(context, show.name);
}

}  // namespace lochan::commands
