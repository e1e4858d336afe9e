// Lochan as a library: open a lake, start a session, run statements. Everything throws Error.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "commands/load/load_request.h"
#include "engine/result.h"

namespace lochan {

struct LakeOptions {
  std::string folder = "lake";  // Made on the first write.
  std::string warehouse;        // Where new tables go. Empty for `folder`.
  std::string catalog;          // A SQLite file, or a postgresql:// URI. Empty for `folder`/catalog.db.
  bool read_only = false;
};

// Thread-safe. Must outlive its sessions.
class Lake {
 public:
  explicit Lake(const LakeOptions& options);
  ~Lake();

 private:
  friend class Session;
  struct State;
  std::unique_ptr<State> state_;
};

// Holds the current namespace and settings. One thread at a time, except for Cancel.
class Session {
 public:
  explicit Session(Lake& lake);
  ~Session();

  // Runs the statements of `script`, and stops at the first that fails. Each is a commit of its own unless a
  // transaction is open. One stays open from call to call, and is rolled back with the session.
  void Execute(std::string_view script, ResultSink& sink,
               const std::map<std::string, std::string>& parameters = {});
  void Load(const LoadRequest& request, ResultSink& sink);

  // Warns of each mismatch between a table's metadata and its files, and then throws kCorrupt.
  void Verify(const std::string& table, bool is_deep, ResultSink& sink);
  // Tells what ails a table, or all if none is named. With `fixes` it runs the cures that lose nothing.
  void Doctor(const std::string& table, bool fixes, ResultSink& sink);
  void Backup(const std::string& destination, ResultSink& sink);
  void Restore(const std::string& source, ResultSink& sink);

  // Makes the running call throw kCancelled and commit nothing more. Safe in a signal handler.
  void Cancel();

  const std::string& CurrentNamespace() const;
  bool InTransaction() const;
  // Rolls back the open transaction, if there is one. Returns whether that undid any change.
  bool Abandon();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lochan
