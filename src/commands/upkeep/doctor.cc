#include "commands/upkeep/doctor.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/amounts.h"
#include "base/text.h"
#include "commands/execute.h"
#include "commands/history/branches.h"
#include "commands/listing.h"
#include "commands/upkeep/findings.h"
#include "commands/upkeep/layers.h"
#include "commands/upkeep/rewrite.h"
#include "commands/upkeep/strays.h"
#include "commands/upkeep/swamp_signs.h"
#include "governance/subjects.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using Cost = Finding::Cost;

constexpr std::size_t kMaxStraysShown = 20;
// A statement's first table costs a reading of all the catalog's pointers, so tables share one for this long.
constexpr std::int64_t kSharedMomentMs = 250;

// Why a cure is not for running unseen. Empty if it is.
std::string Caveat(Cost cost) {
  switch (cost) {
    case Cost::kNothing: break;
    case Cost::kHistory: return "loses history";
    case Cost::kRows: return "deletes rows";
    case Cost::kChoice: return "yours to decide";
    case Cost::kDesign: return "changes what an overwrite of a partition replaces";
  }
  return "";
}

OpenTable Patient(Context& context, const sql::Name& name) {
  OpenTable table = ResolveMain(context, name, Privilege::kSelect);
  RequireVersions(table, "doctor");
  return table;
}

std::string Described(const std::vector<Finding>& findings) {
  std::string text;
  for (const auto& [problem, statements, cost] : findings) {
    text += fmt::format("\n  {}\n    {};", problem, statements);
    if (cost != Cost::kNothing)
      text += "  -- " + Caveat(cost) + (cost == Cost::kChoice ? "" : ", so --fix leaves it to you");
  }
  return text;
}

std::string MonthlyCost(std::int64_t bytes, double price) {
  const double cost = static_cast<double>(bytes) / (1024 * kMebibyte) * price;
  return cost > 0 && cost < 0.005 ? "under 0.01 a month" : fmt::format("about {:.2f} a month", cost);
}

class Visit {
 public:
  Visit(Context& context, const DoctorRequest& request) : context_(context), request_(request) {}

  void Treat(const sql::Name& name) {
    context_.engine.EndStatement();
    if (context_.services.clock.NowMs() - forgot_ms_ > kSharedMomentMs) Forget();
    const OpenTable table = Patient(context_, name);
    places_.push_back(table.table->Location());
    std::ranges::move(governance::OtherPlaces(table.snapshot->Definition().properties),
                      std::back_inserter(places_));
    const std::vector<Finding> findings = Examine(context_, table, borrowers_);
    const std::vector<Finding> signs = FindSwampSigns(context_, table, request_);
    std::string text = fmt::format("{}: {}", table.label,
                                   findings.empty() ? "healthy" : Counted(std::ssize(findings), "finding"));
    if (!signs.empty()) text += fmt::format(", with {} of a swamp", Counted(std::ssize(signs), "sign"));
    context_.sink.Outcome(text + Described(findings) + Described(signs) + StorageOf(table));
    if (!request_.fixes) return;
    if (table.name && context_.catalog.StandingOf(*table.name) == Standing::kBorrowed)
      return context_.sink.Warning(
          fmt::format("{} is not fixed, since it has not been adopted", table.label));
    std::set<std::string> done;
    for (const Finding& finding : findings) {
      if (finding.cost == Cost::kNothing && done.insert(finding.statements).second) Cure(finding.statements);
    }
  }

  void TreatView(const TableName& name) {
    const std::optional<Subject> view = context_.catalog.Examine(name);
    if (const std::optional<Finding> sign = view ? FindSkippedLayer(context_, *view) : std::nullopt)
      context_.sink.Outcome(name.ToString() + ": a view, with 1 sign of a swamp" + Described({*sign}));
  }

  // After all tables.
  void SumUp() {
    const std::vector<StrayFiles> strays = FindStrays();
    FileTotals outside;
    std::string list;
    for (std::size_t shown = 0; const auto& [folder, totals, is_whole_folder] : strays) {
      outside = {outside.files + totals.files, outside.bytes + totals.bytes};
      if (++shown > kMaxStraysShown) continue;
      list += fmt::format("\n  {}: {} in {}{}", folder, BytesText(totals.bytes),
                          Counted(totals.files, "file"), is_whole_folder ? "" : ", not counting its folders");
    }
    if (strays.size() > kMaxStraysShown)
      list +=
          "\n  and " + Counted(static_cast<std::int64_t>(strays.size() - kMaxStraysShown), "smaller folder");
    if (!strays.empty()) {
      context_.sink.Outcome(
          fmt::format("files outside any table: {} in {}, which dropped tables may have left{}",
                      BytesText(outside.bytes), Counted(outside.files, "file"), list));
    }
    if (!request_.price) return;
    const std::int64_t bytes = stored_bytes_ + outside.bytes;
    context_.sink.Outcome(fmt::format("storage in all: {}, {} at {} for a GB; {} in tables, {} outside them",
                                      BytesText(bytes), MonthlyCost(bytes, *request_.price), *request_.price,
                                      BytesText(stored_bytes_), BytesText(outside.bytes)));
  }

 private:
  // A user may be allowed into the folders of tables, and no further.
  std::vector<StrayFiles> FindStrays() {
    try {
      return FindStrayFiles(context_, places_);
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) throw;
      context_.sink.Warning("the warehouse could not be searched for files outside any table: " +
                            error.Text().what);
      return {};
    }
  }

  // A store charges for old versions and metadata too, but not for the files that a clone only names.
  std::string StorageOf(const OpenTable& table) {
    if (!request_.price) return "";
    const std::int64_t bytes = TallyFolder(context_, table.table->Location()).bytes;
    stored_bytes_ += bytes;
    return fmt::format("\n  storage: {} in its folder, {}; its present rows take {}", BytesText(bytes),
                       MonthlyCost(bytes, *request_.price), BytesText(table.snapshot->Totals().bytes));
  }

  void Forget() {
    context_.engine.EndStatement();
    context_.resolver.EndStatement();
    forgot_ms_ = context_.services.clock.NowMs();
  }

  void Cure(const std::string& statement) {
    Forget();
    context_.sink.Outcome("running " + statement);
    const sql::Parameters none;
    Execute(context_, sql::ScriptParser(statement, none).Next().value());
  }

  Context& context_;
  const DoctorRequest& request_;
  Borrowers borrowers_{context_};
  std::vector<std::string> places_;  // Of the tables so far.
  std::int64_t stored_bytes_ = 0;
  std::int64_t forgot_ms_ = 0;
};

}  // namespace

engine::ListedRelation ListFindings(Context& context, const sql::Name& name) {
  using enum TypeKind;
  const OpenTable table = Patient(context, name);
  std::vector<Row> rows;
  const auto add = [&](const std::string& kind, const std::vector<Finding>& findings) {
    for (const auto& [problem, statements, cost] : findings)
      rows.push_back({Cell{kind}, Cell{problem}, Cell{statements}, NullIfEmpty(Caveat(cost))});
  };
  Borrowers borrowers(context);
  add("finding", Examine(context, table, borrowers));
  add("swamp", FindSwampSigns(context, table, {}));
  return Listing({Column("kind", kString), Column("problem", kString), Column("cure", kString),
                  Column("caveat", kString)},
                 std::move(rows));
}

void Doctor(Context& context, const DoctorRequest& request) {
  if (request.fixes) context.resolver.Require(Privilege::kModify);
  Visit visit(context, request);
  if (!request.table.empty()) return visit.Treat(sql::ParseName(request.table));
  context.gate.Own().RequireAdmin("examining the whole lake");
  std::vector<CatalogEntry> entries = governance::AllEntries(context.catalog);
  std::erase_if(entries,
                [](const CatalogEntry& entry) { return !entry.IsView() && !entry.format->KeepsVersions(); });
  std::ranges::stable_partition(entries, std::not_fn(&CatalogEntry::IsView));
  if (entries.empty() || entries.front().IsView()) context.sink.Outcome("the lake has no tables");
  std::int64_t failures = 0;
  for (const CatalogEntry& entry : entries) {
    try {
      entry.IsView() ? visit.TreatView(entry.name) : visit.Treat(FullName(entry.name));
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) throw;
      context.sink.Warning(fmt::format("{}: {}", entry.name.ToString(), error.what()));
      failures += entry.IsView() ? 0 : 1;
    }
  }
  visit.SumUp();
  if (failures == 0) return;
  throw Error(ErrorCode::kCorrupt,
              {.what = fmt::format("{} could not be examined or fixed", Counted(failures, "table")),
               .next = "`lochan verify` checks a table's files"});
}

}  // namespace lochan::commands
