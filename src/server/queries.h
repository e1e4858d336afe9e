// Runs the statements of remote users, within the server's limits. Each gets a session of its own.
// Thread-safe.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "api/runner.h"
#include "server/site.h"
#include "server/sql_service.h"

namespace lochan::server {

class Queries final : public SqlService {
 public:
  using Work = std::function<void(api::Runner&)>;

  explicit Queries(Site& site) : site_(site) {}

  std::string SignIn(const std::string& token) override;
  SqlOutcome Run(const SqlClient& client, const std::string& script,
                 const std::vector<std::vector<Parameter>>& values) override;
  SqlOutcome Try(const SqlClient& client, const std::string& script) override;
  std::vector<Type> PlaceholderTypes(const SqlClient& client, const std::string& script) override;
  void ExportSchema(const std::string& user, const std::string& handle, ArrowSchema* schema) override;
  std::unique_ptr<SqlRows> Fetch(const SqlClient& client, const std::string& handle) override;
  void Cancel(const std::string& user, const std::string& handle) override;
  std::string NewHandle() override;

  // Gives `work` a session for `principal`, who is the client's user, within the same limits. Throws Error.
  void Lend(const SqlClient& client, const commands::Principal& principal, const Work& work);

  // Stops those that are past their time, or whose clients have left. To be called often.
  void Watch();
  // For a server that is stopping: Watch then gives all statements 30 seconds more.
  void WindDown();
  std::size_t Count();

 private:
  struct Query;
  class Rows;

  std::shared_ptr<Query> Admit(const SqlClient& client);
  void InSession(Query& query, const commands::Principal& principal, const Work& work);
  SqlOutcome Execute(Query& query, const std::string& script,
                     const std::vector<std::vector<Parameter>>& values);
  std::shared_ptr<Query> Require(const std::string& user, const std::string& handle);
  void Stop(const std::shared_ptr<Query>& query);
  Error Explained(const Query& query, const Error& error) const;

  Site& site_;
  std::atomic<std::int64_t> closing_ms_ = INT64_MAX;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Query>> open_;
};

}  // namespace lochan::server
