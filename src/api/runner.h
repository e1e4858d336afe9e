// Runs one session's statements, for the program, the library and Python. It holds the current namespace, the
// settings and the transaction. One thread at a time, except for Cancel. Everything throws Error.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "api/answer.h"
#include "commands/access/gate.h"
#include "commands/inputs.h"
#include "commands/load/load_request.h"
#include "commands/pipelines/run_request.h"
#include "commands/upkeep/doctor_request.h"
#include "lochan/lochan.h"
#include "sql/parameters.h"

namespace lochan::api {

class Runner {
 public:
  explicit Runner(const std::shared_ptr<OpenLake>& lake);
  // For one of a server's users. The server then sees to it that the audit log is written.
  Runner(std::shared_ptr<OpenLake> lake, commands::Principal principal);
  // On a lake of its own.
  explicit Runner(const LakeOptions& options);
  ~Runner();

  // Runs the statements of `script`, and stops at the first that fails. Each is a commit of its own unless a
  // transaction is open. One stays open from call to call, and is rolled back with the session.
  // `before_last` is called as the last statement starts.
  void Execute(std::string_view script, ResultSink& sink, const sql::Parameters& parameters = {},
               const std::function<void()>& before_last = {});
  // The same, for a caller that pulls the last statement's rows. To stop it, cancel the monitor and then
  // this.
  Answer Ask(std::string_view script, const sql::Parameters& parameters, std::vector<commands::Input> inputs,
             const std::shared_ptr<Monitor>& monitor);
  void Load(const LoadRequest& request, ResultSink& sink);
  // Fills in the report even if it throws. A step that fails does not make it throw.
  void RunPipeline(const RunRequest& request, RunReport& report, ResultSink& sink);

  // Throws kCorrupt, with the mismatches between a table's metadata and its files.
  void Verify(const std::string& table, bool is_deep, ResultSink& sink);
  // Tells what ails a table, or all if none is named. With `fixes` it runs the cures that lose nothing.
  void Doctor(const DoctorRequest& request, ResultSink& sink);
  void Backup(const std::string& destination, ResultSink& sink);
  void Restore(const std::string& source, ResultSink& sink);

  // For a server's own routes, of which the audit log has other records. The first throws kDenied unless the
  // user sees all of the table. The second follows a commit that another engine made, and returns warnings.
  void RequireWhole(const TableName& table);
  std::vector<std::string> UpdateMirrors(const TableName& table);

  std::vector<Type> PlaceholderTypes(std::string_view script);

  // Makes the running call throw kCancelled and commit nothing more. Safe in a signal handler.
  void Cancel();

  const std::string& CurrentNamespace() const;
  bool InTransaction() const;
  // Leaves the open transaction, if there is one, able only to roll back.
  void FailTransaction();
  // Rolls back the open transaction, if there is one. Returns whether that undid any change.
  bool Abandon();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lochan::api
