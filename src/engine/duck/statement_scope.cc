#include "engine/duck/statement_scope.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/overloaded.h"
#include "base/secrets.h"
#include "base/text.h"
#include "duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp"
#include "duckdb/catalog/catalog_entry/view_catalog_entry.hpp"
#include "duckdb/catalog/entry_lookup_info.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/parser/parsed_data/create_macro_info.hpp"
#include "duckdb/parser/parsed_data/create_view_info.hpp"
#include "duckdb/parser/parser.hpp"
#include "duckdb/parser/statement/create_statement.hpp"
#include "duckdb/planner/tableref/bound_at_clause.hpp"
#include "engine/duck/arrow_scan.h"
#include "engine/duck/barriers.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/errors.h"
#include "engine/duck/lake_catalog.h"
#include "engine/duck/listed_scan.h"
#include "engine/duck/position_listing.h"
#include "engine/duck/table_names.h"
#include "engine/duck/table_scan.h"
#include "engine/instant_text.h"
#include "engine/spark_functions.h"
#include "sql/parser.h"

namespace lochan::engine {
namespace {

constexpr const char* kStateKey = "lochan";

AsOf ReadAsOf(duckdb::ClientContext& context, duckdb::optional_ptr<duckdb::BoundAtClause> clause) {
  if (!clause) return {};
  const std::string text = clause->GetValue().ToString();
  if (clause->Unit() == "VERSION" || IsInstant(text)) return AsOfVersion{text};
  return AsOfTime{InstantMs(context, clause->GetValue())};
}

std::string KeyOf(const std::string& space, const std::string& name, const AsOf& as_of) {
  const std::string version =
      std::visit(Overloaded{[](std::monostate) { return std::string(); },
                            [](const AsOfVersion& at) { return "version " + at.version; },
                            [](AsOfTime at) { return fmt::format("time {}", at.time_ms); }},
                 as_of);
  return sql::QuoteName(space) + "." + sql::QuoteName(name) + version;
}

template <typename Info>
duckdb::unique_ptr<Info> ParseCreate(const std::string& text) {
  duckdb::Parser parser;
  parser.ParseQuery(text);
  auto& create = parser.statements.at(0)->Cast<duckdb::CreateStatement>();
  return duckdb::unique_ptr_cast<duckdb::CreateInfo, Info>(std::move(create.info));
}

}  // namespace

std::int64_t InstantMs(duckdb::ClientContext& context, const duckdb::Value& value) {
  duckdb::Value instant;
  std::string reason;
  // As in Spark, a whole number is seconds since 1970.
  if (!value.IsNull() && value.type().IsIntegral() &&
      value.DefaultTryCastAs(duckdb::LogicalType::UINTEGER, instant, &reason) && reason.empty()) {
    return instant.GetValue<std::int64_t>() * duckdb::Interval::MSECS_PER_SEC;
  }
  if (value.IsNull() || !value.TryCastAs(context, duckdb::LogicalType::TIMESTAMP_TZ, instant, &reason) ||
      !reason.empty()) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is not a timestamp", value.ToSQLString()),
                                      .next = "write it like '2026-02-01 09:30:00'"});
  }
  return instant.GetValueUnsafe<duckdb::timestamp_t>().value / duckdb::Interval::MICROS_PER_MSEC;
}

StatementScope::StatementScope(Host& host, duckdb::ClientContext& utc) : host_(host), utc_(utc) {}
StatementScope::~StatementScope() = default;

StatementScope& StatementScope::Install(duckdb::ClientContext& context, Host& host,
                                        duckdb::ClientContext& utc) {
  return *context.registered_state->GetOrCreate<StatementScope>(kStateKey, host, utc);
}

duckdb::optional_ptr<StatementScope> StatementScope::Of(duckdb::ClientContext& context) {
  return context.registered_state->Get<StatementScope>(kStateKey).get();
}

DeleteLoader& StatementScope::Deletes() {
  if (!deletes_) deletes_ = std::make_unique<DeleteLoader>(utc_, host_.GetCancellation());
  return *deletes_;
}

duckdb::SchemaCatalogEntry& StatementScope::Namespace(duckdb::Catalog& catalog, const std::string& name) {
  auto& space = namespaces_[name];
  if (!space) space = MakeNamespaceEntry(catalog, name);
  return *space;
}

duckdb::optional_ptr<duckdb::CatalogEntry> StatementScope::FindRelation(
    duckdb::ClientContext& context, duckdb::SchemaCatalogEntry& space,
    const duckdb::EntryLookupInfo& lookup) {
  const std::string& name = lookup.GetEntryName();
  // After a miss DuckDB tries the rest of its search path. A namesake from there would be the wrong table.
  if (misses_.contains(name)) return nullptr;
  try {
    const AsOf as_of = ReadAsOf(context, lookup.GetAtClause());
    const std::string key = KeyOf(space.name, name, as_of);
    if (const auto known = entries_by_key_.find(key); known != entries_by_key_.end()) return known->second;
    const auto lent = space.name == kLentNamespace ? lent_.find(name) : lent_.end();
    if (lent != lent_.end()) return Keep(key, MakeEntry(space, name, lent->second));
    const auto [authority, plain] = SplitAuthority(space.name);
    return Keep(key, MakeEntry(Namespace(space.catalog, plain), name,
                               host_.Resolve({plain, name}, as_of, authority)));
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kNotFound) {
      // DuckDB would tell whether there is such a file.
      if (const std::string path = space.name + "." + name;
          space.name != kSessionNamespace && path.find('/') != std::string::npos)
        CalledByDuckDb([&] { host_.GetGate().AdmitPath(name.find('/') != std::string::npos ? name : path); });
      if (space.name != kSessionNamespace) misses_.emplace(name, error);
      return nullptr;
    }
    const duckdb::optional_idx position = lookup.GetErrorContext().query_location;
    ThrowThroughDuckDb(error, position.IsValid() ? std::optional(position.GetIndex()) : std::nullopt);
  }
}

duckdb::optional_ptr<duckdb::CatalogEntry> StatementScope::FindMacro(duckdb::SchemaCatalogEntry& space,
                                                                     const std::string& name) {
  const std::string key = fmt::format("{}.{}()", space.name, ToLower(name));
  if (const auto known = entries_by_key_.find(key); known != entries_by_key_.end()) return known->second;
  // In `column.f()`, DuckDB first takes the column for a namespace. It searches this one last for every call.
  const MacroDefinition* macro = space.name == DEFAULT_SCHEMA ? FindSparkFunction(name) : nullptr;
  const std::optional<std::string> text =
      macro != nullptr ? fmt::to_string(fmt::join(macro->overloads, ", ")) : CalledByDuckDb([&] {
        return host_.GetGate().FindFunction(SplitAuthority(space.name).second, name);
      });
  if (!text) return nullptr;
  const auto info = ParseCreate<duckdb::CreateMacroInfo>(
      fmt::format("CREATE MACRO {}{}", sql::QuoteName(ToLower(name)), *text));
  return Keep(key, duckdb::make_uniq<duckdb::ScalarMacroCatalogEntry>(space.catalog, space, *info));
}

std::optional<Error> StatementScope::MissOf(const std::string& name) const {
  const auto miss = misses_.find(name);
  return miss == misses_.end() ? std::nullopt : std::optional(miss->second);
}

std::string StatementScope::Lend(Relation relation) {
  return lent_.emplace(fmt::format("relation {}{}", lent_.size(), Secret()), std::move(relation))
      .first->first;
}

const std::string& StatementScope::Secret() {
  if (secret_.empty() && host_.GetGate().GetCaller().is_confined) secret_ = " " + RandomHex(12);
  return secret_;
}

std::string StatementScope::Under(const Authority& authority, const std::string& space) {
  if (!authority) return space;
  std::string name = fmt::format("#{}{} {}", *authority, Secret(), space);
  under_authority_[name] = {authority, space};
  return name;
}

std::pair<Authority, std::string> StatementScope::SplitAuthority(const std::string& space) const {
  const auto found = under_authority_.find(space);
  return found != under_authority_.end() ? found->second : std::pair(Authority(), space);
}

void StatementScope::GoBlind() {
  Unbind();
  is_blind_ = true;
}

ScanSource* StatementScope::FindSource(const Snapshot& snapshot) {
  for (ScanSource& source : sources_) {
    if (source.Relation().snapshot.get() == &snapshot) return &source;
  }
  return nullptr;
}

std::size_t StatementScope::AddCounter(std::shared_ptr<Counter> counter) {
  counters_.push_back(std::move(counter));
  return counters_.size() - 1;
}

void StatementScope::UseFiles() {
  if (!file_use_) file_use_.emplace(*utc_.db);
}

void StatementScope::EndStatement() {
  Unbind();
  file_use_.reset();
}

void StatementScope::Unbind() {
  is_writing_ = has_barriers_ = hides_errors_ = is_blind_ = false;
  secret_.clear();
  under_authority_.clear();
  counters_.clear();
  entries_by_key_.clear();
  entries_.clear();
  sources_.clear();
  deletes_.reset();
  lent_.clear();
  namespaces_.clear();
}

duckdb::unique_ptr<duckdb::CatalogEntry> StatementScope::MakeEntry(duckdb::SchemaCatalogEntry& space,
                                                                   const std::string& name,
                                                                   Relation relation) {
  if (auto* view = std::get_if<ViewRelation>(&relation)) return MakeView(space, name, std::move(*view));
  if (auto* listed = std::get_if<ListedRelation>(&relation))
    return MakeListedEntry(space, name, std::move(*listed));
  if (const auto* deletes = std::get_if<DeletesRelation>(&relation))
    return MakeListedEntry(space, name, ListPositionDeletes(deletes->files, Deletes()));
  if (auto* arrow = std::get_if<ArrowRelation>(&relation))
    return MakeArrowEntry(utc_, space, name, std::move(arrow->rows));
  auto& stored = std::get<StoredRelation>(relation);
  ScanSource* source = FindSource(*stored.snapshot);
  if (source == nullptr) {
    FileCheck check = host_.GetGate().FileCheckOf(stored.name);
    source =
        &sources_.emplace_back(std::move(stored), is_blind_ ? Pruning::kBlind : pruning_, std::move(check));
  }
  return duckdb::make_uniq<StoredTableEntry>(space, name, *source, entries_.size());
}

duckdb::unique_ptr<duckdb::CatalogEntry> StatementScope::MakeView(duckdb::SchemaCatalogEntry& space,
                                                                  const std::string& name,
                                                                  ViewRelation view) {
  // DuckDB looks up a view's names in the namespace that holds its entry. A view that was made from another
  // namespace therefore selects from a second entry there.
  const std::string home = Under(view.authority, view.default_namespace);
  const bool is_elsewhere = space.name != kLentNamespace && space.name != home;
  duckdb::SchemaCatalogEntry& parent = is_elsewhere ? space : Namespace(space.catalog, home);
  if (is_elsewhere) {
    view = {.query = "SELECT * FROM " + sql::QuoteName(kSourceTable),
            .source = std::make_shared<ViewSource>(std::move(view))};
  }
  has_barriers_ |= view.is_barrier;
  hides_errors_ |= view.hides_errors;
  const auto info = ParseCreate<duckdb::CreateViewInfo>(
      fmt::format("CREATE VIEW {} AS {}", sql::QuoteName(name),
                  view.is_barrier ? BehindBarrier(view.query.Text()) : view.query.Text()));
  if (view.source || view.authority) {
    VisitNames(*info->query->node, [&](duckdb::BaseTableRef& table) {
      if (view.source && table.table_name == kSourceTable) {
        table.schema_name = kLentNamespace;
        table.table_name = Lend(view.source->relation);
      } else if (!table.schema_name.empty() && table.schema_name != "recurring" &&
                 !table.schema_name.starts_with('#')) {
        table.schema_name =
            Under(view.authority,
                  table.schema_name == sql::kCatalogName ? view.default_namespace : table.schema_name);
      }
    });
  }
  info->aliases.assign(view.column_names.begin(), view.column_names.end());
  return duckdb::make_uniq<duckdb::ViewCatalogEntry>(space.catalog, parent, *info);
}

duckdb::CatalogEntry& StatementScope::Keep(const std::string& key,
                                           duckdb::unique_ptr<duckdb::CatalogEntry> entry) {
  entries_by_key_[key] = entry.get();
  return *entries_.emplace_back(std::move(entry));
}

}  // namespace lochan::engine
