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
  return std::tuple(protocol.min_reader_version, protocol.min_writer_version, as_set(protocol.reader_features),
                    as_set(protocol.writer_features));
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

void Count(std::int64_t size_bytes, std::int64_t files, FileTotals& totals) {
  totals.files += files;
  totals.bytes += files * size_bytes;
}

// Whether each add is of a file that was not live, and each remove says how much goes. Our removes are always
// of live files. An add may repeat a live one if it changes no data, or adopts a file that we did not write.
bool AddsUp(const Actions& commit) {
  const auto is_new = [](const AddFile& add) {
    const std::string& path = add.file.path;
    return add.file.data_change && !path.starts_with('/') && path.find(':') == std::string::npos;
  };
  return std::ranges::all_of(commit.adds, is_new) &&
         std::ranges::all_of(commit.removes, [](const RemoveFile& remove) { return remove.size_bytes.has_value(); });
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
  FileTotals totals;
  state.VisitLiveFiles(AddFields::kBasic, [&](const AddFile& add) { Count(add.size_bytes, 1, totals); });
  if (totals.files == checksum.files && totals.bytes == checksum.size_bytes) return std::nullopt;
  return fmt::format("it has {} data files of {} bytes, not {} of {}", totals.files, totals.bytes,
                     checksum.files, checksum.size_bytes);
}

FileTotals TotalsAfter(const LogState& base, const std::shared_ptr<const Actions>& commit) {
  const NewestActions newest(base.TableLocation(), {commit});
  FileTotals totals;
  if (base.ExpectedTotals() && AddsUp(*commit) && std::ssize(newest.Adds()) == std::ssize(commit->adds) &&
      std::ssize(newest.Removes()) == std::ssize(commit->removes)) {
    totals = *base.ExpectedTotals();
    for (const RemoveFile* remove : newest.Removes()) Count(*remove->size_bytes, -1, totals);
  } else {
    base.VisitLiveFiles(AddFields::kBasic, [&](const AddFile& add) {
      if (!newest.Mentions(add.file)) Count(add.size_bytes, 1, totals);
    });
  }
  for (const AddFile* add : newest.Adds()) Count(add->size_bytes, 1, totals);
  return totals;
}

void WriteChecksum(const LogState& state, const FileTotals& totals, ObjectStore& store) {
  JsonWriter json;
  const CommitInfo* info = NewestInfo(state);
  if (info != nullptr) json.Text("txnId", info->txn_id);
  json.Integer("tableSizeBytes", totals.bytes);
  json.Integer("numFiles", totals.files);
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
