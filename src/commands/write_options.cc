#include "commands/write_options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/amounts.h"
#include "base/bad_setting.h"
#include "base/text.h"
#include "lochan/error.h"

namespace lochan::commands {
namespace {

constexpr std::string_view kPrefix = "spark.databricks.delta.";
constexpr std::string_view kDefaultsPrefix = "properties.defaults.";

std::optional<std::int64_t> ParseSize(const std::string& name, const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  if (const std::optional<std::int64_t> bytes = ParseBytes(*text); bytes > 0) return bytes;
  throw BadSetting(name, *text, "a size such as 134217728");
}

template <typename Held>
std::optional<Held> Parse(const std::string& name, const std::optional<std::string>& text, TypeKind kind,
                          std::string_view wanted) {
  if (!text) return std::nullopt;
  if (const std::optional<Value> value = FromText(ToLower(*text), {kind})) return std::get<Held>(*value);
  throw BadSetting(name, *text, wanted);
}

// Whether it is the last of `words`.
std::optional<bool> ParseChoice(const std::string& name, const std::optional<std::string>& text,
                                const std::vector<std::string>& words) {
  if (!text) return std::nullopt;
  if (std::ranges::count(words, ToLower(*text)) > 0) return ToLower(*text) == words.back();
  throw BadSetting(name, *text, fmt::to_string(fmt::join(words, " or ")));
}

}  // namespace

bool WriteOptions::Set(const std::string& name, const std::optional<std::string>& value) {
  if (name == "hoodie.spark.sql.insert.into.operation" || name == "hoodie.datasource.write.operation") {
    upserts_ = ParseChoice(name, value, {"insert", "bulk_insert", "upsert"});
    return true;
  }
  if (name == "hoodie.datasource.query.type") {
    skips_logs_ = ParseChoice(name, value, {"snapshot", "read_optimized"}).value_or(false);
    return true;
  }
  if (!name.starts_with(kPrefix)) return false;
  const std::string key = name.substr(kPrefix.size());
  if (key == "schema.automerge.enabled") {
    merges_schemas_ = Parse<bool>(name, value, TypeKind::kBoolean, "true or false").value_or(false);
  } else if (key == "retentiondurationcheck.enabled") {
    forces_vacuum_ = Parse<bool>(name, value, TypeKind::kBoolean, "true or false") == false;
  } else if (key == "autocompact.enabled") {
    auto_compacts_ = Parse<bool>(name, value, TypeKind::kBoolean, "true or false");
  } else if (key == "autocompact.minnumfiles") {
    auto_compact_files_ = Parse<std::int64_t>(name, value, TypeKind::kLong, "a whole number");
  } else if (key == "optimize.maxfilesize") {
    optimized_file_bytes_ = ParseSize(name, value);
  } else if (key == "commitinfo.usermetadata") {
    user_note_ = value;
  } else if (key == "write.txnappid") {
    writer_ = value;
  } else if (key == "write.txnversion") {
    sequence_ = Parse<std::int64_t>(name, value, TypeKind::kLong, "a whole number");
  } else if (key.starts_with(kDefaultsPrefix)) {
    const std::string property = "delta." + key.substr(kDefaultsPrefix.size());
    defaults_.erase(property);
    if (value) defaults_.emplace(property, *value);
  } else {
    return false;
  }
  return true;
}

std::optional<WriterProgress> WriteOptions::Progress() const {
  if (writer_ && sequence_) return WriterProgress{*writer_, *sequence_};
  if (!writer_ && !sequence_) return std::nullopt;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("only one of {0}write.txnAppId and {0}write.txnVersion is set", kPrefix),
               .next = "SET both, or RESET both"});
}

void WriteOptions::AddDefaults(const Format& format, Properties& properties) const {
  for (const auto& property : defaults_) {
    const auto is_it = [&](const auto& given) { return EqualsIgnoreCase(given.first, property.first); };
    if (property.first.starts_with(format.Name()) && std::ranges::none_of(properties, is_it))
      properties.insert(property);
  }
}

}  // namespace lochan::commands
