#include "engine/spark_functions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "table/partitioning.h"

namespace lochan::engine {
namespace {

// Only the respeller writes these names. A `pattern` is one for strftime or strptime by then.
std::vector<MacroDefinition> RespelledFunctions() {
  return {
      {"spark_date_add", {"(d, days) AS CAST(d AS DATE) + CAST(days AS INTEGER)"}},
      {"spark_date_sub", {"(d, days) AS CAST(d AS DATE) - CAST(days AS INTEGER)"}},
      {"spark_datediff",
       {"(later, earlier) AS CAST(CAST(later AS DATE) - CAST(earlier AS DATE) AS INTEGER)"}},
      {"spark_timestampadd", {"(unit, n, t) AS t + CAST(n AS BIGINT) * CAST('1 ' || unit AS INTERVAL)"}},
      // From 31 January to 28 February is a whole month to date_sub, but not to Spark.
      {"spark_whole_months", {"(span) AS 12 * year(span) + month(span)"}},
      {"spark_timestampdiff",
       {"(unit, a, b) AS CASE WHEN rtrim(lower(unit), 's') IN ('month', 'quarter', 'year') "
        "THEN spark_whole_months(age(CAST(b AS TIMESTAMP), CAST(a AS TIMESTAMP))) "
        "// spark_whole_months(CAST('1 ' || unit AS INTERVAL)) "
        "ELSE date_sub(unit, CAST(a AS TIMESTAMP), CAST(b AS TIMESTAMP)) END"}},
      {"spark_trunc",
       {"(d, unit) AS CAST(date_trunc(CASE lower(unit) WHEN 'yyyy' THEN 'year' WHEN 'yy' THEN 'year' "
        "WHEN 'mm' THEN 'month' ELSE unit END, CAST(d AS DATE)) AS DATE)"}},
      {"spark_date_format", {"(t, pattern) AS strftime(CAST(t AS TIMESTAMP), pattern)"}},
      {"spark_from_unixtime",
       {"(seconds, pattern) AS strftime(to_timestamp(CAST(seconds AS BIGINT)), pattern)"}},
      {"spark_to_date", {"(s, pattern) AS CAST(spark_to_timestamp(s, pattern) AS DATE)"}},
      // Only text is parsed. A number is seconds since 1970, as it is to DuckDB's own to_timestamp.
      {"spark_to_timestamp",
       {"(x) AS CASE WHEN typeof(x) IN ('VARCHAR', 'DATE') OR starts_with(typeof(x), 'TIMESTAMP') "
        "THEN CAST(x AS TIMESTAMPTZ) ELSE to_timestamp(CAST(x AS DOUBLE)) END",
        "(x, pattern) AS CASE WHEN typeof(x) = 'DATE' OR starts_with(typeof(x), 'TIMESTAMP') "
        "THEN CAST(x AS TIMESTAMPTZ) ELSE CAST(spark_strptime(CAST(x AS VARCHAR), pattern) AS TIMESTAMPTZ) "
        "END"}},
      // strptime does not take Z for an offset.
      {"spark_strptime",
       {"(s, pattern) AS strptime(CASE WHEN ends_with(pattern, '%z') THEN regexp_replace(s, 'Z$', '+00') "
        "ELSE s END, pattern)"}},
      {"spark_try_to_timestamp", {"(x, pattern) AS TRY(spark_to_timestamp(x, pattern))"}},
      {"spark_unix_timestamp", {"(x, pattern) AS unix_seconds(spark_to_timestamp(x, pattern))"}},
      // To Spark the places 0 and 1 are the same, and a length is never counted backwards.
      {"spark_substr",
       {"(s, place) AS spark_slice(s, spark_skipped(s, place), 2147483647)",
        "(s, place, n) AS spark_slice(s, spark_skipped(s, place), n)"}},
      {"spark_skipped",
       {"(s, place) AS CASE WHEN place < 0 THEN length(s) + place "
        "WHEN place = 0 THEN 0 ELSE CAST(place AS BIGINT) - 1 END"}},
      {"spark_slice",
       {"(s, skipped, n) AS CASE WHEN skipped + n IS NOT NULL "
        "THEN substr(s, greatest(skipped, 0) + 1, greatest(n + least(skipped, 0), 0)) END"}},
      {"spark_left", {"(s, n) AS left(s, CASE WHEN n < 0 THEN 0 ELSE n END)"}},
      {"spark_right", {"(s, n) AS right(s, CASE WHEN n < 0 THEN 0 ELSE n END)"}},
      // The engine changes one letter into one. Spark follows Unicode's SpecialCasing.txt.
      {"spark_upper",
       {R"((s) AS CASE WHEN regexp_matches(s, '[\x{149}\x{1F0}\x{390}\x{3B0}\x{587}\x{1E96}-\x{1E9A})"
        R"(\x{1F50}\x{1F52}\x{1F54}\x{1F56}\x{1F80}-\x{1FFC}\x{FB00}-\x{FB17}]') )"
        "THEN error('Lochan cannot give upper the meaning that it has in Spark for ' || left(s, 200)) "
        "ELSE upper(replace(s, 'ß', 'ss')) END"}},
      {"spark_lower",
       {R"((s) AS lower(replace(regexp_replace(s, '([\p{Lu}\p{Ll}][\p{M}''.:’]*)Σ)"
        R"(([\p{M}''.:’]*(?:$|[^\p{Lu}\p{Ll}\p{M}''.:’]))', '\1ς\2', 'g'), 'İ', 'i' || chr(775))))"}},
      {"spark_array_contains",
       {"(items, item) AS list_contains(items, item) "
        "OR CASE WHEN list_count(items) = len(items) THEN false END"}},
      {"spark_remove", {"(s, part) AS replace(s, part, '')"}},
      {"spark_without_nulls", {"(items) AS coalesce(array_compact(items), [])"}},
  };
}

// The respeller's names for system.bucket and its kin.
std::vector<MacroDefinition> TransformFunctions() {
  using enum TransformKind;
  const auto counted = [](TransformKind kind) {
    return fmt::format("(n, x) AS lochan_transform(x, {}, n)", fmt::underlying(kind));
  };
  const auto plain = [](TransformKind kind) {
    return fmt::format("(x) AS lochan_transform(x, {}, 0)", fmt::underlying(kind));
  };
  return {{"iceberg_bucket", {counted(kBucket)}}, {"iceberg_truncate", {counted(kTruncate)}},
          {"iceberg_years", {plain(kYear)}},      {"iceberg_months", {plain(kMonth)}},
          {"iceberg_days", {plain(kDay)}},        {"iceberg_hours", {plain(kHour)}}};
}

std::vector<MacroDefinition> DateFunctions() {
  return {
      {"add_months", {"(d, n) AS CAST(CAST(d AS DATE) + to_months(CAST(n AS INTEGER)) AS DATE)"}},
      {"curdate", {"() AS today()"}},
      {"current_timestamp", {"() AS now()"}},
      {"current_timezone", {"() AS current_setting('TimeZone')"}},
      {"date_from_unix_date", {"(days) AS DATE '1970-01-01' + CAST(days AS INTEGER)"}},
      {"from_iso8601_date", {"(s) AS CAST(s AS DATE)"}},
      {"from_iso8601_timestamp", {"(s) AS CAST(s AS TIMESTAMPTZ)"}},
      {"from_unixtime", {"(seconds) AS spark_from_unixtime(seconds, '%Y-%m-%d %H:%M:%S')"}},
      {"from_utc_timestamp", {"(t, place) AS timezone(place, timezone('UTC', CAST(t AS TIMESTAMP)))"}},
      {"to_utc_timestamp", {"(t, place) AS timezone('UTC', timezone(place, CAST(t AS TIMESTAMP)))"}},
      // Whole months if the days of the month agree or both are the last; else the rest, in months of 31
      // days.
      {"months_between",
       {"(a, b) AS date_diff('month', CAST(b AS DATE), CAST(a AS DATE)) + CASE "
        "WHEN day(CAST(a AS DATE)) = day(CAST(b AS DATE)) OR (CAST(a AS DATE) = last_day(CAST(a AS DATE)) "
        "AND CAST(b AS DATE) = last_day(CAST(b AS DATE))) THEN 0 "
        "ELSE round((spark_seconds_of_month(a) - spark_seconds_of_month(b)) / (31 * 86400), 8) END"}},
      {"spark_seconds_of_month",
       {"(t) AS date_diff('second', date_trunc('month', CAST(t AS TIMESTAMP)), CAST(t AS TIMESTAMP))"}},
      {"timestamp_micros", {"(n) AS make_timestamptz(CAST(n AS BIGINT))"}},
      {"timestamp_millis", {"(n) AS make_timestamptz(CAST(n AS BIGINT) * 1000)"}},
      {"timestamp_seconds", {"(n) AS to_timestamp(n)"}},
      {"to_date", {"(x) AS CAST(x AS DATE)"}},
      {"to_unix_timestamp", {"(t) AS unix_seconds(t)"}},
      {"to_unixtime", {"(t) AS epoch(CAST(t AS TIMESTAMPTZ))"}},
      {"try_to_timestamp", {"(x) AS TRY(spark_to_timestamp(x))"}},
      {"unix_date", {"(d) AS spark_datediff(d, DATE '1970-01-01')"}},
      {"unix_micros", {"(t) AS epoch_us(CAST(t AS TIMESTAMPTZ))"}},
      {"unix_millis", {"(t) AS epoch_ms(date_trunc('millisecond', CAST(t AS TIMESTAMPTZ)))"}},
      {"unix_seconds", {"(t) AS CAST(floor(epoch(CAST(t AS TIMESTAMPTZ))) AS BIGINT)"}},
      {"unix_timestamp", {"() AS unix_seconds(now())", "(t) AS unix_seconds(t)"}},
  };
}

std::vector<MacroDefinition> TextFunctions() {
  return {
      {"btrim", {"(s) AS trim(s)", "(s, characters) AS trim(s, characters)"}},
      {"endswith", {"(s, ending) AS ends_with(s, ending)"}},
      {"startswith", {"(s, beginning) AS starts_with(s, beginning)"}},
      {"get_json_object", {"(document, path) AS TRY(json_extract_string(document, path))"}},
      {"json_extract_scalar", {"(document, path) AS json_extract_string(document, path)"}},
      {"initcap",
       {"(s) AS array_to_string(list_transform(string_split(s, ' '), "
        "lambda word: upper(word[1]) || lower(word[2:])), ' ')"}},
      {"locate",
       {"(part, s) AS strpos(s, part)",
        "(part, s, start) AS CASE WHEN start < 1 OR strpos(s[start:], part) = 0 THEN 0 "
        "ELSE strpos(s[start:], part) + start - 1 END"}},
      {"regexp_like", {"(s, pattern) AS regexp_matches(s, pattern)"}},
      {"rlike", {"(s, pattern) AS regexp_matches(s, pattern)"}},
      {"sha", {"(x) AS sha1(x)"}},
      {"sha2",
       {"(x, bits) AS CASE WHEN bits IN (0, 256) THEN sha256(x) "
        "ELSE error('sha2 supports only 256 bits') END"}},
      {"space", {"(n) AS repeat(' ', n)"}},
      {"substring_index",
       {"(s, delimiter, n) AS array_to_string(CASE WHEN n < 0 THEN string_split(s, delimiter)[n:] "
        "ELSE string_split(s, delimiter)[:n] END, delimiter)"}},
      {"unbase64", {"(s) AS from_base64(s)"}},
  };
}

std::vector<MacroDefinition> ArrayFunctions() {
  return {
      {"array_compact", {"(items) AS list_filter(items, lambda item: item IS NOT NULL)"}},
      {"array_join", {"(items, separator) AS array_to_string(items, separator)"}},
      {"array_max", {"(items) AS list_max(items)"}},
      {"array_min", {"(items) AS list_min(items)"}},
      {"array_size", {"(items) AS CAST(array_length(items) AS INTEGER)"}},
      {"arrays_overlap",
       {"(a, b) AS list_has_any(a, b) OR CASE WHEN len(a) = 0 OR len(b) = 0 "
        "OR list_count(a) + list_count(b) = len(a) + len(b) THEN list_has_any(a, b) END"}},
      {"explode_outer", {"(items) AS unnest(CASE WHEN len(items) > 0 THEN items ELSE [NULL] END)"}},
      {"map_contains_key", {"(entries, wanted) AS map_contains(entries, wanted)"}},
      {"map_from_arrays", {"(names, items) AS map(names, items)"}},
      {"sequence",
       {"(a, b) AS generate_series(a, b, CASE WHEN a <= b THEN 1 ELSE -1 END)",
        "(a, b, step) AS generate_series(a, b, step)"}},
      {"size", {"(items) AS array_size(items)"}},
      {"sort_array",
       {"(items) AS list_sort(items, 'ASC', 'NULLS FIRST')",
        "(items, ascending) AS CASE WHEN ascending THEN list_sort(items, 'ASC', 'NULLS FIRST') "
        "ELSE list_sort(items, 'DESC', 'NULLS LAST') END"}},
  };
}

std::vector<MacroDefinition> OtherFunctions() {
  return {
      {"current_user", {"() AS lochan_user()"}},
      {"session_user", {"() AS lochan_user()"}},
      {"user", {"() AS lochan_user()"}},
      {"is_account_group_member", {"(role) AS is_member(role)"}},
      // DuckDB's own gives the first schema on the search path, which may be that of the temporary views.
      {"current_schema", {"() AS list_last(current_schemas(false))"}},
      {"iff", {"(condition, a, b) AS CASE WHEN condition THEN a ELSE b END"}},
      {"isnotnull", {"(x) AS x IS NOT NULL"}},
      {"isnull", {"(x) AS x IS NULL"}},
      {"nanvl", {"(a, b) AS CASE WHEN isnan(a) THEN b ELSE a END"}},
      {"nvl", {"(a, b) AS coalesce(a, b)"}},
      {"nvl2", {"(x, a, b) AS CASE WHEN x IS NOT NULL THEN a ELSE b END"}},
      {"percentile", {"(x, fraction) AS quantile_cont(CAST(x AS DOUBLE), fraction)"}},
      {"percentile_approx",
       {"(x, fraction) AS quantile_disc(x, fraction)",
        "(x, fraction, accuracy) AS quantile_disc(x, fraction)"}},
      {"approx_percentile",
       {"(x, fraction) AS quantile_disc(x, fraction)",
        "(x, fraction, accuracy) AS quantile_disc(x, fraction)"}},
      {"pmod", {"(a, b) AS CASE WHEN a % b < 0 THEN (a % b + b) % b ELSE a % b END"}},
      {"raise_error", {"(message) AS error(message)"}},
      {"rand", {"() AS random()"}},
      {"st_geometryfromtext", {"(wkt) AS st_geomfromtext(wkt)", "(wkt, crs) AS st_geomfromtext(wkt, crs)"}},
      {"to_variant_object", {"(x) AS CAST(x AS VARIANT)"}},
      {"try_divide", {"(a, b) AS a / nullif(b, 0)"}},
  };
}

std::vector<MacroDefinition> AllFunctions() {
  std::vector<MacroDefinition> all;
  for (const auto& group : {RespelledFunctions(), TransformFunctions(), DateFunctions(), TextFunctions(),
                            ArrayFunctions(), OtherFunctions()}) {
    all.insert(all.end(), group.begin(), group.end());
  }
  return all;
}

}  // namespace

const MacroDefinition* FindSparkFunction(std::string_view name) {
  static const std::vector<MacroDefinition> kFunctions = AllFunctions();
  const auto found = std::ranges::find_if(
      kFunctions, [name](const MacroDefinition& function) { return EqualsIgnoreCase(function.name, name); });
  return found == kFunctions.end() ? nullptr : &*found;
}

}  // namespace lochan::engine
