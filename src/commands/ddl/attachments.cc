#include "commands/ddl/attachments.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "catalog/foreign/share/profile.h"
#include "commands/ddl/ddl.h"
#include "commands/listing.h"
#include "sql/parser.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan::commands {
namespace {

constexpr std::int64_t kMaxProfileBytes = 1 << 20;

// The credential that holds the secret of an attachment's profile, and goes with it.
std::string ProfileCredential(const std::string& attachment) { return "profile of " + ToLower(attachment); }

// What the user typed is not quoted, in case it is the profile's text.
share::Profile ProfileAt(Context& context, const std::string& path) {
  const std::string location = NormalizeLocation(path);
  const std::optional<ObjectInfo> file =
      path.find('{') == std::string::npos ? context.services.store.Stat(location) : std::nullopt;
  if (!file || file->size_bytes > kMaxProfileBytes) {
    throw Error(ErrorCode::kNotFound,
                {.what = "there is no profile at that path",
                 .next = "give the file that the provider sent, or an endpoint and a CREDENTIAL"});
  }
  return share::ReadProfile(context.services.store.Read(location), context.services.clock.NowMs());
}

void AttachByProfile(Context& context, Attachment attachment) {
  if (attachment.options.contains("credential"))
    throw Error(ErrorCode::kInvalid, {.what = "a profile has its own secret, so it takes no CREDENTIAL"});
  share::Profile profile = ProfileAt(context, attachment.address);
  attachment.address = profile.endpoint;
  attachment.options["credential"] = profile.credential.name = ProfileCredential(attachment.name);
  context.catalog.PutCredential(profile.credential, OnExisting::kReplace);
  try {
    context.catalog.Attach(attachment);
  } catch (const Error&) {
    context.catalog.DropCredential(profile.credential.name);
    throw;
  }
}

}  // namespace

void Run(Context& context, const sql::Attach& attach) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("attaching a catalog");
  CheckNamespaceName(attach.name);
  const auto is_namesake = [&](const Attachment& other) { return EqualsIgnoreCase(other.name, attach.name); };
  const bool is_taken = std::ranges::any_of(context.catalog.Attachments(), is_namesake);
  if (attach.if_not_exists && is_taken) return;
  Attachment attachment{.name = attach.name, .address = attach.address, .options = attach.options};
  if (const auto type = attachment.options.extract("type")) attachment.type = ToLower(type.mapped());
  if (attachment.options.contains("read_only"))
    attachment.options["read_only"] = ToLower(attachment.Option("read_only"));
  if (attachment.type != "share" || IsWebAddress(attachment.address)) {
    context.catalog.Attach(attachment);
  } else if (is_taken) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("{} is attached already", DisplayName(attach.name)),
                 .next = "to use a new profile, DETACH it first"});
  } else {
    AttachByProfile(context, attachment);
  }
  context.sink.Outcome("attached " + DisplayName(attach.name));
}

void Run(Context& context, const sql::Detach& detach) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin("detaching a catalog");
  if (context.catalog.Detach(detach.name)) {
    context.catalog.DropCredential(ProfileCredential(detach.name));
    context.gate.Keep([&](const governance::Steward& steward) { steward.ForgetNamespacesOf(detach.name); });
    return context.sink.Outcome("detached " + DisplayName(detach.name));
  }
  if (detach.if_exists) return;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("no catalog is attached as {}", DisplayName(detach.name)),
               .next = "SHOW CATALOGS lists those that are"});
}

engine::ListedRelation ListCatalogs(Context& context) {
  using enum TypeKind;
  const governance::Warden& warden = context.gate.Own();
  std::vector<Row> rows = {{{std::string(sql::kCatalogName)}, {}, {}, {}}};
  for (const Attachment& one : context.catalog.Attachments()) {
    if (warden.IsAdmin()) {
      rows.push_back({{one.name}, {one.type}, {one.address}, MapCell(one.options)});
    } else if (warden.SeesNamespace(one.name)) {
      rows.push_back({{one.name}, {one.type}, {}, {}});
    }
  }
  return Listing({Column("name", kString), Column("type", kString), Column("address", kString),
                  MapColumn("options", kString, kString)},
                 std::move(rows));
}

}  // namespace lochan::commands
