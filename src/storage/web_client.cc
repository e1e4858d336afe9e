#include "storage/web_client.h"

#include "base/module.h"
#include "storage/stores.h"

namespace lochan {

std::unique_ptr<WebClient> NewWebClient() {
  return std::unique_ptr<WebClient>(
      reinterpret_cast<OpenWebClient*>(FindInModule("web", "LochanOpenWebClient"))(FindCaFile()));
}

}  // namespace lochan
