// The routes of the Delta Sharing protocol. Thread-safe.
#pragma once

#include <memory>
#include <string_view>

#include "server/http.h"
#include "server/site.h"

namespace lochan::server {

struct SharingState;

class SharingService {
 public:
  explicit SharingService(Site& site);
  ~SharingService();

  static bool Takes(std::string_view path);
  // It does not throw.
  HttpResponse Answer(const HttpRequest& request, Visit& visit);
  // Deletes the scratch files whose URLs have expired.
  void Tidy();

 private:
  const std::unique_ptr<SharingState> state_;
};

}  // namespace lochan::server
