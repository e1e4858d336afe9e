// How to reach and sign in to a store, for the locations in a scope. A plain value.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

struct Credential {
  std::string name;
  std::string type;   // In lower case: s3, azure, gcs or hdfs, or for a catalog bearer or oauth2.
  std::string scope;  // A folder or a bucket. Empty for every location of its type.
  // Keys are in lower case. `KEY_env` names the variable that holds the value of `KEY`.
  std::map<std::string, std::string> options = {};

  bool operator==(const Credential&) const = default;

  // Throws kInvalid for a type, scope or option that makes no sense. The error holds no value.
  void Check() const;
  // Whether both are for the very same locations.
  bool IsRivalOf(const Credential& other) const;
  // The options, with variables looked up. Throws kInvalid if one is not set.
  std::map<std::string, std::string> Settings() const;
  // The options, with each secret blotted out.
  std::map<std::string, std::string> ShownOptions() const;
};

// The one with the longest scope that holds `location`. Null if there is none.
const Credential* FindCredential(const std::vector<Credential>& credentials, std::string_view location);

}  // namespace lochan
