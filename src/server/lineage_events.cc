#include "server/lineage_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "catalog/cabinet.h"
#include "governance/lineage/open_lineage.h"
#include "governance/lineage/store.h"
#include "server/rest/refusal.h"

namespace lochan::server {
namespace {

using governance::Dataset;
using governance::ForeignEvent;
using Stage = ForeignEvent::Stage;

// Keyed by the user, and named after the run. The body is the time of its last event, a space and the gist.
constexpr const char* kOpenRuns = "local/lineage-runs";
// Of one user. Past that, those that have long been silent are forgotten.
constexpr std::size_t kMaxOpenRuns = 1000;

class EventTaker {
 public:
  EventTaker(api::OpenLake& lake, const governance::Warden& user) : lake_(lake), user_(user) {}

  void Take(const std::string& body) {
    bool is_open = false;
    const ForeignEvent event = governance::ReadEvent(body, [&](const std::string& run_id) {
      const std::optional<std::string> card = cabinet_.Find(kOpenRuns, user_.User(), run_id);
      is_open = card.has_value();
      return card ? std::optional(card->substr(card->find(' ') + 1)) : std::nullopt;
    });
    if (event.stage == Stage::kDone || event.stage == Stage::kStreaming) Record(event);
    if (event.stage == Stage::kUnderWay || event.stage == Stage::kStreaming) {
      cabinet_.Edit([&](Drawers& cards) { KeepOpen(cards, event, is_open); });
    } else if (is_open) {
      cabinet_.Edit([&](Drawers& cards) { cards.Remove(kOpenRuns, user_.User(), event.run_id); });
    }
  }

 private:
  void KeepOpen(Drawers& cards, const ForeignEvent& event, bool is_open) const {
    const std::vector<Card> others = is_open ? std::vector<Card>() : cards.Under(kOpenRuns, user_.User());
    if (others.size() >= kMaxOpenRuns)
      cards.Remove(kOpenRuns, user_.User(), std::ranges::min_element(others, {}, &Card::body)->name);
    cards.Put({kOpenRuns, user_.User(), event.run_id, fmt::format("{} {}", now_ms_, event.gist)});
  }

  // A table that the user may not see is to them just a place.
  Dataset Identify(const governance::ForeignName& name) {
    const std::optional<Subject> subject = name.name ? lake_.catalog->Examine(*name.name)
                                                     : governance::FindTableAt(*lake_.catalog, name.address);
    if (!subject || !user_.Sees(*subject)) return governance::DatasetAt(name.address);
    Dataset dataset = governance::DatasetOf(*subject);
    subjects_.emplace(dataset.id, *subject);
    return dataset;
  }

  void Record(const ForeignEvent& event) {
    std::vector<governance::Making> makings =
        MakingsOf(event, [&](const governance::ForeignName& name) { return Identify(name); });
    // A view's own query tells what it reads.
    std::erase_if(
        makings, [](const governance::Making& making) { return making.target.kind == Dataset::Kind::kView; });
    for (governance::Making& making : makings) {
      making.user = user_.User();
      making.time_ms = now_ms_;
      if (subjects_.contains(making.target.id)) RequireModify(subjects_.at(making.target.id));
      // Anybody may tell of a place outside the catalog, so nobody may undo what others have told.
      if (!making.target.IsInCatalog()) making.effect = governance::Making::Effect::kAdds;
    }
    governance::LineageStore(*lake_.catalog).Record(makings);
  }

  void RequireModify(const Subject& table) const {
    lake_.governor.Record({.user = user_.User(),
                           .source = "rest",
                           .action = "lineageEvent",
                           .objects = table.entry.name.ToString(),
                           .allowed = user_.Has(governance::Right::kModify, table)});
    user_.Require(governance::Right::kModify, table);
  }

  api::OpenLake& lake_;
  const governance::Warden& user_;
  Cabinet& cabinet_ = lake_.catalog->GetLedger().Cards();
  const std::int64_t now_ms_ = lake_.clock.NowMs();
  std::map<std::string, Subject> subjects_;  // By their datasets' ids.
};

}  // namespace

HttpResponse TakeLineageEvent(Site& site, const HttpRequest& request, Visit& visit) {
  visit.route = "lineageEvent";
  const governance::Warden user = SignIn(site, request, visit);
  if (request.method != "POST")
    throw Refusal(405, "UnsupportedOperationException", "this route takes only POST");
  const std::string body = ReadBody(request, site.options.max_body_bytes);
  if (site.lake->principal.read_only) throw governance::Denied("the lake is served read-only");
  EventTaker(*site.lake, user).Take(body);
  return {.status = 201};
}

}  // namespace lochan::server
