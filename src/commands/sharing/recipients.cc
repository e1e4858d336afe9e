// Recipients' tokens, and the profile files that carry them.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/utf8.h"
#include "commands/listing.h"
#include "commands/sharing/sharing.h"
#include "formats/delta/json_writer.h"
#include "storage/local_store.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan::commands {
namespace {

using governance::Filed;
using governance::Recipient;
using governance::RecipientToken;

// A file that none but its owner could ever read, and that appears whole.
class ProfileFile {
 public:
  explicit ProfileFile(std::string path)
      : path_(std::move(path)),
        passing_(JoinLocation(ParentFolder(path_), std::string(kTemporaryPrefix) + "XXXXXX")) {
    if (std::filesystem::is_directory(path_))
      throw Error(ErrorCode::kInvalid, {.what = "PROFILE names a folder, not a file", .where = path_});
    MakeLocalFolder(std::string(ParentFolder(path_)));
    descriptor_ = mkstemp(passing_.data());
    Check(descriptor_ >= 0);
  }
  ProfileFile(const ProfileFile&) = delete;
  ProfileFile& operator=(const ProfileFile&) = delete;
  ~ProfileFile() {
    close(descriptor_);
    unlink(passing_.c_str());
  }

  void Write(const std::string& text) const {
    Check(write(descriptor_, text.data(), text.size()) == std::ssize(text) && fsync(descriptor_) == 0);
  }
  void Publish() const { Check(rename(passing_.c_str(), path_.c_str()) == 0); }

 private:
  void Check(bool has_worked) const {
    if (has_worked) return;
    throw Error(
        ErrorCode::kIo,
        {.what = "cannot write the profile: " + std::generic_category().message(errno), .where = path_});
  }

  const std::string path_;
  std::string passing_;
  int descriptor_ = -1;
};

std::string ProfileText(const std::string& endpoint, const std::string& token, std::int64_t expires_ms) {
  delta::JsonWriter json;
  json.Integer("shareCredentialsVersion", 1);
  json.Text("endpoint", endpoint);
  json.Text("bearerToken", token);
  json.Text("expirationTime", ToText(expires_ms * 1000, {TypeKind::kTimestampTz}));
  return json.Finish();
}

std::string ProfilePath(Context& context, const std::string& given) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireFiles(governance::Right::kWriteFiles, given);
  const std::string path = NormalizeLocation(given);
  if (IsRemote(path)) {
    throw Error(ErrorCode::kInvalid, {.what = "a profile holds a secret, so it is written only to the disk",
                                      .next = "give a local path, or leave PROFILE out to see its text"});
  }
  context.catalog.RequireOutsideTables(path);
  return path;
}

// `prepare` gives the recipient, or nullopt if there is nothing to do.
void IssueRecipientToken(Context& context, const sql::TokenTerms& terms,
                         const std::function<std::optional<Recipient>(Drawers&)>& prepare) {
  const std::string path = terms.profile ? ProfilePath(context, *terms.profile) : "";
  const std::int64_t expires_ms =
      context.services.clock.NowMs() + terms.life_ms.value_or(governance::kUsualTokenLifeMs);
  std::optional<ProfileFile> file;
  std::string token;
  std::string profile;
  EditSharing(context, [&](Drawers& drawers) {
    std::optional<Recipient> recipient = prepare(drawers);
    if (!recipient) return;
    if (terms.endpoint) recipient->endpoint = CheckedEndpoint(*terms.endpoint);
    if (terms.profile && recipient->endpoint.empty()) {
      throw Error(ErrorCode::kInvalid, {.what = "a profile must say where the recipient finds the server",
                                        .next = "add ENDPOINT 'https://host/delta-sharing'"});
    }
    Filed<Recipient>::Put(drawers, *recipient);
    token = governance::AddRecipientToken(drawers, recipient->name, expires_ms);
    if (!recipient->endpoint.empty()) profile = ProfileText(recipient->endpoint, token, expires_ms);
    if (terms.profile) file.emplace(path).Write(profile + '\n');
  });
  if (token.empty()) return;
  if (file) {
    file->Publish();
    return context.sink.Outcome(
        fmt::format("wrote {}, whose token expires at {}", *terms.profile, InstantText(expires_ms)));
  }
  using enum TypeKind;
  const engine::ListedRelation shown =
      Listing({Column("token", kString), Column("expires_at", kTimestampTz), Column("profile", kString)},
              {Row{Cell{token}, InstantCell(expires_ms), NullIfEmpty(profile)}});
  context.engine.Query("SELECT * FROM " + context.engine.Lend(shown), context.sink);
}

}  // namespace

std::string CheckedEndpoint(std::string endpoint) {
  endpoint.erase(endpoint.find_last_not_of('/') + 1);
  const auto is_banned = [](unsigned char c) { return c <= ' ' || c == '?' || c == '#' || c == '@'; };
  if (IsWebAddress(endpoint) && IsUtf8(endpoint) && std::ranges::none_of(endpoint, is_banned))
    return endpoint;
  throw Error(ErrorCode::kInvalid, {.what = "the ENDPOINT is no web address, or holds a space, ?, # or @",
                                    .next = "write it as 'https://host/delta-sharing'"});
}

void Run(Context& context, const sql::CreateRecipient& create) {
  context.gate.Own().RequireAdmin("making a recipient");
  CheckSharingName(create.name, "recipient");
  IssueRecipientToken(context, create.terms, [&](Drawers& drawers) -> std::optional<Recipient> {
    if (!Filed<Recipient>::Find(drawers, create.name))
      return Recipient{create.name, context.gate.Own().User(), create.comment, "",
                       context.services.clock.NowMs()};
    if (create.if_not_exists) return std::nullopt;
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("recipient {} already exists", DisplayName(create.name)),
                 .next = "ALTER RECIPIENT ... ROTATE TOKEN gives it a new token"});
  });
}

// No token's life grows, and those that have ended go.
void Run(Context& context, const sql::RotateToken& rotate) {
  const std::int64_t now_ms = context.services.clock.NowMs();
  IssueRecipientToken(context, rotate.terms, [&](Drawers& drawers) {
    Recipient recipient = RequireRecipient(context, drawers, rotate.recipient);
    for (RecipientToken& old : Filed<RecipientToken>::All(drawers)) {
      if (old.recipient != recipient.name) continue;
      old.expires_ms = std::min(old.expires_ms, now_ms + rotate.terms.old_life_ms);
      (old.expires_ms > now_ms ? Filed<RecipientToken>::Put : Filed<RecipientToken>::Remove)(drawers, old);
    }
    return recipient;
  });
}

}  // namespace lochan::commands
