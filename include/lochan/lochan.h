// Lochan as a library: open a lake, start a session, run statements. Everything throws lochan::Error.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lochan/arrow.h"
#include "lochan/error.h"
#include "lochan/parameter.h"

namespace lochan {

namespace api {
struct OpenLake;
}

struct LakeOptions {
  std::string folder = "lake";  // Made on the first write.
  std::string warehouse = {};   // Where new tables go. Empty for `folder`.
  std::string catalog = {};     // A SQLite file, or a postgresql:// URI. Empty for `folder`/catalog.db.
  bool read_only = false;
  std::string user = {};  // Whose grants apply. Empty for the lake's owner, who needs none.
};

// Thread-safe. Copies are the same lake, which stays open while a session or a result needs it.
class Lake {
 public:
  explicit Lake(const LakeOptions& options);

 private:
  friend class Session;
  std::shared_ptr<api::OpenLake> lake_;
};

// What the last statement of a script gave. Its rows stream, from the versions of the tables that it found,
// whatever the session does meanwhile. One thread at a time.
class Result {
 public:
  // Each value as text, with instants in UTC. Nullopt for NULL.
  using Row = std::vector<std::optional<std::string>>;

  Result(Result&& other) noexcept;
  Result& operator=(Result&& other) noexcept;
  ~Result();

  // Empty if the statement gives no rows.
  std::vector<std::string> ColumnNames() const;
  // Nullopt after the last.
  std::optional<Row> NextRow();
  // Gives the rows from the first on, through Arrow's C stream interface. The caller releases the stream.
  void Export(ArrowArrayStream* stream) const;

  // Those inserted, updated or deleted. Nullopt for a statement that writes no rows.
  std::optional<std::int64_t> ChangedRows() const;
  const std::vector<std::string>& Warnings() const;

 private:
  friend class Session;
  struct State;
  explicit Result(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

// Holds the current schema, the settings and the open transaction, which is rolled back with the session. One
// thread at a time, except for Cancel.
class Session {
 public:
  explicit Session(const Lake& lake);
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // Runs the statements of `script`, and stops at the first that fails. Outside BEGIN each is a commit of its
  // own. Each `?` stands for the next of `parameters`.
  Result Execute(std::string_view script, const std::vector<Parameter>& parameters = {});
  // The same, with the rows of an Arrow stream under the name `name`. Takes over the stream.
  Result Execute(std::string_view script, const std::vector<Parameter>& parameters, const std::string& name,
                 ArrowArrayStream* rows);

  // Makes a running Execute throw kCancelled and commit nothing more.
  void Cancel();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lochan
