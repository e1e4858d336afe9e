#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "commands/access/access.h"
#include "commands/ddl/ddl.h"
#include "sql/parser.h"
#include "table/transaction.h"

namespace lochan::commands {
namespace {

// Queries could not reach tables in these.
constexpr std::array<std::string_view, 3> kReservedNames = {sql::kCatalogName, "information_schema",
                                                            "pg_catalog"};

// Those further down sort later, and go first.
void Empty(Catalog& catalog, const governance::Steward& steward, const std::string& space) {
  const std::vector<std::string> all = catalog.ListNamespacesBeside(space);
  for (const std::string& other : std::views::reverse(all)) {
    if (!IsAtOrBelow(other, space)) continue;
    for (const CatalogEntry& entry : catalog.List(other))
      steward.Dropping(entry.name, [&] { catalog.Drop(entry.name); });
    if (other != space) steward.DropNamespace(other);
  }
}

}  // namespace

void CheckNamespaceName(const std::string& name) {
  if (!name.starts_with('#') && std::ranges::count(kReservedNames, ToLower(name)) == 0) return;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("the schema name {} is reserved", DisplayName(name)),
                                    .next = "choose another"});
}

bool CreateNamespaceIfAbsent(Context& context, const std::string& name, const Properties& properties) {
  context.resolver.Require(Privilege::kCreate);
  CheckNamespaceName(name);
  context.gate.NoteObject(DisplayName(name));
  if (context.resolver.FindNamespace(name)) return false;
  if (context.resolver.GetTransaction() != nullptr)
    throw NotInTransaction(fmt::format("making the schema {}", DisplayName(name)));
  try {
    context.gate.Keep([&](const governance::Steward& steward) { steward.CreateNamespace(name, properties); });
    return true;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kAlreadyExists) throw;
    return false;
  }
}

void Run(Context& context, const sql::CreateSchema& create) {
  // A lone name is the schema's own, even if it is the catalog's too.
  const std::string name =
      create.name.parts.size() == 1 ? create.name.parts[0] : context.resolver.QualifyNamespace(create.name);
  if (CreateNamespaceIfAbsent(context, name, create.properties)) {
    context.sink.Outcome(fmt::format("created schema {}", DisplayName(name)));
  } else if (!create.if_not_exists) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("schema {} already exists", DisplayName(name)),
                 .next = "add IF NOT EXISTS to keep it"});
  }
}

void Run(Context& context, const sql::DropSchema& drop) {
  context.resolver.Require(Privilege::kModify);
  if (drop.if_exists && !context.resolver.FindNamespace(context.resolver.QualifyNamespace(drop.name))) return;
  const std::string name = context.resolver.ResolveNamespace(drop.name);
  if (drop.name.parts.size() == 1 && !EqualsIgnoreCase(name, drop.name.parts[0])) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is the catalog, not a schema", drop.name.parts.back())});
  }
  for (const Attachment& attachment : context.catalog.Attachments()) {
    if (attachment.name == name)
      throw Error(ErrorCode::kInvalid,
                  {.what = DisplayName(name) + " is an attached catalog", .next = "use DETACH"});
  }
  context.gate.NoteObject(DisplayName(name));
  context.gate.Own().RequireOwner(name);
  DropWithFunctions(context, drop, name, [&] {
    context.gate.Keep([&](const governance::Steward& steward) {
      if (drop.cascade && name != kDefaultNamespace) Empty(context.catalog, steward, name);
      steward.DropNamespace(name);
    });
  });
  if (name == context.resolver.CurrentNamespace())
    context.resolver.UseNamespace(std::string(kDefaultNamespace));
  context.sink.Outcome(fmt::format("dropped schema {}", DisplayName(name)));
}

}  // namespace lochan::commands
