#include "catalog/foreign/mount.h"

#include <algorithm>

#include "base/text.h"
#include "catalog/spelling.h"

namespace lochan {
namespace {

std::shared_ptr<ForeignCatalog> OpenForeign(const ForeignSetup& setup) {
  const std::string& type = setup.attachment.type;
  if (type == "glue") return OpenGlue(setup);
  if (type == "share") return OpenShares(setup);
  if (type == "hive") return OpenHiveMetastore(setup);
  return type == "unity" ? OpenUnity(setup) : OpenRestCatalog(setup);
}

std::optional<std::string> SpellingOf(const std::string& wanted, std::vector<std::string> names) {
  std::erase_if(names, [&](const std::string& name) { return !EqualsIgnoreCase(name, wanted); });
  const std::optional<std::size_t> place = PickSpelling(names, wanted);
  return place ? std::optional(names[*place]) : std::nullopt;
}

}  // namespace

Mount::Mount(const ForeignSetup& setup) : setup_(setup), catalog_(OpenForeign(setup)) {}

void Mount::RequireWritable() const {
  if (!setup_.attachment.IsReadOnly() && setup_.attachment.type != "share") return;
  throw Error(ErrorCode::kReadOnly, {.what = setup_.Label() + " is attached read-only"});
}

std::string Mount::Theirs(const std::string& space) const {
  const std::string& name = setup_.attachment.name;
  return name.empty() ? space : space.substr(std::min(name.size() + 1, space.size()));
}

std::string Mount::Ours(const std::string& space) const {
  const std::string& name = setup_.attachment.name;
  return name + (name.empty() || space.empty() ? "" : ".") + space;
}

std::vector<std::string> Mount::ListNamespaces() {
  std::vector<std::string> names = catalog_->ListNamespaces();
  for (std::string& name : names) name = Ours(name);
  std::ranges::sort(names);
  return names;
}

std::optional<std::string> Mount::FindNamespace(const std::string& name) {
  const std::string space = Theirs(name);
  if (space.empty() || catalog_->FindNamespace(space)) return Ours(space);
  return SpellingOf(Ours(space), ListNamespaces());
}

std::string Mount::RequireNamespace(const std::string& space) {
  const std::optional<std::string> found = FindNamespace(space);
  if (found && !Theirs(*found).empty()) return Theirs(*found);
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format(
                   fmt::runtime(found ? "{} is a catalog, not a schema" : "schema {} does not exist"), space),
               .next = "SHOW SCHEMAS IN a catalog lists its schemas"});
}

Properties Mount::NamespaceProperties(const std::string& name) {
  return catalog_->FindNamespace(RequireNamespace(name)).value_or(Properties());
}

void Mount::CreateNamespace(const std::string& name, const Properties& properties) {
  RequireWritable();
  if (FindNamespace(name))
    throw Error(ErrorCode::kAlreadyExists, {.what = fmt::format("schema {} already exists", name)});
  catalog_->CreateNamespace(Theirs(name), properties);
}

void Mount::DropNamespace(const std::string& name) {
  RequireWritable();
  catalog_->DropNamespace(RequireNamespace(name));
}

std::vector<CatalogEntry> Mount::List(const std::string& space) {
  std::vector<CatalogEntry> entries = catalog_->List(RequireNamespace(space));
  for (CatalogEntry& entry : entries) entry.name.space = Ours(entry.name.space);
  std::ranges::sort(entries, {},
                    [](const CatalogEntry& entry) -> const std::string& { return entry.name.name; });
  return entries;
}

std::optional<CatalogEntry> Mount::Find(const TableName& name) {
  if (Theirs(name.space).empty()) return std::nullopt;
  std::optional<CatalogEntry> entry = catalog_->Find({Theirs(name.space), name.name});
  if (const std::optional<std::string> space = entry ? std::nullopt : FindNamespace(name.space)) {
    std::vector<std::string> names;
    for (const CatalogEntry& other : catalog_->List(Theirs(*space))) names.push_back(other.name.name);
    if (const auto spelled = SpellingOf(name.name, std::move(names)))
      entry = catalog_->Find({Theirs(*space), *spelled});
  }
  if (entry) entry->name.space = Ours(entry->name.space);
  return entry;
}

TableName Mount::RequireEntry(const TableName& name) {
  if (const std::optional<CatalogEntry> entry = Find(name))
    return {Theirs(entry->name.space), entry->name.name};
  throw Error(ErrorCode::kNotFound, {.what = fmt::format("table {} does not exist", name.ToString())});
}

TableName Mount::RequireFree(const TableName& name) {
  if (!Find(name)) return {RequireNamespace(name.space), name.name};
  throw Error(ErrorCode::kAlreadyExists, {.what = fmt::format("table {} already exists", name.ToString())});
}

std::shared_ptr<Table> Mount::OpenTable(CatalogEntry entry) {
  entry.name.space = Theirs(entry.name.space);
  return catalog_->Open(entry);
}

std::shared_ptr<Table> Mount::StageTable(const TableName& name, const Format& format,
                                         const TableDefinition& definition,
                                         const std::optional<std::string>& location) {
  RequireWritable();
  if (&format != &setup_.formats.iceberg)
    throw ForeignCatalog::NotThere("making a table that is not Iceberg");
  return catalog_->StageIceberg(RequireFree(name), definition, location);
}

void Mount::Rename(const TableName& from, const TableName& to) {
  RequireWritable();
  catalog_->Rename(RequireEntry(from), RequireFree(to));
}

void Mount::Drop(const TableName& name) {
  RequireWritable();
  catalog_->Drop(RequireEntry(name));
}

bool Mount::DropWithFiles(const TableName& name) {
  RequireWritable();
  return catalog_->DropWithFiles(RequireEntry(name));
}

}  // namespace lochan
