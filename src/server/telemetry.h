// The server's log, a JSON object to a line of standard error, and its metrics. Thread-safe.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace lochan::server {

// No part of it holds a token, a secret or a statement's text.
struct Visit {
  std::string route = "unknown";
  int status = 0;
  std::string user = {};
  std::string peer = {};
  std::string error = {};  // Of a failure that is the server's own.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

void Log(std::string_view level, std::string_view message);

class Telemetry {
 public:
  // Logs and counts it.
  void Finish(const Visit& visit);
  // In Prometheus's text format.
  std::string Metrics(std::size_t running_queries);

 private:
  static constexpr std::array kBucketsS = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 60.0};

  struct Route {
    std::map<int, std::int64_t> by_status;
    std::array<std::int64_t, kBucketsS.size()> at_most = {};
    std::int64_t count = 0;
    double total_s = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Route> routes_;
};

}  // namespace lochan::server
