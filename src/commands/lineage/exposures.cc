// Dashboards and models. Whoever may query their tables may declare one.
#include <fmt/format.h>

#include <algorithm>

#include "commands/lineage/graph.h"
#include "commands/lineage/lineage.h"
#include "commands/lineage/recorder.h"
#include "commands/listing.h"
#include "sql/lineage_statement.h"

namespace lochan::commands {
namespace {

using governance::Dataset;

constexpr const char* kOwnerNote = "owner";
constexpr std::size_t kMaxExposureNameBytes = 255;

void RequireExposureOwner(Context& context, const Dataset& exposure) {
  const governance::Warden& user = context.gate.Own();
  if (user.IsAdmin() || user.Names().contains(exposure.notes.at(kOwnerNote))) return;
  throw governance::Denied(fmt::format("the exposure {} belongs to {}", DisplayName(exposure.Label()),
                                       exposure.notes.at(kOwnerNote)),
                           "ask its owner or an admin, or choose another name");
}

std::vector<governance::Input> InputsOf(Context& context, const std::vector<sql::Name>& names) {
  LineageGraph graph(context.resolver);
  std::vector<governance::Input> inputs;
  for (const sql::Name& name : names) {
    const std::optional<LineagePoint> point = FindPoint(context, graph, name, Privilege::kQuery);
    if (!point) throw context.resolver.NotFound(name);
    auto input = std::ranges::find(inputs, point->node->dataset, &governance::Input::source);
    if (input == inputs.end()) input = inputs.insert(input, {point->node->dataset});
    input->tells_columns &= !point->column.empty();
    if (point->column.empty()) continue;
    input->links.push_back({"", point->column});
    input->reads.insert(point->column);
  }
  return inputs;
}

void RunOne(Context& context, const sql::CreateExposure& create) {
  if (create.name.empty() || create.name.size() > kMaxExposureNameBytes) {
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("an exposure's name must have 1 to {} bytes", kMaxExposureNameBytes)});
  }
  Dataset exposure = governance::ExposureNamed(create.name);
  exposure.notes = create.notes;
  exposure.notes[kOwnerNote] = context.gate.GetPrincipal().user;
  if (const std::optional<Dataset> earlier = governance::LineageStore(context.catalog).Find(exposure.id)) {
    if (create.if_exists == sql::IfExists::kSkip) return;
    if (create.if_exists == sql::IfExists::kFail) {
      throw Error(ErrorCode::kAlreadyExists,
                  {.what = fmt::format("the exposure {} already exists", DisplayName(create.name)),
                   .next = "add IF NOT EXISTS to keep it, or OR REPLACE to replace it"});
    }
    RequireExposureOwner(context, *earlier);
    exposure.notes[kOwnerNote] = earlier->notes.at(kOwnerNote);
  }
  context.resolver.GetRecorder().Note(context, {.target = std::move(exposure),
                                                .inputs = InputsOf(context, create.sources),
                                                .tie = governance::Tie::kName,
                                                .effect = governance::Making::Effect::kReplaces});
  context.sink.Outcome("created exposure " + DisplayName(create.name));
}

void RunOne(Context& context, const sql::DropExposure& drop) {
  governance::LineageStore store(context.catalog);
  const std::optional<Dataset> exposure = store.Find(governance::ExposureNamed(drop.name).id);
  if (!exposure && drop.if_exists) return;
  if (!exposure) {
    throw Error(ErrorCode::kNotFound, {.what = "there is no exposure " + DisplayName(drop.name),
                                       .next = "SHOW EXPOSURES lists them"});
  }
  RequireExposureOwner(context, *exposure);
  store.Forget(exposure->id);
  context.sink.Outcome("dropped exposure " + DisplayName(drop.name));
}

}  // namespace

void Run(Context& context, const sql::LineageStatement& statement) {
  context.resolver.Require(Privilege::kOwn);
  std::visit([&](const auto& one) { RunOne(context, one); }, statement.statement);
}

engine::ListedRelation ListExposures(Context& context) {
  using enum TypeKind;
  const governance::Warden& user = context.gate.Own();
  LineageGraph graph(context.resolver);
  std::vector<Dataset> exposures = governance::LineageStore(context.catalog).Datasets();
  std::erase_if(exposures, [](const Dataset& dataset) { return dataset.kind != Dataset::Kind::kExposure; });
  std::ranges::sort(exposures, {}, &Dataset::id);
  std::vector<Row> rows;
  for (Dataset& exposure : exposures) {
    Row sources;
    for (const Reached& reached :
         graph.Walk({LineagePoint{&graph.NodeAt(exposure.id)}}, Direction::kUpstream)) {
      if (reached.depth == 1) sources.push_back({reached.point.Label()});
    }
    auto& notes = exposure.notes;
    if (sources.empty() && !user.IsAdmin() && !user.Names().contains(notes[kOwnerNote])) continue;
    rows.push_back({Cell{exposure.Label()}, NullIfEmpty(notes["type"]), Cell{notes[kOwnerNote]},
                    NullIfEmpty(notes["url"]), NullIfEmpty(notes["comment"]),
                    Cell{.items = std::move(sources)}});
  }
  return Listing({Column("name", kString), Column("type", kString), Column("owner", kString),
                  Column("url", kString), Column("comment", kString), ListColumn("depends_on", kString)},
                 std::move(rows));
}

}  // namespace lochan::commands
