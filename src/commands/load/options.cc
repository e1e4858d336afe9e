#include "commands/load/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

#include "base/amounts.h"
#include "base/text.h"
#include "commands/load/flags.h"
#include "lochan/error.h"
#include "storage/location.h"

namespace lochan::commands::load {
namespace {

struct Setting {
  const std::string& name;
  const std::string& value;

  Error Needs(std::string_view what) const {
    return {ErrorCode::kInvalid, {.what = fmt::format("{} must be {}, not '{}'", name, what, value)}};
  }

  bool Flag() const {
    if (const auto flag = ParseBoolean(value)) return *flag;
    throw Needs("true or false");
  }

  int Count(int least = 0) const {
    int count = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
    if (error != std::errc() || *end != '\0' || count < least)
      throw Needs(least == 0 ? "a whole number" : "a whole number above 0");
    return count;
  }

  char Character() const {
    if (value == "\\t" || EqualsIgnoreCase(value, "tab")) return '\t';
    if (value == "\\001" || value == "\\u0001") return '\1';  // Hive's delimiter.
    if (value.size() != 1 || value.find_first_of("\r\n") == 0) throw Needs("one ASCII character");
    return value.front();
  }
};

// dd/MM/yyyy, as Spark spells it, becomes %d/%m/%Y.
std::string FromJavaPattern(const Setting& setting) {
  static const std::map<char, std::string_view> kLetters = {
      {'y', "%Y"}, {'Y', "%Y"}, {'M', "%m"}, {'d', "%d"}, {'D', "%d"}, {'E', "%a"}, {'H', "%H"}, {'h', "%I"},
      {'m', "%M"}, {'s', "%S"}, {'S', "%f"}, {'a', "%p"}, {'X', "%z"}, {'x', "%z"}, {'Z', "%z"}};
  std::string format;
  bool quoted = false;
  for (std::string_view rest = setting.value; !rest.empty();) {
    const char c = rest.front();
    const std::size_t run = std::min(rest.find_first_not_of(c), rest.size());
    const auto letter = quoted ? kLetters.end() : kLetters.find(c);
    if (c == '\'') {
      quoted = !quoted;
    } else if (letter == kLetters.end()) {
      format.append(run, c);
    } else if (letter->second == "%Y" && run == 2) {
      format += "%y";
    } else {
      format += c == 'M' && run > 2 ? "%b" : letter->second;
    }
    rest.remove_prefix(run);
  }
  return format;
}

void AddDateFormat(Options& options, const Setting& setting) {
  std::string format =
      setting.value.find('%') == std::string::npos ? FromJavaPattern(setting) : setting.value;
  // strptime has no fractions and drops zones. ParseMoment reads both after any time.
  for (const std::string_view tail : {" %z", "%z", ".%f", ",%f"}) {
    if (format.ends_with(tail)) format.resize(format.size() - tail.size());
  }
  const auto has = [&](std::string_view letters) {
    return std::ranges::any_of(letters, [&](char c) { return format.find({'%', c}) != std::string::npos; });
  };
  if (!has("YyFD") || !has("mbBjFD") || has("zZf")) {
    throw setting.Needs("a format with a year and a month, and any zone at its end, such as %d/%m/%Y");
  }
  options.spelling.date_formats.push_back(std::move(format));
}

void SetDecimal(Options& options, const Setting& setting) {
  if (setting.value != "." && setting.value != ",") throw setting.Needs("'.' or ','");
  options.spelling.readings &= ~(setting.value == "." ? kDecimalComma : kDecimalPoint);
}

void SetThousands(Options& options, const Setting& setting) {
  if (setting.value.empty() || setting.value.find_first_of("0123456789") != std::string::npos) {
    throw setting.Needs("a mark such as ',' or '.'");
  }
  options.spelling.thousands = setting.value;
  if (setting.value == ".") options.spelling.readings &= ~kDecimalPoint;
  if (setting.value == ",") options.spelling.readings &= ~kDecimalComma;
}

void SetDelimiter(Options& options, const Setting& setting) { options.delimiter = setting.Character(); }

void SetEncoding(Options& options, const Setting& setting) {
  // iconv's suffixes, such as //IGNORE, would drop bytes.
  if (setting.value.empty() || setting.value.find('/') != std::string::npos) {
    throw setting.Needs("a name such as cp1252");
  }
  options.encoding = ToUpper(setting.value);
  // Python's spellings.
  if (options.encoding == "UTF8" || options.encoding == "UTF-8-SIG") options.encoding = "UTF-8";
  if (options.encoding == "LATIN-1") options.encoding = "LATIN1";
}

void SetQuote(Options& options, const Setting& setting) {
  options.quote = setting.value.empty() ? std::nullopt : std::optional(setting.Character());
}

void SetSheet(Options& options, const Setting& setting) { options.sheet = setting.value; }

void CheckMode(Options& /*options*/, const Setting& setting) {
  if (!EqualsIgnoreCase(setting.value, "failfast"))
    throw setting.Needs("FAILFAST, as no bad row is let by; the option quarantine sets them aside");
}

// For what a load does in any case: values may span lines, and folders are read to any depth.
void CheckFlag(Options& /*options*/, const Setting& setting) { setting.Flag(); }
void CheckTrue(Options& /*options*/, const Setting& setting) {
  if (!setting.Flag()) throw setting.Needs("true");
}

void SetFormat(Options& options, const Setting& setting) {
  static const std::map<std::string_view, FileFormat> kNoExtensions = {
      {"text", FileFormat::kText}, {"binaryfile", FileFormat::kBinary}, {"files", FileFormat::kListed}};
  const std::string word = ToLower(setting.value);
  options.format = kNoExtensions.contains(word) ? kNoExtensions.at(word) : FormatNamed(word);
  if (!options.format) {
    throw Error(
        ErrorCode::kUnsupported,
        {.what = fmt::format("cannot load {} = {}", setting.name, ToUpper(word)),
         .next = fmt::format(
             "the formats are CSV, TSV, JSON, PARQUET, ORC, AVRO, EXCEL, TEXT, BINARYFILE and FILES{}",
             setting.name == "format" ? "" : "; give a new table's with --using")});
  }
  if (word == "tsv" && !options.delimiter) options.delimiter = '\t';
}

void SetEvolution(Options& options, const Setting& setting) {
  options.merge_schema = EqualsIgnoreCase(setting.value, "addNewColumns");
  if (!options.merge_schema && !EqualsIgnoreCase(setting.value, "failOnNewColumns"))
    throw setting.Needs("addNewColumns or failOnNewColumns, as no value is dropped");
}

void SetMaxBytes(StreamOptions& options, const Setting& setting) {
  options.max_bytes = ParseBytes(setting.value).value_or(0);
  if (options.max_bytes <= 0) throw setting.Needs("a size such as 500mb");
}

// By name.
template <typename Target>
using Setters = std::map<std::string_view, std::function<void(Target&, const Setting&)>>;

template <typename Target>
void Apply(const Setters<Target>& setters, std::string_view taker, Target& options, const Setting& setting) {
  std::string key = setting.name;
  std::erase_if(key, [](char c) { return c == '-' || c == '_'; });
  std::vector<std::string_view> known;
  for (const auto& [option, set] : setters) {
    if (EqualsIgnoreCase(option, key)) return set(options, setting);
    known.push_back(option);
  }
  throw Error(ErrorCode::kUnsupported, {.what = fmt::format("{} has no option '{}'", taker, setting.name),
                                        .next = fmt::format("the options are {}", fmt::join(known, ", "))});
}

// Those that loads and streams share.
template <typename Target>
Setters<Target> WithReading(Setters<Target> own) {
  own.insert({
      {"charset", SetEncoding},
      {"dateFormat", AddDateFormat},
      {"decimal", SetDecimal},
      {"delimiter", SetDelimiter},
      {"encoding", SetEncoding},
      {"escape", [](Options& o, const Setting& s) { o.escape = s.Character(); }},
      {"header", [](Options& o, const Setting& s) { o.header = s.Flag(); }},
      {"inferSchema", [](Options& o, const Setting& s) { o.infer_types = s.Flag(); }},
      {"mergeSchema", [](Options& o, const Setting& s) { o.merge_schema = s.Flag(); }},
      {"mode", CheckMode},
      {"multiLine", CheckFlag},
      {"nullValue", [](Options& o, const Setting& s) { o.null_value = s.value; }},
      {"quarantine", [](Options& o, const Setting& s) { o.quarantine = s.Flag(); }},
      {"quote", SetQuote},
      {"recursiveFileLookup", CheckTrue},
      {"sep", SetDelimiter},
      {"sheet", SetSheet},
      {"sheetName", SetSheet},
      {"skipRows", [](Options& o, const Setting& s) { o.skip_rows = s.Count(); }},
      {"thousands", SetThousands},
      {"timestampFormat", AddDateFormat},
  });
  return own;
}

void SetForce(Options& options, const Setting& setting) { options.force = setting.Flag(); }

void SetSource(Options& options, const Setting& setting) {
  if (setting.value.empty() || setting.value.find_first_of("_.") == 0 ||
      FolderName(setting.value) != setting.value)
    throw setting.Needs("a name of letters, digits and -_. that starts with a letter or a digit");
  options.raw_source = setting.value;
}

void Apply(Options& options, const std::string& name, const std::string& value) {
  static const auto kSetters = WithReading<Options>({
      {"force", SetForce},
      {"keepRaw", [](Options& o, const Setting& s) { o.keep_raw = s.Flag(); }},
      {"source", SetSource},
      {"sourceColumns", [](Options& o, const Setting& s) { o.adds_source_columns = s.Flag(); }},
      {"using", [](Options& o, const Setting& s) { o.table_format = s.value; }},
  });
  Apply(kSetters, "COPY INTO", options, {name, value});
}

template <typename Target>
Target Checked(Target options) {
  if ((options.spelling.readings & kNumberReadings) == 0) {
    throw Error(ErrorCode::kInvalid, {.what = "the decimal mark and the thousands mark must differ"});
  }
  if (options.delimiter && options.delimiter == options.quote) {
    throw Error(ErrorCode::kInvalid, {.what = "the delimiter and the quote must differ"});
  }
  if (options.raw_source && !options.keep_raw) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a source's name is for raw files", .next = "give --keep-raw, or keepRaw, as well"});
  }
  if (options.escape == options.quote) options.escape.reset();
  return options;
}

}  // namespace

StreamOptions StreamOptionsOf(const sql::Properties& named) {
  static const auto kSetters = WithReading<StreamOptions>({
      {"allowOverwrites", SetForce},
      {"format", SetFormat},
      {"inferColumnTypes", [](Options& o, const Setting& s) { o.infer_types = s.Flag(); }},
      {"maxBytesPerTrigger", SetMaxBytes},
      {"maxFilesPerTrigger", [](StreamOptions& o, const Setting& s) { o.max_files = s.Count(1); }},
      {"minFileAgeMs", [](StreamOptions& o, const Setting& s) { o.min_age_ms = s.Count(); }},
      {"pathGlobFilter", [](Options& o, const Setting& s) { o.pattern = "**/" + s.value; }},
      {"pattern", [](Options& o, const Setting& s) { o.pattern = s.value; }},
      {"schema", [](StreamOptions& o, const Setting& s) { o.schema = s.value; }},
      {"schemaEvolutionMode", SetEvolution},
  });
  StreamOptions options;
  for (const auto& [name, value] : named) Apply(kSetters, "read_files", options, {name, value});
  return Checked(std::move(options));
}

Options OptionsOf(const LoadRequest& request) {
  Options options = {.table_format = request.table_format,
                     .force = request.force,
                     .merge_schema = request.merge_schema,
                     .quarantine = request.quarantine,
                     .overwrite = request.database.overwrite,
                     .adds_source_columns = request.adds_source_columns,
                     .keep_raw = request.keep_raw,
                     .sheet = request.sheet};
  if (request.file_format) SetFormat(options, {"--format", *request.file_format});
  if (request.raw_source) Apply(options, "--source", *request.raw_source);
  for (const auto& [flag, value] : request.text_flags) Apply(options, flag, value);
  return Checked(std::move(options));
}

Options OptionsOf(const sql::CopyInto& statement) {
  Options options = {.pattern = statement.pattern};
  if (!statement.file_format.empty()) SetFormat(options, {"FILEFORMAT", statement.file_format});
  for (const auto& [name, value] : statement.options) Apply(options, name, value);
  return Checked(std::move(options));
}

std::optional<FileFormat> FormatNamed(std::string_view lower_case_word) {
  using enum FileFormat;
  static const std::map<std::string_view, FileFormat> kFormats = {
      {"csv", kCsv},    {"tsv", kCsv},     {"tab", kCsv},         {"psv", kCsv},    {"json", kJson},
      {"jsonl", kJson}, {"ndjson", kJson}, {"parquet", kParquet}, {"pq", kParquet}, {"orc", kOrc},
      {"avro", kAvro},  {"excel", kExcel}, {"xlsx", kExcel},      {"xlsm", kExcel}};
  const auto found = kFormats.find(lower_case_word);
  return found == kFormats.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lochan::commands::load
