#include "formats/delta/checksum.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "formats/delta/action_reader.h"
#include "formats/delta/action_writer.h"
#include "formats/delta/json_writer.h"
#include "formats/delta/paths.h"

namespace lochan::delta {
namespace {

// These two leave out what writers may spell differently when they copy an action.
auto Essentials(const Protocol& protocol) {
  const auto as_set = [](const std::optional<std::vector<std::string>>& names) {
    return names ? std::set(names->begin(), names->end()) : std::set<std::string>();
  };
  return std::tuple(protocol.min_reader_version, protocol.min_writer_version,
                    as_set(protocol.reader_features), as_set(protocol.writer_features));
}

auto Essentials(const Metadata& metadata) {
  TextMap configuration = metadata.configuration;
  std::erase_if(configuration, [](const auto& entry) { return !entry.second; });
  return std::tuple(metadata.id, metadata.schema_string, metadata.partition_columns, configuration);
}

const CommitInfo* NewestInfo(const LogState& state) {
  if (state.Commits().empty() || !state.Commits().back()->info) return nullptr;
  return &*state.Commits().back()->info;
}

// Whether each add is of a file that was not live, and each remove says how much goes. Our removes are always
// of live files. An add may repeat a live one if it changes no data, or adopts a file that we did not write.
bool AddsUp(const Actions& commit) {
  const auto is_new = [](const AddFile& add) {
    const std::string& path = add.file.path;
    return add.file.data_change && !path.starts_with('/') && path.find(':') == std::string::npos;
  };
  return std::ranges::all_of(commit.adds, is_new) &&
         std::ranges::all_of(commit.removes,
                             [](const RemoveFile& remove) { return remove.size_bytes.has_value(); });
}

}  // namespace

std::optional<Checksum> FindChecksum(const LogState& state, ObjectStore& store) {
  if (state.Version() == kBeforeFirstVersion) return std::nullopt;
  const std::optional<std::string> text = store.Get(ChecksumLocation(state.TableLocation(), state.Version()));
  return text ? ParseChecksum(*text) : std::nullopt;
}

std::optional<std::string> HeaderMismatch(const LogState& state, const Checksum& checksum) {
  if (checksum.protocol && Essentials(*checksum.protocol) != Essentials(state.GetProtocol()))
    return "it has another protocol";
  if (checksum.metadata && Essentials(*checksum.metadata) != Essentials(state.GetMetadata()))
    return "it has other metadata";
  const CommitInfo* info = NewestInfo(state);
  if (info != nullptr && checksum.in_commit_timestamp_ms &&
      info->in_commit_timestamp_ms != checksum.in_commit_timestamp_ms) {
    return "it has another in-commit timestamp";
  }
  return std::nullopt;
}

std::optional<std::string> Mismatch(const LogState& state, const Checksum& checksum) {
  if (auto mismatch = HeaderMismatch(state, checksum)) return mismatch;
  const LiveTotals& recorded = checksum.totals;
  LiveTotals found = recorded.Zero();
  state.VisitLiveFiles(AddFields::kBasic, [&](const AddFile& add) { found.Count(add); });
  if (found == recorded) return std::nullopt;
  if (found.files == recorded.files && found.size_bytes == recorded.size_bytes) {
    return fmt::format("its deletion vectors mark {} rows, not {}", found.deleted_rows.value_or(0),
                       recorded.deleted_rows.value_or(0));
  }
  return fmt::format("it has {} data files of {} bytes, not {} of {}", found.files, found.size_bytes,
                     recorded.files, recorded.size_bytes);
}

LiveTotals TotalsAfter(const LogState& base, const std::shared_ptr<const Actions>& commit) {
  const NewestActions newest(base.TableLocation(), {commit});
  const bool has_no_repeats =
      newest.Adds().size() + newest.Removes().size() == commit->adds.size() + commit->removes.size();
  const LiveTotals* before = base.ExpectedTotals();
  LiveTotals totals{.deleted_rows = 0};
  if (before != nullptr && has_no_repeats && AddsUp(*commit)) {
    totals = *before;
    for (const RemoveFile& remove : commit->removes) {
      --totals.files;
      totals.size_bytes -= remove.size_bytes.value_or(0);
      if (totals.deleted_rows && remove.file.deletion_vector)
        *totals.deleted_rows -= remove.file.deletion_vector->cardinality;
    }
  } else {
    base.VisitLiveFiles(AddFields::kBasic, [&](const AddFile& add) {
      if (!newest.Mentions(add.file)) totals.Count(add);
    });
  }
  for (const AddFile* add : newest.Adds()) totals.Count(*add);
  return totals;
}

void WriteChecksum(const LogState& state, const LiveTotals& totals, ObjectStore& store) {
  JsonWriter json;
  const CommitInfo* info = NewestInfo(state);
  if (info != nullptr) json.Text("txnId", info->txn_id);
  json.Integer("tableSizeBytes", totals.size_bytes);
  json.Integer("numFiles", totals.files);
  if (totals.deleted_rows) json.Integer("numDeletedRecordsOpt", *totals.deleted_rows);
  json.Integer("numMetadata", 1);
  json.Integer("numProtocol", 1);
  if (info != nullptr && info->in_commit_timestamp_ms)
    json.Integer("inCommitTimestampOpt", *info->in_commit_timestamp_ms);
  json.Begin("metadata");
  WriteFields(state.GetMetadata(), json);
  json.End();
  WriteAction(state.GetProtocol(), json);
  store.Put(ChecksumLocation(state.TableLocation(), state.Version()), json.Finish() + '\n', PutMode::kCreate);
}

}  // namespace lochan::delta
