// The routes about what a range of versions did.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "commands/history/table_changes.h"
#include "server/sharing/file_answer.h"
#include "server/sharing/routes.h"

namespace lochan::server {
namespace {

struct ChangedFile {
  FileRole role;
  ScanTask task;
  Stamped stamp;
};

using ChangedFiles = std::vector<ChangedFile>;

// One request's versions, and what they did.
class Range {
 public:
  explicit Range(ShareCall& call)
      : call_(call), table_(call.RequireTable()), versions_(call.VersionsOf(table_)) {
    call.RequireHistory(table_);
    const std::optional<Cursor> page = Cursor::Of(call, table_, "pageToken");
    cursor_ = page ? *page : Asked();
    // The oldest first, since describing that describes them all.
    for (std::int64_t number = cursor_.first_version; number <= cursor_.last_version; ++number) {
      const VersionInfo* version = versions_.Describe(number);
      if (version == nullptr) continue;
      described_.push_back(version);
      stamps_.push_back({number, version->committed_ms});
    }
    feed_ = described_.empty()
                ? ChangeFeed{.columns = versions_.Present().snapshot}
                : commands::FeedOf(call.State().never, versions_.Present(), versions_.Known(), described_);
  }

  void RequireChanges() const {
    commands::OpenTable table = versions_.Present();
    commands::RequireChanges(table);
    table.snapshot = feed_.columns;
    commands::RequireChanges(table);
  }

  // Whether each row of the files is a change, with no need to compare them or to leave any out.
  bool IsToldByFiles() const {
    return std::ranges::all_of(feed_.versions, [](const VersionChanges& changes) {
      const Difference& files = changes.files;
      return files.altered.empty() &&
             (!changes.may_hold_copies || files.added.empty() || files.removed.empty());
    });
  }

  // Puts the files that each version added and removed in the place of its stored feed.
  void ForgetStoredFeed() {
    for (std::size_t i = 0; i < stamps_.size(); ++i) {
      if (feed_.versions[i].feed.empty()) continue;
      const std::int64_t number = stamps_[i].version;
      auto files = versions_.Present().table->Diff(*versions_.At(number - 1), *versions_.At(number));
      if (!files) throw Error(ErrorCode::kNotFound, {.what = fmt::format("version {} has expired", number)});
      feed_.versions[i] = {.files = *std::move(files)};
    }
  }

  ChangedFiles TakeFiles() {
    ChangedFiles files;
    for (std::size_t i = 0; i < stamps_.size(); ++i) {
      VersionChanges& changes = feed_.versions[i];
      const auto add = [&](FileRole role, ScanTask& task) {
        files.push_back({role, std::move(task), stamps_[i]});
      };
      for (ScanTask& task : changes.feed) add(FileRole::kFeed, task);
      for (ScanTask& task : changes.files.removed) add(FileRole::kRemoved, task);
      for (auto& [before, after] : changes.files.altered) {
        add(FileRole::kRemoved, before);
        add(FileRole::kAdded, after);
      }
      for (ScanTask& task : changes.files.added) add(FileRole::kAdded, task);
    }
    for (const ChangedFile& file : files) table_.files.Require(file.task);
    return files;
  }

  commands::SharedShape ShapeOf(const ChangedFiles& files) {
    const commands::TaskSource tasks = [&](const std::function<void(ScanTask)>& visit) {
      for (const ChangedFile& file : files) visit(file.task);
    };
    return commands::ShapeOf(*feed_.columns, call_.State().surveyor.Of(*feed_.columns, tasks, table_.files),
                             true);
  }

  HttpResponse Answer(commands::SharedShape shape, ChangedFiles files,
                      std::int64_t latest_ms = INT64_MAX) const {
    const auto list = [all = std::make_shared<const ChangedFiles>(std::move(files))](const ListFile& add) {
      for (const ChangedFile& file : *all) {
        if (!add(file.role, file.task, file.stamp)) return;
      }
    };
    const bool has_present_columns = feed_.columns == versions_.Present().snapshot;
    return AnswerWithFiles(call_, table_,
                           {std::move(shape), cursor_, std::nullopt, latest_ms, list,
                            has_present_columns ? versions_.Newest() : cursor_.last_version});
  }

  HttpResponse AnswerWithNewFiles(const ChangedFiles& sources) const {
    commands::SharedShape shape = commands::PlainShapeOf(*feed_.columns);
    if (shape.features.contains(commands::kVariantFeature)) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = "its changes would have to be written anew, which is not done for a VARIANT",
                   .next = "read whole versions"});
    }
    // Before the work, in case the recipient could not read the result.
    const Wire wire(shape, Capabilities(call_.Request()));
    if (described_.empty()) return Answer(std::move(shape), {});
    std::string origin = std::to_string(versions_.Newest());
    for (const ChangedFile& source : sources) origin = Digest(origin + source.task.file.location);
    const auto made = call_.State().change_files.Of(table_.files.GetTable(), *feed_.columns, origin,
                                                    {stamps_.front().version, described_.front()->id},
                                                    described_.back()->id);
    ChangedFiles files;
    for (std::size_t i = 0; i < stamps_.size(); ++i) {
      for (auto [at, end] = made->files.equal_range(described_[i]->id); at != end; ++at)
        files.push_back({FileRole::kFeed, ScanTask{at->second}, stamps_[i]});
    }
    return Answer(std::move(shape), std::move(files), made->expires_ms);
  }

 private:
  Cursor Asked() {
    const std::optional<std::int64_t> first = call_.Count("startingVersion");
    const std::optional<std::int64_t> last = call_.Count("endingVersion");
    const std::optional<std::int64_t> start_ms = call_.TimeMs("startingTimestamp");
    const std::optional<std::int64_t> end_ms = call_.TimeMs("endingTimestamp");
    if (first.has_value() == start_ms.has_value())
      throw BadParameter("give one of startingVersion and startingTimestamp");
    if ((last && end_ms) || call_.Text("version") || call_.Text("timestamp"))
      throw BadParameter("give endingVersion or endingTimestamp, and neither version nor timestamp");
    Cursor cursor{first ? versions_.Require(*first) : versions_.Since(*start_ms), versions_.Newest()};
    if (last) cursor.last_version = versions_.Clamp(*last);
    if (end_ms) cursor.last_version = versions_.AtTime(*end_ms);
    if (cursor.last_version < cursor.first_version) throw BadParameter("the range ends before it starts");
    return cursor;
  }

  ShareCall& call_;
  GrantedTable table_;
  commands::SharedVersions versions_;
  Cursor cursor_;
  commands::Versions described_;
  std::vector<Stamped> stamps_;
  ChangeFeed feed_;
};

}  // namespace

// The table's own files are given if any reader can take them as they are.
HttpResponse QueryTableChanges(ShareCall& call) {
  Range range(call);
  range.RequireChanges();
  const bool is_told_by_files = range.IsToldByFiles();
  ChangedFiles files = range.TakeFiles();
  std::optional<commands::SharedShape> shape;
  try {
    if (is_told_by_files) shape = range.ShapeOf(files);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kUnsupported) throw;
  }
  const auto is_plain = [](const std::string& feature) {
    return feature == commands::kNoZoneFeature || feature == commands::kVariantFeature;
  };
  if (!shape || !std::ranges::all_of(shape->features, is_plain)) return range.AnswerWithNewFiles(files);
  return range.Answer(*std::move(shape), std::move(files));
}

HttpResponse QueryNewFiles(ShareCall& call) {
  Range range(call);
  range.ForgetStoredFeed();
  ChangedFiles files = range.TakeFiles();
  commands::SharedShape shape = range.ShapeOf(files);
  return range.Answer(std::move(shape), std::move(files));
}

}  // namespace lochan::server
