// One request of Delta Sharing. For one thread.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "commands/sharing/survey.h"
#include "commands/sharing/versions.h"
#include "server/rest/refusal.h"
#include "server/sharing/change_files.h"

namespace lochan::server {

inline constexpr std::string_view kSharingRoot = "/delta-sharing";

// What all requests share. Thread-safe.
struct SharingState {
  explicit SharingState(Site& its_site) : site(its_site) {}

  Site& site;
  const Cancellation never{};
  commands::Surveyor surveyor{site.lake->stores, never};
  ChangeFiles change_files{site};
  LruCache<bool> audited_urls{std::size_t{1} << 20};
};

// Lines of text, of which all but the last hold no line break.
using Sealed = std::vector<std::string>;

// Hex that only the holder of `key` can make, and a signature after a dot. `purpose` tells seals apart.
std::string Seal(const std::string& key, std::string_view purpose, const Sealed& fields);

// A table that the recipient may read, by the rules as they are now.
struct GrantedTable {
  governance::SharedTable entry;
  commands::FileCheck files;
};

class ShareCall {
 public:
  // `names` are those in the path: a share's, a schema's and a table's.
  ShareCall(SharingState& state, const HttpRequest& request, std::vector<std::string> names);

  SharingState& State() const { return state_; }
  api::OpenLake& Lake() const { return *state_.site.lake; }
  Catalog& GetCatalog() const { return *Lake().own_catalog; }
  const HttpRequest& Request() const { return request_; }
  const std::vector<std::string>& Names() const { return names_; }
  // The table as the recipient calls it, once it has been found.
  const std::string& Label() const { return label_; }

  // By the bearer token. Throws a Refusal with the status 401.
  void SignIn();
  // By what Seal gave for the key of the token that its first field names. Throws kDenied.
  Sealed SignInBySeal(const std::string& text, std::string_view purpose, std::size_t count);
  const governance::RecipientToken& Token() const { return token_; }
  // As the recipient reaches it.
  std::string Endpoint() const;

  // From the query or, once that has been read, the body. Throws a Refusal for a value of another kind.
  void ReadJsonBody();
  std::optional<std::string> Text(const std::string& name) const;
  std::optional<std::int64_t> Count(const std::string& name) const;
  std::optional<std::int64_t> TimeMs(const std::string& name) const;
  const std::vector<std::string>& PredicateHints() const { return predicate_hints_; }
  // Of a parameter that we sealed for this recipient. Nullopt if it is absent or empty.
  std::optional<Sealed> Unseal(const std::string& name, std::string_view purpose, std::size_t count) const;

  // These throw kNotFound for what has not been granted, and the others kDenied for what may not be shared.
  governance::Share RequireShare(const Drawers& drawers, const std::string& name);
  GrantedTable RequireTable(const std::string& share, const std::string& alias);
  GrantedTable RequireTable() { return RequireTable(names_.at(0), names_.at(1) + '.' + names_.at(2)); }
  commands::SharedVersions VersionsOf(const GrantedTable& table) const;
  // Throws kDenied unless it is shared with that.
  void RequireHistory(const GrantedTable& table) const;

  // The audit log has this request already.
  void NoteRepeat() { is_repeat_ = true; }
  void Audit(Visit& visit, int status) const;

 private:
  void RequireAuditing() const;

  SharingState& state_;
  const HttpRequest& request_;
  const std::vector<std::string> names_;
  std::map<std::string, std::string> parameters_;
  std::vector<std::string> predicate_hints_;
  governance::RecipientToken token_;
  bool is_signed_in_ = false;
  std::string label_;
  std::string objects_;
  bool has_hidden_ = false;
  bool is_repeat_ = false;
};

inline Refusal BadParameter(const std::string& message) { return {400, "INVALID_PARAMETER_VALUE", message}; }

}  // namespace lochan::server
