#include "commands/ddl/attachments.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "commands/ddl/ddl.h"
#include "commands/listing.h"
#include "sql/parser.h"

namespace lochan::commands {

void Run(Context& context, const sql::Attach& attach) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("attaching a catalog");
  CheckNamespaceName(attach.name);
  const auto is_namesake = [&](const Attachment& other) { return EqualsIgnoreCase(other.name, attach.name); };
  if (attach.if_not_exists && std::ranges::any_of(context.catalog.Attachments(), is_namesake)) return;
  Attachment attachment{.name = attach.name, .address = attach.address, .options = attach.options};
  if (const auto type = attachment.options.extract("type")) attachment.type = ToLower(type.mapped());
  if (attachment.options.contains("read_only"))
    attachment.options["read_only"] = ToLower(attachment.Option("read_only"));
  context.catalog.Attach(attachment);
  context.sink.Outcome("attached " + DisplayName(attach.name));
}

void Run(Context& context, const sql::Detach& detach) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin("detaching a catalog");
  if (context.catalog.Detach(detach.name)) {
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
