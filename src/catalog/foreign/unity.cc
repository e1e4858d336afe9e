// The Delta tables of one catalog in Unity Catalog, which gives their folders and credentials for those.
#include "catalog/foreign/web_service.h"
#include "storage/location.h"

namespace lochan {
namespace {

using nlohmann::json;

constexpr std::string_view kApiPath = "/api/2.1/unity-catalog";

std::string HostOf(const std::string& address) {
  return address.substr(0, std::min(address.find(kApiPath), address.find_last_not_of('/') + 1));
}

std::optional<Lease> LeaseIn(const json& answer) {
  const auto has = [&](const char* key) { return answer.contains(key) && answer.at(key).is_object(); };
  Lease lease;
  if (has("aws_temp_credentials")) {
    Properties keys = TextMapIn(answer, "aws_temp_credentials");
    lease.settings = {{"key_id", keys["access_key_id"]},
                      {"secret", keys["secret_access_key"]},
                      {"session_token", keys["session_token"]}};
  } else if (has("azure_user_delegation_sas")) {
    lease.settings["sas_token"] = answer.at("azure_user_delegation_sas").at("sas_token");
  } else if (has("gcp_oauth_token")) {
    lease.settings["token"] = answer.at("gcp_oauth_token").at("oauth_token");
  } else {
    return std::nullopt;
  }
  if (answer.contains("expiration_time") && answer.at("expiration_time").is_number())
    lease.expires_ms = answer.at("expiration_time");
  return lease;
}

class Unity final : public ForeignCatalog, public std::enable_shared_from_this<Unity> {
 public:
  explicit Unity(const ForeignSetup& setup)
      : setup_(setup),
        root_(HostOf(setup.attachment.address) + std::string(kApiPath) + '/'),
        catalog_(PercentEncode(setup.attachment.options.contains("catalog")
                                   ? setup.attachment.Option("catalog")
                                   : setup.attachment.name)),
        web_(setup, "", {HostOf(setup.attachment.address) + "/oidc/v1/token", "all-apis"}) {
    if (catalog_.empty())
      throw Error(ErrorCode::kInvalid, {.what = "Unity holds several catalogs", .next = "add ?catalog=NAME"});
  }

  std::vector<std::string> ListNamespaces() override {
    std::vector<std::string> names;
    ReadPages("schemas", "", [&](const json& schema) { names.push_back(schema.at("name")); });
    return names;
  }

  std::optional<Properties> FindNamespace(const std::string& name) override {
    const Reply reply =
        web_.Ask({"GET", fmt::format("{}schemas/{}.{}", root_, catalog_, PercentEncode(name))});
    if (reply.status == 404) return std::nullopt;
    return reply.Parse([](const json& schema) { return TextMapIn(schema, "properties"); });
  }

  std::vector<CatalogEntry> List(const std::string& space) override {
    std::vector<CatalogEntry> entries;
    ReadPages("tables", "&schema_name=" + PercentEncode(space), [&](const json& table) {
      if (IsDelta(table)) entries.push_back(EntryOf(table));
    });
    return entries;
  }

  std::optional<CatalogEntry> Find(const TableName& name) override {
    const Reply reply = Fetch(name);
    if (reply.status == 404) return std::nullopt;
    return reply.Parse([&](const json& table) {
      if (IsDelta(table)) return EntryOf(table);
      throw NotThere(fmt::format("reading {}, which is no Delta table,", name.ToString()));
    });
  }

  std::shared_ptr<Table> Open(const CatalogEntry& entry) override {
    if (IsRemote(entry.pointer) && !setup_.stores.HasFreshLease(entry.pointer)) {
      const std::string id =
          Fetch(entry.name).Parse([](const json& table) { return TextIn(table, "table_id"); });
      const auto renew = [self = weak_from_this(), id] {
        const std::shared_ptr<Unity> unity = self.lock();
        return unity ? unity->LeaseOf(id) : std::nullopt;
      };
      if (const std::optional<Lease> lease = renew()) setup_.stores.Borrow(entry.pointer, *lease, renew);
    }
    return OpenInFolder(entry);
  }

 private:
  static bool IsDelta(const json& table) {
    return TextIn(table, "data_source_format") == "DELTA" && !TextIn(table, "storage_location").empty();
  }

  CatalogEntry EntryOf(const json& table) const {
    return {{table.at("schema_name"), table.at("name")}, &setup_.formats.delta, table.at("storage_location")};
  }

  Reply Fetch(const TableName& name) {
    return web_.Ask({"GET", fmt::format("{}tables/{}.{}.{}", root_, catalog_, PercentEncode(name.space),
                                        PercentEncode(name.name))});
  }

  // One who may not write gets credentials to read with.
  std::optional<Lease> LeaseOf(const std::string& id) {
    const auto ask = [&](const char* operation) {
      const json body = {{"table_id", id}, {"operation", operation}};
      return web_.Ask({"POST", root_ + "temporary-table-credentials", {}, body.dump()});
    };
    Reply reply = ask(setup_.attachment.IsReadOnly() ? "READ" : "READ_WRITE");
    if (!reply.IsOk() && !setup_.attachment.IsReadOnly()) reply = ask("READ");
    // The open-source server has no keys for this bucket, which is no denial.
    if (reply.ErrorType() == "FAILED_PRECONDITION" &&
        reply.body.find("configuration not found") != std::string::npos)
      return std::nullopt;
    return reply.Parse(LeaseIn);
  }

  void ReadPages(const char* kind, const std::string& query, const std::function<void(const json&)>& visit) {
    ForEachPage([&](const std::string& token) {
      const std::string url = fmt::format("{}{}?catalog_name={}{}{}", root_, kind, catalog_, query,
                                          token.empty() ? "" : "&page_token=" + PercentEncode(token));
      return web_.Ask({"GET", url}).Parse([&](const json& answer) {
        for (const json& item : ItemsIn(answer, kind)) visit(item);
        return TextIn(answer, "next_page_token");
      });
    });
  }

  const ForeignSetup setup_;
  const std::string root_;
  const std::string catalog_;
  WebService web_;
};

}  // namespace

std::shared_ptr<ForeignCatalog> OpenUnity(const ForeignSetup& setup) {
  return std::make_shared<Unity>(setup);
}

}  // namespace lochan
