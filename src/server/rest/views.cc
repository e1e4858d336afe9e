// The routes of views. A view's query runs with its owner's rights when Lochan reads it, so only an admin may
// say where its file lies: whoever can write there could make it anybody's.
#include <fmt/format.h>

#include "formats/iceberg/metadata_codecs.h"
#include "formats/iceberg/view_updates.h"
#include "server/rest/routes.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

using governance::Steward;

HttpResponse Loaded(const Call& call, const std::string& file) {
  return {.body = fmt::format(R"({{"metadata-location":{},"metadata":{},"config":{{}}}})", Quoted(file),
                              iceberg::UnpackMetadata(call.Lake().stores.Read(file)))};
}

HttpResponse Load(Call& call, const TableName& name) {
  const Subject view = call.Require(name, EntryKind::kView);
  call.Warden().Require(governance::Right::kSelect, view);
  if (view.entry.pointer.empty()) throw NoSuch(name, EntryKind::kView, " has no metadata file");
  return Loaded(call, view.entry.pointer);
}

void RequirePlace(const Call& call, const std::string& location, const std::string& own_folder) {
  if (location.empty() ||
      (!own_folder.empty() && CanonicalLocation(location) == CanonicalLocation(own_folder)))
    return;
  call.Warden().RequireAdmin("choosing a view's location");
  call.GetCatalog().RequireOutsideTables(NormalizeLocation(location));
}

void Apply(Call& call, iceberg::ViewMetadata& view, const std::function<void(const Json&)>& apply) {
  try {
    call.ReadingBody(apply);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kInvalid) throw;
    throw Refusal(400, "IllegalArgumentException", error.Text().what);
  }
  const auto folder = view.current.properties.find("write.metadata.path");
  if (folder == view.current.properties.end()) return;
  call.Warden().RequireAdmin("choosing a view's location");
  view.next_folder = folder->second;
}

}  // namespace

HttpResponse ListViews(Call& call) { return ListEntries(call, &CatalogEntry::IsView); }

HttpResponse CreateView(Call& call) {
  const TableName name = call.RequireFree(NameInBody(call), EntryKind::kView);
  const std::string location = call.ReadingBody([](const Json& body) { return body.TextOf("location"); });
  RequirePlace(call, location, "");
  const std::string uuid = call.Lake().ids.NewUuid();
  call.Keep([&](const Steward& steward) { steward.Claim(uuid); });
  return Loaded(call, call.Entries().AddViewFile(name, [&](iceberg::ViewMetadata& view) {
    view.uuid = uuid;
    if (!location.empty()) view.location = location;
    Apply(call, view, [&](const Json& body) { iceberg::ApplyViewCreation(view, body); });
  }));
}

HttpResponse LoadView(Call& call) { return Load(call, call.PathName()); }
HttpResponse LoadNamedView(Call& call) { return Load(call, NameInBody(call)); }

HttpResponse ViewExists(Call& call) {
  call.Require(call.PathName(), EntryKind::kView);
  return NoContent();
}

HttpResponse ReplaceView(Call& call) {
  const Subject subject = call.Require(call.PathName(), EntryKind::kView);
  call.Warden().RequireOwner(subject);
  call.ReadingBody([&](const Json& body) {
    for (const Json& update : body.At("updates").Items())
      RequirePlace(call, update.TextOf("location"), subject.folder);
  });
  call.Keep([&](const Steward& steward) { steward.TakeOverView(subject); });
  return Loaded(call, call.Entries().EditViewFile(subject.entry.name, [&](iceberg::ViewMetadata& view) {
    if (view.uuid != subject.uuid) throw NoSuch(subject.entry.name, EntryKind::kView);
    Apply(call, view,
          [&](const Json& body) { iceberg::ApplyViewCommit(view, body, call.Lake().clock.NowMs()); });
  }));
}

HttpResponse RegisterView(Call& call) {
  const TableName name = call.RequireFree(NameInBody(call), EntryKind::kView);
  call.Warden().RequireAdmin("registering a view");
  const std::string file =
      call.ReadingBody([](const Json& body) { return body.At("metadata-location").Text(); });
  if (!call.Lake().stores.Stat(file)) throw Refusal(404, "NotFoundException", "there is no file " + file);
  call.GetCatalog().RegisterView(name, file);
  return Load(call, name);
}

HttpResponse DropView(Call& call) {
  const Subject view = call.RequireToDrop(EntryKind::kView);
  const TableName& name = view.entry.name;
  call.Keep([&](const Steward& steward) { steward.Dropping(name, [&] { call.GetCatalog().Drop(name); }); });
  return NoContent();
}

HttpResponse RenameView(Call& call) { return RenameEntry(call, EntryKind::kView); }

}  // namespace lochan::server
