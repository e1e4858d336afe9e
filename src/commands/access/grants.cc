// GRANT, REVOKE and OWNER TO.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "commands/access/access.h"
#include "commands/rows/columns.h"
#include "commands/table_write.h"
#include "sql/parser.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan::commands {
namespace {

using governance::ColumnKey;
using governance::Grant;
using governance::Right;
using governance::Rulebook;
using Kind = governance::Securable::Kind;

std::vector<Right> RightsOn(const Secured& on) {
  using enum Right;
  if (on.securable.kind == Kind::kLocation) return {kReadFiles, kWriteFiles};
  if (!on.subject) return {kSelect, kModify, kCreate};
  return on.subject->entry.IsView() ? std::vector{kSelect} : std::vector{kSelect, kModify};
}

class GrantChange {
 public:
  GrantChange(Context& context, const sql::GrantRights& statement)
      : statement_(statement), on_(ResolveSecured(context, statement.on, Privilege::kOwn)) {
    for (const sql::NamedRight& named : statement.rights) {
      if (!named.columns.empty()) {
        AddColumns(context, named.columns);
      } else if (named.name == "ALL") {
        for (const Right right : RightsOn(on_)) Add(right);
      } else if (named.name == "USAGE") {
        context.sink.Warning("the use of a schema or the catalog takes no grant: one on a table is enough");
      } else {
        Add(governance::RightNamed(named.name).value());
      }
    }
  }

  const Secured& On() const { return on_; }

  // Returns how many grants came or went.
  std::size_t Apply(Rulebook& rules) const {
    std::vector<Grant>& grants = rules.terms[on_.securable].grants;
    std::size_t count = 0;
    for (const sql::Party& grantee : statement_.grantees) {
      RequireParty(rules, grantee);
      for (Grant wanted : wanted_) {
        wanted.grantee = grantee.name;
        const auto matches = [&](const Grant& grant) { return Matches(wanted, grant); };
        if (statement_.revokes) {
          count += std::erase_if(grants, matches);
        } else if (std::ranges::none_of(grants, matches)) {
          grants.push_back(wanted);
          ++count;
        }
      }
    }
    return count;
  }

 private:
  void Add(Right right) {
    if (std::ranges::count(RightsOn(on_), right) == 0) {
      throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} is no privilege on a {}",
                                                            governance::RightName(right), on_.kind)});
    }
    wanted_.push_back({.grantee = {}, .right = right});
  }

  void AddColumns(Context& context, const std::vector<sql::Name>& columns) {
    if (on_.kind != "table") {
      throw Error(ErrorCode::kInvalid, {.what = "columns can be granted only of a table",
                                        .next = "make a view of those columns, and grant that"});
    }
    const OpenTable table = context.resolver.ResolveTable(statement_.on.name, Privilege::kDescribe);
    table_ = table.snapshot;
    for (const sql::Name& name : columns) {
      const std::string path = fmt::to_string(fmt::join(name.parts, "."));
      const Field& column = RequireColumn(table, table_->Definition().schema, path);
      wanted_.push_back({.grantee = {}, .column = ColumnKey::Of(column)});
    }
  }

  // Revoking SELECT on a table takes that on its columns too.
  bool Matches(const Grant& wanted, const Grant& grant) const {
    if (wanted.grantee != grant.grantee || wanted.right != grant.right) return false;
    if (!wanted.column) return statement_.revokes || !grant.column;
    return grant.column && grant.column->FindIn(*table_) == wanted.column->FindIn(*table_);
  }

  const sql::GrantRights& statement_;
  const Secured on_;
  std::shared_ptr<const Snapshot> table_;
  std::vector<Grant> wanted_;
};

}  // namespace

Secured SecuredTable(const Subject& subject) {
  return {governance::TableWith(subject.uuid), subject.entry.IsView() ? "view" : "table",
          subject.entry.name.ToString(), subject};
}

Secured ResolveSecured(Context& context, const sql::Securable& words, Privilege privilege) {
  using Words = sql::Securable::Kind;
  context.resolver.Require(privilege);
  const governance::Warden& warden = context.gate.Own();
  if (words.kind == Words::kTable) {
    const CatalogEntry entry = context.resolver.ResolveEntry(words.name, privilege);
    const std::optional<Subject> subject = context.catalog.Examine(entry.name);
    if (!subject) throw context.resolver.NotFound(words.name);
    if (!subject->is_attached) return SecuredTable(*subject);
    throw Error(ErrorCode::kUnsupported,
                {.what = "a table of an attached catalog has no grants or policies of its own",
                 .next = "grant on its schema"});
  }
  if (words.kind == Words::kSchema) {
    const std::string space = context.resolver.ResolveNamespace(words.name);
    if (privilege == Privilege::kOwn) warden.RequireOwner(space);
    return {governance::SchemaNamed(space), "schema", DisplayName(space)};
  }
  if (privilege == Privilege::kOwn) warden.RequireAdmin("granting on a location or the catalog");
  const std::string& given = words.name.parts.back();
  if (words.kind == Words::kCatalog) {
    if (words.name.parts.size() == 1 && EqualsIgnoreCase(given, sql::kCatalogName))
      return {{Kind::kLake}, "catalog", std::string(sql::kCatalogName)};
    throw Error(ErrorCode::kNotFound, {.what = "the lake's catalog is called lochan"});
  }
  if (!IsUtf8(given) || given.find_first_of("*?") != std::string::npos)
    throw Error(ErrorCode::kInvalid, {.what = "a grant takes a folder or a file, and no pattern"});
  const std::string location = IsServerAddress(given) ? GrantedAddress(given) : CanonicalLocation(given);
  return {governance::Securable{Kind::kLocation, location}, "location", location};
}

void Run(Context& context, const sql::GrantRights& grant) {
  const GrantChange change(context, grant);
  std::size_t count = 0;
  context.gate.Edit([&](Rulebook& rules) { count = change.Apply(rules); });
  const std::string on = fmt::format("on {} {}", change.On().kind, change.On().name);
  if (grant.revokes && count == 0) {
    context.sink.Warning(fmt::format(
        "there was no such grant {}; SHOW GRANTS tells of those through a role, a schema or a whole table",
        on));
  }
  context.sink.Outcome(fmt::format("{} {} {}", grant.revokes ? "revoked" : "granted",
                                   Counted(static_cast<std::int64_t>(count), "privilege"), on));
}

void Run(Context& context, const sql::SetOwner& set) {
  const Secured of = ResolveSecured(context, set.of, Privilege::kOwn);
  // Its query runs with its owner's rights.
  if (of.kind == "view" && !context.gate.Own().Names().contains(set.owner.name))
    context.gate.Own().RequireAdmin("giving a view to somebody else");
  context.gate.Edit([&](Rulebook& rules) {
    RequireParty(rules, set.owner);
    rules.terms[of.securable].owner = set.owner.name == governance::kLakeOwner ? "" : set.owner.name;
  });
  context.sink.Outcome(fmt::format("{} now owns {} {}", DisplayName(set.owner.name), of.kind, of.name));
}

}  // namespace lochan::commands
