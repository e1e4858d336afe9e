#include "formats/iceberg/prepare.h"

#include <utility>

#include "formats/iceberg/commit_plan.h"
#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/metadata_trim.h"
#include "table/upgrade.h"

namespace lochan::iceberg {
namespace {

class IcebergCommit final : public CatalogCommit, public MayUpgrade {
 public:
  IcebergCommit(const IcebergSnapshot& base, const Change& change, std::shared_ptr<CatalogLink> link,
                const Services& services)
      : files_(base.Files()),
        link_(std::move(link)),
        services_(services),
        attempt_(services.store),
        plan_(PlanCommit(base, change, services, attempt_)) {}

  IcebergCommit(TableFiles files, TableCommit commit, std::shared_ptr<CatalogLink> link,
                const Services& services)
      : files_(std::move(files)),
        link_(std::move(link)),
        services_(services),
        attempt_(services.store),
        plan_{.commit = std::move(commit)} {}

  const TableName& Name() const override { return link_->Name(); }
  std::shared_ptr<const TableMetadata> Next() const override { return next_; }

  std::optional<std::string> WriteNextMetadata(const std::optional<std::string>& current) override {
    const std::shared_ptr<const TableMetadata> base = current ? files_.FindMetadata(*current) : nullptr;
    // Later commits have trimmed it away, or the next round will report it missing.
    if (current && !base) return std::nullopt;
    std::optional<TableMetadata> next = ApplyCommit(base.get(), plan_.commit, services_.clock.NowMs());
    if (!next) return std::nullopt;
    next->file = NewMetadataLocation(*next, current, services_.ids);
    std::string json = MetadataJson(*next);
    next_bytes_ = json.size();
    previous_ = base;
    attempt_.Add(next->file, PackMetadata(std::move(json), next->properties));
    attempt_.Flush();
    next_ = std::make_shared<const TableMetadata>(*std::move(next));
    return next_->file;
  }

  const TableCommit* StateFor(const TableMetadata* current) override {
    if (!ApplyCommit(current, plan_.commit, services_.clock.NowMs())) return nullptr;
    attempt_.Flush();
    return &plan_.commit;
  }

  std::optional<std::string> Upgrade() const override { return plan_.upgrade; }

  Properties Counts() const override { return plan_.summary; }

  void Discard() override { attempt_.Discard(); }

  void AfterPublish() override {
    if (!next_) return;
    files_.Remember(next_, next_bytes_);
    UpdateVersionHint(files_, *link_, *next_);
    if (previous_) TrimMetadataFiles(files_, *previous_, *next_);
  }

 private:
  TableFiles files_;
  std::shared_ptr<CatalogLink> link_;
  Services services_;
  AttemptFiles attempt_;
  CommitPlan plan_;
  std::shared_ptr<const TableMetadata> previous_;
  std::shared_ptr<const TableMetadata> next_;
  std::size_t next_bytes_ = 0;
};

}  // namespace

std::unique_ptr<CatalogCommit> PrepareCommit(const IcebergSnapshot& base, const Change& change,
                                             std::shared_ptr<CatalogLink> link, const Services& services) {
  return std::make_unique<IcebergCommit>(base, change, std::move(link), services);
}

std::unique_ptr<CatalogCommit> PrepareCommit(TableFiles files, TableCommit commit,
                                             std::shared_ptr<CatalogLink> link, const Services& services) {
  return std::make_unique<IcebergCommit>(std::move(files), std::move(commit), std::move(link), services);
}

}  // namespace lochan::iceberg
