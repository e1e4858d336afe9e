// What Flight SQL needs of the server. The module `flight` speaks the protocol. Thread-safe. Methods throw
// Error, and rows cross by Arrow's C interface.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lochan/arrow.h"
#include "lochan/parameter.h"
#include "server/http.h"
#include "table/schema.h"

namespace lochan::server {

// Who asks. Work stops once the client has left, which is asked from another thread.
struct SqlClient {
  std::string user;
  std::function<bool()> has_left;
};

struct SqlOutcome {
  std::string handle = {};  // Of its rows. Empty if it gives none.
  std::int64_t changed_rows = 0;
};

// One thread at a time. Its client must outlive it.
class SqlRows {
 public:
  virtual ~SqlRows() = default;

  // Returns false after the last.
  virtual bool Next(ArrowArray* batch) = 0;
};

class SqlService {
 public:
  virtual ~SqlService() = default;

  // The user whose token it is. Throws kDenied.
  virtual std::string SignIn(const std::string& token) = 0;

  // Runs a script once for each set of values for its `?`s, in one transaction if there are several. If it
  // gives rows, they wait a minute for Fetch.
  virtual SqlOutcome Run(const SqlClient& client, const std::string& script,
                         const std::vector<std::vector<Parameter>>& values) = 0;
  // The same for a trial that changes nothing, and tells the columns if the script is one query or SHOW.
  virtual SqlOutcome Try(const SqlClient& client, const std::string& script) = 0;
  virtual std::vector<Type> PlaceholderTypes(const SqlClient& client, const std::string& script) = 0;

  // These throw kNotFound unless the handle is the user's own.
  virtual void ExportSchema(const std::string& user, const std::string& handle, ArrowSchema* schema) = 0;
  virtual std::unique_ptr<SqlRows> Fetch(const SqlClient& client, const std::string& handle) = 0;
  virtual void Cancel(const std::string& user, const std::string& handle) = 0;

  // One that nobody can guess.
  virtual std::string NewHandle() = 0;
};

// What the module exports, with C linkage. The caller owns the result. Throws kIo or kInvalid.
using ListenForFlight = Listener*(const ServeOptions& options, SqlService& service);

}  // namespace lochan::server
