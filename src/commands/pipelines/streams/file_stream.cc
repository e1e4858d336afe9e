// The files that arrive in a folder, each once. The position has the source, its columns, and an id under
// which the table's Progress lists the files, since a step may have several streams of one folder.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/count_rows.h"
#include "commands/load/file_rows.h"
#include "commands/load/find_files.h"
#include "commands/load/readers.h"
#include "commands/load/source_tree.h"
#include "commands/pipelines/streams/landing_folder.h"
#include "commands/pipelines/streams/stream.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using load::SourceFile;

std::string MetadataOf(const std::vector<SourceFile>& files) {
  // The first gives the list its type, even if there are no files.
  std::vector<std::string> items = {
      "NULL::STRUCT(file_path VARCHAR, file_name VARCHAR, file_size BIGINT, file_modification_time "
      "TIMESTAMPTZ)"};
  for (const SourceFile& file : files) {
    items.push_back(fmt::format(
        "{{file_path: {}, file_name: {}, file_size: {}, file_modification_time: "
        "make_timestamptz({}::BIGINT)}}",
        sql::QuoteString(file.Origin()), sql::QuoteString(load::Printable(std::string(FileName(file.name)))),
        file.size_bytes, file.modified_ms * 1000));
  }
  return fmt::format("[{}][{} + 1] AS {}", fmt::join(items, ", "), load::kFileNumber, sql::kMetadataColumn);
}

// `read` ends with what MetadataOf gave.
sql::SqlText NamedBesideMetadata(const load::FileRows& read) {
  std::string names;
  for (const Field& column : read.columns) names += sql::QuoteName(NameBesideMetadata(column.name)) + ", ";
  return "(FROM " + read.rows + " AS files(" + names + sql::kMetadataColumn + "))";
}

bool HasChanged(const SourceFile& file) {
  try {
    return load::Stamp(file) != file.stamp;
  } catch (const Error& error) {
    if (IsRemote(file.path) || error.Code() != ErrorCode::kIo) throw;
    return true;
  }
}

class FileStream final : public Stream {
 public:
  FileStream(Context& context, const std::string& source, const StreamArguments& arguments)
      : options_(load::StreamOptionsOf(arguments.named)),
        given_(options_.schema ? load::ParseColumns(context, *options_.schema) : std::vector<Field>()),
        source_(source),
        wants_metadata_(arguments.wants_metadata),
        folder_(source, options_, options_.min_age_ms) {}

  bool Poll(Context& context, const Bookmark& bookmark) override {
    folder_.Look(context, bookmark.table != nullptr ? bookmark.table->table->Location() : "",
                 TakenBy(bookmark));
    if (!bookmark.position.empty() && bookmark.position.at("source") != Label())
      throw OtherSource(bookmark.position.at("source"), Label());
    return !folder_.Waiting(TakenBy(bookmark)).empty();
  }

  std::optional<Batch> Read(Context& context, const Bookmark& bookmark) override {
    while (true) {
      const std::vector<SourceFile>& waiting = folder_.Waiting(TakenBy(bookmark));
      const std::vector<SourceFile> files = FirstOf(waiting);
      std::optional<Batch> batch = ReadWhole(context, bookmark, files);
      if (batch) batch->has_more = files.size() < waiting.size();
      if (batch || files.empty()) return batch;
      for (const SourceFile& file : files) without_rows_[file.path] = file.stamp;
    }
  }

  engine::Source GetSource() const override { return {engine::Source::Kind::kFile, source_}; }

 private:
  std::string Label() const {
    std::string path = load::RealPath(NormalizeLocation(source_));
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    return "the files of " + PercentEncode(path, "/:*?[]{}, =");
  }

  static std::string KeyOf(const Properties& position, const SourceFile& file) {
    return position.at("id") + file.path;
  }

  static const LoadedFile* Find(const Bookmark& bookmark, const SourceFile& file) {
    return bookmark.position.contains("id") ? bookmark.progress.Find(KeyOf(bookmark.position, file))
                                            : nullptr;
  }

  LandingFolder::IsTaken TakenBy(const Bookmark& bookmark) const {
    return [this, &bookmark](const SourceFile& file) {
      if (bookmark.position.empty())
        return without_rows_.contains(file.path) && without_rows_.at(file.path) == file.stamp;
      const LoadedFile* loaded = Find(bookmark, file);
      return loaded != nullptr && loaded->stamp == file.stamp;
    };
  }

  std::vector<SourceFile> FirstOf(const std::vector<SourceFile>& waiting) const {
    std::vector<SourceFile> files;
    std::int64_t bytes = 0;
    for (const SourceFile& file : waiting) {
      bytes += file.size_bytes;
      if (!files.empty() && (std::ssize(files) == options_.max_files || bytes > options_.max_bytes)) break;
      files.push_back(file);
    }
    return files;
  }

  // Whatever came of a file that was written to meanwhile, rows or an error, does not count.
  std::optional<Batch> ReadWhole(Context& context, const Bookmark& bookmark,
                                 const std::vector<SourceFile>& files) {
    const auto check = [&] {
      const auto changed = std::ranges::find_if(files, HasChanged);
      if (changed == files.end()) return;
      folder_.Forget();
      throw Error(ErrorCode::kConflict, {.what = changed->name + " changed while it was being read"});
    };
    std::optional<Batch> batch;
    try {
      batch = ReadFiles(context, bookmark, files);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kCancelled) check();
      throw load::HintedFor(load::Asker::kStream, error);
    }
    check();
    return batch;
  }

  // Nullopt if they have no rows to take the first types from.
  std::optional<Batch> ReadFiles(Context& context, const Bookmark& bookmark,
                                 const std::vector<SourceFile>& files) const {
    Batch batch = {.position = bookmark.position};
    batch.position.try_emplace("id", context.services.ids.NewUuid().substr(0, 8));
    batch.position.try_emplace("source", Label());
    std::vector<SourceFile> fresh;
    for (const SourceFile& file : files) {
      if (const LoadedFile* loaded = Find(bookmark, file);
          loaded != nullptr && IsSame(context, file, *loaded)) {
        batch.files[KeyOf(batch.position, file)] = {file.stamp, loaded->checksum};
      } else {
        fresh.push_back(load::Identified(file, options_, context.cancellation));
      }
    }
    auto checksums = load::StartChecksums(fresh, context.cancellation);
    const load::KnownColumns known = Known(context, bookmark);
    load::FileRows read =
        load::ReadFileRows(context, fresh, options_, known, wants_metadata_ ? MetadataOf(fresh) : "");
    if (known.columns.empty() && (read.rows.Empty() || CountRows(context, "FROM " + read.rows) == 0)) {
      if (read.rejects.Empty()) return std::nullopt;
      const engine::TextRow first = context.engine.Fetch(read.rejects + " LIMIT 1").at(0);
      context.sink.Warning(fmt::format("only bad rows so far, which tell no columns; at {}: {}",
                                       first[1].value(), first[0].value()));
      return std::nullopt;
    }
    const std::vector<std::string> sums = checksums.get();
    for (std::size_t i = 0; i < fresh.size(); ++i)
      batch.files[KeyOf(batch.position, fresh[i])] = {fresh[i].stamp, sums[i]};
    batch.position["columns"] = load::ColumnList(read.columns);
    batch.rows = wants_metadata_ ? NamedBesideMetadata(read) : read.rows;
    batch.rejects = std::move(read.rejects);
    return batch;
  }

  // Whether it was only touched.
  bool IsSame(Context& context, const SourceFile& file, const LoadedFile& loaded) const {
    if (load::Checksum(file, context.cancellation) == loaded.checksum) return true;
    if (options_.force) return false;
    throw Error(ErrorCode::kInvalid,
                {.what = file.name + " has changed since this stream read it",
                 .next = "put new rows in new files; or add all of its rows again, with the option "
                         "allowOverwrites => true; or build the table again with --full-refresh"});
  }

  load::KnownColumns Known(Context& context, const Bookmark& bookmark) const {
    load::KnownColumns known = {given_, given_.empty() ? load::Origin::kEarlierLoad : load::Origin::kUser};
    if (bookmark.position.contains("columns") && (given_.empty() || options_.merge_schema))
      load::Widen(known.columns, load::ParseColumns(context, bookmark.position.at("columns")));
    return known;
  }

  const load::StreamOptions options_;
  const std::vector<Field> given_;
  const std::string source_;
  const bool wants_metadata_;
  LandingFolder folder_;
  std::map<std::string, std::string> without_rows_;  // Their stamps. They wait until the columns are known.
};

}  // namespace

std::unique_ptr<Stream> OpenFileStream(Context& context, const StreamArguments& arguments) {
  if (arguments.positional.size() != 1 || arguments.positional.front().empty()) {
    throw Error(ErrorCode::kInvalid, {.what = "read_files takes one folder or pattern, and options by name",
                                      .next = "write read_files('landing/', format => 'csv')"});
  }
  return std::make_unique<FileStream>(context, arguments.positional.front(), arguments);
}

}  // namespace lochan::commands
