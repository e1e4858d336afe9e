// One session's user: what the running statement may do, and what the audit log says of it afterwards. One
// thread at a time.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/scoped_value.h"
#include "commands/access/privilege.h"
#include "commands/access/veil.h"
#include "engine/connection.h"
#include "governance/steward.h"

namespace lochan::commands {

// Who a session acts for.
struct Principal {
  std::string user = governance::kLakeOwner;
  bool read_only = false;
  std::string source = "sql";  // As in AuditEvent.
};

class Gate final : public engine::Gate {
 public:
  // Runs Connection::Reduce in a schema, even while a query is being bound.
  using Reducer = std::function<engine::Reduced(const std::string& space, const std::string& query)>;

  Gate(governance::Governor& governor, Catalog& catalog, Principal principal, Reducer reduce);

  const Principal& GetPrincipal() const { return principal_; }
  // Takes the rules as they are now. Throws kDenied if the user no longer exists.
  void BeginStatement();
  // Records the statement, as it was typed. `failure` is null if it succeeded.
  void EndStatement(std::string_view text, const Error* failure);
  // For that record.
  void NoteObject(const std::string& label) { objects_.insert(label); }
  void NoteHidden(const std::string& label);
  // The statement found nothing to do, as it may many times a second, so it gets no record unless it fails.
  void NoteIdle() { is_idle_ = true; }

  const governance::Warden& Own() const { return own_; }
  // The same, unless the names being resolved are those in a view or a policy.
  const governance::Warden& Acting() const { return authority_ ? authorities_[*authority_].warden : own_; }
  // Whether nothing need be asked about them.
  bool IsOpen() const { return own_.IsAdmin() || IsInPolicy(); }
  bool IsInPolicy() const { return authority_ && authorities_[*authority_].is_policy; }
  const engine::Authority& InForce() const { return authority_; }
  template <typename Work>
  auto Under(const engine::Authority& authority, const Work& work) {
    const ScopedValue under(authority_, authority);
    return work();
  }
  // For the names in this view.
  engine::Authority AuthorityOf(const Subject& view);

  // Returns false if it is to look absent. Throws kDenied if it may be seen, but not used so.
  bool Admit(const Subject& subject, Privilege privilege);
  // For a table that was admitted, and has been opened. Null if the user sees all of it. Throws kDenied if
  // the privilege takes that.
  std::shared_ptr<const Veil> VeilOf(const Subject& subject, const Table& table, const Snapshot& present,
                                     Privilege privilege);
  // Tells in which folder the files of the table with this label may lie.
  void NoteFolder(const std::string& label, const std::string& folder, const std::string& uuid = {});
  void NoteAlias(const std::string& alias, const std::string& label) {
    file_checks_[alias] = FileCheckOf(label);
  }
  // For queries that hold no text of the user's, over files that have been checked.
  void WithTrustedPaths(const std::function<void()>& work);

  // After these the statement goes on by the new rules.
  void Edit(const std::function<void(governance::Rulebook&)>& edit);
  void Keep(const std::function<void(const governance::Steward&)>& work);
  governance::Governor& GetGovernor() const { return governor_; }

  const engine::Caller& GetCaller() const override { return caller_; }
  void AdmitPath(const std::string& path) override;
  engine::FileCheck FileCheckOf(const std::string& relation) override;
  std::optional<std::string> FindFunction(const std::string& space, const std::string& name) override;

 private:
  struct Authority {
    governance::Warden warden;
    bool is_policy = false;
  };

  void Refresh();
  std::size_t NumberAuthority(const std::string& party, bool is_policy);
  // Nullopt if, for this user, it comes to `harmless` whatever the row.
  std::optional<Veil::Call> CallOf(const governance::Policy& policy, const Snapshot& table,
                                   engine::Reduced harmless) const;

  governance::Governor& governor_;
  Catalog& catalog_;
  const Principal principal_;
  const Reducer reduce_;
  governance::Warden own_;
  engine::Caller caller_;

  std::vector<Authority> authorities_;
  engine::Authority authority_;
  std::map<std::string, engine::FileCheck> file_checks_;
  bool trusts_paths_ = false;
  std::set<std::string> objects_;
  bool has_hidden_ = false;
  bool is_idle_ = false;
};

}  // namespace lochan::commands
