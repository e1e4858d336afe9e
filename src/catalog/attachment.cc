#include "catalog/attachment.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "lochan/error.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan {
namespace {

struct Kind {
  std::string_view type;
  std::string_view example;
  std::vector<std::string_view> options;
};

const Kind& KindOf(const std::string& type) {
  static const std::vector<Kind> kKinds = {
      {"rest", "https://host/iceberg", {"read_only", "credential", "warehouse", "signing_name"}},
      {"glue", "123456789012", {"read_only", "credential", "endpoint"}},
      {"hive", "thrift://host:9083", {"read_only"}},
      {"unity", "https://host", {"read_only", "credential", "catalog"}},
      {"share", "https://host/delta-sharing", {"read_only", "credential", "share"}},
  };
  const auto kind = std::ranges::find(kKinds, type, &Kind::type);
  if (kind != kKinds.end()) return *kind;
  throw Error(ErrorCode::kInvalid, {.what = "a catalog's TYPE must be REST, GLUE, HIVE, UNITY or SHARE"});
}

bool Fits(const std::string& type, const std::string& address) {
  if (type == "hive") return address.starts_with("thrift://");
  if (type == "glue" && address.find_first_not_of("0123456789") == std::string::npos) return true;
  return IsWebAddress(address);
}

}  // namespace

void Attachment::Check() const {
  const Kind& kind = KindOf(type);
  if ((address + Option("endpoint")).find_first_of("?@") != std::string::npos) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a catalog's address is shown to others, so it cannot hold ? or @",
                 .next = "put a secret in a credential, and name that with CREDENTIAL"});
  }
  if (!Fits(type, address)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("that is no address of a {} catalog", ToUpper(type)),
                 .next = fmt::format("write it as '{}'", kind.example)});
  }
  for (const auto& [key, value] : options) {
    if (std::ranges::count(kind.options, key) == 0) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("one of the options is not for {} catalogs", ToUpper(type)),
                   .next = "they take " + ToUpper(fmt::to_string(fmt::join(kind.options, ", ")))});
    }
    if (key == "read_only" && value != "true" && value != "false")
      throw Error(ErrorCode::kInvalid, {.what = "READ_ONLY takes true, false or no value"});
  }
}

std::optional<Attachment> AttachmentIn(std::string_view uri) {
  const std::string address(uri.substr(0, uri.find('?')));
  Attachment attachment{.type = "rest", .address = address};
  if (address.starts_with("thrift://")) {
    attachment.type = "hive";
  } else if (address.starts_with("glue://")) {
    attachment = {.type = "glue", .address = address.substr(address.find("//") + 2)};
  } else if (address.starts_with("unity+")) {
    attachment = {.type = "unity", .address = address.substr(address.find('+') + 1)};
  } else if (!IsWebAddress(address)) {
    return std::nullopt;
  }
  for (const std::string& option : SplitAt(uri.substr(std::min(address.size() + 1, uri.size())), '&')) {
    const std::size_t equals = option.find('=');
    attachment.options[ToLower(option.substr(0, equals))] =
        equals == std::string::npos ? "true" : PercentDecode(option.substr(equals + 1));
  }
  attachment.Check();
  return attachment;
}

}  // namespace lochan
