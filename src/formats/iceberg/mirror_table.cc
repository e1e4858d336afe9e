#include "formats/iceberg/mirror_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "formats/iceberg/commit_plan.h"
#include "formats/iceberg/definition.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/metadata_folder.h"
#include "formats/iceberg/metadata_trim.h"
#include "formats/iceberg/properties.h"
#include "formats/iceberg/spelling.h"
#include "storage/location.h"
#include "table/upgrade.h"

namespace lochan::iceberg {
namespace {

using Metadata = std::shared_ptr<const TableMetadata>;

// Each of our commits puts the number of its own file here. Other writers leave it behind.
constexpr const char* kHeadKey = "lochan.mirror-head";
// Hints that race can land out of order, so a writer looks again, this often at most.
constexpr int kMaxHintWrites = 3;

// Zero if the file is not so named.
std::int64_t NumberOf(std::string_view file) {
  return NumberBetween("v", FileName(file), ".metadata.json").value_or(0);
}

// The numbered files of one table.
class Chain {
 public:
  Chain(ObjectStore& store, const std::string& table)
      : store_(store), folder_(MetadataFolder({}, table)), hint_(VersionHintLocation(table)) {}

  std::string File(std::int64_t number) const {
    return JoinLocation(folder_, fmt::format("v{}.metadata.json", number));
  }
  std::int64_t Hinted() const { return ParseCount(store_.Get(hint_).value_or("")).value_or(0); }

  std::int64_t NewestFrom(std::int64_t number) const {
    while (store_.Stat(File(number + 1))) ++number;
    return number;
  }

  // Zero if there is none.
  std::int64_t Newest() const {
    std::int64_t number = Hinted();
    if (number > 0 && store_.Stat(File(number))) return NewestFrom(number);
    number = 0;
    store_.ListStartingWith(
        folder_, "v", [&](const ObjectInfo& file) { number = std::max(number, NumberOf(file.location)); });
    return number;
  }

  void Announce(std::int64_t number) const {
    for (int i = 0; i < kMaxHintWrites; ++i) {
      store_.Put(hint_, std::to_string(number), PutMode::kOverwrite);
      const std::int64_t announced = std::exchange(number, NewestFrom(number));
      if (number == announced) return;
    }
  }

  // A catalog that has registered one of the files numbers its own from 00000.
  std::string Fork() const {
    std::string fork;
    store_.ListStartingWith(folder_, "0000", [&](const ObjectInfo& file) {
      if (IsMetadataFile(file.location)) fork = std::max(fork, file.location);
    });
    return fork;
  }

 private:
  ObjectStore& store_;
  std::string folder_;
  std::string hint_;
};

Metadata Unborn(const std::string& location, const std::string& uuid, const TableDefinition& definition) {
  const TableCommit creation{.updates = CreationUpdates(uuid, location, definition)};
  return std::make_shared<const TableMetadata>(ApplyCommit(nullptr, creation, 0).value());
}

// The newest file that is known. Its name may come back with other contents, so its stamp is kept too.
class Head {
 public:
  Head(TableFiles files, const std::string& table)
      : files_(std::move(files)), chain_(files_.Store(), table) {}

  const Chain& GetChain() const { return chain_; }

  // Null if there is none.
  Metadata Find() {
    const std::scoped_lock lock(mutex_);
    if (metadata_ && !files_.Store().Stat(chain_.File(NumberOf(metadata_->file) + 1)) &&
        StampOf(metadata_->file) == stamp_)
      return metadata_;
    const std::int64_t number = chain_.Newest();
    stamp_ = StampOf(chain_.File(number));
    metadata_ = number > 0 ? files_.ReadMetadata(chain_.File(number)) : nullptr;
    return metadata_;
  }

  void Remember(Metadata metadata) {
    const std::scoped_lock lock(mutex_);
    stamp_ = StampOf(metadata->file);
    metadata_ = stamp_.empty() ? nullptr : std::move(metadata);
  }

 private:
  std::string StampOf(const std::string& file) const {
    const std::optional<ObjectInfo> info = files_.Store().Stat(file);
    return info ? info->Stamp() : "";
  }

  const TableFiles files_;
  const Chain chain_;
  std::mutex mutex_;
  Metadata metadata_;
  std::string stamp_;
};

class MirrorCommit final : public PreparedCommit, public MayUpgrade {
 public:
  MirrorCommit(const IcebergSnapshot& base, const Change& change, Head& head, const Services& services)
      : files_(base.Files()), base_(base.Metadata()), head_(head), attempt_(services.store) {
    const bool starts = change.operation == Operation::kCreate || change.operation == Operation::kReplace;
    plan_ = starts ? PlanAfresh(change, services) : PlanCommit(base, change, services, attempt_);
    TableMetadata next =
        ApplyCommit(starts ? nullptr : base_.get(), plan_.commit, services.clock.NowMs()).value();
    const std::int64_t number = NumberOf(base_->file) + 1;
    next.file = head.GetChain().File(number);
    if (starts || ParseCount(ValueOf(base_->properties, kHeadKey)) == number - 1)
      next.properties[kHeadKey] = std::to_string(number);
    next_ = std::make_shared<const TableMetadata>(std::move(next));
  }

  PublishResult Publish() {
    attempt_.Flush();
    // Once the base has been cleaned away, the next name may be free again, but is not ours to take.
    if (!base_->file.empty() && !files_.Store().Stat(base_->file)) return PublishResult::kConflict;
    const PutResult result = files_.Store().Put(next_->file, MetadataJson(*next_), PutMode::kCreate);
    return result == PutResult::kWritten ? PublishResult::kPublished : PublishResult::kConflict;
  }

  std::optional<std::string> Upgrade() const override { return plan_.upgrade; }

  void Discard() override { attempt_.Discard(); }

  void AfterPublish() override {
    head_.Remember(next_);
    head_.GetChain().Announce(NumberOf(next_->file));
    TrimMetadataFiles(files_, *base_, *next_);
  }

 private:
  // Field ids may now mean other columns, and a table has one name mapping, so no earlier snapshot is kept.
  CommitPlan PlanAfresh(Change change, const Services& services) {
    change.operation = Operation::kCreate;
    change.removed.clear();
    const IcebergSnapshot unborn(files_, Unborn(base_->location, base_->uuid, change.definition.value()));
    return PlanCommit(unborn, change, services, attempt_);
  }

  const TableFiles files_;
  const Metadata base_;
  Head& head_;
  AttemptFiles attempt_;
  CommitPlan plan_;
  Metadata next_;
};

class MirrorTable final : public IcebergTable, private Publisher {
 public:
  // `metadata` has no file if the table is staged.
  MirrorTable(const IcebergFormat& format, const std::string& location, std::unique_ptr<Head> head,
              const Metadata& metadata, const Services& services)
      : IcebergTable(format, format.Files(), *metadata, location),
        services_(services),
        head_(std::move(head)),
        staged_(metadata->file.empty() ? metadata : nullptr) {}

  WriteLayout BeginWrite(const Snapshot& /*base*/, const TableDefinition& /*definition*/) override {
    throw Error(ErrorCode::kReadOnly, {.what = "a mirror has no data files of its own", .where = Location()});
  }

  std::unique_ptr<PreparedCommit> Prepare(const Snapshot& base, const Change& change) override {
    return std::make_unique<MirrorCommit>(AsIceberg(base), change, *head_, services_);
  }

  Publisher& GetPublisher() override { return *this; }

 private:
  PublishResult Publish(std::span<PreparedCommit* const> commits) override {
    return dynamic_cast<MirrorCommit&>(*commits.front()).Publish();
  }

  Metadata FindMetadata() override {
    Metadata metadata = head_->Find();
    return metadata ? metadata : staged_;
  }

  const Services services_;
  const std::unique_ptr<Head> head_;
  const Metadata staged_;
};

}  // namespace

std::shared_ptr<Table> OpenMirrorTable(const IcebergFormat& format, const std::string& location,
                                       const Services& services) {
  auto head = std::make_unique<Head>(format.Files(), location);
  const Metadata metadata = head->Find();
  if (!metadata) return nullptr;
  return std::make_shared<MirrorTable>(format, location, std::move(head), metadata, services);
}

std::shared_ptr<Table> StageMirrorTable(const IcebergFormat& format, const std::string& location,
                                        const std::string& uuid, const TableDefinition& definition,
                                        const Services& services) {
  return std::make_shared<MirrorTable>(format, location, std::make_unique<Head>(format.Files(), location),
                                       Unborn(location, uuid, definition), services);
}

MirrorSigns SignsOfMirror(const Snapshot& head) {
  const TableMetadata& metadata = *AsIceberg(head).Metadata();
  const std::string table(ParentFolder(ParentFolder(metadata.file)));
  const Chain chain(AsIceberg(head).Files().Store(), table);
  const std::int64_t number = NumberOf(metadata.file);
  return {.foreign_commit = ParseCount(ValueOf(metadata.properties, kHeadKey)) == number ? "" : metadata.file,
          .fork = chain.Fork(),
          .has_moved = CanonicalLocation(metadata.location) != CanonicalLocation(table),
          .is_unannounced = chain.Hinted() < number,
          .listed_versions = std::ssize(metadata.snapshots)};
}

}  // namespace lochan::iceberg
