// Any Iceberg REST catalog.
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "catalog/foreign/iceberg_link.h"
#include "catalog/foreign/vended.h"
#include "catalog/foreign/web_service.h"
#include "formats/iceberg/foreign_commit.h"
#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/rest_requests.h"
#include "formats/iceberg/table_files.h"
#include "storage/location.h"

namespace lochan {
namespace {

using iceberg::TableMetadata;
using nlohmann::json;
using Levels = std::vector<std::string>;
using Metadata = std::shared_ptr<const TableMetadata>;

constexpr std::size_t kMaxLevels = 16;
// Commits in a row that are said to have lost a race that nobody won.
constexpr int kMaxIdleConflicts = 20;
constexpr const char* kWantsCredentials = "X-Iceberg-Access-Delegation: vended-credentials";

std::string RootOf(const Attachment& attachment) {
  return attachment.address.substr(0, attachment.address.find_last_not_of('/') + 1) + "/v1/";
}

std::string SigningName(const ForeignSetup& setup) {
  if (std::string given = setup.attachment.Option("signing_name"); !given.empty()) return given;
  if (setup.attachment.address.starts_with("https://glue.")) return "glue";
  const bool has_aws_keys = setup.credential && setup.credential->type == "s3";
  return has_aws_keys || setup.attachment.address.starts_with("https://s3tables.") ? "s3tables" : "";
}

Levels LevelsOf(const std::string& space) { return SplitAt(space, '.'); }

json Identifier(const TableName& name) { return {{"namespace", LevelsOf(name.space)}, {"name", name.name}}; }

// Without the metadata, which is large.
json AllButMetadata(const Reply& reply) {
  return reply.Parse([](json answer) {
    answer.erase("metadata");
    return answer;
  });
}

struct SentCommit {
  TableName name;
  iceberg::TableCommit commit;
  std::string base_file;  // Empty for a new table.
};

enum class Aftermath : std::uint8_t { kLanded, kOvertaken, kUnchanged };

class RestClient final : public ForeignCatalog,
                         public HoldsIceberg,
                         public std::enable_shared_from_this<RestClient> {
 public:
  explicit RestClient(const ForeignSetup& setup)
      : setup_(setup),
        web_(setup, SigningName(setup), {RootOf(setup.attachment) + "oauth/tokens", "catalog", true}) {}

  std::vector<std::string> ListNamespaces() override {
    std::vector<std::string> names;
    AddNamespacesBelow({}, names);
    return names;
  }

  std::optional<Properties> FindNamespace(const std::string& name) override {
    const Reply reply = web_.Ask({"GET", Url(name)});
    if (reply.status == 404) return std::nullopt;
    return reply.Parse([](const json& answer) { return TextMapIn(answer, "properties"); });
  }

  void CreateNamespace(const std::string& name, const Properties& properties) override {
    Post("namespaces", {{"namespace", LevelsOf(name)}, {"properties", properties}});
  }

  void DropNamespace(const std::string& name) override { web_.Tell({"DELETE", Url(name)}).Require(); }

  std::vector<CatalogEntry> List(const std::string& space) override {
    std::vector<CatalogEntry> entries;
    ReadPages(Url(space) + "/tables?", "identifiers", [&](const json& item) {
      entries.push_back({.name = TableName{space, item.at("name")}, .format = &setup_.formats.iceberg});
    });
    return entries;
  }

  std::optional<CatalogEntry> Find(const TableName& name) override {
    const std::optional<std::string> pointer = PointerOf(name);
    if (!pointer) return std::nullopt;
    return CatalogEntry{name, &setup_.formats.iceberg, *pointer};
  }

  std::shared_ptr<Table> Open(const CatalogEntry& entry) override {
    return setup_.formats.iceberg.Open(std::make_shared<ForeignLink>(shared_from_this(), entry.name));
  }

  std::shared_ptr<Table> StageIceberg(const TableName& name, const TableDefinition& definition,
                                      const std::optional<std::string>& location) override {
    const Reply reply = web_.Ask({"POST",
                                  Url(name.space) + "/tables",
                                  {kWantsCredentials},
                                  iceberg::StagingRequest(name.name, definition, location)});
    const Metadata staged = Take(name, reply);
    return setup_.formats.iceberg.Stage(std::make_shared<ForeignLink>(shared_from_this(), name),
                                        staged->location, definition, staged->uuid);
  }

  void Rename(const TableName& from, const TableName& to) override {
    Post("tables/rename", {{"source", Identifier(from)}, {"destination", Identifier(to)}});
  }

  // Lakekeeper deletes the files unless it is told not to.
  void Drop(const TableName& name) override {
    web_.Tell({"DELETE", Url(name) + "?purgeRequested=false"}).Require();
  }

  std::optional<std::string> PointerOf(const TableName& name) override {
    const Metadata metadata = Load(name);
    return metadata ? std::optional(metadata->file) : std::nullopt;
  }

  // S3 Tables, whose WAREHOUSE names it at Glue's address too, drops a table in no other way.
  bool DropWithFiles(const TableName& name) override {
    if (setup_.attachment.Option("warehouse").find(":s3tables") == std::string::npos) return false;
    web_.Tell({"DELETE", Url(name) + "?purgeRequested=true"}).Require();
    return true;
  }

  PublishResult Publish(std::span<PreparedCommit* const> prepared) override {
    std::vector<std::string> requests;
    std::vector<SentCommit> commits;
    for (PreparedCommit* one : prepared) {
      auto& commit = dynamic_cast<iceberg::CatalogCommit&>(*one);
      const Metadata current = Load(commit.Name());
      const iceberg::TableCommit* stated = commit.StateFor(current.get());
      if (stated == nullptr) return PublishResult::kConflict;
      requests.push_back(iceberg::CommitRequest(Identifier(commit.Name()).dump(), current.get(), *stated));
      commits.push_back({commit.Name(), *stated, current ? current->file : ""});
    }
    const Reply reply =
        requests.size() == 1
            ? web_.Tell({"POST", Url(commits.front().name), {}, requests.front()})
            : web_.Tell({"POST",
                         Base() + "transactions/commit",
                         {},
                         fmt::format(R"({{"table-changes":[{}]}})", fmt::join(requests, ","))});
    const Aftermath aftermath = reply.IsOk() ? Aftermath::kLanded : LookAfter(commits);
    if (aftermath != Aftermath::kUnchanged) idle_conflicts_ = 0;
    if (aftermath == Aftermath::kLanded) return PublishResult::kPublished;
    if (reply.status != 409) reply.Require();
    if (aftermath == Aftermath::kOvertaken || ++idle_conflicts_ % kMaxIdleConflicts != 0)
      return PublishResult::kConflict;
    throw Error(ErrorCode::kBusy,
                {.what = reply.Complaint(), .next = "no other writer has committed; see the catalog's log"});
  }

 private:
  // Something on the way may have sent the request twice, and told only of the second.
  Aftermath LookAfter(const std::vector<SentCommit>& commits) {
    try {
      Aftermath aftermath = Aftermath::kUnchanged;
      for (const auto& [name, commit, base_file] : commits) {
        const Metadata now = Load(name);
        if (now && iceberg::HasLanded(*now, commit)) return Aftermath::kLanded;
        if ((now ? now->file : "") != base_file) aftermath = Aftermath::kOvertaken;
      }
      return aftermath;
    } catch (const Error& error) {
      throw Error(ErrorCode::kCommitUnknown, error.Text());
    }
  }

  const std::string& Base() {
    const std::scoped_lock lock(mutex_);
    if (!base_.empty()) return base_;
    const std::string warehouse = setup_.attachment.Option("warehouse");
    const std::string root = RootOf(setup_.attachment);
    const Reply reply = web_.Ask(
        {"GET", root + "config" + (warehouse.empty() ? "" : "?warehouse=" + PercentEncode(warehouse))});
    // Or every table would seem to be absent.
    if (reply.status == 404) {
      throw Error(ErrorCode::kInvalid,
                  {.what = "there is no Iceberg REST catalog, or no such WAREHOUSE, at this address",
                   .where = setup_.attachment.address,
                   .next = "give the address that comes before /v1"});
    }
    Properties config = reply.Parse([](const json& answer) {
      Properties merged = TextMapIn(answer, "overrides");
      merged.merge(TextMapIn(answer, "defaults"));
      return merged;
    });
    if (config.contains("namespace-separator")) separator_ = config.at("namespace-separator");
    return base_ = root + (config["prefix"].empty() ? "" : config["prefix"] + '/');
  }

  std::string Encoded(Levels levels) const {
    for (std::string& level : levels) level = PercentEncode(level);
    return fmt::to_string(fmt::join(levels, separator_));
  }
  std::string Url(const std::string& space) {
    const std::string& base = Base();
    return base + "namespaces/" + Encoded(LevelsOf(space));
  }
  std::string Url(const TableName& name) { return Url(name.space) + "/tables/" + PercentEncode(name.name); }

  void Post(const std::string& path, const json& body) {
    web_.Tell({"POST", Base() + path, {}, body.dump()}).Require();
  }

  // `url` ends in ? or &.
  void ReadPages(const std::string& url, const char* key, const std::function<void(const json&)>& visit) {
    ForEachPage([&](const std::string& token) {
      const std::string page =
          token.empty() ? url.substr(0, url.size() - 1) : url + "pageToken=" + PercentEncode(token);
      return web_.Ask({"GET", page}).Parse([&](const json& answer) {
        for (const json& item : ItemsIn(answer, key)) visit(item);
        return TextIn(answer, "next-page-token");
      });
    });
  }

  void AddNamespacesBelow(const Levels& parent, std::vector<std::string>& names) {
    std::vector<Levels> children;
    const std::string url = Base() + "namespaces?";
    try {
      ReadPages(parent.empty() ? url : url + "parent=" + Encoded(parent) + '&', "namespaces",
                [&](const json& item) { children.push_back(item.get<Levels>()); });
    } catch (const Error& error) {
      // A catalog whose namespaces do not nest may refuse the question.
      if (parent.empty() || !IsRefusal(error)) throw;
    }
    for (const Levels& child : children) {
      if (child.size() <= parent.size()) continue;
      names.push_back(fmt::to_string(fmt::join(child, ".")));
      if (child.size() < kMaxLevels) AddNamespacesBelow(child, names);
    }
  }

  Reply Fetch(const TableName& name) { return web_.Ask({"GET", Url(name), {kWantsCredentials}}); }

  // Null if there is no such table.
  Metadata Load(const TableName& name) {
    const Reply reply = Fetch(name);
    return reply.status == 404 ? nullptr : Take(name, reply);
  }

  // Puts an answer's credentials to use, and saves reading its metadata again.
  Metadata Take(const TableName& name, const Reply& reply) {
    const json answer = AllButMetadata(reply);
    const std::string text = iceberg::JsonDocument(reply.body, setup_.Label()).Root().At("metadata").Raw();
    auto metadata = std::make_shared<TableMetadata>(iceberg::ParseMetadata(text));
    metadata->file = TextIn(answer, "metadata-location");
    setup_.formats.iceberg.Files().Remember(metadata, text.size());
    Lend(name, metadata->location, answer);
    for (const char* key : {"write.data.path", "write.metadata.path"}) {
      if (metadata->properties.contains(key)) Lend(name, metadata->properties.at(key), answer);
    }
    return metadata;
  }

  void Lend(const TableName& name, const std::string& folder, const json& answer) {
    const std::optional<Lease> lease = VendedFor(folder, answer);
    if (!lease) return;
    // A table that is only staged, or has just been dropped, cannot be asked about. Without its lease the
    // rest of a statement would go to whichever store the lake's own settings name.
    setup_.stores.Borrow(folder, *lease,
                         [self = weak_from_this(), name, folder, lease]() -> std::optional<Lease> {
                           const std::shared_ptr<RestClient> client = self.lock();
                           if (!client) return std::nullopt;
                           const Reply reply = client->Fetch(name);
                           return reply.IsOk() ? VendedFor(folder, AllButMetadata(reply)) : lease;
                         });
  }

  const ForeignSetup setup_;
  WebService web_;
  std::atomic<int> idle_conflicts_ = 0;
  std::mutex mutex_;
  std::string base_;  // Empty until the catalog has been asked for its settings.
  std::string separator_ = "%1F";
};

}  // namespace

std::shared_ptr<ForeignCatalog> OpenRestCatalog(const ForeignSetup& setup) {
  return std::make_shared<RestClient>(setup);
}

}  // namespace lochan
