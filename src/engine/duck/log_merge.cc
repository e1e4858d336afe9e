#include "engine/duck/log_merge.h"

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "duckdb/common/types/hash.hpp"
#include "engine/duck/direct_scan.h"
#include "engine/duck/field_vector.h"
#include "engine/duck/types.h"
#include "table/file_groups.h"

namespace lochan::engine {
namespace {

using duckdb::idx_t;
using Ordering = std::vector<Value>;

constexpr std::size_t kSieveBitsPerKey = 32;

bool IsEarlier(const Ordering& one, const Ordering& other) {
  for (std::size_t i = 0; i < std::min(one.size(), other.size()); ++i) {
    if (IsNull(one[i]) || IsNull(other[i])) return false;
    if (const auto order = Compare(one[i], other[i]); order != 0) return order < 0;
  }
  return false;
}

// What is known of a key so far.
struct Record {
  Ordering ordering;
  std::vector<std::int64_t> sources = {};  // None for a delete.
  bool is_partial = false;
  bool has_met_base = false;

  void FillFrom(const Record& other) {
    if (!is_partial || other.sources.empty()) return;
    sources.insert(sources.end(), other.sources.begin(), other.sources.end());
    is_partial = other.is_partial;
  }
};

// The rule's fields in one chunk.
class RuleFields {
 public:
  RuleFields(const MergeRule& rule, duckdb::DataChunk& rows)
      : key_type_(rule.columns.FindField(rule.key)->type), keys_(FieldVector(rows, rule.columns, rule.key)) {
    for (const FieldId id : rule.ordering) ordering_.push_back(&FieldVector(rows, rule.columns, id));
    if (rule.tombstone) tombstones_ = &FieldVector(rows, rule.columns, *rule.tombstone);
  }

  // Good until the next call.
  std::string_view Key(idx_t row) {
    if (duckdb::FlatVector::IsNull(keys_, row))
      throw Error(ErrorCode::kCorrupt, {.what = "a row of a table with logs has no record key"});
    if (key_type_.kind != TypeKind::kString) return text_ = ToText(ReadValue(keys_, row), key_type_);
    const duckdb::string_t& key = duckdb::FlatVector::GetData<duckdb::string_t>(keys_)[row];
    return {key.GetData(), key.GetSize()};
  }

  Ordering OrderingOf(idx_t row) const {
    Ordering values;
    values.reserve(ordering_.size());
    for (const duckdb::Vector* vector : ordering_) values.push_back(ReadValue(*vector, row));
    return values;
  }

  bool IsTombstone(idx_t row) const {
    return tombstones_ != nullptr && ReadValue(*tombstones_, row) == Value(true);
  }

 private:
  const Type& key_type_;
  duckdb::Vector& keys_;
  std::vector<const duckdb::Vector*> ordering_;
  const duckdb::Vector* tombstones_ = nullptr;
  std::string text_;
};

struct TextHash {
  using is_transparent = void;  // NOLINT(readability-identifier-naming)

  std::size_t operator()(std::string_view text) const { return duckdb::Hash(text.data(), text.size()); }
};

class Merge {
 public:
  Merge(const ScanContext& scans, const DataFile& group) : scans_(scans), group_(group) {}

  MergedLogs Run() {
    group_.logs->Read([&](const LogPiece& piece) { TakePiece(piece); });
    if (group_.format != FileFormat::kLog && !records_.empty()) MeetBase();
    for (auto& [key, record] : records_) {
      if (record.sources.size() == 1) merged_.whole.Add(record.sources.front());
      if (record.sources.size() > 1) merged_.pieced[record.sources.front()] = record.sources;
    }
    if (rule_.keeps_all) merged_.hidden = PositionSet();
    return std::move(merged_);
  }

 private:
  template <typename Visit>
  void ForEachRow(const DataFile& file, const Visit& visit) const {
    ScanWithPositions(scans_, AloneOf(file, group_), rule_.columns.columns, rule_.mapping,
                      [&](duckdb::DataChunk& rows, const std::int64_t* positions) {
                        RuleFields fields(rule_, rows);
                        for (idx_t row = 0; row < rows.size(); ++row) visit(fields, row, positions[row]);
                      });
  }

  void TakePiece(const LogPiece& piece) {
    for (const LogPiece::Delete& gone : piece.deletes) Take(gone.key, {gone.ordering});
    if (!piece.records) return;
    ForEachRow(*piece.records, [&](RuleFields& fields, idx_t row, std::int64_t /*position*/) {
      Record record{fields.OrderingOf(row)};
      if (rule_.keeps_all) merged_.whole.Add(next_position_);
      if (!fields.IsTombstone(row)) {
        record.sources = {next_position_};
        record.is_partial = piece.only_columns.has_value();
      }
      ++next_position_;
      Take(fields.Key(row), std::move(record));
    });
  }

  void Take(std::string_view key, Record later) {
    const auto known = records_.find(key);
    if (known == records_.end()) {
      records_.emplace(key, std::move(later));
      return;
    }
    if (!IsEarlier(later.ordering, known->second.ordering)) std::swap(later, known->second);
    known->second.FillFrom(later);
  }

  // A record takes the place of one row, and a delete of all that have its key.
  void MeetBase() {
    // Most rows have no record, and a bit tells that sooner than the map.
    std::vector<bool> sieve(std::bit_ceil(records_.size() * kSieveBitsPerKey));
    const auto bit_of = [&](std::string_view key) { return sieve[TextHash()(key) & (sieve.size() - 1)]; };
    for (const auto& [key, record] : records_) bit_of(key) = true;
    ForEachRow(group_, [&](RuleFields& fields, idx_t row, std::int64_t position) {
      const std::string_view key = fields.Key(row);
      const auto found = bit_of(key) ? records_.find(key) : records_.end();
      if (found == records_.end() || found->second.has_met_base) return;
      Record& record = found->second;
      record.has_met_base = !record.sources.empty();
      if (IsEarlier(record.ordering, fields.OrderingOf(row))) return record.sources.clear();
      merged_.hidden.Add(position);
      record.FillFrom({.sources = {position}});
    });
  }

  const ScanContext& scans_;
  const DataFile& group_;
  const MergeRule& rule_ = group_.logs->Rule();
  std::unordered_map<std::string, Record, TextHash, std::equal_to<>> records_;
  std::int64_t next_position_ = kFirstLogPosition;
  MergedLogs merged_;
};

}  // namespace

MergedLogs MergeLogs(const ScanContext& scans, const DataFile& group) { return Merge(scans, group).Run(); }

ScanTask AloneOf(const DataFile& file, const DataFile& group) {
  ScanTask task{file};
  task.file.logs = nullptr;
  task.file.spec = group.spec;
  task.file.partition = group.partition;
  return task;
}

}  // namespace lochan::engine
