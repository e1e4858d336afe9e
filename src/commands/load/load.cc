#include "commands/load/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <limits>

#include "base/parallel.h"
#include "commands/ddl/ddl.h"
#include "commands/load/progress.h"
#include "commands/load/reader.h"
#include "commands/new_table.h"
#include "commands/rows/upsert.h"
#include "commands/table_write.h"
#include "sql/parser.h"
#include "storage/location.h"

namespace lochan::commands {
namespace load {
namespace {

constexpr std::size_t kMaxWarnings = 20;
constexpr int kMaxFailedCreations = 10;
constexpr std::string_view kReadFolderNames =
    "to take values from folders' names, use INSERT INTO or CREATE TABLE AS with SELECT ... FROM "
    "parquet.`folder`, or csv, json, orc or avro";

std::optional<OpenTable> FindTable(Context& context, const sql::Name& name) {
  if (!context.resolver.Find(name, Privilege::kWriteRows)) return std::nullopt;
  return context.resolver.ResolveTable(name, Privilege::kWriteRows);
}

const Format& NewTableFormat(Context& context, const sql::Name& name, const Options& options) {
  const Format* by_path = context.resolver.PathFormat(name);
  return by_path != nullptr ? *by_path : ChooseFormat(context, options.table_format);
}

// Gives each field the table's name for it or, if it is new, one that the format allows.
void Respell(std::vector<Field>& fields, const std::vector<Field>& existing, const Format& format) {
  for (Field& field : fields) {
    const Field* known = FindByKey(existing, field.name);
    if (known != nullptr) field.name = known->name;
    if (known == nullptr && !format.AllowsName(field.name)) field.name = PortableName(field.name);
    Respell(field.type.children, known != nullptr ? known->type.children : std::vector<Field>(), format);
  }
}

// One try at a load, on the table as it is now.
class Loader {
 public:
  Loader(Context& context, const sql::Name& name, const Options& options)
      : context_(context),
        name_(name),
        options_(options),
        table_(FindTable(context, name)),
        format_(table_ ? table_->table->GetFormat() : NewTableFormat(context, name, options)) {
    if (!table_) return;
    if (!options.table_format.empty() && &ChooseFormat(context, options.table_format) != &format_) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} exists, and its format is {}", table_->label, format_.Name()),
                   .next = "leave out --using, or load into a new table"});
    }
    existing_ = table_->snapshot->Definition().schema.columns;
    progress_ = Progress(context.services.store, *table_);
  }

  void Run(const std::vector<SourceFile>& found) {
    ChooseFiles(found);
    if (table_ && files_.empty())
      return context_.sink.Outcome("nothing new to load into " + table_->label + Skipped());
    checksums_ = std::async(std::launch::async, [this] { return TakeChecksums(); });
    MakeReaders();
    for (const Care care : {Care::kSample, Care::kSurvey, Care::kRewrite}) {
      if (TryWrite(care)) break;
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
        throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} has changed since it was loaded into {}",
                                                              file.name, table_->label),
                                          .next = "to add all of its rows again, load that file with "
                                                  "--force, or COPY_OPTIONS ('force' = 'true')"});
      }
      touched_[file.Key()] = {file.stamp, loaded->checksum};
    }
  }

  // This also finds compressed files that were cut short, which the engine's readers take as whole.
  std::vector<std::string> TakeChecksums() const {
    std::vector<std::string> checksums(files_.size());
    ParallelFor(files_.size(), [&](std::size_t i) {
      if (!files_[i].stamp.empty()) checksums[i] = Checksum(files_[i], context_.cancellation);
    });
    return checksums;
  }

  void MakeReaders() {
    std::map<FileFormat, std::vector<SourceFile>> by_format;
    for (const SourceFile& file : files_) by_format[file.format].push_back(file);
    for (const auto& [format, files] : by_format) {
      readers_.push_back(files.front().HasTypes() ? MakeTypedReader(context_, files)
                         : format == FileFormat::kJson
                             ? MakeJsonReader(context_.cancellation, files, options_)
                             : MakeCsvReader(context_.cancellation, files, options_, existing_));
      for (std::size_t i = 0; i < files.size(); ++i) {
        for (const std::string& key : files[i].folder_keys) {
          if (readers_.back()->Lacks(i, key)) only_in_folders_.try_emplace(key, files[i].name);
        }
      }
    }
  }

  void CheckFolderKeys(const std::vector<Field>& columns) const {
    for (const auto& [key, file] : only_in_folders_) {
      if (FindByKey(columns, key) == nullptr) continue;
      throw Error(ErrorCode::kUnsupported,
                  {.what = fmt::format("column {} would be NULL, as its value is only in a folder's name",
                                       DisplayName(key)),
                   .where = file,
                   .next = std::string(kReadFolderNames)});
    }
  }

  // False if more care may succeed, or at least say what is wrong and where.
  bool TryWrite(Care care) {
    write_.reset();
    row_ = {};
    for (const auto& reader : readers_) reader->Survey(care, row_);
    const std::optional<TableDefinition> definition = Define();
    const std::vector<Field> columns =
        ColumnsForLoading(context_, definition ? definition->schema.columns : existing_);
    Destination destination = {.columns = columns};
    for (const Field& column : destination.columns) destination.origins[column.name] = OriginOf(column);
    CheckFolderKeys(destination.columns);

    Care last = Care::kSurvey;  // What a reader finds wrong after a full survey is wrong.
    try {
      std::vector<Rows> all;
      for (const auto& reader : readers_)
        std::ranges::move(reader->Read(care, destination), std::back_inserter(all));
      last = Care::kRewrite;
      Write(definition, all);
      return true;
    } catch (const Error& error) {
      const bool of_the_data = error.Code() == ErrorCode::kBadValue ||
                               error.Code() == ErrorCode::kViolation || error.Code() == ErrorCode::kInvalid;
      if (care >= last || !of_the_data) throw;
      return false;
    }
  }

  // Nullopt if the table stays as it is.
  std::optional<TableDefinition> Define() const {
    if (table_ && !options_.merge_schema) return std::nullopt;
    if (row_.too_wide) {
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a load may have at most {} columns", kMaxColumns)});
    }
    std::vector<Field> columns;
    columns.reserve(row_.fields.size());
    for (const Shape& column : row_.fields) {
      columns.push_back(
          {.name = column.name,
           .type = options_.infer_types ? column.InferType() : column.given_type.value_or(Type{})});
    }
    Respell(columns, existing_, format_);
    if (table_) return Evolve(*table_, columns);
    if (columns.empty()) {
      throw Error(ErrorCode::kInvalid,
                  {.what = files_.empty() ? "there are no files to load" : files_.front().name + " is empty",
                   .next = "a new table takes its columns from its first files"});
    }
    TableDefinition definition;
    for (Field& column : columns) AddStoredColumn(definition.schema, std::move(column), format_);
    return definition;
  }

  Origin OriginOf(const Field& column) const {
    if (FindByKey(existing_, column.name) == nullptr) return Origin::kThisLoad;
    return progress_.InferredColumns().contains(column.name) ? Origin::kEarlierLoad : Origin::kUser;
  }

  void Write(const std::optional<TableDefinition>& definition, const std::vector<Rows>& all) {
    const bool upserts = table_ && Upserts(context_, *table_);
    if (table_) {
      write_.emplace(context_, *table_, upserts ? Operation::kMerge : Operation::kAppend, definition);
    } else {
      if (context_.resolver.PathFormat(name_) == nullptr)
        CreateNamespaceIfAbsent(context_, context_.resolver.Qualify(name_).space);
      write_.emplace(context_, StageTable(context_, name_, format_, *definition), Operation::kCreate);
    }
    row_count_ = 0;
    sql::SqlText held;  // An upsert must see all the rows of a key at once.
    for (const Rows& rows : all) {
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
    row_count_ = std::get<std::int64_t>(
        context_.engine.FetchValues("SELECT count(*) FROM (" + held + ")").at(0).at(0));
    upserted_ = Upsert(context_, *write_, held);
  }

  void Commit() {
    const std::vector<std::string> checksums = checksums_.get();
    LoadedFiles loaded = touched_;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const SourceFile& file = files_[i];
      if (file.stamp.empty()) continue;
      if (Stamp(file) != file.stamp) {
        throw Error(ErrorCode::kBusy, {.what = file.name + " changed while it was being loaded",
                                       .next = "load it once it is complete"});
      }
      // A file that was just begun may yet be filled.
      if (!checksums[i].starts_with("0 ")) loaded[file.Key()] = {file.stamp, checksums[i]};
    }
    std::set<std::string> inferred;
    for (const Field* column : NewColumns()) inferred.insert(column->name);
    if (row_count_ == 0) loaded.clear();
    progress_.Commit(context_, *write_, std::move(loaded), std::move(inferred));
  }

  std::vector<const Field*> NewColumns() const {
    std::vector<const Field*> columns;
    for (const Field& column : write_->GetSchema().columns) {
      if (OriginOf(column) == Origin::kThisLoad) columns.push_back(&column);
    }
    return columns;
  }

  std::string Skipped() const {
    return skipped_ == 0 ? "" : "; skipped " + Counted(skipped_, "file") + " already loaded";
  }

  void Report() const {
    std::vector<std::string> warnings;
    warnings.reserve(only_in_folders_.size());
    for (const auto& [key, file] : only_in_folders_) {
      warnings.push_back(fmt::format("{}: {} was not loaded, as it is only in a folder's name; {}", file,
                                     DisplayName(key), kReadFolderNames));
    }
    std::string outcome = fmt::format("loaded {} from {} into {}{}", Counted(row_count_, "row"),
                                      Counted(std::ssize(files_), "file"), write_->Target().label, Skipped());
    if (upserted_) outcome += "\nas an upsert: " + UpsertOutcome(*upserted_);
    const std::vector<const Field*> columns = NewColumns();
    if (!columns.empty())
      outcome += table_ ? "\nadded these columns:" : "\ncreated the table with these columns:";
    for (const Field* column : columns) {
      outcome += fmt::format("\n  {} {}", DisplayName(column->name), TypeName(column->type));
      if (const auto doubt = row_.Seen(column->name).scalars.Doubt(); doubt && options_.infer_types) {
        warnings.push_back(fmt::format("column {} is nearly all numbers or dates, but is STRING {}",
                                       DisplayName(column->name), *doubt));
      }
    }
    if (row_count_ == 0 && !columns.empty() && !files_.front().HasTypes()) {
      warnings.emplace_back("there are no rows to infer types from, so the new columns are STRING");
    }
    for (const auto& reader : readers_) std::ranges::move(reader->Warnings(), std::back_inserter(warnings));
    if (const std::size_t count = warnings.size(); count > kMaxWarnings) {
      warnings.resize(kMaxWarnings);
      warnings.push_back(fmt::format("and {} more", count - kMaxWarnings));
    }
    for (const std::string& warning : warnings) context_.sink.Warning(warning);
    context_.sink.Outcome(outcome);
  }

  Context& context_;
  const sql::Name& name_;
  const Options& options_;
  std::optional<OpenTable> table_;  // Nullopt if the load creates it.
  const Format& format_;
  std::vector<Field> existing_;
  Progress progress_;

  std::vector<SourceFile> files_;  // Those to load.
  std::int64_t skipped_ = 0;
  LoadedFiles touched_;  // Recorded anew, so that the next load need not read them.
  std::future<std::vector<std::string>> checksums_;
  std::vector<std::unique_ptr<Reader>> readers_;
  std::map<std::string, std::string>
      only_in_folders_;  // Folder keys, each with a file that has no such column.

  Shape row_;
  std::optional<TableWrite> write_;
  std::int64_t row_count_ = 0;
  std::optional<RowTally> upserted_;
};

void LoadSources(Context& context, const sql::Name& name, const std::vector<std::string>& sources,
                 const Options& options) {
  const std::optional<OpenTable> table = FindTable(context, name);
  const std::vector<SourceFile> files =
      FindFiles(context, sources, options, table ? table->table->Location() : "");
  int failed_creations = 0;
  const auto load = [&] {
    try {
      Loader(context, name, options).Run(files);
    } catch (const Error& error) {
      const bool created_by_another =
          error.Code() == ErrorCode::kAlreadyExists && !table && ++failed_creations <= kMaxFailedCreations;
      if (created_by_another) throw Error(ErrorCode::kConflict, error.Text());
      throw;
    }
  };
  // Each lost race is another writer's progress, so, like any append, a load never gives up for that alone.
  context.gate.WithTrustedPaths([&] { RetryLostRaces(context, load, std::numeric_limits<int>::max()); });
}

}  // namespace
}  // namespace load

void Load(Context& context, const LoadRequest& request) {
  for (const std::string& source : request.sources) {
    if (source != "-") context.gate.AdmitPath(source);
  }
  load::LoadSources(context, sql::ParseName(request.table), request.sources, load::OptionsOf(request));
}

void Run(Context& context, const sql::CopyInto& statement) {
  std::vector<std::string> sources;
  sources.reserve(statement.files.size());
  for (const std::string& file : statement.files) sources.push_back(JoinLocation(statement.source, file));
  if (sources.empty()) sources.push_back(statement.source);
  for (const std::string& source : sources) {
    context.gate.AdmitPath(source == "-" ? "/dev/stdin" : source);
    if (statement.pattern) context.gate.AdmitPath(JoinLocation(source, *statement.pattern));
  }
  load::LoadSources(context, statement.table, sources, load::OptionsOf(statement));
}

}  // namespace lochan::commands
