// Carries the Azure SDK's requests. Its own transport has no limit on stalls, and after a broken connection
// sends a request again without its body, and waits a minute for the answer.
#pragma once

#include <azure/core/http/transport.hpp>
#include <memory>
#include <string>

namespace lochan::azure {

// It throws as storage/bucket.h says. A download that breaks off is shorter than its Content-Length.
std::shared_ptr<Azure::Core::Http::HttpTransport> MakeTransport(const std::string& ca_file);

}  // namespace lochan::azure
