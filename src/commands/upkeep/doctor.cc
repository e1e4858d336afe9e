#include "commands/upkeep/doctor.h"

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "base/text.h"
#include "commands/execute.h"
#include "commands/history/branches.h"
#include "commands/upkeep/findings.h"
#include "commands/upkeep/rewrite.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using Cost = Finding::Cost;

std::string_view Caveat(Cost cost) {
  switch (cost) {
    case Cost::kNothing: break;
    case Cost::kHistory: return "  -- loses history, so --fix leaves it to you";
    case Cost::kRows: return "  -- deletes rows, so --fix leaves it to you";
    case Cost::kDesign:
      return "  -- changes what an overwrite of a partition replaces, so --fix leaves it to you";
  }
  return "";
}

std::vector<sql::Name> AllTables(Context& context) {
  context.gate.Own().RequireAdmin("examining the whole lake");
  std::vector<sql::Name> names;
  for (const std::string& space : context.catalog.ListNamespaces()) {
    for (const CatalogEntry& entry : context.resolver.List(space)) {
      if (!entry.IsView() && context.formats.Find(entry.format->Name()) != nullptr)
        names.push_back(FullName(entry.name));
    }
  }
  return names;
}

class Visit {
 public:
  Visit(Context& context, bool fixes) : context_(context), fixes_(fixes) {}

  void Treat(const sql::Name& name) {
    Forget();
    const OpenTable table = ResolveMain(context_, name, Privilege::kSelect);
    RequireVersions(table, "doctor");
    const std::vector<Finding> findings = Examine(context_, table, borrowers_);
    std::string text = fmt::format("{}: {}", table.label,
                                   findings.empty() ? "healthy" : Counted(std::ssize(findings), "finding"));
    for (const auto& [problem, statements, cost] : findings)
      text += fmt::format("\n  {}\n    {};{}", problem, statements, Caveat(cost));
    context_.sink.Outcome(text);
    if (!fixes_) return;
    if (table.name && context_.catalog.StandingOf(*table.name) == Standing::kBorrowed)
      return context_.sink.Warning(
          fmt::format("{} is not fixed, since it has not been adopted", table.label));
    std::set<std::string> done;
    for (const Finding& finding : findings) {
      if (finding.cost == Cost::kNothing && done.insert(finding.statements).second) Cure(finding.statements);
    }
  }

 private:
  void Forget() {
    context_.engine.EndStatement();
    context_.resolver.EndStatement();
  }

  void Cure(const std::string& statement) {
    Forget();
    context_.sink.Outcome("running " + statement);
    const sql::Parameters none;
    Execute(context_, sql::ScriptParser(statement, none).Next().value());
  }

  Context& context_;
  const bool fixes_;
  Borrowers borrowers_{context_};
};

}  // namespace

void Doctor(Context& context, const std::optional<sql::Name>& table, bool fixes) {
  if (fixes) context.resolver.Require(Privilege::kModify);
  Visit visit(context, fixes);
  if (table) return visit.Treat(*table);
  const std::vector<sql::Name> names = AllTables(context);
  if (names.empty()) context.sink.Outcome("the lake has no tables");
  std::int64_t failures = 0;
  for (const sql::Name& name : names) {
    try {
      visit.Treat(name);
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) throw;
      context.sink.Warning(fmt::format("{}: {}", context.resolver.Qualify(name).ToString(), error.what()));
      ++failures;
    }
  }
  if (failures == 0) return;
  throw Error(ErrorCode::kCorrupt,
              {.what = fmt::format("{} could not be examined or fixed", Counted(failures, "table")),
               .next = "`lochan verify` checks a table's files"});
}

}  // namespace lochan::commands
