#include <fmt/format.h>

#include <filesystem>

#include "base/text.h"
#include "commands/rows/rows.h"
#include "commands/table_write.h"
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
  for (const char* format : {"parquet", "xlsx", "orc", "avro"}) {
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

}  // namespace

void Run(Context& context, const sql::CopyTo& copy) {
  const std::string location = NormalizeLocation(copy.path);
  if (IsWithin(location, context.lake_folder) || IsWithin(context.lake_folder, location)) {
    context.resolver.Require(Privilege::kModify);
  }
  const std::string format = FormatOf(copy);
  if (format != "csv" && format != "json" && format != "parquet") {
    throw Error(ErrorCode::kUnsupported, {.what = fmt::format("COPY cannot write {} files", format),
                                          .next = "write .csv, .jsonl or .parquet"});
  }
  std::map<std::string, SqlText> options = copy.options;
  options["format"] = format;
  if (ExtensionOf(copy.path) == ".tsv" && !options.contains("sep") && !options.contains("delim"))
    options.emplace("delimiter", "'\t'");
  std::vector<SqlText> listed;
  listed.reserve(options.size());
  for (const auto& [name, value] : options) listed.push_back(sql::QuoteName(name) + " " + value);

  const SqlText query = format == "parquet" ? WithExactIntegers(context, copy.query) : copy.query;
  const auto result = context.engine.Fetch("COPY (" + query + ") TO " + sql::QuoteString(location) + " (" +
                                           Join(listed, ", ") + ")");
  const auto count =
      result.size() == 1 ? FromText(result[0][0].value_or(""), {TypeKind::kLong}) : std::nullopt;
  context.sink.Outcome(fmt::format(
      "wrote {} to {}", count ? Counted(std::get<std::int64_t>(*count), "row") : "the rows", copy.path));
}

}  // namespace lochan::commands
