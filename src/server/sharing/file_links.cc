#include "server/sharing/file_links.h"

#include <fmt/format.h>

#include <algorithm>

#include "server/sharing/routes.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

constexpr std::string_view kPurpose = "file";
// Stands for the table's folder, which a recipient need not know.
constexpr std::string_view kOwnFolderMark = "./";

enum LinkField : std::uint8_t { kTokenId, kShare, kAlias, kUuid, kExpiry, kHistory, kLocation, kLinkFields };

bool IsKept(commands::SharedVersions versions, const ChangeFiles::Start& start) {
  try {
    const VersionInfo* version = versions.Describe(start.number);
    return version != nullptr && version->id == start.id && !version->is_vacuumed;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kNotFound) throw;
    return false;
  }
}

// Scratch files must not outlast the history that they tell, which an ERASE may have taken.
void RequireFile(const ShareCall& call, GrantedTable& table, const std::string& location) {
  ChangeFiles& change_files = call.State().change_files;
  const std::shared_ptr<const ChangeFiles::Batch> batch = change_files.Find(location);
  if (!batch) return table.files.Require(location);
  if (IsKept(call.VersionsOf(table), batch->start)) return;
  change_files.Delete(*batch);
  throw governance::Denied("the versions of those changes are no longer kept", "query the table again");
}

}  // namespace

FileLinks::FileLinks(const ShareCall& call, const GrantedTable& table, std::int64_t latest_ms)
    : endpoint_(call.Endpoint()),
      key_(call.Token().signing_key),
      folder_(table.files.GetTable().folder),
      uuid_(table.files.GetTable().uuid) {
  const std::int64_t now_ms = call.Lake().clock.NowMs();
  expires_ms_ =
      std::min({now_ms + call.State().site.options.shared_url_s * 1000, call.Token().expires_ms, latest_ms});
  fields_ = {call.Token().id, table.entry.share,           table.entry.Place().name,
             uuid_,           std::to_string(expires_ms_), table.entry.with_history ? "history" : ""};
  presigner_ =
      call.Lake().stores.PresignerFor(folder_, std::max<std::int64_t>((expires_ms_ - now_ms) / 1000, 1));
}

FileLink FileLinks::Of(const std::string& location) const {
  constexpr std::size_t kIdDigits = 32;
  FileLink link{.id = Digest(uuid_ + '\n' + location).substr(0, kIdDigits), .expires_ms = expires_ms_};
  if (presigner_ && IsWithin(location, folder_)) {
    link.url = presigner_(ParseAddress(location).value().key);
    return link;
  }
  Sealed fields = fields_;
  const bool is_inside = location.starts_with(folder_ + '/');
  fields.push_back(is_inside ? std::string(kOwnFolderMark) + location.substr(folder_.size() + 1) : location);
  const std::string seal = Seal(key_, kPurpose, fields);
  // Delta Kernel fetches a URL only if its query has a parameter that one of the clouds signs with.
  const std::size_t dot = seal.find('.');
  link.url = fmt::format("{}/files/{}?sp=r&sig={}", endpoint_, seal.substr(0, dot), seal.substr(dot + 1));
  return link;
}

HttpResponse ReadSharedFile(ShareCall& call) {
  const std::string signature = call.Text("sp") == "r" ? call.Text("sig").value_or("") : "";
  const Sealed fields = call.SignInBySeal(call.Names().at(0) + '.' + signature, kPurpose, kLinkFields);
  if (call.Lake().clock.NowMs() >= ParseInteger(fields[kExpiry]).value_or(0))
    throw governance::Denied("the URL has expired", "query the table again");
  GrantedTable table = call.RequireTable(fields[kShare], fields[kAlias]);
  const Subject& subject = table.files.GetTable();
  if (subject.uuid != fields[kUuid])
    throw governance::Denied("the table has been replaced", "query it again");
  if (!fields[kHistory].empty()) call.RequireHistory(table);
  std::string location = fields[kLocation];
  if (location.starts_with(kOwnFolderMark)) location = subject.folder + location.substr(1);
  RequireFile(call, table, location);

  Stores& stores = call.Lake().stores;
  const std::optional<ObjectInfo> file = stores.Stat(location);
  if (!file) throw Error(ErrorCode::kNotFound, {.what = "the file is gone", .next = "query the table again"});
  // A reader asks for one file in many ranges.
  LruCache<bool>& audited = call.State().audited_urls;
  if (audited.Find(signature)) call.NoteRepeat();
  audited.Insert(signature, std::make_shared<const bool>(true), signature.size());
  const std::shared_ptr<ObjectReader> reader = stores.OpenReaderOfSize(location, file->size_bytes);
  const auto read = [reader](std::size_t offset, std::span<char> buffer) {
    reader->ReadAt(static_cast<std::int64_t>(offset), buffer);
  };
  return {.headers = {{"X-Content-Type-Options", "nosniff"}},
          .content_type = "application/octet-stream",
          .ranged = RangedBody{static_cast<std::size_t>(file->size_bytes), read}};
}

}  // namespace lochan::server
