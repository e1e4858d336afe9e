#include "formats/hudi/hudi.h"

#include <fmt/format.h>

#include <algorithm>

#include "formats/hudi/commit_record.h"
#include "formats/hudi/hudi_table.h"
#include "formats/hudi/hudi_upkeep.h"
#include "formats/hudi/listing.h"
#include "formats/hudi/schema.h"
#include "table/changes.h"
#include "table/demands.h"

namespace lochan::hudi {
namespace {

constexpr int kEveryReadersVersion = 6;  // That of Hudi 0.14.

// Whether each value, and so each bound and partition value, stands for the same in the later type.
bool KeepsValues(const Type& from, const Type& to) {
  if (from.kind == TypeKind::kDecimal && to.kind == TypeKind::kDecimal)
    return from.scale == to.scale && from.precision <= to.precision;
  return from == to || (from.kind == TypeKind::kInt && to.kind == TypeKind::kLong) ||
         (from.kind == TypeKind::kFloat && to.kind == TypeKind::kDouble);
}

bool CanRead(const std::vector<Field>& present, const std::vector<Field>& past) {
  return std::ranges::all_of(past, [&](const Field& old) {
    const auto kept = std::ranges::find(present, old.name, &Field::name);
    if (kept == present.end()) return false;
    const Type& type = kept->type;
    if (old.type.IsNested()) return type.kind == old.type.kind && CanRead(type.children, old.type.children);
    return KeepsValues(old.type, type);
  });
}

// A column's id is its place, so it differs between schemas that order their columns differently.
void Renumber(DataFile& file, const Schema& past, const Schema& present) {
  if (past == present) return;
  const auto renumber = [&](FieldId& id) {
    const auto old = std::ranges::find(past.columns, id, &Field::id);
    const Field* column = old == past.columns.end() ? nullptr : present.FindColumn(old->name);
    if (column != nullptr) id = column->id;
  };
  for (ColumnStats& stats : file.stats) renumber(stats.field);
  PartitionSpec spec = *file.spec;
  for (PartitionField& field : spec) renumber(field.source);
  file.spec = std::make_shared<const PartitionSpec>(std::move(spec));
}

// Hudi would take whatever is older than a table's first commit for that table's own.
void CheckHoldsNoGroups(const Place& place, const Config& config) {
  const Listing listing = ListFolders(place);
  if (listing.other_tables.empty() && listing.files.empty()) return;
  const Timeline timeline = Timeline::ReadFrom(place, config, "");
  const auto is_foreign = [&](const auto& file) {
    const std::string time = ParseFileName(FileName(file.first)).value().time;
    return listing.partitions.contains(place.FolderOf(file.first)) && timeline.FindPending(time) == nullptr &&
           timeline.RankOf(time).value_or(kArchived) == kArchived;
  };
  const auto found = std::ranges::find_if(listing.files, is_foreign);
  if ((listing.other_tables.empty() && found == listing.files.end()) || Config::Read(place)) return;
  throw Error(ErrorCode::kInvalid,
              {.what = "the location holds the files of another Hudi table",
               .where = listing.other_tables.empty() ? found->first : *listing.other_tables.begin(),
               .next = "choose an empty folder"});
}

VersionChanges ChangesOf(const std::shared_ptr<const Moment>& moment, Rank rank, const Schema& columns) {
  const VersionInfo version = DescribeCommit(*moment, rank);
  if (version.operation == "replace") return {};
  const Rank horizon = moment->Horizon();
  if (rank < horizon)
    throw Vacuumed(version.id, moment->timeline.commits[horizon].Version(), moment->place->location);
  if (version.operation != "append" && rank <= horizon) {
    throw Error(ErrorCode::kNotFound,
                {.what = fmt::format(
                     "the changes of version {} are lost, since the version before it has been vacuumed",
                     fmt::underlying(version.id)),
                 .where = moment->place->location,
                 .next = "start from a later version"});
  }
  const HudiSnapshot before(moment, rank - 1);
  const HudiSnapshot after(moment, rank);
  Difference files = DifferenceOf(before, after);
  const Schema& old_columns = before.Definition().schema;
  const Schema& new_columns = after.Definition().schema;
  if (!CanRead(columns.columns, new_columns.columns) ||
      (!files.removed.empty() && !CanRead(columns.columns, old_columns.columns))) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("version {} has rows with other columns than the end of the range",
                                     fmt::underlying(version.id)),
                 .where = moment->place->location,
                 .next = "ask for two ranges: one before the columns changed, and one after"});
  }
  for (ScanTask& task : files.removed) Renumber(task.file, old_columns, columns);
  for (ScanTask& task : files.added) Renumber(task.file, new_columns, columns);
  return {.files = std::move(files)};
}

class HudiFormat final : public Format, public HasChangeFeed, public StatesDemands, public HudiUpkeep {
 public:
  explicit HudiFormat(const Services& services) : services_(services) {}

  std::string_view Name() const override { return "hudi"; }
  std::string_view PropertyPrefix() const override { return "hoodie"; }
  Type StoredType(const Type& primitive) const override { return hudi::StoredType(primitive); }
  bool RelistsFiles() const override { return false; }
  bool AllowsName(std::string_view name) const override { return IsAvroName(name); }
  TypeKind PlainTimestamp() const override { return TypeKind::kTimestampTz; }

  std::shared_ptr<Table> OpenByPath(const std::string& location) const override {
    std::shared_ptr<const Moment> moment = Moment::Read(PlaceAt(location));
    return moment ? MakeTable(*this, std::move(moment)) : nullptr;
  }

  std::shared_ptr<Table> StageByPath(const std::string& location,
                                     const TableDefinition& definition) const override {
    const std::shared_ptr<const Place> place = PlaceAt(location);
    Config config = MakeConfig(definition, std::string(FileName(place->location)), services_.ids.NewUuid());
    CheckHoldsNoGroups(*place, config);
    return MakeTable(*this, std::make_shared<const Moment>(place, std::move(config), Timeline()), definition);
  }

  ChangeFeed ReadFeed(const std::shared_ptr<const Snapshot>& latest, VersionId first,
                      VersionId last) const override {
    const std::shared_ptr<const Moment>& moment = AsHudi(*latest).GetMoment();
    const auto rank_of = [&](VersionId version) {
      const std::vector<Instant>& commits = moment->timeline.commits;
      const auto found = std::ranges::find(commits, version, &Instant::Version);
      if (found == commits.end()) throw Vacuumed(version, commits.at(0).Version(), moment->place->location);
      return found - commits.begin();
    };
    ChangeFeed feed{std::make_shared<const HudiSnapshot>(moment, rank_of(last))};
    for (Rank rank = rank_of(first), end = rank_of(last); rank <= end; ++rank)
      feed.versions.push_back(ChangesOf(moment, rank, feed.columns->Definition().schema));
    return feed;
  }

  Demands DemandsOf(const Snapshot* base, const TableDefinition& definition) const override {
    const Config config =
        base != nullptr ? AsHudi(*base).GetMoment()->config : MakeConfig(definition, "", "");
    Demands demands;
    if (config.Version() > kEveryReadersVersion) demands.insert(fmt::format("v{}", config.Version()));
    if (config.HasLogs()) demands.emplace("mor");
    return demands;
  }

 private:
  std::shared_ptr<const Place> PlaceAt(const std::string& location) const {
    return std::make_shared<const Place>(services_, NormalizeLocation(location), caches_);
  }

  const Services services_;
  const std::shared_ptr<Caches> caches_ = std::make_shared<Caches>();
};

}  // namespace

std::unique_ptr<Format> MakeHudiFormat(const Services& services) {
  return std::make_unique<HudiFormat>(services);
}

}  // namespace lochan::hudi
