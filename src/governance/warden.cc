#include "governance/warden.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "governance/subjects.h"
#include "storage/local_store.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan::governance {
namespace {

using Kind = Securable::Kind;

std::string LevelName(const std::string& space) {
  return space.empty() ? "CATALOG lochan" : "SCHEMA " + DisplayName(space);
}

std::string SubjectName(const Subject& subject) {
  return (subject.entry.IsView() ? "VIEW " : "TABLE ") + subject.entry.name.ToString();
}

// All that a path or a pattern can reach. Readers differ on what these spellings mean, so they are refused.
std::string ReachOf(const std::string& location) {
  if (location.starts_with('~') || location.find('\\') != std::string::npos ||
      location.find("..") != std::string::npos)
    throw Denied("only an admin may name a path with ~, .. or a backslash", "spell it out in full");
  std::string whole = NormalizeLocation(location);
  const std::size_t wildcard = whole.find_first_of("*?[{");
  return wildcard == std::string::npos ? whole : std::string(ParentFolder(whole.substr(0, wildcard)));
}

}  // namespace

Error Denied(const std::string& what, std::string next) {
  return {ErrorCode::kDenied, {.what = "denied: " + what, .next = std::move(next)}};
}

Warden::Warden(Catalog& catalog, std::shared_ptr<const Rulebook> rules, std::string party)
    : catalog_(&catalog), rules_(std::move(rules)), party_(std::move(party)) {
  if (rules_->parties.contains(party_)) names_ = rules_->NamesOf(party_);
}

Error Warden::Lacks(std::string_view right, const std::string& securable) const {
  return Denied(fmt::format("{} lacks {} ON {}", party_, right, securable),
                fmt::format("ask for GRANT {} ON {} TO {}", right, securable, DisplayName(party_)));
}

void Warden::RequireAdmin(std::string_view doing) const {
  if (!IsAdmin())
    throw Denied(fmt::format("{} needs the role {}, which {} lacks", doing, kAdminRole, party_));
}

bool Warden::Holds(const Terms& terms, Right right) const {
  return std::ranges::any_of(terms.grants, [&](const Grant& grant) {
    return grant.right == right && !grant.column && names_.contains(grant.grantee);
  });
}

bool Warden::OwnsOrHolds(const Securable& securable, std::optional<Right> right) const {
  const Terms& terms = rules_->TermsOf(securable);
  return names_.contains(terms.owner) || (right && Holds(terms, *right));
}

bool Warden::Reaches(const std::string& space, std::optional<Right> right) const {
  if (space.empty()) return IsAdmin() || OwnsOrHolds({Kind::kLake}, right);
  return OwnsOrHolds(SchemaNamed(space), right) || Reaches(ParentNamespace(space), right);
}

bool Warden::Owns(const std::string& space) const { return Reaches(space, std::nullopt); }
bool Warden::Has(Right right, const std::string& space) const { return Reaches(space, right); }

void Warden::RequireOwner(const std::string& space) const {
  if (!Owns(space)) throw Denied(fmt::format("{} is not the owner of {}", party_, LevelName(space)));
}

void Warden::RequireCreate(const std::string& space) const {
  if (!Has(Right::kCreate, space)) throw Lacks("CREATE", LevelName(space));
}

void Warden::RequireNewNamespace(const std::string& space, const Properties& properties) const {
  if (IsAdmin()) return;
  RequireCreate(ParentNamespace(space));
  if (properties.contains("location")) RequireFiles(Right::kWriteFiles, properties.at("location"));
  // Its owner would own these too.
  for (const std::string& other : catalog_->ListNamespaces()) {
    if (IsBelow(other, space) && !Owns(other)) throw Denied("others own schemas below " + DisplayName(space));
  }
}

bool Warden::Owns(const Subject& subject) const {
  return OwnsOrHolds(TableWith(subject.uuid), std::nullopt) || Owns(subject.entry.name.space);
}

bool Warden::Has(Right right, const Subject& subject) const {
  return OwnsOrHolds(TableWith(subject.uuid), right) || Has(right, subject.entry.name.space);
}

std::vector<ColumnKey> Warden::GrantedColumns(const Subject& subject) const {
  std::vector<ColumnKey> columns;
  for (const Grant& grant : TermsOf(subject).grants) {
    if (grant.column && names_.contains(grant.grantee)) columns.push_back(*grant.column);
  }
  return columns;
}

void Warden::RequireOwner(const Subject& subject) const {
  if (!Owns(subject)) throw Denied(fmt::format("{} is not the owner of {}", party_, SubjectName(subject)));
}

void Warden::Require(Right right, const Subject& subject) const {
  if (!Has(right, subject)) throw Lacks(RightName(right), SubjectName(subject));
}

bool Warden::IsUnderPolicies(const Subject& subject) const {
  return TermsOf(subject).HasPolicies() && !Owns(subject);
}

bool Warden::HasAnyOn(const Terms& terms) const {
  return names_.contains(terms.owner) || std::ranges::any_of(terms.grants, [&](const Grant& grant) {
           return names_.contains(grant.grantee);
         });
}

bool Warden::HasAnyOnSome(Kind kind, const std::function<bool(const std::string&)>& counts) const {
  for (auto at = rules_->terms.lower_bound({kind}); at != rules_->terms.end() && at->first.kind == kind;
       ++at) {
    if (HasAnyOn(at->second) && counts(at->first.key)) return true;
  }
  return false;
}

bool Warden::Sees(const Subject& subject) const {
  return HasAnyOn(TermsOf(subject)) || Has(Right::kSelect, subject) || Has(Right::kModify, subject);
}

bool Warden::Sees(const CatalogEntry& entry) const {
  if (Has(Right::kSelect, entry.name.space) || Has(Right::kModify, entry.name.space)) return true;
  if (!HasAnyOnSome(Kind::kTable, [](const std::string&) { return true; })) return false;
  const std::optional<Subject> subject = ExamineIfSound(*catalog_, entry.name);
  return subject && Sees(*subject);
}

bool Warden::SeesNamespace(const std::string& space) const {
  if (space == kDefaultNamespace || Has(Right::kSelect, space) || Has(Right::kModify, space) ||
      Has(Right::kCreate, space) ||
      HasAnyOnSome(Kind::kSchema, [&](const std::string& other) { return IsBelow(other, space); }))
    return true;
  return std::ranges::any_of(catalog_->ListNamespaces(), [&](const std::string& other) {
    return IsAtOrBelow(other, space) &&
           std::ranges::any_of(catalog_->List(other), [&](const CatalogEntry& entry) { return Sees(entry); });
  });
}

void Warden::RequireLocation(Right right, const std::string& location) const {
  std::optional<std::string> link;
  const auto covers = [&](const std::string& granted) {
    if (!IsWithin(location, granted) || !Holds(rules_->TermsOf({Kind::kLocation, granted}), right))
      return false;
    if (!IsRemote(location) && !IsServerAddress(location)) link = FindLocalLink(granted, location);
    return !link;
  };
  if (HasAnyOnSome(Kind::kLocation, covers)) return;
  if (link) throw Denied(*link + " is a link, which could lead anywhere", "name a place with no link in it");
  throw Lacks(RightName(right), "LOCATION '" + location + "'");
}

bool Warden::RequireTablesAround(Right right, const std::string& location) const {
  const auto entries = catalog_->EntriesAround(location);
  if (!entries) throw Denied(location + " reaches the catalog's own file", "name a place further down");
  for (const CatalogEntry& entry : *entries) {
    const std::optional<Subject> subject = catalog_->Examine(entry.name);
    if (!subject) continue;
    if (!Sees(*subject)) throw Denied(fmt::format("{} reaches files that {} may not see", location, party_));
    Require(Right::kSelect, *subject);
    if (right == Right::kWriteFiles) Require(Right::kModify, *subject);
    if (IsUnderPolicies(*subject)) {
      throw Denied(fmt::format("{} reaches the files of {}, which has a mask or a row filter", location,
                               entry.name.ToString()),
                   "query that table by its name");
    }
  }
  return !entries->empty();
}

void Warden::RequireFiles(Right right, const std::string& location) const {
  if (IsAdmin()) return;
  if (IsServerAddress(location)) {
    // A server may take such a path for one outside the granted folder.
    if (PercentDecode(location).find("..") != std::string::npos)
      throw Denied("only an admin may name an address with ..", "spell it out in full");
    return RequireLocation(right, location);
  }
  const std::string reach = ReachOf(location);
  RequireLocation(right, reach);
  RequireTablesAround(right, reach);
}

void Warden::RequireBorrowed(const std::string& location, const Terms& terms) const {
  if (IsAdmin()) return;
  const std::string file = NormalizeLocation(location);
  const auto holds = [&](const std::string& folder) { return IsWithin(file, folder); };
  // The table that holds it may have got a policy since.
  const auto is_restricted = [&](const CatalogEntry& entry) {
    const std::optional<Subject> holder = catalog_->Examine(entry.name);
    return holder && IsUnderPolicies(*holder);
  };
  if (std::ranges::any_of(terms.borrowed, holds)) {
    const auto around = catalog_->EntriesAround(file);
    const bool is_veiled = terms.HasPolicies() && !names_.contains(terms.owner);
    if (around && (is_veiled || std::ranges::none_of(*around, is_restricted))) return;
  }
  if (!RequireTablesAround(Right::kReadFiles, file)) RequireLocation(Right::kReadFiles, file);
}

void Warden::RequirePlaces(const std::string& folder, const std::string& location,
                           const Properties& properties) const {
  if (IsAdmin()) return;
  std::vector<std::string> places = OtherPlaces(properties);
  places.push_back(location);
  for (const std::string& given : places) {
    // A catalog takes what holds a folder of this name for the table's own.
    const std::string place = NormalizeLocation(given);
    const std::string taken = FileName(place) == "metadata" ? std::string(ParentFolder(place)) : place;
    if (!folder.empty() && IsWithin(taken, folder)) continue;
    RequireFiles(Right::kReadFiles, taken);
    RequireFiles(Right::kWriteFiles, taken);
  }
}

std::vector<std::string> OtherPlaces(const Properties& properties) {
  std::vector<std::string> places;
  for (const auto& [key, value] : properties) {
    if (key.starts_with("write.") && key.ends_with(".path") && !value.empty()) places.push_back(value);
  }
  return places;
}

}  // namespace lochan::governance
