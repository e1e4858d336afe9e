#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "commands/folders/folder_write.h"
#include "commands/folders/transcode.h"
#include "commands/lineage/recorder.h"
#include "commands/rows/copy_to_excel.h"
#include "commands/rows/rows.h"
#include "commands/table_write.h"
#include "formats/hive/layout.h"
#include "storage/local_store.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using sql::SqlText;
using Options = std::map<std::string, SqlText>;

// In lower case, with its dot, and looking past that of a compression.
std::string ExtensionOf(const std::string& path) {
  const std::filesystem::path file(ToLower(path));
  return (file.extension() == ".gz" || file.extension() == ".zst" ? file.stem() : file).extension();
}

// An option's value, in lower case and with no quotes.
std::string WordOf(const SqlText& value) {
  std::string word = ToLower(value.Text());
  std::erase_if(word, [](char c) { return c == '\'' || c == '"'; });
  return word;
}

std::string FormatOf(const sql::CopyTo& copy) {
  if (const auto given = copy.options.find("format"); given != copy.options.end())
    return WordOf(given->second);
  const std::string extension = ExtensionOf(copy.path);
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return "json";
  for (const char* format : {"parquet", "xlsx", "xls", "xlsm", "orc", "avro"}) {
    if (extension == fmt::format(".{}", format)) return format;
  }
  return "csv";
}

// DuckDB would write 128-bit integers, which sum() gives, to Parquet as doubles.
SqlText WithExactIntegers(Context& context, const SqlText& query) {
  std::vector<SqlText> items;
  bool has_any = false;
  for (const ResultColumn& column : context.engine.Describe(query)) {
    const bool is_wide = column.type == "HUGEINT" || column.type == "UHUGEINT";
    has_any |= is_wide;
    items.emplace_back(fmt::format("#{}{} AS {}", items.size() + 1, is_wide ? "::DECIMAL(38,0)" : "",
                                   sql::QuoteName(column.name)));
  }
  return has_any ? "SELECT " + Join(items, ", ") + " FROM (" + query + ")" : query;
}

// Variants go out as JSON, and shapes and zoned nanoseconds as text. Other columns pass unchanged.
SqlText WithPortableTypes(Context& context, const SqlText& query) {
  std::vector<SqlText> items;
  for (const ResultColumn& column : context.engine.Describe(query)) {
    items.emplace_back(
        fmt::format("lochan_portable(#{}) AS {}", items.size() + 1, sql::QuoteName(column.name)));
  }
  return "SELECT " + Join(items, ", ") + " FROM (" + query + ")";
}

// DuckDB gives NULL and this text one folder, and one's file then replaces the other's.
SqlText WithDistinctFolders(Context& context, const SqlText& query, const SqlText& partition_by) {
  SqlText guard = "true";
  for (const ResultColumn& column : context.engine.Describe(query)) {
    if (column.type != "VARCHAR" ||
        ToLower(partition_by.Text()).find(ToLower(column.name)) == std::string::npos)
      continue;
    guard += fmt::format(" AND CASE WHEN {} = '__HIVE_DEFAULT_PARTITION__' THEN error({}) ELSE true END",
                         sql::QuoteName(column.name),
                         sql::QuoteString(fmt::format(
                             "column {} holds __HIVE_DEFAULT_PARTITION__, which as a folder means NULL",
                             DisplayName(column.name))));
  }
  return "SELECT * FROM (" + query + ") WHERE " + guard;
}

Error NoSuchOption(std::string_view name, std::string_view case_name, std::string next) {
  return {
      ErrorCode::kUnsupported,
      {.what = fmt::format("COPY takes no {} for {}", ToUpper(name), case_name), .next = std::move(next)}};
}

// The engine would delete whatever the folder holds, before the query has even run.
void CheckKeepsOtherFiles(const Options& options) {
  const auto has = [&](const char* name) { return options.contains(name); };
  if (has("partition_by") ||
      !(has("per_thread_output") || has("file_size_bytes") || has("row_groups_per_file")))
    return;
  for (const char* name : {"overwrite", "overwrite_or_ignore"}) {
    if (has(name)) throw NoSuchOption(name, "several files with no PARTITION_BY", "write to an empty folder");
  }
}

// What the engine is asked to write.
struct Job {
  SqlText query;
  Options options;
};

// The engine does not partition JSON, so each object is the one field of a line of CSV.
void WriteJsonAsLines(Context& context, Job& job) {
  for (const char* name : {"array", "dateformat", "timestampformat"}) {
    if (job.options.contains(name)) throw NoSuchOption(name, "JSON with PARTITION_BY", "leave it out");
  }
  std::vector<SqlText> names;
  for (const ResultColumn& column : context.engine.Describe(
           "SELECT * EXCLUDE " + job.options.at("partition_by") + " FROM (" + job.query + ")"))
    names.emplace_back(sql::QuoteName(column.name));
  const SqlText fields = Join(names, ", ");
  job.query = "SELECT to_json(struct_pack(" + fields + ")) AS __lochan_line, * EXCLUDE (" + fields +
              ") FROM (" + job.query + ")";
  const std::string compression =
      job.options.contains("compression") ? WordOf(job.options.at("compression")) : "";
  job.options["format"] = "csv";
  job.options.insert({{"header", "false"},
                      {"quote", "''"},
                      {"escape", "''"},
                      {"delimiter", "'\1'"},
                      {"file_extension", compression == "gzip"   ? "'json.gz'"
                                         : compression == "zstd" ? "'json.zst'"
                                                                 : "'json'"}});
}

void WriteParquetInstead(Context& context, const std::string& format, Job& job) {
  for (const auto& [name, value] : job.options) {
    if (name != "format" && name != "partition_by")
      throw NoSuchOption(name, ToUpper(format),
                         "its options are PARTITION_BY and those for a folder that has files");
  }
  job.query = WithTranscodedTypes(context, job.query);
  job.options["format"] = "parquet";
  if (job.options.contains("partition_by")) job.options["file_extension"] = sql::QuoteString(format);
}

// Returns the number of rows, if the options leave that for the result.
std::optional<Value> Write(Context& context, const Job& job, const std::string& path) {
  std::vector<SqlText> listed;
  listed.reserve(job.options.size());
  for (const auto& [name, value] : job.options) listed.push_back(sql::QuoteName(name) + " " + value);
  const auto result = context.engine.Fetch("COPY (" + job.query + ") TO " + sql::QuoteString(path) + " (" +
                                           Join(listed, ", ") + ")");
  return result.size() == 1 ? FromText(result[0][0].value_or(""), {TypeKind::kLong}) : std::nullopt;
}

// The engine writes a file, or with some options a folder of them.
std::optional<Value> WriteFile(Context& context, const Job& job, const std::string& location,
                               const Transfer& transfer) {
  if (!IsRemote(location)) MakeLocalFolder(std::string(ParentFolder(location)));
  if (!IsRemote(location) && !transfer) return Write(context, job, location);
  const StagingFolder staging(std::string(ParentFolder(location)), context.services.ids.NewUuid());
  staging.Make();
  const std::string staged = JoinLocation(staging.Path(), FileName(location));
  std::optional<Value> count = Write(context, job, staged);
  ObjectStore& store = context.services.store;
  if (!store.Stat(staged) && !hive::ListFilesBelow(store, location).empty())
    throw Error(ErrorCode::kAlreadyExists, {.what = "the folder is not empty", .where = location});
  store.List(staging.Path(), ListDepth::kDescendants, [&](const ObjectInfo& file) {
    const std::string target = location + file.location.substr(staged.size());
    const PutMode mode = target == location ? PutMode::kOverwrite : PutMode::kCreate;
    if (PutStaged(store, file, target, mode, transfer) != PutResult::kWritten)
      throw Error(ErrorCode::kAlreadyExists, {.what = "the folder has a file of this name", .where = target});
  });
  return count;
}

void Export(Context& context, const sql::CopyTo& copy, const std::string& location) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireFiles(governance::Right::kWriteFiles, copy.path);
  if (copy.options.contains("filename_pattern") || copy.options.contains("file_extension"))
    context.gate.Own().RequireAdmin("choosing the names of the files");
  context.catalog.RequireOutsideTables(location);
  hive::RefuseWithinTable(context.services.store, location);
  const std::string format = FormatOf(copy);
  Job job{WithPortableTypes(context, copy.query), copy.options};
  if (format == "xlsx" || format == "excel") return CopyToExcel(context, copy, job.query, location);
  if (context.formats.FindFolder(format) == nullptr) {
    throw Error(ErrorCode::kUnsupported, {.what = fmt::format("COPY cannot write {} files", format),
                                          .next = "write .csv, .jsonl, .parquet, .orc, .avro or .xlsx"});
  }
  CheckKeepsOtherFiles(job.options);
  job.options["format"] = format;
  if (ExtensionOf(copy.path) == ".tsv" && !job.options.contains("sep") && !job.options.contains("delim"))
    job.options.emplace("delimiter", "'\t'");
  std::optional<FolderWrite> folder;
  if (job.options.contains("partition_by")) {
    folder.emplace(context, location, job.options);
    job.query = WithDistinctFolders(context, job.query, job.options.at("partition_by"));
  }
  if (format == "parquet") job.query = WithExactIntegers(context, job.query);
  if (format == "json" && folder) WriteJsonAsLines(context, job);
  Transfer transfer;
  if (format == "orc" || format == "avro") {
    WriteParquetInstead(context, format, job);
    transfer = [&](const ObjectInfo& staged, ObjectWriter& output) {
      Transcode(context.services, staged, format == "orc" ? FileFormat::kOrc : FileFormat::kAvro, output);
    };
  }

  const std::optional<Value> count =
      folder ? Write(context, job, folder->Staging()) : WriteFile(context, job, location, transfer);
  if (folder) folder->Publish(transfer);
  context.sink.Outcome(fmt::format(
      "wrote {} to {}", count ? Counted(std::get<std::int64_t>(*count), "row") : "the rows", copy.path));
}

// So that ERASE can tell of the copy.
void RecordExport(Context& context, const sql::CopyTo& copy, const std::string& location) {
  const auto is_named = [](const auto& pinned) { return pinned.second.name.has_value(); };
  if (context.resolver.GetTransaction() == nullptr &&
      std::ranges::none_of(context.resolver.Pinned(), is_named))
    return;
  // A server's scratch files are gone within hours, and the audit log tells who read them.
  if (context.gate.GetPrincipal().source == "sharing") return;
  try {
    std::vector<Field> columns;
    for (const ResultColumn& column : context.engine.Describe(copy.query))
      columns.push_back({.name = column.name});
    Derivation sources(context);
    sources.Add(context.engine.TraceOf(copy.query), columns);
    context.resolver.GetRecorder().Note(context, sources.Of(governance::DatasetAt(location)));
  } catch (const Error& error) {
    context.sink.Warning("the lineage of this copy is not recorded: " + error.Text().what);
  }
}

}  // namespace

void Run(Context& context, const sql::CopyTo& copy) {
  const std::string location = NormalizeLocation(copy.path);
  Export(context, copy, location);
  RecordExport(context, copy, location);
}

}  // namespace lochan::commands
