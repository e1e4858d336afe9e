#include "commands/load/raw_erasure.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "commands/count_rows.h"
#include "commands/folders/staging_folder.h"
#include "commands/load/file_rows.h"
#include "commands/load/find_files.h"
#include "commands/load/raw_files.h"
#include "commands/progress/quarantine.h"
#include "storage/location.h"

namespace lochan::commands::load {
namespace {

using nlohmann::json;
using sql::SqlText;

// Pending ones too, since a load that crashed may have left its copies.
std::map<std::string, json> RecordsIn(ObjectStore& store, const std::string& folder) {
  std::map<std::string, json> records;
  store.List(folder, ListDepth::kDescendants, [&](const ObjectInfo& object) {
    const std::optional<std::string> text = store.Get(object.location);
    if (!text) return;
    json record = json::parse(*text, nullptr, false);
    const auto names_copy = [](const json& file) {
      return file.contains("kept") && file.at("kept").is_string();
    };
    if (!record.contains("files") || !std::ranges::all_of(record.at("files"), names_copy))
      throw DamagedRawRecord(object.location);
    records.emplace(object.location, std::move(record));
  });
  return records;
}

std::map<std::string, json> RecordsOf(Context& context, const OpenTable& table) {
  return RecordsIn(context.services.store,
                   RawRecordsFolder(context.catalog) + '/' + FolderName(table.table->Uuid()));
}

Error Unsearchable(const std::string& why) { return {ErrorCode::kUnsupported, {.what = why}}; }

class RawErasure final : public Erasure {
 public:
  RawErasure(Context& context, OpenTable table, ErasureCondition condition)
      : context_(context), table_(std::move(table)), condition_(std::move(condition)) {}

  std::string Preview() override {
    is_dry_ = true;
    Run();
    return fmt::format("{} kept for {} would lose {}", Counted(files_, "raw file"), table_.label,
                       Counted(rows_, "row"));
  }

  std::string Receipt() const override {
    return fmt::format("erased from the raw files of {}\n  removed {} from {}\n", table_.label,
                       Counted(rows_, "row"), Counted(files_, "file"));
  }

  std::vector<std::string> Left() override { return left_; }

  void Run() override {
    std::map<std::string, json> copies;
    for (const auto& [location, record] : RecordsOf(context_, table_)) {
      for (const json& file : record.at("files")) copies.emplace(file.at("kept"), file);
    }
    for (const auto& [kept, file] : copies) {
      const std::string earlier = file.value("replaces", "");
      if (!is_dry_ && !earlier.empty() && store_.Stat(JoinLocation(folder_, earlier))) Replace(earlier, file);
      try {
        if (const std::optional<json> heir = Search(kept)) Replace(kept, *heir);
      } catch (const Error& error) {
        if (error.Code() == ErrorCode::kCancelled || error.Code() == ErrorCode::kIo ||
            error.Code() == ErrorCode::kBusy)
          throw;
        // The reader's own words might quote a row.
        left_.push_back(fmt::format("the raw file {}: {}", Printable(JoinLocation(folder_, kept)),
                                    error.Code() == ErrorCode::kUnsupported
                                        ? error.Text().what
                                        : "it cannot be read without the options of its load"));
      }
      context_.engine.EndStatement();
    }
  }

 private:
  // What the records are to say of the file that takes its place, if one does.
  std::optional<json> Search(const std::string& kept) {
    const std::optional<ObjectInfo> stored = store_.Stat(JoinLocation(folder_, kept));
    if (!stored) return std::nullopt;
    const SourceFile file = Identified(FileAt(*stored), {}, context_.cancellation);
    if (file.IsSheet() || IsUnstructured(file.format))
      throw Unsearchable("only CSV, JSON, Parquet, ORC and Avro files are searched");
    // The other columns of a CSV file stay text, so that no value changes.
    KnownColumns keys{.origin = Origin::kUser};
    for (const auto& column : condition_.columns)
      keys.columns.push_back({.name = column.own.name, .type = column.own.type});
    const Options options{
        .merge_schema = true, .quarantine = true, .infer_types = file.format != FileFormat::kCsv};
    FileRows read;
    context_.gate.WithTrustedPaths([&] { read = ReadFileRows(context_, {file}, options, keys); });
    const SqlText rows = "FROM " + read.rows + condition_.Naming(read.columns);
    RequireKeys(read);
    std::int64_t lost = CountRows(context_, rows + " WHERE (" + condition_.text + ")");
    lost += LostRejects(read, lost > 0);
    if (lost == 0) return std::nullopt;
    ++files_;
    rows_ += lost;
    if (is_dry_) return std::nullopt;
    std::vector<SqlText> names;
    names.reserve(read.columns.size());
    for (const Field& column : read.columns) names.emplace_back(sql::QuoteName(column.name));
    return Write("FROM (" + rows + " WHERE (" + condition_.text + ") IS NOT TRUE) AS others(" +
                     Join(names, ", ") + ")",
                 file.format, kept);
  }

  // The file that takes its place has no bad rows, so the quarantine must have those that are to stay.
  std::int64_t LostRejects(const FileRows& read, bool loses_rows) {
    if (read.rejects.Empty()) return 0;
    const ErasureCondition test = condition_.OnRecords();
    const SqlText records =
        "FROM (" + read.rejects + ")" + test.Naming({}) + "(reason, source, record) WHERE ";
    const std::int64_t lost = CountRows(context_, records + test.text);
    if (lost == 0 && !loses_rows) {
      if (CountRows(context_, records + condition_.IsDoubtful()) == 0) return 0;
    } else if (CountRows(context_, records + "NOT (" + test.text + ") AND record NOT IN (" + Quarantined() +
                                       ")") == 0) {
      return lost;
    }
    throw Unsearchable("it has rows that cannot be read");
  }

  SqlText Quarantined() const {
    if (!context_.catalog.Find(QuarantineName(table_))) return "SELECT '' LIMIT 0";
    const OpenTable table =
        context_.resolver.ResolveTable(FullName(QuarantineName(table_)), Privilege::kSelect);
    return "SELECT record FROM " +
           context_.engine.Lend(engine::StoredRelation{table.label, table.table->Latest()});
  }

  // A column that a file lacks is read as NULL.
  void RequireKeys(const FileRows& read) {
    for (const auto& column : condition_.columns) {
      const std::string name = sql::QuoteName(column.own.name);
      if (CountRows(context_,
                    "SELECT 1 FROM " + read.rows + " HAVING count(*) > 0 AND count(" + name + ") = 0") > 0)
        throw Unsearchable("it has no column " + DisplayName(column.own.name));
    }
  }

  SourceFile FileAt(const ObjectInfo& stored) const {
    return {.name = stored.location,
            .path = stored.location,
            .store = IsRemote(stored.location) ? &store_ : nullptr,
            .size_bytes = stored.size_bytes,
            .number = 1};
  }

  json Write(const SqlText& rows, FileFormat like, const std::string& kept) {
    const char* format = like == FileFormat::kCsv ? "csv" : like == FileFormat::kJson ? "json" : "parquet";
    const std::string id = context_.services.ids.NewUuid();
    const std::string heir = fmt::format("{}/erased-{}.{}", ParentFolder(kept), id.substr(0, 8), format);
    const std::string location = JoinLocation(folder_, heir);
    const StagingFolder staging(std::string(ParentFolder(location)), id);
    staging.Make();
    const std::string staged = JoinLocation(staging.Path(), "rows");
    context_.gate.WithTrustedPaths([&] {
      context_.engine.Fetch("COPY (" + rows +
                            fmt::format(") TO {} (FORMAT {})", sql::QuoteString(staged), format));
    });
    const ObjectInfo written = store_.Stat(staged).value();
    store_.Copy(written, location, PutMode::kCreate);
    RestrictLike(JoinLocation(folder_, kept), location);
    return {{"kept", heir},
            {"replaces", kept},
            {"bytes", written.size_bytes},
            {"sha256", Sha256(FileAt(written), context_.cancellation)}};
  }

  // Loads of one source into several tables share their copies.
  void Replace(const std::string& kept, const json& heir) {
    if (!all_records_) all_records_ = RecordsIn(store_, RawRecordsFolder(context_.catalog));
    for (auto& [location, record] : *all_records_) {
      bool has_changed = false;
      for (json& file : record.at("files")) {
        if (file.at("kept") != kept) continue;
        for (const char* key : {"kept", "replaces", "bytes", "sha256"}) file[key] = heir.at(key);
        has_changed = true;
      }
      if (has_changed) store_.Put(location, record.dump(), PutMode::kOverwrite);
    }
    store_.Delete(JoinLocation(folder_, kept));
  }

  Context& context_;
  const OpenTable table_;
  const ErasureCondition condition_;
  bool is_dry_ = false;
  ObjectStore& store_ = context_.services.store;
  const std::string folder_ = RawFolder(context_.catalog);
  std::optional<std::map<std::string, json>> all_records_;
  std::int64_t files_ = 0;
  std::int64_t rows_ = 0;
  std::vector<std::string> left_;
};

}  // namespace

bool HasRawFiles(Context& context, const OpenTable& table) { return !RecordsOf(context, table).empty(); }

std::unique_ptr<Erasure> EraseFromRawFiles(Context& context, const OpenTable& table,
                                           const ErasureCondition& condition) {
  return std::make_unique<RawErasure>(context, table, condition);
}

}  // namespace lochan::commands::load
