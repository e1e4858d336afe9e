#include "storage/pattern.h"

#include <fnmatch.h>

#include <algorithm>

#include "storage/location.h"

namespace lochan {
namespace {

std::string_view FirstName(std::string_view path) { return path.substr(0, path.find('/')); }

std::string_view AfterFirstName(std::string_view path) {
  return path.substr(std::min(FirstName(path).size() + 1, path.size()));
}

bool Matches(std::string_view pattern, std::string_view path) {
  if (pattern.empty() || path.empty()) return pattern.empty() && path.empty();
  if (FirstName(pattern) == "**")
    return pattern == "**" || Matches(AfterFirstName(pattern), path) ||
           Matches(pattern, AfterFirstName(path));
  return fnmatch(std::string(FirstName(pattern)).c_str(), std::string(FirstName(path)).c_str(),
                 FNM_NOESCAPE) == 0 &&
         Matches(AfterFirstName(pattern), AfterFirstName(path));
}

}  // namespace

std::vector<ObjectInfo> MatchObjects(ObjectStore& store, const std::string& pattern) {
  std::vector<ObjectInfo> objects;
  const std::size_t wildcard = pattern.find_first_of("*?[");
  if (wildcard == std::string::npos) {
    if (auto object = store.Stat(pattern)) objects.push_back(*std::move(object));
    return objects;
  }
  const std::string folder = pattern.substr(0, pattern.rfind('/', wildcard) + 1);
  const std::string_view rest = std::string_view(pattern).substr(folder.size());
  if (rest.find("**") != rest.rfind("**"))
    throw Error(ErrorCode::kLimit, {.what = "a pattern may have ** only once", .where = pattern});
  const bool goes_deeper = rest == "**" || FirstName(rest) != rest;
  store.List(folder, goes_deeper ? ListDepth::kDescendants : ListDepth::kChildren,
             [&](const ObjectInfo& object) {
               if (Matches(rest, std::string_view(object.location).substr(folder.size())))
                 objects.push_back(object);
             });
  std::ranges::sort(objects, {}, &ObjectInfo::location);
  return objects;
}

}  // namespace lochan
