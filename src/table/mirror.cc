#include "table/mirror.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"

namespace lochan {
namespace {

std::set<std::string> NamesIn(std::string_view list) {
  const std::vector<std::string> names = SplitList(ToLower(list));
  return {names.begin(), names.end()};
}

std::string ListOf(const std::set<std::string>& names) { return fmt::format("{}", fmt::join(names, ",")); }

}  // namespace

bool ListsMirrors(std::string_view key) {
  return key == kMirrorsKey || EqualsIgnoreCase(key, kUniversalFormatKey);
}

bool IsAboutMirrors(std::string_view key) { return key.starts_with("mirror.") || ListsMirrors(key); }

std::set<std::string> MirrorNames(const Properties& properties) {
  std::set<std::string> names;
  for (const auto& [key, list] : properties) {
    if (ListsMirrors(key)) names.merge(NamesIn(list));
  }
  return names;
}

void AddMirrorName(Properties& properties, const std::string& name) {
  if (MirrorNames(properties).contains(name)) return;
  std::string& list = properties[kMirrorsKey];
  list = ListOf(NamesIn(list + ',' + name));
}

void DropMirrorName(Properties& properties, const std::string& name) {
  for (auto& [key, list] : properties) {
    if (!ListsMirrors(key)) continue;
    if (std::set<std::string> names = NamesIn(list); names.erase(name) > 0) list = ListOf(names);
  }
  std::erase_if(properties,
                [](const auto& entry) { return ListsMirrors(entry.first) && entry.second.empty(); });
}

Error NotReadableAs(const Schema& schema, FieldId field, const FileTraits::OtherType& other) {
  return {
      ErrorCode::kUnsupported,
      {.what = fmt::format("{} is {}, and a data file holds it as {}", schema.DottedName(field),
                           TypeName(schema.FindField(field)->type), TypeName(other.stored)),
       .where = other.file,
       .next =
           "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT, giving the column its type there"}};
}

}  // namespace lochan
