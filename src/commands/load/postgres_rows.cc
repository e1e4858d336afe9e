#include "commands/load/postgres_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>

#include "commands/load/scratch_rows.h"
#include "commands/load/text_casts.h"
#include "commands/load/text_input.h"

namespace lochan::commands::load {
namespace {

using SourceColumn = PostgresSource::Column;
using enum TypeKind;

constexpr int kMaxPrecision = 38;

// A modifier holds the precision above the scale, plus four. A negative scale looks like a large one.
Type NumericType(int modifier) {
  const int precision = (modifier - 4) >> 16;
  const int scale = (modifier - 4) & 0xFFFF;
  if (modifier < 0 || scale > precision) return {.kind = kDecimal, .precision = kMaxPrecision, .scale = 18};
  return precision > kMaxPrecision ? Type{} : Type{.kind = kDecimal, .precision = precision, .scale = scale};
}

// Of an array, that of its elements. Any other is the text that PostgreSQL gives it.
Type TypeOf(const SourceColumn& column) {
  static const std::map<std::string_view, TypeKind> kKinds = {{"bool", kBoolean},
                                                              {"int2", kShort},
                                                              {"int4", kInt},
                                                              {"int8", kLong},
                                                              {"oid", kLong},
                                                              {"float4", kFloat},
                                                              {"float8", kDouble},
                                                              {"date", kDate},
                                                              {"time", kTime},
                                                              {"timestamp", kTimestamp},
                                                              {"timestamptz", kTimestampTz},
                                                              {"uuid", kUuid},
                                                              {"bytea", kBinary}};
  if (column.type == "numeric") return NumericType(column.modifier);
  return kKinds.contains(column.type) ? Type{kKinds.at(column.type)} : Type{};
}

// When a cast of `text` would fail, or give another value. Empty if it never does.
std::string MisfitTest(const std::string& text, const Type& type) {
  switch (type.kind) {
    case kDecimal:
      return fmt::format(
          "{0} >= 'A' OR {0} = '-Infinity' OR strlen(rtrim(split_part({0}, '.', 2), '0')) > {1} OR "
          "strlen(ltrim(split_part({0}, '.', 1), '-0')) > {2}",
          text, type.scale, type.precision - type.scale);
    case kDate:
    case kTimestamp:
    case kTimestampTz: return fmt::format("{0} NOT LIKE '____-%' OR {0} LIKE '%BC'", text);
    case kTime: return fmt::format("{} LIKE '24%'", text);
    default: return {};
  }
}

std::string Unless(const std::string& misfit, const std::string& text, const std::string& value,
                   const SourceColumn& column, const Type& type) {
  if (misfit.empty()) return value;
  const std::string why =
      fmt::format("' does not fit column {}, which is {}", DisplayName(column.name), TypeName(type));
  return fmt::format("CASE WHEN {} THEN error('''' || left({}, 80) || {}) ELSE {} END", misfit, text,
                     sql::QuoteString(why), value);
}

std::string ScalarOf(const std::string& text, const SourceColumn& column) {
  const Type type = TypeOf(column);
  if (type.kind == kBinary) return fmt::format("unhex(substr({}, 3))", text);
  return Unless(MisfitTest(text, type), text, Cast(text, type), column, type);
}

// An array comes as JSON, of strings.
std::string ValueOf(const std::string& text, const SourceColumn& column) {
  if (!column.is_array) return ScalarOf(text, column);
  return Unless(text + " LIKE '[[%'", text,
                fmt::format(R"(list_transform(json_transform_strict({}, '["VARCHAR"]'), lambda item: {}))",
                            text, ScalarOf("item", column)),
                column, {.kind = kList, .children = {{.name = "element", .type = TypeOf(column)}}});
}

}  // namespace

Extract ExtractRows(Context& context, PostgresSource& source, const std::vector<SourceColumn>& columns,
                    const std::string& from, const std::string& name) {
  std::vector<std::string> sent;
  std::vector<std::string> values;
  for (const SourceColumn& column : columns) {
    const std::string text = fmt::format("c{}", sent.size());
    sent.push_back(column.is_array ? fmt::format("to_json({}::text[])", text) : text);
    values.push_back(ValueOf(text, column) + " AS " + sql::QuoteName(column.name));
  }
  ScratchRows lines;
  source.Copy(fmt::format("SELECT {} FROM {}", fmt::join(sent, ", "), from), [&](std::string_view line) {
    if (line.size() > kMaxRowBytes) {
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a row may have at most {} MB", kMaxRowBytes >> 20), .where = name});
    }
    lines.AddLine(line);
  });
  const auto parquet = std::make_shared<ScratchFile>();
  try {
    // To keep their order, the engine would hold rows in memory.
    context.engine.Fetch(fmt::format(
        "COPY (SELECT {} FROM {}) TO {} (FORMAT parquet, USE_TMP_FILE false, PRESERVE_ORDER false)",
        fmt::join(values, ", "), lines.Scan(columns.size()), sql::QuoteString(parquet->Finish())));
  } catch (const Error& error) {
    if (error.Text().what.find("does not fit") == std::string::npos) throw;
    throw Error(ErrorCode::kBadValue,
                {.what = error.Text().what,
                 .where = name,
                 .next = "give a --query that rounds that column, or casts it to text or another type"});
  }
  return {SourceFile{.name = name,
                     .path = parquet->Finish(),
                     .format = FileFormat::kParquet,
                     .copy = parquet,
                     .size_bytes = static_cast<std::int64_t>(std::filesystem::file_size(parquet->Finish())),
                     .kept_name = "rows.parquet"},
          lines.Count()};
}

}  // namespace lochan::commands::load
