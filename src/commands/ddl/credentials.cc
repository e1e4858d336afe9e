#include "commands/ddl/credentials.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "commands/listing.h"

namespace lochan::commands {

void Run(Context& context, const sql::CreateCredential& create) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("making a credential");
  const auto is_namesake = [&](const Credential& other) { return EqualsIgnoreCase(other.name, create.name); };
  if (create.if_exists == sql::IfExists::kSkip &&
      std::ranges::any_of(context.catalog.Credentials(), is_namesake))
    return;
  Credential credential{.name = create.name, .options = create.options};
  const auto take = [&](const char* key) {
    const auto option = credential.options.extract(key);
    return option ? option.mapped() : "";
  };
  credential.type = ToLower(take("type"));
  credential.scope = take("scope");
  context.catalog.PutCredential(
      credential, create.if_exists == sql::IfExists::kReplace ? OnExisting::kReplace : OnExisting::kFail);
  context.sink.Outcome("created credential " + DisplayName(create.name));
}

void Run(Context& context, const sql::DropCredential& drop) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin("dropping a credential");
  if (context.catalog.DropCredential(drop.name))
    return context.sink.Outcome("dropped credential " + DisplayName(drop.name));
  if (drop.if_exists) return;
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("credential {} does not exist", DisplayName(drop.name)),
               .next = "SHOW CREDENTIALS lists those that do"});
}

engine::ListedRelation ListCredentials(Context& context) {
  using enum TypeKind;
  context.gate.Own().RequireAdmin("listing credentials");
  std::vector<Row> rows;
  for (const Credential& credential : context.catalog.Credentials())
    rows.push_back({{credential.name},
                    {credential.type},
                    NullIfEmpty(credential.scope),
                    MapCell(credential.ShownOptions())});
  return Listing({Column("name", kString), Column("type", kString), Column("scope", kString),
                  MapColumn("options", kString, kString)},
                 std::move(rows));
}

}  // namespace lochan::commands
