#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "commands/ddl/ddl.h"
#include "sql/parser.h"
#include "table/transaction.h"

namespace lochan::commands {
namespace {

// Queries could not reach tables in these.
constexpr std::array<std::string_view, 3> kReservedNames = {sql::kCatalogName, "information_schema",
                                                            "pg_catalog"};

}  // namespace

bool CreateNamespaceIfAbsent(Context& context, const std::string& name, const Properties& properties) {
  context.resolver.Require(Privilege::kCreate);
  if (name.starts_with('#') || std::ranges::find(kReservedNames, ToLower(name)) != kReservedNames.end()) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("the schema name {} is reserved", DisplayName(name)), .next = "choose another"});
  }
  if (context.catalog.FindNamespace(name)) return false;
  if (context.resolver.GetTransaction() != nullptr)
    throw NotInTransaction(fmt::format("making the schema {}", DisplayName(name)));
  try {
    context.catalog.CreateNamespace(name, properties);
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
  if (drop.if_exists && !context.catalog.FindNamespace(context.resolver.QualifyNamespace(drop.name))) return;
  const std::string name = context.resolver.ResolveNamespace(drop.name);
  if (!EqualsIgnoreCase(name, drop.name.parts.back())) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is the catalog, not a schema", drop.name.parts.back())});
  }
  if (drop.cascade && name != kDefaultNamespace) {
    for (const CatalogEntry& entry : context.catalog.List(name)) context.catalog.Drop(entry.name);
  }
  context.catalog.DropNamespace(name);
  if (name == context.resolver.CurrentNamespace())
    context.resolver.UseNamespace(std::string(kDefaultNamespace));
  context.sink.Outcome(fmt::format("dropped schema {}", DisplayName(name)));
}

}  // namespace lochan::commands
