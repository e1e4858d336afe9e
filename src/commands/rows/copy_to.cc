#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "commands/folders/folder_write.h"
#include "commands/rows/copy_to_excel.h"
#include "commands/rows/rows.h"
#include "commands/table_write.h"
#include "storage/local_store.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using sql::SqlText;

// In lower case, with its dot, and looking past that of a compression.
std::string ExtensionOf(const std::string& path) {
  const std::filesystem::path file(ToLower(path));
  return (file.extension() == ".gz" || file.extension() == ".zst" ? file.stem() : file).extension();
}

std::string FormatOf(const sql::CopyTo& copy) {
  if (const auto given = copy.options.find("format"); given != copy.options.end()) {
    std::string format = ToLower(given->second.Text());
    std::erase_if(format, [](char c) { return c == '\'' || c == '"'; });
    return format;
  }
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

// The engine writes a file, or with some options a folder of them.
template <typename Write>
auto WriteAndUpload(Context& context, const std::string& location, const Write& write) {
  const StagingFolder staging(location, context.services.ids.NewUuid());
  MakeLocalFolder(staging.Path());
  const std::string staged = JoinLocation(staging.Path(), FileName(location));
  auto result = write(staged);
  ObjectStore& store = context.services.store;
  store.List(staging.Path(), ListDepth::kDescendants, [&](const ObjectInfo& file) {
    const std::string target = location + file.location.substr(staged.size());
    if (store.Copy(file, target, target == location ? PutMode::kOverwrite : PutMode::kCreate) != PutResult::kWritten)
      throw Error(ErrorCode::kAlreadyExists, {.what = "the folder has a file of this name", .where = target});
  });
  return result;
}

}  // namespace

void Run(Context& context, const sql::CopyTo& copy) {
  const std::string location = NormalizeLocation(copy.path);
  context.resolver.Require(Privilege::kModify);
  context.catalog.RequireOutsideTables(location);
  const std::string format = FormatOf(copy);
  if (format == "xlsx" || format == "excel")
    return CopyToExcel(context, copy, WithPortableTypes(context, copy.query), location);
  if (format != "csv" && format != "json" && format != "parquet") {
    throw Error(ErrorCode::kUnsupported, {.what = fmt::format("COPY cannot write {} files", format),
                                          .next = "write .csv, .jsonl, .parquet or .xlsx"});
  }
  std::map<std::string, SqlText> options = copy.options;
  options["format"] = format;
  if (ExtensionOf(copy.path) == ".tsv" && !options.contains("sep") && !options.contains("delim"))
    options.emplace("delimiter", "'\t'");
  std::optional<FolderWrite> folder;
  if (options.contains("partition_by")) folder.emplace(context, location, options);
  std::vector<SqlText> listed;
  listed.reserve(options.size());
  for (const auto& [name, value] : options) listed.push_back(sql::QuoteName(name) + " " + value);

  SqlText query = WithPortableTypes(context, copy.query);
  if (format == "parquet") query = WithExactIntegers(context, query);
  if (folder) query = WithDistinctFolders(context, query, options["partition_by"]);
  const auto write = [&](const std::string& path) {
    return context.engine.Fetch("COPY (" + query + ") TO " + sql::QuoteString(path) + " (" + Join(listed, ", ") + ")");
  };
  const auto result = folder               ? write(folder->Staging())
                      : IsRemote(location) ? WriteAndUpload(context, location, write)
                                           : write(location);
  if (folder) folder->Publish();
  const auto count =
      result.size() == 1 ? FromText(result[0][0].value_or(""), {TypeKind::kLong}) : std::nullopt;
  context.sink.Outcome(fmt::format(
      "wrote {} to {}", count ? Counted(std::get<std::int64_t>(*count), "row") : "the rows", copy.path));
}

}  // namespace lochan::commands
