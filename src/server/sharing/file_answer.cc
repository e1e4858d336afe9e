#include "server/sharing/file_answer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "commands/mirrors/deleted_positions.h"
#include "formats/delta/json_writer.h"

namespace lochan::server {
namespace {

constexpr std::size_t kSendBytes = std::size_t{64} << 10;
// The positions that have been read are kept for this many files, since one delete file may serve several.
constexpr std::int64_t kFilesPerDeleteCache = 256;

std::string PurposeOf(const ShareCall& call, const GrantedTable& table) {
  std::string asked =
      fmt::format("{} {} {}", call.Request().method, table.files.GetTable().uuid, call.PredicateHints());
  for (const char* name : {"jsonPredicateHints", "limitHint", "version", "timestamp", "startingVersion",
                           "endingVersion", "startingTimestamp", "endingTimestamp"})
    asked += fmt::format(" {:?}", call.Text(name).value_or(""));
  return Digest(asked);
}

class FileStream {
 public:
  FileStream(const ShareCall& call, const GrantedTable& table, FileListing listing)
      : services_(call.Lake().services),
        listing_(std::move(listing)),
        wire_(listing_.shape, Capabilities(call.Request())),
        links_(call, table, listing_.latest_ms),
        key_(call.Token().signing_key),
        purpose_(PurposeOf(call, table)),
        max_files_(call.Count("maxFiles")),
        wants_refresh_(ToLower(call.Text("includeRefreshToken").value_or("")) == "true"),
        waiting_(wire_.Head(HeadOf(table, HeadVersion(), listing_.totals))) {
    if (max_files_ == 0) throw BadParameter("maxFiles must be 1 or more");
    listing_.cursor.ends_ms = std::min(listing_.cursor.ends_ms, links_.ExpiresMs());
  }

  HttpResponse Response() const { return wire_.Response(listing_.cursor.first_version); }

  void Send(const SendBytes& send) {
    try {
      listing_.list([&](FileRole role, const ScanTask& task, const std::optional<Stamped>& stamp) {
        return Add(role, task, stamp) && (waiting_.size() < kSendBytes || send(std::exchange(waiting_, {})));
      });
    } catch (const std::exception& failure) {
      Log("error", failure.what());
      if (!wire_.WantsEnd()) throw;
      waiting_ += R"({"endStreamAction":{"errorMessage":"the server could not go on; its log says why"}})";
      send(waiting_ + '\n');
      return;
    }
    send(waiting_ + End());
  }

 private:
  // Clients of the delta format make a log of the answer, which cannot be read unless it starts with
  // metadata.
  std::int64_t HeadVersion() const {
    const std::int64_t first = listing_.cursor.first_version;
    return wire_.IsDelta() ? first : listing_.shape_version.value_or(first);
  }

  bool Add(FileRole role, const ScanTask& task, const std::optional<Stamped>& stamp) {
    const std::int64_t place = seen_ - listing_.cursor.files_before;
    has_more_ = place == max_files_;
    if (has_more_) return false;
    ++seen_;
    if (place < 0) return true;
    if (place % kFilesPerDeleteCache == 0) deletes_.emplace(services_);
    // A file that a version both removes and adds must have one URL.
    if (task.file.location != linked_) link_ = links_.Of(linked_ = task.file.location);
    waiting_ += wire_.File(role, task.file, deletes_->Of(task), link_, stamp);
    return true;
  }

  std::string TokenAt(std::int64_t files_before) const {
    const Cursor& cursor = listing_.cursor;
    return Seal(key_, purpose_,
                {std::to_string(cursor.first_version), std::to_string(cursor.last_version),
                 std::to_string(files_before), std::to_string(cursor.ends_ms)});
  }

  std::string End() const {
    if (!wire_.WantsEnd() && !max_files_ && !wants_refresh_) return "";
    delta::JsonWriter end;
    end.Begin("endStreamAction");
    if (wants_refresh_) end.Text("refreshToken", TokenAt(0));
    if (has_more_) end.Text("nextPageToken", TokenAt(seen_));
    end.Integer("minUrlExpirationTimestamp", links_.ExpiresMs());
    end.End();
    return end.Finish() + '\n';
  }

  const Services& services_;
  FileListing listing_;
  const Wire wire_;
  const FileLinks links_;
  const std::string key_;
  const std::string purpose_;
  const std::optional<std::int64_t> max_files_;
  const bool wants_refresh_;
  std::string waiting_;
  std::optional<commands::DeletedPositions> deletes_;
  std::string linked_;
  FileLink link_;
  std::int64_t seen_ = 0;
  bool has_more_ = false;
};

}  // namespace

std::optional<Cursor> Cursor::Of(const ShareCall& call, const GrantedTable& table, const char* parameter) {
  const std::optional<Sealed> fields = call.Unseal(parameter, PurposeOf(call, table), 4);
  if (!fields) return std::nullopt;
  const auto number = [&](std::size_t place) { return ParseInteger(fields->at(place)).value(); };
  return Cursor{number(0), number(1), number(2), number(3)};
}

TableHead HeadOf(const GrantedTable& table, std::int64_t version, const std::optional<FileTotals>& totals) {
  const governance::SharedTable& entry = table.entry;
  return {table.files.GetTable().uuid, entry.alias.name, entry.comment, entry.with_history, version, totals};
}

HttpResponse AnswerWithFiles(const ShareCall& call, const GrantedTable& table, FileListing listing) {
  const auto stream = std::make_shared<FileStream>(call, table, std::move(listing));
  HttpResponse response = stream->Response();
  response.stream = [stream](const SendBytes& send) { stream->Send(send); };
  return response;
}

}  // namespace lochan::server
