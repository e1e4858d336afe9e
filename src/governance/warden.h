// Decides what one user may do, by one state of the rulebook. SQL and every route of the server ask here.
// Whatever is not granted is refused. An immutable value, which borrows the catalog.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "governance/rulebook.h"
#include "lochan/error.h"

namespace lochan::governance {

Error Denied(const std::string& what, std::string next = {});

// Methods named Require throw kDenied, and name the grant that is missing.
class Warden {
 public:
  // `party` is a user, or the role that owns a view. One that does not exist may do nothing.
  Warden(Catalog& catalog, std::shared_ptr<const Rulebook> rules, std::string party);

  const Rulebook& Rules() const { return *rules_; }
  const std::string& User() const { return party_; }
  // The user, and all the roles that it holds.
  const std::set<std::string>& Names() const { return names_; }
  bool IsAdmin() const { return names_.contains(kAdminRole); }
  void RequireAdmin(std::string_view doing) const;
  Warden For(const std::string& party) const { return {*catalog_, rules_, party}; }

  // Rights on a schema reach all that lies in it, and those on the lake every schema. The empty name stands
  // for the lake. An owner has them all.
  bool Owns(const std::string& space) const;
  bool Has(Right right, const std::string& space) const;
  void RequireOwner(const std::string& space) const;
  void RequireCreate(const std::string& space) const;
  // For making this schema.
  void RequireNewNamespace(const std::string& space, const Properties& properties) const;

  const Terms& TermsOf(const Subject& subject) const { return rules_->TermsOf(TableWith(subject.uuid)); }
  bool Owns(const Subject& subject) const;
  // On all of its columns.
  bool Has(Right right, const Subject& subject) const;
  std::vector<ColumnKey> GrantedColumns(const Subject& subject) const;
  void RequireOwner(const Subject& subject) const;
  void Require(Right right, const Subject& subject) const;
  // Whether its masks and its row filter apply to this user.
  bool IsUnderPolicies(const Subject& subject) const;

  // What is not seen looks absent.
  bool Sees(const Subject& subject) const;
  bool Sees(const CatalogEntry& entry) const;
  bool SeesNamespace(const std::string& space) const;

  // For a path, or a pattern, that the user names. What it reaches of a table takes rights on that as well.
  void RequireFiles(Right right, const std::string& location) const;
  // For a file that a table's metadata names outside the table's folder. Whoever writes to a table can make
  // that name any file, so unless its `terms` vouch for the place, the reader must be free to read it there.
  void RequireBorrowed(const std::string& location, const Terms& terms) const;
  // For writing to a table that the catalog has at `folder`, and whose metadata says this of itself.
  void RequirePlaces(const std::string& folder, const std::string& location,
                     const Properties& properties) const;

 private:
  bool Holds(const Terms& terms, Right right) const;
  bool OwnsOrHolds(const Securable& securable, std::optional<Right> right) const;
  bool Reaches(const std::string& space, std::optional<Right> right) const;
  bool HasAnyOn(const Terms& terms) const;
  bool HasAnyOnSome(Securable::Kind kind, const std::function<bool(const std::string&)>& counts) const;
  void RequireLocation(Right right, const std::string& location) const;
  // Returns whether there are any.
  bool RequireTablesAround(Right right, const std::string& location) const;
  Error Lacks(std::string_view right, const std::string& securable) const;

  Catalog* catalog_;
  std::shared_ptr<const Rulebook> rules_;
  std::string party_;
  std::set<std::string> names_;
};

// The folders besides its own to which a table's properties send its files.
std::vector<std::string> OtherPlaces(const Properties& properties);

}  // namespace lochan::governance
