// The shares of one recipient. A namespace is share.schema, or the schema alone if the attachment names a
// share. While there is only one, both spellings find it.
#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "catalog/foreign/share/shared_table.h"
#include "storage/location.h"

namespace lochan {
namespace {

using Names = std::vector<std::string>;

std::string SchemasPath(const std::string& share) { return "shares/" + PercentEncode(share) + "/schemas"; }

class Shares final : public ForeignCatalog {
 public:
  explicit Shares(const ForeignSetup& setup)
      : only_share_(setup.attachment.Option("share")), client_(std::make_shared<share::Client>(setup)) {}

  Names ListNamespaces() override {
    Names names;
    for (const std::string& share : AllShares()) {
      const std::optional<Names> schemas = client_->List(SchemasPath(share));
      if (!schemas && !only_share_.empty()) {
        throw Error(
            ErrorCode::kNotFound,
            {.what = fmt::format("share {} does not exist, or has not been granted", DisplayName(share))});
      }
      for (const std::string& schema : schemas.value_or(Names())) names.push_back(SpaceOf(share, schema));
      if (only_share_.empty()) names.push_back(share);
    }
    return names;
  }

  std::optional<Properties> FindNamespace(const std::string& name) override {
    const bool exists = std::ranges::count(ListNamespaces(), name) > 0 ||
                        (name.find('.') == std::string::npos && !List(name).empty());
    return exists ? std::optional(Properties()) : std::nullopt;
  }

  std::vector<CatalogEntry> List(const std::string& space) override {
    const std::size_t dot = only_share_.empty() ? space.rfind('.') : std::string::npos;
    const Names shares = AllShares();
    const std::optional<std::string> share =
        dot == std::string::npos ? (shares.size() == 1 ? std::optional(shares[0]) : std::nullopt)
                                 : Spelled(space.substr(0, dot), shares);
    if (!share) return {};
    const auto schema = Spelled(space.substr(dot + 1), client_->List(SchemasPath(*share)).value_or(Names()));
    if (!schema) return {};
    const std::string path = fmt::format("{}/{}/tables", SchemasPath(*share), PercentEncode(*schema));
    std::vector<CatalogEntry> entries;
    for (const std::string& name : client_->List(path).value_or(Names())) {
      entries.push_back({TableName{SpaceOf(*share, *schema), name}, &share::SharedFormat(),
                         path + '/' + PercentEncode(name)});
    }
    return entries;
  }

  // A statement asks several times. If a table has gone since, its server says so when it is opened.
  std::optional<CatalogEntry> Find(const TableName& name) override {
    const std::scoped_lock lock(mutex_);
    const auto key_of = [](const std::string& space, const std::string& table) {
      return ToLower(TableName{space, table}.ToString());
    };
    const std::string key = key_of(name.space, name.name);
    for (const CatalogEntry& entry : found_.contains(key) ? std::vector<CatalogEntry>() : List(name.space)) {
      if (EqualsIgnoreCase(entry.name.name, name.name))
        found_[key] = found_[key_of(entry.name.space, name.name)] = entry;
    }
    return found_.contains(key) ? std::optional(found_.at(key)) : std::nullopt;
  }

  std::shared_ptr<Table> Open(const CatalogEntry& entry) override {
    return share::OpenSharedTable(client_, entry.pointer);
  }

 private:
  static std::optional<std::string> Spelled(const std::string& wanted, const Names& names) {
    const auto found =
        std::ranges::find_if(names, [&](const std::string& name) { return EqualsIgnoreCase(name, wanted); });
    return found == names.end() ? std::nullopt : std::optional(*found);
  }

  Names AllShares() { return only_share_.empty() ? client_->List("shares").value() : Names{only_share_}; }

  std::string SpaceOf(const std::string& share, const std::string& schema) const {
    return only_share_.empty() ? share + '.' + schema : schema;
  }

  const std::string only_share_;
  const std::shared_ptr<share::Client> client_;
  std::mutex mutex_;
  std::map<std::string, CatalogEntry> found_;
};

}  // namespace

std::shared_ptr<ForeignCatalog> OpenShares(const ForeignSetup& setup) {
  return std::make_shared<Shares>(setup);
}

}  // namespace lochan
