#include "formats/hudi/write_layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/amounts.h"
#include "base/parallel.h"
#include "datafile/summary.h"
#include "formats/hudi/hudi_snapshot.h"
#include "formats/hudi/key_index.h"
#include "formats/hudi/log_format.h"
#include "formats/hudi/schema.h"
#include "formats/hudi/settings.h"

namespace lochan::hudi {
namespace {

constexpr std::size_t kBucketDigits = 8;
constexpr std::size_t kSampledBuckets = 16;
constexpr std::size_t kShortKeyBytes = 60;

// The id of a bucket's group starts with its number.
std::optional<std::int64_t> BucketInName(const std::string& group) {
  return ParseInteger(std::string_view(group).substr(0, kBucketDigits));
}

GroupFileName NameOf(const std::string& location) { return ParseFileName(FileName(location)).value(); }

class WrittenGroups final : public FileGroups {
 public:
  WrittenGroups(const Snapshot& base, const TableDefinition& definition, std::shared_ptr<OpenInstant> instant)
      : base_(base),
        settings_(ReadSettings(config_, definition)),
        folders_(config_, definition),
        instant_(std::move(instant)) {
    for (const FieldId id : settings_.keys.fields)
      key_.push_back(
          {.name = definition.schema.DottedName(id), .type = definition.schema.FindField(id)->type});
    std::vector<Field> columns = StampColumns();
    columns.insert(columns.end(), definition.schema.columns.begin(), definition.schema.columns.end());
    schema_json_ = SchemaJson(columns, config_.Get(kNameKey));
  }

  const Settings& GetSettings() const { return settings_; }
  const RecordKeys& Keys() const override { return settings_.keys; }

  std::string KeyText(std::span<const Value> key) const override {
    std::call_once(form_is_known_, [&] { names_fields_ = NamesFields(); });
    return KeyText(key, names_fields_);
  }

  // Hudi takes the text of a key apart again, unless it cannot be one of several fields.
  std::int32_t BucketOf(std::span<const Value> key) const override {
    std::call_once(buckets_are_checked_, [&] { CheckBuckets(); });
    const std::string text = KeyText(key);
    std::vector<std::string> parts;
    if (text.find(',') == std::string::npos || text.find(':') == std::string::npos) {
      parts = {text};
    } else if (names_fields_) {
      for (const std::size_t place : settings_.hashed)
        parts.push_back(PartText(key[place], key_[place].type));
    }
    return hudi::BucketOf(parts, Keys().buckets);
  }

  std::int32_t BucketOf(const DataFile& group) const override {
    const std::int64_t bucket = BucketInName(NameOf(group.location).group).value_or(-1);
    if (bucket >= 0 && bucket < Keys().buckets) return static_cast<std::int32_t>(bucket);
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the table is set to have {} buckets, and this file is of none of them",
                                     Keys().buckets),
                 .where = group.location,
                 .next = "give it the index that it was written with"});
  }

  std::string FolderFor(const PartitionValues& partition) const override {
    return folders_.PathOf(partition);
  }
  std::string FolderOf(const std::string& location) const override { return place_.FolderOf(location); }
  std::string WriteStamp() const override { return instant_->Time(); }

  void Search(const Predicate& filter, std::span<const std::vector<Value>> keys,
              const std::function<void(ScanTask)>& visit) const override {
    std::set<std::int32_t> buckets;
    std::vector<std::string> texts;
    for (const std::vector<Value>& key : keys) {
      if (Keys().buckets > 0) buckets.insert(BucketOf(key));
      texts.push_back(KeyText(key));
      if (HasTwoForms()) texts.push_back(KeyText(key, !names_fields_));
    }
    if (!std::ranges::all_of(key_, HasOneSpelling, &Field::type)) texts.clear();
    std::vector<ScanTask> tasks;
    base_.Scan({.filter = filter}, [&](ScanTask task) {
      if (buckets.empty() || buckets.contains(BucketOf(task.file))) tasks.push_back(std::move(task));
    });
    std::vector<char> is_chosen(tasks.size());
    ParallelFor(
        tasks.size(), [&](std::size_t i) { is_chosen[i] = MayHold(tasks[i].file, texts) ? 1 : 0; },
        place_.services.store.Concurrency(place_.location));
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      if (is_chosen[i] != 0) visit(std::move(tasks[i]));
    }
  }

  std::string NewGroup(const PartitionValues& partition, const std::string& mark) const {
    std::call_once(has_no_buckets_, [&] { CheckHasNoBuckets(); });
    return instant_->NewFile(FolderFor(partition), {.group = place_.services.ids.NewUuid() + mark + "-0"});
  }

  std::string NewBucket(const PartitionValues& partition, std::int32_t bucket) const override {
    const std::string id =
        fmt::format("{:0{}}{}-0", bucket, kBucketDigits, place_.services.ids.NewUuid().substr(kBucketDigits));
    return instant_->NewFile(FolderFor(partition), {.group = id});
  }

  std::string NewBase(const DataFile& group) const override {
    return instant_->NewFile(FolderOf(group.location), {.group = NameOf(group.location).group});
  }

  std::string NewLog(const DataFile& group) const override {
    return instant_->NewFile(FolderOf(group.location),
                             {.group = NameOf(group.location).group, .extension = "log"});
  }

  std::int64_t NumberOf(const std::string& location) const override {
    return std::stoll(NameOf(location).token);
  }
  bool IsLog(const std::string& location) const override { return NameOf(location).IsLog(); }
  std::string FileStamp(const std::string& location) const override {
    return IsLog(location) ? NameOf(location).group : std::string(FileName(location));
  }
  std::unique_ptr<KeyDigest> NewDigest() const override { return std::make_unique<KeyFilterBuilder>(); }

  std::string LogOfRecords(std::string_view parquet) const override {
    std::string log = ParquetBlockHead(WriteStamp(), schema_json_, std::ssize(parquet));
    const std::string tail = BlockTail(std::ssize(log), std::ssize(parquet));
    return log.append(parquet).append(tail);
  }

  std::string LogOfDeletes(const DataFile& group, const std::vector<std::string>& keys) const override {
    return DeleteBlock(WriteStamp(), schema_json_, FolderOf(group.location), keys);
  }

 private:
  // A timestamp is its microseconds.
  static std::string PartText(const Value& value, const Type& type) {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number != nullptr && type.kind != TypeKind::kDate) return fmt::format_int(*number).str();
    return IsNull(value) ? "" : ToText(value, type);
  }

  std::string KeyText(std::span<const Value> key, bool names_fields) const {
    std::string text;
    if (names_fields) text.reserve(kShortKeyBytes);
    bool has_value = false;
    for (std::size_t i = 0; i < key.size(); ++i) {
      const std::string part = PartText(key[i], key_[i].type);
      has_value |= !part.empty();
      if (names_fields && i > 0) text += ',';
      if (names_fields) text.append(key_[i].name) += ':';
      text += part.empty() ? (IsNull(key[i]) ? "__null__" : "__empty__") : std::string_view(part);
    }
    if (has_value) return text;
    throw Error(ErrorCode::kBadValue,
                {.what = fmt::format("{} is NULL or empty, and the table's record key must have a value",
                                     key_.front().name),
                 .next = "nothing was written; leave such rows out, or give them a key"});
  }

  // A complex key of one field is `id:1` or `1`, by the release that wrote the table.
  bool HasTwoForms() const {
    return key_.size() == 1 && config_.GetGenerator() == Config::Generator::kComplex;
  }

  bool NamesFields() const {
    if (!HasTwoForms() || config_.IsOwnCreation()) return key_.size() > 1 || HasTwoForms();
    const std::vector<std::pair<DataFile, std::string>> samples = SampleKeys(1);
    return samples.empty() || samples.front().second.starts_with(key_.front().name + ":");
  }

  // The least key of each of some base files.
  std::vector<std::pair<DataFile, std::string>> SampleKeys(std::size_t count) const {
    std::vector<std::pair<DataFile, std::string>> samples;
    for (const Slice& slice : AsHudi(base_).Slices()) {
      if (slice.base == nullptr || samples.size() == count) continue;
      const DataFile file{.location = slice.base->location, .size_bytes = slice.base->size_bytes};
      for (const datafile::FileColumn& column : datafile::Summarize(place_.services.store, file).columns) {
        if (column.name == StampColumn(Stamp::kKey).name && column.stats.lower)
          samples.emplace_back(file, std::get<std::string>(*column.stats.lower));
      }
    }
    return samples;
  }

  // The settings of another engine's index were typed in by hand. A bound that is long may have been cut.
  void CheckBuckets() const {
    if (config_.IsOwnCreation()) return;
    for (const auto& [file, key] : SampleKeys(kSampledBuckets)) {
      if (key.size() >= kShortKeyBytes || key.find(',') != std::string::npos ||
          hudi::BucketOf({key}, Keys().buckets) == BucketOf(file))
        continue;
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format(
                       "the table is set to have {} buckets, and the keys of this file do not fit that",
                       Keys().buckets),
                   .where = file.location,
                   .next = "give it the index that it was written with"});
    }
  }

  // A log may have keys that its base file lacks.
  bool MayHold(const DataFile& file, const std::vector<std::string>& keys) const {
    if (keys.empty() || file.logs) return true;
    const auto filter = KeyFilter::Parse(datafile::Summarize(place_.services.store, file).metadata);
    return !filter ||
           std::ranges::any_of(keys, [&](const std::string& key) { return filter->MayContain(key); });
  }

  // Spark keeps the settings of an index in its catalog, and not with the table.
  void CheckHasNoBuckets() const {
    if (config_.IsOwnCreation()) return;
    const std::vector<Slice> slices = AsHudi(base_).Slices();
    const auto is_bucket = [](const Slice& slice) {
      return slice.First().name.group.starts_with("0000") && BucketInName(slice.First().name.group);
    };
    if (slices.empty() || !std::ranges::all_of(slices, is_bucket)) return;
    throw Error(ErrorCode::kInvalid,
                {.what = "the table was written with a bucket index, and does not say with how many buckets",
                 .where = place_.location,
                 .next = fmt::format(
                     "ALTER TABLE ... SET TBLPROPERTIES ('{}' = 'BUCKET', '{}' = '...') as Spark has them",
                     kIndexKeys[0], kIndexKeys[1])});
  }

  const Snapshot& base_;
  const std::shared_ptr<const Moment> moment_ = AsHudi(base_).GetMoment();
  const Place& place_ = *moment_->place;
  const Config& config_ = moment_->config;
  const Settings settings_;
  const Folders folders_;
  const std::shared_ptr<OpenInstant> instant_;
  std::vector<Field> key_;
  std::string schema_json_;
  mutable std::once_flag form_is_known_;
  mutable bool names_fields_ = false;
  mutable std::once_flag has_no_buckets_;
  mutable std::once_flag buckets_are_checked_;
};

}  // namespace

WriteLayout LayoutOf(const Snapshot& base, const TableDefinition& definition,
                     std::shared_ptr<OpenInstant> instant) {
  const auto groups = std::make_shared<const WrittenGroups>(base, definition, std::move(instant));
  WriteLayout layout{
      .columns = definition.schema.columns,
      .write_field_ids = false,
      .compression = groups->GetSettings().compression,
      .target_file_bytes = groups->GetSettings().target_file_bytes,
      .new_location = [groups](const PartitionValues& partition) { return groups->NewGroup(partition, ""); },
      .lineage = CarriedStamps(),
      .groups = groups,
      .marked_location = std::bind_front(&WrittenGroups::NewGroup, groups)};
  if (AsHudi(base).GetMoment()->config.HasLogs())
    layout.merge_on_read = {Operation::kDelete, Operation::kUpdate, Operation::kMerge, Operation::kAppend};
  return layout;
}

}  // namespace lochan::hudi
