#include "commands/load/loader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <limits>

#include "commands/count_rows.h"
#include "commands/ddl/ddl.h"
#include "commands/lineage/derivation.h"
#include "commands/load/column_names.h"
#include "commands/load/raw_files.h"
#include "commands/load/readers.h"
#include "commands/lost_races.h"
#include "commands/new_table.h"
#include "commands/progress/progress.h"
#include "commands/progress/quarantine.h"
#include "commands/rows/upsert.h"
#include "commands/table_write.h"
#include "storage/servers.h"
#include "table/listing_parts.h"

namespace lochan::commands::load {
namespace {

constexpr int kMaxFailedCreations = 10;
constexpr std::size_t kMaxNamedFiles = 8;

std::vector<Field> SourceColumns() {
  return {Column("_source_file", TypeKind::kString), Column("_ingested_at", TypeKind::kTimestampTz)};
}

const Format& NewTableFormat(Context& context, const sql::Name& name, const Options& options) {
  const Format* by_path = context.resolver.PathFormat(name);
  return by_path != nullptr ? *by_path : ChooseFormat(context, options.table_format);
}

// For lineage: each of a few files, or else the folder that holds them all.
std::set<std::string> OriginsOf(const std::vector<SourceFile>& files) {
  std::set<std::string> origins;
  for (const SourceFile& file : files) origins.insert(file.Origin());
  if (origins.size() <= kMaxNamedFiles) return origins;
  const std::string& first = *origins.begin();
  const std::string common(first.begin(), std::ranges::mismatch(first, *origins.rbegin()).in1);
  const std::size_t slash = common.rfind('/');
  if (slash == std::string::npos || slash == 0 || common[slash - 1] == '/') return origins;
  return {common.substr(0, slash)};
}

class TableLoader final : public Loader {
 public:
  TableLoader(Context& context, const sql::Name& name, const Options& options, Asker asker)
      : context_(context),
        asker_(asker),
        name_(name),
        options_(options),
        table_(FindTable(context, name)),
        format_(table_ ? table_->table->GetFormat() : NewTableFormat(context, name, options)) {
    if (options.keep_raw) RequireKeeping(context, name, options.raw_source);
    if (!table_) return;
    if (options.overwrite) context.resolver.ResolveTable(name, Privilege::kModify);
    if (!options.table_format.empty() && &ChooseFormat(context, options.table_format) != &format_) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} exists, and its format is {}", table_->label, format_.Name()),
                   .next = "leave out --using, or load into a new table"});
    }
    existing_ = table_->snapshot->Definition().schema.columns;
    progress_ = Progress(kLoadWriter, context.services.store, *table_);
    progress_.Deliver(context, *table_);
    PublishRaw(context, *table_, progress_);
    notes_ = progress_.Notes();
  }

  std::string Label() const override {
    return table_ ? table_->label : context_.resolver.Qualify(name_).ToString();
  }
  Properties& Notes() override { return notes_; }

  void Run(const std::vector<SourceFile>& found) override {
    ChooseFiles(found);
    if (table_ && files_.empty())
      return context_.sink.Outcome("nothing new to load into " + table_->label + Skipped());
    checksums_ = StartChecksums(files_, context_.cancellation);
    of_files_ = WithoutOwn(existing_);
    readers_.emplace(context_, files_, options_, of_files_);
    try {
      readers_->Read([&] { return Plan(); }, [&](const std::vector<Rows>& all) { Write(all); });
    } catch (const Error& error) {
      if (FindByKey(own_, UnknownColumnOf(error).value_or("")) == nullptr) throw;
      throw Error(error.Code(),
                  {.what = fmt::format("the file has a column {} of its own", *UnknownColumnOf(error)),
                   .where = error.Text().where,
                   .next = "load it without --source-columns"});
    }
    Commit();
    Report();
  }

 private:
  void ChooseFiles(const std::vector<SourceFile>& found) {
    for (const SourceFile& file : found) {
      const LoadedFile* loaded = options_.force || file.stamp.empty() ? nullptr : progress_.Find(file.Key());
      if (loaded == nullptr) {
        files_.push_back(file);
        continue;
      }
      ++skipped_;
      if (loaded->stamp == file.stamp) continue;
      if (loaded->checksum != Checksum(file, context_.cancellation)) {
        throw Error(
            ErrorCode::kInvalid,
            {.what = fmt::format("{} has changed since it was loaded into {}", file.name, table_->label),
             .next = "to add all of its rows again, load that file with --force"});
      }
      touched_[file.Key()] = {file.stamp, loaded->checksum};
    }
  }

  std::vector<Field> WithoutOwn(std::vector<Field> columns) const {
    std::erase_if(columns, [&](const Field& column) { return FindByKey(own_, column.name) != nullptr; });
    return columns;
  }

  Destination Plan() {
    write_.reset();
    definition_ = Define();
    Destination destination = {
        .columns =
            ColumnsForLoading(context_, WithoutOwn(definition_ ? definition_->schema.columns : existing_)),
        .numbers_files = !own_.empty()};
    for (const Field& column : destination.columns) destination.origins[column.name] = OriginOf(column);
    return destination;
  }

  // Nullopt if the table stays as it is.
  std::optional<TableDefinition> Define() const {
    std::vector<Field> columns;
    if (!table_ || options_.merge_schema) columns = WithoutOwn(readers_->Found());
    if (!table_ && columns.empty()) {
      throw Error(ErrorCode::kInvalid,
                  {.what = files_.empty() ? "there are no files to load"
                                          : files_.front().name +
                                                (options_.quarantine ? " has no proper row" : " is empty"),
                   .next = "a new table takes its columns from its first files"});
    }
    columns.insert(columns.end(), own_.begin(), own_.end());
    Respell(columns, existing_, &format_);
    if (table_) return columns.empty() ? std::nullopt : Evolve(*table_, columns);
    TableDefinition definition;
    for (Field& column : columns) AddStoredColumn(definition.schema, std::move(column), format_);
    return definition;
  }

  Origin OriginOf(const Field& column) const {
    if (FindByKey(existing_, column.name) == nullptr) return Origin::kThisLoad;
    return progress_.InferredColumns().contains(column.name) ? Origin::kEarlierLoad : Origin::kUser;
  }

  // The values of our own columns take the place of the file's number.
  Rows WithOwn(Rows rows) const {
    if (own_.empty()) return rows;
    std::vector<std::string> origins;
    for (std::size_t i = rows.first_number - 1; i < std::min(rows.last_number, files_.size()); ++i)
      origins.push_back(sql::QuoteString(files_[i].Origin()));
    std::string inputs;
    for (std::size_t i = 0; i < rows.columns.size(); ++i) inputs += fmt::format("c{}, ", i);
    rows.query = fmt::format(
        "SELECT {0}[{1}][number - {4}], make_timestamptz({2}::BIGINT) FROM ({3}) AS numbered({0}number)",
        inputs, fmt::join(origins, ", "), loaded_ms_ * 1000, rows.query, rows.first_number - 1);
    for (const Field& column : own_) rows.columns.push_back(column.name);
    return rows;
  }

  void Write(const std::vector<Rows>& all) {
    const bool upserts = table_ && !options_.overwrite && Upserts(context_, *table_);
    if (table_ && options_.overwrite) {
      write_.emplace(context_, *table_, Operation::kOverwrite, definition_);
      write_->RemoveAll();
    } else if (table_) {
      write_.emplace(context_, *table_, upserts ? Operation::kMerge : Operation::kAppend, definition_);
    } else {
      if (context_.resolver.PathFormat(name_) == nullptr)
        CreateNamespaceIfAbsent(context_, context_.resolver.Qualify(name_).space);
      write_.emplace(context_, StageTable(context_, name_, format_, *definition_), Operation::kCreate);
    }
    std::vector<Field> filled = WithoutOwn(write_->GetSchema().columns);
    std::erase_if(filled, [&](const Field& column) {
      return std::ranges::all_of(
          all, [&](const Rows& rows) { return std::ranges::count(rows.columns, column.name) == 0; });
    });
    for (const std::string& origin : OriginsOf(files_))
      write_->Sources().Declare(governance::DatasetAt(origin), filled);
    row_count_ = 0;
    sql::SqlText held;  // An upsert must see all the rows of a key at once.
    for (const Rows& read : all) {
      const Rows rows = WithOwn(read);
      try {
        const sql::SqlText stored = write_->Stored(rows.query, rows.columns, LoadedOffer);
        if (upserts) {
          held += (held.Empty() ? "FROM " : " UNION ALL FROM ") + context_.engine.Hold(stored);
        } else {
          row_count_ += write_->InsertStored(stored);
        }
      } catch (const Error& error) {
        throw error.At(rows.source);
      }
    }
    if (held.Empty()) return;
    row_count_ = CountRows(context_, held);
    upserted_ = Upsert(context_, *write_, held);
  }

  void Commit() {
    const OpenTable table = write_->Target();
    const std::vector<std::string> checksums = checksums_.get();
    LoadedFiles loaded = touched_;
    Keeping keeping = {options_.raw_source, loaded_ms_, options_.force};
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const SourceFile& file = files_[i];
      // A file that was just begun may yet be filled.
      if (checksums[i].starts_with("0 ") && !file.IsOpaque()) continue;
      if (!file.stamp.empty()) loaded[file.Key()] = {file.stamp, checksums[i]};
      keeping.files.push_back(&file);
    }
    Progress next = progress_;
    next.Notes() = notes_;
    if (!options_.keep_raw || keeping.files.empty()) return CommitWith(next, std::move(loaded));
    const std::string record = KeepRaw(context_, table, keeping, next);
    try {
      CommitWith(next, std::move(loaded));
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kCommitUnknown) context_.services.store.Delete(record);
      throw;
    }
    try {
      PublishRaw(context_, table, next);
    } catch (const Error& error) {
      context_.sink.Warning("the load landed, and the next will finish the record of its raw files: " +
                            error.Text().what);
    }
  }

  void CommitWith(Progress& next, LoadedFiles loaded) {
    for (const SourceFile& file : files_) {
      if (!file.stamp.empty() && file.address.empty() && Stamp(file) != file.stamp)
        throw ChangedWhileLoading(file);
    }
    const Rejects& rejects = readers_->GetRejects();
    if (rejects.Count() > 0) next.Reject(context_, write_->Target(), rejects.Query());
    for (const Field& column : NewColumns()) next.InferredColumns().insert(column.name);
    if (row_count_ + rejects.Count() == 0 && !options_.keep_raw) loaded.clear();
    if (loaded.empty() && rejects.Count() == 0 && next.Notes() == progress_.Notes() && NewColumns().empty())
      return write_->Commit();
    next.AddFiles(std::move(loaded));
    next.Commit(context_, *write_);
  }

  std::vector<Field> NewColumns() const {
    std::vector<Field> columns;
    for (const Field& column : write_->GetSchema().columns) {
      if (OriginOf(column) == Origin::kThisLoad) columns.push_back(column);
    }
    return columns;
  }

  std::string Skipped() const {
    return skipped_ == 0 ? "" : "; skipped " + Counted(skipped_, "file") + " already loaded";
  }

  void Report() const {
    const bool is_database = !files_.empty() && IsPostgresAddress(files_.front().name);
    std::string outcome = fmt::format("loaded {} from {} into {}{}", Counted(row_count_, "row"),
                                      is_database ? files_.front().name : Counted(std::ssize(files_), "file"),
                                      write_->Target().label, Skipped());
    if (table_ && options_.overwrite) outcome += ", in place of those that it had";
    if (const std::int64_t count = readers_->GetRejects().Count(); count > 0)
      context_.sink.Warning(fmt::format("{} went to {}", Counted(count, "bad row"),
                                        QuarantineName(write_->Target()).ToString()));
    if (upserted_) outcome += "\nas an upsert: " + UpsertOutcome(*upserted_);
    const std::vector<Field> columns = NewColumns();
    if (!columns.empty())
      outcome += table_ ? "\nadded these columns:" : "\ncreated the table with these columns:";
    for (const Field& column : columns)
      outcome += fmt::format("\n  {} {}", DisplayName(column.name), TypeName(column.type));
    readers_->Warn(asker_, WithoutOwn(columns), row_count_ > 0);
    context_.sink.Outcome(outcome);
  }

  Context& context_;
  const Asker asker_;
  const sql::Name& name_;
  const Options& options_;
  std::optional<OpenTable> table_;  // Nullopt if the load creates it.
  const Format& format_;
  const std::int64_t loaded_ms_ = context_.services.clock.NowMs();
  // The columns that the load fills itself.
  const std::vector<Field> own_ = options_.adds_source_columns ? SourceColumns() : std::vector<Field>();
  std::vector<Field> existing_;
  std::vector<Field> of_files_;  // Those that exist and are not its own.
  Progress progress_{kLoadWriter};
  Properties notes_;

  std::vector<SourceFile> files_;  // Those to load.
  std::int64_t skipped_ = 0;
  LoadedFiles touched_;  // Recorded anew, so that the next load need not read them.
  std::future<std::vector<std::string>> checksums_;
  std::optional<Readers> readers_;

  std::optional<TableDefinition> definition_;
  std::optional<TableWrite> write_;
  std::int64_t row_count_ = 0;
  std::optional<RowTally> upserted_;
};

}  // namespace

std::optional<OpenTable> FindTable(Context& context, const sql::Name& name) {
  if (!context.resolver.Find(name, Privilege::kWriteRows)) return std::nullopt;
  return context.resolver.ResolveTable(name, Privilege::kWriteRows);
}

void WithLoader(Context& context, const sql::Name& name, const Options& options, Asker asker,
                const std::function<void(Loader&)>& load) {
  const bool is_new = !FindTable(context, name);
  int failed_creations = 0;
  const auto attempt = [&] {
    try {
      TableLoader loader(context, name, options, asker);
      load(loader);
    } catch (const Error& error) {
      const bool created_by_another =
          error.Code() == ErrorCode::kAlreadyExists && is_new && ++failed_creations <= kMaxFailedCreations;
      if (created_by_another) throw Error(ErrorCode::kConflict, error.Text());
      throw;
    }
  };
  // Each lost race is another writer's progress, so, like any append, a load never gives up for that alone.
  context.gate.WithTrustedPaths([&] { RetryLostRaces(context, attempt, std::numeric_limits<int>::max()); });
}

}  // namespace lochan::commands::load
