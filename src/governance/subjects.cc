#include "governance/subjects.h"

#include <algorithm>
#include <iterator>
#include <ranges>

#include "governance/warden.h"

namespace lochan::governance {

std::vector<CatalogEntry> AllEntries(Catalog& catalog) {
  std::vector<CatalogEntry> entries;
  for (const std::string& space : catalog.ListNamespaces())
    std::ranges::move(catalog.List(space), std::back_inserter(entries));
  return entries;
}

// A damaged table must not hide all the others.
std::optional<Subject> ExamineIfSound(Catalog& catalog, const TableName& name) {
  try {
    return catalog.Examine(name);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCorrupt && error.Code() != ErrorCode::kUnsupported) throw;
    return std::nullopt;
  }
}

std::vector<Subject> AllSubjects(Catalog& catalog) {
  std::vector<Subject> subjects;
  for (const CatalogEntry& entry : AllEntries(catalog)) {
    if (auto subject = ExamineIfSound(catalog, entry.name)) subjects.push_back(*std::move(subject));
  }
  return subjects;
}

std::optional<Subject> SubjectFinder::Find(const TableName& last_name, std::span<const std::string> keys) {
  std::optional<Subject> named = catalog_.Examine(last_name);
  if (named && std::ranges::count(keys, key_of_(named->uuid)) > 0) return named;
  for (const std::string& key : std::views::reverse(keys)) {
    if (std::optional<Subject> renamed = Search(key)) return renamed;
  }
  return std::nullopt;
}

std::optional<Subject> SubjectFinder::Search(const std::string& key) {
  if (!by_key_) {
    std::map<std::string, Subject> by_key;
    for (const Subject& subject : AllSubjects(catalog_)) by_key.emplace(key_of_(subject.uuid), subject);
    by_key_ = std::move(by_key);
  }
  const auto found = by_key_->find(key);
  return found == by_key_->end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lochan::governance
