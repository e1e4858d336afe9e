#include "commands/resolver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "engine/relation.h"
#include "sql/parser.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

constexpr std::array kOtherFormats = {"hudi", "parquet", "orc", "avro", "csv", "json"};

bool IsLakeCatalog(const std::string& part) { return EqualsIgnoreCase(part, sql::kCatalogName); }

sql::Name Qualifier(const sql::Name& name) {
  return {{name.parts.begin(), name.parts.end() - 1}, name.offset};
}

bool IsOtherFormat(const std::string& word) {
  return std::ranges::find(kOtherFormats, ToLower(word)) != kOtherFormats.end();
}

}  // namespace

std::string PathLabel(const Format& format, const std::string& location) {
  return fmt::format("{}.`{}`", format.Name(), location);
}

Resolver::Resolver(Catalog& catalog, const Formats& formats, Principal principal,
                   std::function<std::string(std::size_t)> locate)
    : catalog_(catalog), formats_(formats), principal_(principal), locate_(std::move(locate)) {}

void Resolver::Require(Privilege privilege) const {
  if (privilege == Privilege::kSelect || !principal_.read_only) return;
  throw Error(ErrorCode::kReadOnly,
              {.what = "the lake was opened read-only", .next = "run without --read-only"});
}

std::optional<Resolved> Resolver::Find(const sql::Name& name, Privilege privilege) {
  std::optional<Resolved> found = Look(name, privilege);
  const auto* view = found ? std::get_if<OpenView>(&*found) : nullptr;
  if (view != nullptr && privilege == Privilege::kSelect) views_read_.push_back(view->name);
  return found;
}

std::optional<Resolved> Resolver::Look(const sql::Name& name, Privilege privilege) {
  Require(privilege);
  if (name.parts.size() == 1 && privilege != Privilege::kCreate) {
    const auto temporary = temporary_views_.find(ToLower(name.parts[0]));
    if (temporary != temporary_views_.end()) return temporary->second;
  }
  if (const Format* format = PathFormat(name)) {
    const std::string location = NormalizeLocation(name.parts[1]);
    return Pin(PathLabel(*format, location), std::nullopt, [&] { return format->OpenByPath(location); });
  }
  const std::optional<CatalogEntry> entry = FindEntry(name, privilege);
  if (!entry) return std::nullopt;
  if (entry->view) return OpenView{entry->name, *entry->view};
  return Pin(entry->name.ToString(), entry->name, [&] { return catalog_.OpenTable(*entry); });
}

Resolved Resolver::Resolve(const sql::Name& name, Privilege privilege) {
  if (auto found = Find(name, privilege)) return *std::move(found);
  throw NotFound(name).At(Locate(name));
}

OpenTable Resolver::ResolveTable(const sql::Name& name, Privilege privilege) {
  Resolved resolved = Resolve(name, privilege);
  if (auto* table = std::get_if<OpenTable>(&resolved)) return std::move(*table);
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} is a view, not a table", DisplayName(name.parts.back())),
               .where = Locate(name),
               .next = "name the table that it reads"});
}

std::optional<CatalogEntry> Resolver::FindEntry(const sql::Name& name, Privilege privilege) {
  Require(privilege);
  return catalog_.Find(Qualify(name));
}

CatalogEntry Resolver::ResolveEntry(const sql::Name& name, Privilege privilege) {
  if (auto entry = FindEntry(name, privilege)) return *std::move(entry);
  if (PathFormat(name) == nullptr) throw NotFound(name).At(Locate(name));
  throw Error(ErrorCode::kInvalid,
              {.what = "a path is not a name in the catalog, so it cannot be dropped or renamed",
               .where = Locate(name)});
}

Error Resolver::NotFound(const sql::Name& name) {
  if (const Format* format = PathFormat(name)) {
    return {ErrorCode::kNotFound,
            {.what = fmt::format("there is no {} table at {}", format->Name(),
                                 NormalizeLocation(name.parts[1]))}};
  }
  const TableName table = Qualify(name);
  const bool has_namespace = catalog_.FindNamespace(table.space).has_value();
  if (!has_namespace && IsOtherFormat(table.space)) {
    return {ErrorCode::kUnsupported,
            {.what = fmt::format("{} tables are not supported", ToLower(table.space)),
             .next = fmt::format("Parquet, CSV and JSON files can be queried, as FROM {} or with "
                                 "read_parquet, read_csv and read_json",
                                 sql::QuoteString(table.name))}};
  }
  return {
      ErrorCode::kNotFound,
      {.what = fmt::format("table or view {} does not exist", table.ToString()),
       .next = has_namespace ? fmt::format("SHOW TABLES IN {} lists those that do", DisplayName(table.space))
                             : fmt::format("there is no schema {}; SHOW SCHEMAS lists them",
                                           DisplayName(table.space))}};
}

TableName Resolver::Qualify(const sql::Name& name) const {
  return {QualifyNamespace(Qualifier(name)), name.parts.back()};
}

TableName Resolver::QualifyNew(const sql::Name& name) {
  return {ResolveNamespace(Qualifier(name)), name.parts.back()};
}

std::string Resolver::QualifyNamespace(const sql::Name& name) const {
  const std::size_t first = !name.parts.empty() && IsLakeCatalog(name.parts[0]) ? 1 : 0;
  if (name.parts.size() == first) return current_namespace_;
  if (name.parts.size() == first + 1) return name.parts.back();
  throw Error(
      ErrorCode::kNotFound,
      {.what = fmt::format("{} is not a schema of this lake", fmt::join(name.parts, ".")),
       .where = Locate(name),
       .next = fmt::format("the only catalog is {}, schemas do not nest, and metadata tables are read-only",
                           sql::kCatalogName)});
}

std::string Resolver::ResolveNamespace(const sql::Name& name) {
  const std::string space = QualifyNamespace(name);
  if (auto stored = catalog_.FindNamespace(space)) return *std::move(stored);
  throw Error(ErrorCode::kNotFound, {.what = fmt::format("schema {} does not exist", DisplayName(space)),
                                     .where = Locate(name),
                                     .next = fmt::format("CREATE SCHEMA {} makes it", DisplayName(space))});
}

const Format* Resolver::PathFormat(const sql::Name& name) {
  const Format* format = name.parts.size() == 2 ? formats_.Find(name.parts[0]) : nullptr;
  // A schema may be named after a format. It then has the names that do not look like paths.
  if (format == nullptr || name.parts[1].find('/') != std::string::npos) return format;
  return catalog_.FindNamespace(name.parts[0]) ? nullptr : format;
}

void Resolver::EndStatement() {
  pinned_.clear();
  views_read_.clear();
}

std::optional<OpenTable> Resolver::Pin(const std::string& label, std::optional<TableName> name,
                                       const std::function<std::shared_ptr<Table>()>& open) {
  if (const auto known = pinned_.find(label); known != pinned_.end()) return known->second;
  const std::shared_ptr<Table> table = open();
  if (!table) return std::nullopt;
  return pinned_[label] = {label, std::move(name), table, table->Latest()};
}

}  // namespace lochan::commands
