#include "server/telemetry.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cstdio>
#include <nlohmann/json.hpp>

namespace lochan::server {
namespace {

void Write(std::string_view level, const nlohmann::ordered_json& facts) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  nlohmann::ordered_json entry = {{"time", fmt::format("{:%FT%T}Z", now)}, {"level", level}};
  entry.update(facts);
  const std::string line = entry.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  std::fputs(line.c_str(), stderr);
}

}  // namespace

void Log(std::string_view level, std::string_view message) { Write(level, {{"message", message}}); }

void Telemetry::Finish(const Visit& visit) {
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - visit.start).count();
  nlohmann::ordered_json facts = {{"route", visit.route},
                                  {"status", visit.status},
                                  {"duration_us", static_cast<std::int64_t>(seconds * 1e6)}};
  if (!visit.user.empty()) facts["user"] = visit.user;
  if (!visit.peer.empty()) facts["peer"] = visit.peer;
  if (!visit.error.empty()) facts["error"] = visit.error;
  Write(visit.error.empty() ? "info" : "error", facts);

  const std::scoped_lock lock(mutex_);
  Route& route = routes_[visit.route];
  ++route.by_status[visit.status];
  ++route.count;
  route.total_s += seconds;
  for (std::size_t i = 0; i < kBucketsS.size(); ++i)
    route.at_most.at(i) += seconds <= kBucketsS.at(i) ? 1 : 0;
}

std::string Telemetry::Metrics(std::size_t running_queries) {
  std::string counts =
      "# HELP lochan_requests_total Requests answered.\n# TYPE lochan_requests_total counter\n";
  std::string times =
      "# HELP lochan_request_seconds Time to answer.\n# TYPE lochan_request_seconds histogram\n";
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, route] : routes_) {
    for (const auto& [status, count] : route.by_status)
      counts += fmt::format("lochan_requests_total{{route=\"{}\",status=\"{}\"}} {}\n", name, status, count);
    for (std::size_t i = 0; i < kBucketsS.size(); ++i) {
      times += fmt::format("lochan_request_seconds_bucket{{route=\"{}\",le=\"{}\"}} {}\n", name,
                           kBucketsS.at(i), route.at_most.at(i));
    }
    times += fmt::format(
        "lochan_request_seconds_bucket{{route=\"{0}\",le=\"+Inf\"}} {1}\n"
        "lochan_request_seconds_sum{{route=\"{0}\"}} {2}\nlochan_request_seconds_count{{route=\"{0}\"}} "
        "{1}\n",
        name, route.count, route.total_s);
  }
  return fmt::format(
      "{}{}# HELP lochan_running_queries Statements that run, or whose rows wait.\n"
      "# TYPE lochan_running_queries gauge\nlochan_running_queries {}\n",
      counts, times, running_queries);
}

}  // namespace lochan::server
