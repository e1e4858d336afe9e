#include "commands/upkeep/strays.h"

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/roll.h"
#include "catalog/warehouse.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

// As the name of the file does that tells whose warehouse it is.
constexpr std::string_view kOwnFileStart = ".lochan-";

class StraySearch {
 public:
  explicit StraySearch(Context& context) : context_(context) {}

  void AddPlace(const std::string& location) {
    if (!location.starts_with('/') && !location.starts_with("file:") && !IsRemote(location)) return;
    std::string place = CanonicalLocation(location);
    places_.insert(place);
    while (place.find('/') != std::string::npos && above_.emplace(ParentFolder(place)).second)
      place = std::string(ParentFolder(place));
  }

  void AddEntry(const CatalogEntry& entry) {
    try {
      const std::optional<Subject> subject = context_.catalog.Examine(entry.name);
      if (!subject) return;
      AddPlace(subject->folder);
      for (const std::string& folder : context_.gate.Own().TermsOf(*subject).borrowed) AddPlace(folder);
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) throw;
      // Only a pointer to a file of metadata can fail so. The folder is still that table's.
      AddPlace(std::string(ParentFolder(ParentFolder(entry.pointer))));
    }
  }

  std::vector<StrayFiles> Run() && {
    const std::string& warehouse = WarehouseOf(context_.catalog);
    Walk(warehouse);
    std::ranges::sort(strays_, {},
                      [](const StrayFiles& stray) { return std::pair(-stray.totals.bytes, stray.folder); });
    return std::move(strays_);
  }

 private:
  bool HoldsCatalog(const std::string& location) const { return !context_.catalog.EntriesAround(location); }

  // It never goes into a table's folder.
  void Walk(const std::string& folder) {
    context_.cancellation.ThrowIfRequested();
    ObjectStore& store = context_.services.store;
    const bool holds_catalog = HoldsCatalog(folder);
    if (!holds_catalog && !above_.contains(CanonicalLocation(folder)) &&
        folder != WarehouseOf(context_.catalog))
      return Add({folder, TallyFolder(context_, folder), true});
    StrayFiles loose{folder};
    store.List(folder, ListDepth::kChildren, [&](const ObjectInfo& file) {
      if (FileName(file.location).starts_with(kOwnFileStart)) return;
      if (places_.contains(CanonicalLocation(file.location)) ||
          (holds_catalog && HoldsCatalog(file.location)))
        return;
      loose.totals = {loose.totals.files + 1, loose.totals.bytes + file.size_bytes};
    });
    Add(std::move(loose));
    std::vector<std::string> inner;
    store.ListFolders(folder, [&](const std::string& child) {
      if (!places_.contains(CanonicalLocation(child))) inner.push_back(child);
    });
    for (const std::string& child : inner) Walk(child);
  }

  void Add(StrayFiles stray) {
    if (stray.totals.files > 0) strays_.push_back(std::move(stray));
  }

  Context& context_;
  std::set<std::string> places_;
  std::set<std::string> above_;  // The folders that hold those.
  std::vector<StrayFiles> strays_;
};

}  // namespace

std::vector<StrayFiles> FindStrayFiles(Context& context, const std::vector<std::string>& in_use) {
  // Another catalog stands in for the lake's own, and does not know the tables of this warehouse.
  if (context.catalog.IsAttached({std::string(kDefaultNamespace), ""})) return {};
  StraySearch search(context);
  for (const std::string& place : in_use) search.AddPlace(place);
  const Roll roll = RollOf(context.catalog);
  for (const RollEntry& listed : roll.entries) search.AddEntry(listed.entry);
  return std::move(search).Run();
}

FileTotals TallyFolder(Context& context, const std::string& folder) {
  FileTotals totals;
  context.services.store.List(folder, ListDepth::kDescendants, [&](const ObjectInfo& file) {
    context.cancellation.ThrowIfRequested();
    totals = {totals.files + 1, totals.bytes + file.size_bytes};
  });
  return totals;
}

}  // namespace lochan::commands
