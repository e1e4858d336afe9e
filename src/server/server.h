// `lochan serve`: a lake behind the Iceberg REST protocol and Flight SQL.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lochan/lochan.h"
#include "server/options.h"

namespace lochan::server {

// It serves from when it is made. Destroying it takes no more requests, waits for those that are running, and
// writes the rest of the audit log.
class Server {
 public:
  Server(const LakeOptions& lake, const ServeOptions& options);
  ~Server();

  // With the ports that were chosen.
  const ServeOptions& Options() const;
  // For the lake's owner, if the lake has never been served. Nobody can be told it again.
  const std::optional<std::string>& FirstToken() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string ConsoleUrl(const ServeOptions& options);
std::string CatalogUrl(const ServeOptions& options);
std::string SharingUrl(const ServeOptions& options);
// Empty if there is no such listener.
std::string FlightUrl(const ServeOptions& options);

// What to paste into spark, trino, flink, pyiceberg or duckdb. Empty for any other client.
std::string ClientSettings(const std::string& client, const ServeOptions& options,
                           const std::string& warehouse);

}  // namespace lochan::server
