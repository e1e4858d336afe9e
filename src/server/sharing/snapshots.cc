// The routes about one version of a table.
#include <utility>

#include "server/sharing/file_answer.h"
#include "server/sharing/hints.h"
#include "server/sharing/routes.h"
#include "table/pruning.h"

namespace lochan::server {
namespace {

// Ends a scan early.
struct EnoughFiles : std::exception {};

// Nullopt for the latest.
std::optional<std::int64_t> AskedVersion(const ShareCall& call, const GrantedTable& table,
                                         commands::SharedVersions& versions) {
  const std::optional<std::int64_t> version = call.Count("version");
  const std::optional<std::int64_t> time_ms = call.TimeMs("timestamp");
  if (!version && !time_ms) return std::nullopt;
  if (version && time_ms) throw BadParameter("give version or timestamp, not both");
  call.RequireHistory(table);
  return version ? versions.Require(*version) : versions.AtTime(*time_ms);
}

// A token that goes on with a version must not keep it open for good, if history is not shared.
std::optional<Cursor> CursorOf(const ShareCall& call, const GrantedTable& table, std::int64_t newest) {
  const std::optional<Cursor> page = Cursor::Of(call, table, "pageToken");
  const std::optional<Cursor> cursor = page ? page : Cursor::Of(call, table, "refreshToken");
  if (!cursor || table.entry.with_history || cursor->first_version == newest ||
      call.Lake().clock.NowMs() < cursor->ends_ms)
    return cursor;
  if (page) throw BadParameter("the pageToken has expired; query the table again");
  return std::nullopt;
}

void ListLiveFiles(const Snapshot& snapshot, const Predicate& filter, std::optional<std::int64_t> wanted_rows,
                   const std::function<bool(const ScanTask&)>& visit) {
  try {
    snapshot.Scan({filter, StatsWanted::kAll}, [&](const ScanTask& task) {
      if ((wanted_rows && *wanted_rows <= 0) || !visit(task)) throw EnoughFiles();
      // Only rows that are sure to pass count towards the limit.
      if (wanted_rows && MatchFile(filter, snapshot.Definition().schema, task.file) == Match::kAll)
        *wanted_rows -= task.ExactRowCount().value_or(0);
    });
  } catch (const EnoughFiles&) {  // NOLINT(bugprone-empty-catch): all that was wanted has been visited.
  }
}

}  // namespace

HttpResponse GetTableVersion(ShareCall& call) {
  const GrantedTable table = call.RequireTable();
  commands::SharedVersions versions = call.VersionsOf(table);
  const std::optional<std::int64_t> time_ms = call.TimeMs("startingTimestamp");
  if (time_ms) call.RequireHistory(table);
  return {.headers = {{"Delta-Table-Version",
                       std::to_string(time_ms ? versions.Since(*time_ms) : versions.Newest())}}};
}

HttpResponse GetTableMetadata(ShareCall& call) {
  GrantedTable table = call.RequireTable();
  commands::SharedVersions versions = call.VersionsOf(table);
  const std::int64_t version = AskedVersion(call, table, versions).value_or(versions.Newest());
  const std::shared_ptr<const Snapshot> snapshot = versions.At(version);
  const auto survey = call.State().surveyor.Of(*snapshot, table.files);
  const Wire wire(commands::ShapeOf(*snapshot, *survey, table.entry.with_history),
                  Capabilities(call.Request()));
  HttpResponse response = wire.Response(version);
  response.body = wire.Head(HeadOf(table, version, survey->totals));
  if (wire.WantsEnd()) response.body += "{\"endStreamAction\":{}}\n";
  return response;
}

HttpResponse QueryTable(ShareCall& call) {
  call.ReadJsonBody();
  if (call.Text("startingVersion")) return QueryNewFiles(call);
  GrantedTable table = call.RequireTable();
  commands::SharedVersions versions = call.VersionsOf(table);
  const std::optional<std::int64_t> asked = AskedVersion(call, table, versions);
  const Cursor cursor = CursorOf(call, table, versions.Newest())
                            .value_or(Cursor{.first_version = asked.value_or(versions.Newest())});
  const std::int64_t version = cursor.first_version;
  const std::shared_ptr<const Snapshot> snapshot = versions.At(version);
  const auto survey = call.State().surveyor.Of(*snapshot, table.files);

  std::optional<Stamped> stamp;
  if (const VersionInfo* info = asked ? versions.Describe(version) : nullptr)
    stamp = Stamped{version, info->committed_ms};
  const Predicate filter =
      HintedFilter(call.PredicateHints(), call.Text("jsonPredicateHints"), snapshot->Definition().schema);
  // The table stays open for as long as its snapshot is read.
  const auto list = [open = versions.Present().table, snapshot, filter, stamp,
                     limit = call.Count("limitHint")](const ListFile& add) {
    ListLiveFiles(*snapshot, filter, limit,
                  [&](const ScanTask& task) { return add(FileRole::kLive, task, stamp); });
  };
  const bool is_lapsing = !table.entry.with_history && version != versions.Newest();
  return AnswerWithFiles(call, table,
                         {commands::ShapeOf(*snapshot, *survey, table.entry.with_history), cursor,
                          survey->totals, is_lapsing ? cursor.ends_ms : INT64_MAX, list});
}

}  // namespace lochan::server
