// Keeps the rulebook in step as a user makes, changes and drops things. For the lake's owner, in a lake with
// no rules, none of this makes a request. Immutable; it borrows its arguments.
#pragma once

#include <string>

#include "governance/governor.h"
#include "governance/warden.h"

namespace lochan::governance {

class Steward {
 public:
  Steward(Governor& governor, Catalog& catalog, const Warden& warden)
      : governor_(governor), catalog_(catalog), warden_(warden) {}

  // Before a table or view with a UUID of our own making gets its name.
  void Claim(const std::string& uuid, const std::string& place = {}) const;
  // The same for a UUID that the user brings. Throws kDenied if it is that of somebody else's table.
  void ClaimBrought(const std::string& uuid) const;
  // Before a view gets another query, which must not run with more rights than its author has.
  void TakeOverView(const Subject& view) const;
  // Before a name passes to a table with another UUID.
  void Bequeath(const TableName& name, const std::string& heir_uuid, const Snapshot& heir) const;
  // Before and after a change to a table's columns. A policy passes to a column that has taken its own one's
  // name, and so does a grant if the table `was_replaced`.
  void FollowColumns(const std::string& uuid, const Snapshot& table, bool was_replaced = false) const;
  // Before a table takes files from a folder that the user may read. Its readers then need no grant on that.
  void Borrow(const std::string& uuid, const std::string& folder) const;
  // Before a clone does so. It gets its source's policies too, where it has none.
  void Clone(const std::string& uuid, const Table& source, bool is_named) const;

  void CreateNamespace(const std::string& space, const Properties& properties) const;
  void DropNamespace(const std::string& space) const;
  // Those of a catalog that has been detached.
  void ForgetNamespacesOf(const std::string& attachment) const;
  // Calls `drop`, and forgets the owner and the grants. Policies stay, for a table that is registered again.
  void Dropping(const TableName& name, const std::function<void()>& drop) const;

 private:
  bool IsLakeOwner() const { return warden_.User() == kLakeOwner; }
  void Forget(const Securable& securable) const;

  Governor& governor_;
  Catalog& catalog_;
  const Warden& warden_;
};

}  // namespace lochan::governance
