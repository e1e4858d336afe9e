#include "catalog/routing_catalog.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "catalog/foreign/mount.h"
#include "catalog/format_switch.h"
#include "catalog/roll.h"
#include "catalog/warehouse.h"

namespace lochan {
namespace {

class RoutingCatalog final : public Catalog, public SwitchesFormats, public HasWarehouse, public CallsRoll {
 public:
  RoutingCatalog(Catalog& own, std::optional<Attachment> main, const Formats& formats, Stores& stores,
                 const Services& services)
      : own_(own), main_(std::move(main)), formats_(formats), stores_(stores), services_(services) {}

  const std::string& Warehouse() const override { return WarehouseOf(own_); }

  Roll CallRoll() override { return main_ ? RollByListing(*this) : RollOf(own_); }

  std::vector<std::string> ListNamespaces() override {
    return main_ ? MountOf(*main_)->ListNamespaces() : own_.ListNamespaces();
  }
  std::vector<std::string> ListNamespacesBeside(const std::string& space) override {
    return InSpace(space, [](auto& catalog) { return catalog.ListNamespaces(); });
  }
  std::optional<std::string> FindNamespace(const std::string& name) override {
    return InSpace(name, [&](auto& catalog) { return catalog.FindNamespace(name); });
  }
  void CreateNamespace(const std::string& name, const Properties& properties) override {
    InSpace(name, [&](auto& catalog) { catalog.CreateNamespace(name, properties); });
  }
  Properties NamespaceProperties(const std::string& name) override {
    return InSpace(name, [&](auto& catalog) { return catalog.NamespaceProperties(name); });
  }
  void AlterNamespace(const std::string& name, const std::function<void(Properties&)>& edit) override {
    OwnFor({name, ""}, "changing a schema").AlterNamespace(name, edit);
  }
  void DropNamespace(const std::string& name) override {
    InSpace(name, [&](auto& catalog) { catalog.DropNamespace(name); });
  }

  std::vector<CatalogEntry> List(const std::string& space) override {
    return InSpace(space, [&](auto& catalog) { return catalog.List(space); });
  }
  std::optional<CatalogEntry> Find(const TableName& name) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    return mount ? mount->Find(name) : own_.Find(name);
  }
  // Others may write what a foreign catalog says, so neither its uuids nor its folders are taken on trust.
  std::optional<Subject> Examine(const TableName& name) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    if (!mount) return own_.Examine(name);
    const std::optional<CatalogEntry> entry = mount->Find(name);
    if (!entry) return std::nullopt;
    return Subject{.entry = *entry, .is_attached = true};
  }
  std::optional<std::vector<CatalogEntry>> EntriesAround(const std::string& location) override {
    return own_.EntriesAround(location);
  }
  std::shared_ptr<Table> OpenTable(const CatalogEntry& entry) override {
    const std::shared_ptr<Mount> mount = Holding(entry.name);
    return mount ? mount->OpenTable(entry) : own_.OpenTable(entry);
  }
  CatalogMoment Now() override { return own_.Now(); }
  SeenTable OpenAt(const CatalogMoment& moment, const CatalogEntry& entry) override {
    const std::shared_ptr<Mount> mount = Holding(entry.name);
    if (!mount) return own_.OpenAt(moment, entry);
    const std::shared_ptr<Table> table = mount->OpenTable(entry);
    return {table, table->Latest()};
  }
  FrozenCatalog Freeze() override { return OwnFor({}, "a backup").Freeze(); }

  std::shared_ptr<Table> StageTable(const TableName& name, const Format& format,
                                    const TableDefinition& definition,
                                    const std::optional<std::string>& location) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    if (!mount) return own_.StageTable(name, format, definition, location);
    if (location) own_.RequireOutsideTables(*location);
    return mount->StageTable(name, format, definition, location);
  }
  std::string FreePlace(const TableName& name) override { return OwnFor(name, "this").FreePlace(name); }
  void RegisterTable(const TableName& name, Table& table) override {
    OwnFor(name, "registering a table").RegisterTable(name, table);
  }
  void RegisterFolder(const TableName& name, const Format& format, const std::string& location,
                      const TableDefinition& definition) override {
    OwnFor(name, "registering a folder").RegisterFolder(name, format, location, definition);
  }
  Standing StandingOf(const TableName& name) override {
    return Holding(name) ? Standing::kOwn : own_.StandingOf(name);
  }
  void RequireCurrent(const TableName& name, Intent intent) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    mount ? mount->RequireWritable() : own_.RequireCurrent(name, intent);
  }
  std::vector<std::string> Adopt(const TableName& name, const Cancellation& cancellation) override {
    return OwnFor(name, "ADOPT").Adopt(name, cancellation);
  }
  void SwitchFormat(const TableName& name, Table& table, const Snapshot& seen, Table& heir,
                    const std::function<void()>& release) override {
    dynamic_cast<SwitchesFormats&>(OwnFor(name, "CONVERT")).SwitchFormat(name, table, seen, heir, release);
  }

  ViewDefinition OpenView(const TableName& name) override { return OwnFor(name, "a view").OpenView(name); }
  void AlterView(const TableName& name, const std::function<void(ViewDefinition&)>& edit) override {
    OwnFor(name, "a view").AlterView(name, edit);
  }
  void CreateView(const TableName& name, const std::string& uuid, const ViewDefinition& view,
                  OnExisting on_existing) override {
    OwnFor(name, "a view").CreateView(name, uuid, view, on_existing);
  }
  void RegisterView(const TableName& name, const std::string& metadata_file) override {
    OwnFor(name, "a view").RegisterView(name, metadata_file);
  }

  Ledger& GetLedger() override { return own_.GetLedger(); }
  std::vector<Credential> Credentials() override { return own_.Credentials(); }
  void PutCredential(const Credential& credential, OnExisting on_existing) override {
    own_.PutCredential(credential, on_existing);
  }
  bool DropCredential(const std::string& name) override { return own_.DropCredential(name); }

  bool IsAttached(const TableName& name) override { return Holding(name) != nullptr; }
  std::vector<Attachment> Attachments() override { return own_.Attachments(); }
  void Attach(const Attachment& attachment) override {
    attachment.Check();
    MountOf(attachment)->ListNamespaces();
    own_.Attach(attachment);
  }
  bool Detach(const std::string& name) override { return own_.Detach(name); }

  void Rename(const TableName& from, const TableName& to) override {
    const std::shared_ptr<Mount> mount = Holding(from);
    if (mount != Holding(to)) {
      throw Error(ErrorCode::kInvalid, {.what = "a table cannot be renamed into another catalog",
                                        .next = "copy it with CREATE TABLE ... AS"});
    }
    mount ? mount->Rename(from, to) : own_.Rename(from, to);
  }
  void Drop(const TableName& name) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    mount ? mount->Drop(name) : own_.Drop(name);
  }
  void DropUnchanged(const CatalogEntry& entry) override {
    const std::shared_ptr<Mount> mount = Holding(entry.name);
    if (!mount) return own_.DropUnchanged(entry);
    const std::optional<CatalogEntry> now = mount->Find(entry.name);
    if (!now || now->pointer != entry.pointer) throw ChangedMeanwhile(entry.name);
    mount->Drop(entry.name);
  }
  bool DropWithFiles(const TableName& name) override {
    const std::shared_ptr<Mount> mount = Holding(name);
    return mount && mount->DropWithFiles(name);
  }
  void RequireOutsideTables(const std::string& location) override { own_.RequireOutsideTables(location); }

 private:
  // Null for the lake's own.
  std::shared_ptr<Mount> Holding(const std::string& space) {
    for (const Attachment& attachment : own_.Attachments()) {
      if (EqualsIgnoreCase(attachment.name, TopNamespace(space))) return MountOf(attachment);
    }
    return main_ ? MountOf(*main_) : nullptr;
  }
  // An attachment has no tables right below its name, which saves most statements a look at the database.
  std::shared_ptr<Mount> Holding(const TableName& name) {
    return main_ || name.space.find('.') != std::string::npos ? Holding(name.space) : nullptr;
  }

  template <typename Work>
  std::invoke_result_t<Work, Catalog&> InSpace(const std::string& space, const Work& work) {
    const std::shared_ptr<Mount> mount = Holding(space);
    return mount ? work(*mount) : work(own_);
  }

  Catalog& OwnFor(const TableName& name, std::string_view work) {
    if (Holding(name)) throw ForeignCatalog::NotThere(work);
    return own_;
  }

  std::optional<Credential> CredentialOf(const Attachment& attachment) {
    const std::string name = attachment.Option("credential");
    if (name.empty()) return std::nullopt;
    for (const Credential& credential : own_.Credentials()) {
      if (EqualsIgnoreCase(credential.name, name)) return credential;
    }
    throw Error(ErrorCode::kNotFound,
                {.what = "the catalog's CREDENTIAL does not exist",
                 .next = "CREATE CREDENTIAL makes it, and SHOW CREDENTIALS lists them"});
  }

  std::shared_ptr<Mount> MountOf(const Attachment& attachment) {
    const std::optional<Credential> credential = CredentialOf(attachment);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Mount>& mount = mounts_[attachment.name];
    if (!mount || !mount->IsOf(attachment, credential))
      mount = std::make_shared<Mount>(ForeignSetup{attachment, credential, formats_, stores_, services_});
    return mount;
  }

  Catalog& own_;
  const std::optional<Attachment> main_;
  const Formats& formats_;
  Stores& stores_;
  const Services services_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Mount>> mounts_;
};

}  // namespace

std::unique_ptr<Catalog> RouteCatalogs(Catalog& own, std::optional<Attachment> main, const Formats& formats,
                                       Stores& stores, const Services& services) {
  return std::make_unique<RoutingCatalog>(own, std::move(main), formats, stores, services);
}

}  // namespace lochan
