#include "server/rest/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "api/runner.h"
#include "base/amounts.h"
#include "base/text.h"
#include "server/request_text.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

constexpr char kLevelSeparator = '\x1F';
constexpr std::int64_t kUsualPageSize = 1000;

// Java's clients up to 1.11 send a space as a plus, and others may send a plus as it is.
std::string DecodeSegment(std::string_view text, const std::function<bool(const std::string&)>& exists) {
  std::string spaced = DecodeWithSpaces(text);
  const std::string plain = PercentDecode(text);
  return spaced == plain || exists(spaced) || !exists(plain) ? spaced : plain;
}

std::string_view WordFor(EntryKind kind) { return kind == EntryKind::kView ? "View" : "Table"; }

}  // namespace

Call::Call(Site& site, TableAnswers& answers, const HttpRequest& request, governance::Warden warden)
    : site_(site),
      answers_(answers),
      request_(request),
      warden_(std::move(warden)),
      parameters_(QueryOf(request)) {}

void Call::Keep(const std::function<void(const governance::Steward&)>& work) {
  work({Lake().governor, GetCatalog(), warden_});
  warden_ = {GetCatalog(), Lake().governor.Rules(), warden_.User()};
}

void Call::SetPath(std::string_view space, std::string_view name) {
  const auto is_namespace = [&](const std::string& text) {
    return GetCatalog().FindNamespace(Joined(SplitAt(text, kLevelSeparator))).has_value();
  };
  levels_ = SplitAt(DecodeSegment(space, is_namespace), kLevelSeparator);
  name_ = DecodeSegment(
      name, [&](const std::string& text) { return GetCatalog().Find({Joined(levels_), text}).has_value(); });
}

std::optional<std::string> Call::Parameter(const std::string& name) const {
  return parameters_.contains(name) ? std::optional(parameters_.at(name)) : std::nullopt;
}

std::string Call::RequireNamespace(const std::string& space) {
  const std::optional<std::string> stored = GetCatalog().FindNamespace(space);
  Note(DisplayName(stored.value_or(space)));
  if (stored && warden_.SeesNamespace(*stored)) return *stored;
  has_hidden_ |= stored.has_value();
  throw NoSuchNamespace(space);
}

TableName Call::RequireFree(const TableName& name, EntryKind kind) {
  Note(name.ToString());
  const std::optional<std::string> space = GetCatalog().FindNamespace(name.space);
  warden_.RequireCreate(space.value_or(name.space));
  if (!space) throw NoSuchNamespace(name.space);
  const std::optional<CatalogEntry> taken = GetCatalog().Find(name);
  if (!taken) return {*space, name.name};
  const EntryKind holder = taken->IsView() ? EntryKind::kView : EntryKind::kTable;
  throw Refusal(409, "AlreadyExistsException",
                fmt::format("{} {}already exists: {}.{}", WordFor(holder),
                            holder == kind ? "" : "with same name ", name.space, name.name));
}

std::optional<Subject> Call::Find(const TableName& name, EntryKind kind) {
  std::optional<Subject> subject = GetCatalog().Examine(name);
  Note((subject ? subject->entry.name : name).ToString());
  if (!subject || subject->entry.IsView() != (kind == EntryKind::kView)) return std::nullopt;
  if (warden_.Sees(*subject)) return subject;
  has_hidden_ = true;
  return std::nullopt;
}

Subject Call::Require(const TableName& name, EntryKind kind) {
  if (std::optional<Subject> subject = Find(name, kind)) return *std::move(subject);
  throw NoSuch(name, kind);
}

// The owner of its schema may drop one that no longer opens.
Subject Call::RequireToDrop(EntryKind kind) {
  try {
    Subject subject = Require(PathName(), kind);
    warden_.RequireOwner(subject);
    return subject;
  } catch (const Error& error) {
    const std::optional<CatalogEntry> entry = GetCatalog().Find(PathName());
    if (error.Code() != ErrorCode::kCorrupt || !entry || !warden_.Owns(entry->name.space)) throw;
    if (entry->IsView() != (kind == EntryKind::kView)) throw NoSuch(PathName(), kind);
    Note(entry->name.ToString());
    return {.entry = *entry, .uuid = {}, .folder = {}};
  }
}

void Call::RequireWhole(const Subject& table) const {
  const auto refuse = [&](std::string_view reason) {
    throw governance::Denied(fmt::format("{} {}, so its files are not handed to {}",
                                         table.entry.name.ToString(), reason, warden_.User()),
                             "query it through Flight SQL");
  };
  if (!warden_.Has(governance::Right::kSelect, table) && !warden_.GrantedColumns(table).empty())
    refuse("is granted only by column");
  warden_.Require(governance::Right::kSelect, table);
  if (!warden_.IsUnderPolicies(table)) return;
  try {
    api::Runner(site_.lake, site_.PrincipalOf(warden_.User(), "rest")).RequireWhole(table.entry.name);
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kDenied) throw;
    refuse("has a mask or a row filter");
  }
}

void Call::Audit(std::string_view action, int status) const {
  Lake().governor.Record({.user = warden_.User(),
                          .source = "rest",
                          .action = std::string(action),
                          .objects = fmt::to_string(fmt::join(objects_, ", ")),
                          .allowed = status != 403 && (status != 404 || !has_hidden_)});
}

// A token is the last item's text, so a page is right whatever has come or gone before it.
HttpResponse Call::Page(std::string_view key, const std::map<std::string, std::string>& items) const {
  const std::optional<std::string> token = Parameter("pageToken");
  const std::optional<std::string> asked = Parameter("pageSize");
  std::int64_t room = asked ? ParseInteger(*asked).value_or(0) : kUsualPageSize;
  if (room < 1) throw BadRequest("pageSize must be a whole number above 0");
  std::vector<std::string_view> page;
  std::string last;
  std::string next = "null";
  for (const auto& [text, json] : items) {
    if (token && ToHex(text) <= *token) continue;
    if (token && room-- == 0) {
      next = Quoted(ToHex(last));
      break;
    }
    page.emplace_back(json);
    last = text;
  }
  return {.body = fmt::format(R"({{"{}":[{}],"next-page-token":{}}})", key, fmt::join(page, ","), next)};
}

std::string Call::Joined(const Levels& levels) { return fmt::to_string(fmt::join(levels, ".")); }

Levels Call::LevelsIn(const Json& space) {
  Levels levels;
  for (const Json& level : space.Items()) levels.push_back(level.Text());
  return levels;
}

TableName Call::NameIn(const Json& identifier) {
  return {Joined(LevelsIn(identifier.At("namespace"))), identifier.At("name").Text()};
}

Refusal NoSuchNamespace(const std::string& space) {
  return {404, "NoSuchNamespaceException", "Namespace does not exist: " + space};
}

Refusal NoSuch(const TableName& name, EntryKind kind, const std::string& more) {
  return {404, fmt::format("NoSuch{}Exception", WordFor(kind)),
          fmt::format("{} does not exist: {}.{}{}", WordFor(kind), name.space, name.name, more)};
}

std::string TextMapJson(const Properties& properties) {
  iceberg::JsonObject json;
  for (const auto& [key, value] : properties) json.Raw(key, Quoted(value));
  return json.Finish();
}

}  // namespace lochan::server
