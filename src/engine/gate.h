// What the engine must ask of a session about its user. Called on the thread that runs the statement, while a
// query is bound.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <set>
#include <string>

namespace lochan::engine {

struct Caller {
  std::string user;
  std::set<std::string> names;  // The user's own and those of its roles, in lower case.
  // Unless the user is an admin. Queries then get only those of the engine's functions that reach nothing.
  bool is_confined = false;
};

// Whose rights the names in a view are looked up with, if not the caller's. The gate gives the numbers.
using Authority = std::optional<std::size_t>;

// Throws kDenied for a location. It is thread-safe, and may outlive the session.
using FileCheck = std::function<void(const std::string&)>;

class Gate {
 public:
  virtual ~Gate() = default;

  virtual const Caller& GetCaller() const = 0;
  // For a path or a pattern that a query names. Throws kDenied.
  virtual void AdmitPath(const std::string& path) = 0;
  // For the files of the StoredRelation with this name. Null if any may be read.
  virtual FileCheck FileCheckOf(const std::string& relation) = 0;
  // A function of CREATE FUNCTION, as a macro's text: "(a, b) AS a + b".
  virtual std::optional<std::string> FindFunction(const std::string& space, const std::string& name) = 0;
};

}  // namespace lochan::engine
