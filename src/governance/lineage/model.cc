#include "governance/lineage/model.h"

#include "base/secrets.h"
#include "base/text.h"
#include "storage/location.h"

namespace lochan::governance {
namespace {

// A card's key and name may each be an id.
constexpr std::size_t kMaxIdBytes = 600;

Dataset Outside(Dataset::Kind kind, const std::string& identity, std::string name) {
  std::string id = PercentEncode(identity, "/:");
  if (id.size() > kMaxIdBytes) id = Digest(identity);
  return {.kind = kind, .id = '@' + id, .name = TableName{"", std::move(name)}};
}

std::string WithoutSecrets(std::string uri) {
  const std::size_t host = uri.find("://") + 3;
  uri.erase(std::min(uri.find_first_of("?;"), uri.size()));
  const std::size_t at = uri.rfind('@', uri.find('/', host));
  if (at != std::string::npos && at >= host) uri.erase(host, at + 1 - host);
  return uri;
}

bool IsStored(const std::string& address) {
  return address.starts_with('/') || address.starts_with("file:") || IsRemote(address);
}

}  // namespace

Dataset DatasetOf(const Subject& subject) {
  if (subject.is_attached || subject.uuid.empty()) {
    const std::string label = subject.entry.name.ToString();
    return Outside(Dataset::Kind::kExternal, ToLower(label), label);
  }
  if (subject.entry.IsView()) return {Dataset::Kind::kView, subject.uuid, subject.entry.name};
  return {Dataset::Kind::kTable, subject.uuid, subject.entry.name, subject.folder};
}

Dataset DatasetAt(const std::string& address) {
  using enum Dataset::Kind;
  if (IsStored(address)) return Outside(kFile, CanonicalLocation(address), NormalizeLocation(address));
  const std::string name = address.find("://") == std::string::npos ? address : WithoutSecrets(address);
  const bool is_queue = name.starts_with("kafka") || name.starts_with("amqp");
  return Outside(name.starts_with("http") ? kFile : is_queue ? kStream : kExternal, name, name);
}

std::optional<Subject> FindTableAt(Catalog& catalog, const std::string& location) {
  if (!IsStored(location)) return std::nullopt;
  const std::string folder = NormalizeLocation(location);
  for (const CatalogEntry& entry : catalog.EntriesAround(folder).value_or(std::vector<CatalogEntry>())) {
    std::optional<Subject> subject = entry.IsView() ? std::nullopt : catalog.Examine(entry.name);
    if (subject && IsWithin(folder, subject->folder)) return subject;
  }
  return std::nullopt;
}

Dataset ExposureNamed(const std::string& name) {
  return Outside(Dataset::Kind::kExposure, "exposure:" + ToLower(name), name);
}

}  // namespace lochan::governance
