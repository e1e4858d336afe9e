// A table's new rows, and its change feed. The position is the table's id and the last version that was read.
#include <fmt/format.h>

#include "commands/history/recent_changes.h"
#include "commands/history/version_range.h"
#include "commands/pipelines/streams/stream.h"
#include "commands/rows/columns.h"

namespace lochan::commands {
namespace {

constexpr const char* kStartOver = "build this table again with --full-refresh";

class VersionStream : public Stream {
 public:
  explicit VersionStream(const sql::StreamSource& source) : source_(source) {}

  bool Poll(Context& context, const Bookmark& bookmark) final {
    const OpenTable table = Open(context, bookmark);
    return bookmark.position.empty() ||
           bookmark.position.at("version") != VersionNote(table.snapshot->Version());
  }

  std::optional<Batch> Read(Context& context, const Bookmark& bookmark) final {
    const OpenTable table = Open(context, bookmark);
    label_ = table.label;
    engine::ViewRelation rows =
        bookmark.position.empty() ? First(context, table) : Later(context, table, bookmark);
    if (table.veil) rows = table.veil->Over(std::move(rows), *table.snapshot, ExtraColumns());
    return Batch{.rows = context.engine.Lend(std::move(rows)),
                 .position = {{"source", Label(table)},
                              {"id", table.table->Uuid() + source_.function},
                              {"version", VersionNote(table.snapshot->Version())}}};
  }

  engine::Source GetSource() const final { return {engine::Source::Kind::kTable, label_}; }

 protected:
  const sql::StreamSource& Source() const { return source_; }

  static engine::ViewRelation View(Context& context, sql::SqlText query) {
    return {.query = std::move(query), .default_namespace = context.resolver.CurrentNamespace()};
  }

  static sql::SqlText Whole(Context& context, const OpenTable& table) {
    return context.engine.Lend(engine::StoredRelation{table.label, table.snapshot});
  }

 private:
  virtual engine::ViewRelation First(Context& context, const OpenTable& table) const = 0;
  virtual engine::ViewRelation RowsOf(Context& context, const OpenTable& table,
                                      RecentChanges& changes) const = 0;
  virtual std::vector<std::string> ExtraColumns() const { return {}; }

  std::string Label(const OpenTable& table) const {
    return source_.function.empty() ? table.label : "the changes of " + table.label;
  }

  OpenTable Open(Context& context, const Bookmark& bookmark) const {
    OpenTable table = context.resolver.ResolveTable(source_.table, Privilege::kQuery);
    if (!KeepsChanges(table)) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = table.label + " keeps no versions, so it cannot be streamed",
                   .next = "write STREAM read_files('its folder')"});
    }
    const Properties& position = bookmark.position;
    if (position.empty() ||
        (position.contains("id") && position.at("id") == table.table->Uuid() + source_.function))
      return table;
    const std::string& before = position.at("source");
    throw OtherSource(before, before == Label(table) ? "another table of that name" : Label(table));
  }

  engine::ViewRelation Later(Context& context, const OpenTable& table, const Bookmark& bookmark) const {
    const std::string& version = bookmark.position.at("version");
    std::optional<VersionLine> line = VersionsSince(table, NotedVersion(version));
    if (!line) {
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format(
                       "{} was read up to version {}, which has since been rolled back or has expired",
                       table.label, version),
                   .next = kStartOver});
    }
    std::optional<RecentChanges> changes;
    try {
      changes.emplace(context, table, *std::move(line));
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kNotFound && error.Code() != ErrorCode::kInvalid) throw;
      throw Error(error.Code(), {.what = table.label + ": " + error.Text().what, .next = kStartOver});
    }
    return RowsOf(context, table, *changes);
  }

  const sql::StreamSource& source_;
  std::string label_;
};

class AppendStream final : public VersionStream {
 public:
  using VersionStream::VersionStream;

 private:
  engine::ViewRelation First(Context& context, const OpenTable& table) const override {
    return View(context, "FROM " + Whole(context, table));
  }

  engine::ViewRelation RowsOf(Context& context, const OpenTable& table,
                              RecentChanges& changes) const override {
    if (Source().skips_changes) changes.SkipVersionsThatRemove();
    if (!changes.MayRemove()) return View(context, changes.Added());
    // Some writers add rows by writing a small file anew.
    if (table.snapshot->Definition().schema.FindColumn(ChangeTypeColumn().name) == nullptr) {
      const sql::SqlText feed = context.engine.Lend(changes.Feed());
      if (context.engine.Fetch("SELECT 1 FROM " + feed + " WHERE _change_type <> 'insert' LIMIT 1").empty())
        return View(context,
                    "SELECT * EXCLUDE (_change_type, _commit_version, _commit_timestamp) FROM " + feed);
    }
    throw Error(
        ErrorCode::kInvalid,
        {.what =
             fmt::format("rows of {} were updated or deleted, and STREAM takes only new rows", table.label),
         .where = context.resolver.Locate(Source().table),
         .next = fmt::format("stream its change feed, as STREAM table_changes({}); or pass over such commits "
                             "with WITH (SKIPCHANGECOMMITS); or {}",
                             sql::QuoteString(table.label), kStartOver)});
  }
};

class ChangeStream final : public VersionStream {
 public:
  ChangeStream(const sql::StreamSource& source, std::optional<std::string> start)
      : VersionStream(source), start_(std::move(start)) {}

 private:
  // With no start, it is the rows that the table has now, as if its last version had inserted them.
  engine::ViewRelation First(Context& context, const OpenTable& table) const override {
    RequireChanges(table);
    const Ancestry ancestry(table, Ancestry::Parents::kSeen);
    if (start_) {
      const Versions versions = VersionRange(table, ancestry, StartOf(context), {});
      return ChangeRows(context, table, versions, FeedOf(context.cancellation, table, ancestry, versions));
    }
    const VersionInfo* head = ancestry.Find(table.snapshot->Version());
    return View(context, fmt::format("SELECT *, '{}' AS _change_type, {}::BIGINT AS _commit_version, "
                                     "make_timestamptz({}::BIGINT) AS _commit_timestamp FROM ",
                                     kInserted, head != nullptr ? fmt::underlying(head->id) : 0,
                                     head != nullptr ? head->committed_ms * 1000 : 0) +
                             Whole(context, table));
  }

  engine::AsOf StartOf(Context& context) const {
    if (start_->find_first_of(":-") == std::string::npos || ReadVersion(*start_))
      return engine::AsOfVersion{*start_};
    const std::string time = "SELECT epoch_ms(CAST(" + sql::QuoteString(*start_) + " AS TIMESTAMPTZ))";
    return engine::AsOfTime{std::get<std::int64_t>(context.engine.FetchValues(time).at(0).at(0))};
  }

  engine::ViewRelation RowsOf(Context& /*context*/, const OpenTable& /*table*/,
                              RecentChanges& changes) const override {
    return changes.Feed();
  }

  std::vector<std::string> ExtraColumns() const override { return ColumnNames(ChangeColumns()); }

  const std::optional<std::string> start_;
};

}  // namespace

std::unique_ptr<Stream> OpenTableStream(const sql::StreamSource& source) {
  return std::make_unique<AppendStream>(source);
}

std::unique_ptr<Stream> OpenChangeStream(const sql::StreamSource& source, const StreamArguments& arguments) {
  if (arguments.positional.size() > 2 || !arguments.named.empty()) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a stream of changes has no end",
                 .next = "give the table, and perhaps the version or time to start from"});
  }
  return std::make_unique<ChangeStream>(
      source, arguments.positional.size() == 2 ? std::optional(arguments.positional[1]) : std::nullopt);
}

}  // namespace lochan::commands
