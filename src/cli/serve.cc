#include "cli/serve.h"

#include <fmt/format.h>

#include <csignal>

#include "server/server.h"
#include "server/telemetry.h"

namespace lochan::cli {

void RunServe(const ServeCommand& command, Output& out) {
  // Before any thread starts, so that none but this one gets them.
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);

  const server::Server server(command.lake, command.options);
  if (const auto& token = server.FirstToken())
    out.Write(fmt::format("Admin token, shown only now: {}\n", *token));
  out.Write(fmt::format("Web console: {}\n", server::ConsoleUrl(server.Options())));
  out.Write(fmt::format("Delta Sharing: {}\n", server::SharingUrl(server.Options())));
  if (const std::string url = server::FlightUrl(server.Options()); !url.empty())
    out.Write(fmt::format("Flight SQL: {}\n", url));
  out.Write(fmt::format("Iceberg REST catalog: {}\n", server::CatalogUrl(server.Options())));
  out.Flush();

  int signal = 0;
  sigwait(&stops, &signal);
  server::Log("info", "stopping, once the running requests have finished");
  // A second signal does not wait for them.
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
}

}  // namespace lochan::cli
