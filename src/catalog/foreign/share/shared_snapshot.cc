#include "catalog/foreign/share/shared_snapshot.h"

#include <utility>

#include "catalog/foreign/share/json_hint.h"
#include "formats/delta/column_mapping.h"
#include "formats/delta/definition.h"
#include "formats/delta/vectors.h"
#include "table/pruning.h"

namespace lochan::share {

SharedSnapshot::SharedSnapshot(std::shared_ptr<Client> client, std::string table, const Answer& about,
                               bool is_past)
    : client_(std::move(client)),
      table_(std::move(table)),
      version_(about.version),
      is_past_(is_past),
      is_delta_(about.is_delta),
      totals_(about.totals),
      metadata_(about.metadata),
      definition_(delta::ReadDefinition(metadata_, schema_.schema)),
      mapping_(delta::MappingOf(definition_.schema, metadata_.configuration)),
      stats_(
          UnderStoredNames(delta::DataColumns(definition_)), [](FieldId) { return true; },
          schema_.once_floats) {}

ScanTask SharedSnapshot::TaskOf(const SharedFile& file) const {
  const delta::AddFile& add = file.action;
  std::optional<PartitionValues> partition = partitions_.Parse(add.partition_values);
  if (!partition)
    throw Error(ErrorCode::kIo, {.what = "the share gives a file a partition value of the wrong type"});
  delta::FileStats stats = add.stats ? stats_.Read(*add.stats) : delta::FileStats();
  return {DataFile{.location = add.file.path,
                   .key = add.file.path,
                   .size_bytes = add.size_bytes,
                   .record_count = stats.record_count,
                   .spec = spec_,
                   .partition = *std::move(partition),
                   .stats = std::move(stats.columns)},
          delta::DeletesOf(location_, add.file)};
}

// Without history only the latest version can be had. That will do if no scan has seen another.
Answer SharedSnapshot::AskFor(const std::string& hint) const {
  Question latest{.table = table_, .route = Question::Route::kQuery, .is_delta = is_delta_};
  if (!hint.empty()) latest.parameters["jsonPredicateHints"] = hint;
  const std::int64_t wanted = answers_.empty() ? version_ : answers_.begin()->second->version;
  Question pinned = latest;
  pinned.parameters["version"] = wanted;
  latest.parameters["includeRefreshToken"] = true;
  Answer answer = client_->Ask(is_past_ ? pinned : latest);
  try {
    if (answer.version != wanted && !is_past_) answer = client_->Ask(pinned);
  } catch (const Error& error) {
    if (!IsRefusal(error)) throw;
  }
  const bool is_in_step = answer.version == wanted || (answers_.empty() && !is_past_);
  if (is_in_step && delta::ParseSchema(answer.metadata).schema == schema_.schema &&
      answer.metadata.partition_columns == metadata_.partition_columns)
    return answer;
  throw Error(ErrorCode::kConflict, {.what = "conflict: the shared table changed while it was being read",
                                     .next = "run the statement again"});
}

std::shared_ptr<const Answer> SharedSnapshot::FilesFor(const std::string& hint) const {
  const std::scoped_lock lock(mutex_);
  if (answers_.contains("")) return answers_.at("");
  if (!answers_.contains(hint)) answers_.emplace(hint, std::make_shared<const Answer>(AskFor(hint)));
  return answers_.at(hint);
}

void SharedSnapshot::Scan(const ScanRequest& request, const std::function<void(ScanTask)>& visit) const {
  const std::shared_ptr<const Answer> answer = FilesFor(JsonHint(request.filter, definition_.schema));
  for (const SharedFile& file : answer->files) {
    if (file.role != SharedFile::Role::kAdded)
      throw Error(ErrorCode::kIo, {.what = "the share lists changes among the files of a version"});
    ScanTask task = TaskOf(file);
    if (MatchFile(request.filter, definition_.schema, task.file) != Match::kNone) visit(std::move(task));
  }
}

FileTotals SharedSnapshot::Totals() const {
  if (totals_) return *totals_;
  FileTotals totals;
  Scan({}, [&](const ScanTask& task) { totals = {totals.files + 1, totals.bytes + task.file.size_bytes}; });
  return totals;
}

}  // namespace lochan::share
