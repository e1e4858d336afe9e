#include "commands/upkeep/swamp_signs.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "commands/contracts/commits.h"
#include "commands/discovery/suggestions.h"
#include "commands/upkeep/layers.h"
#include "commands/upkeep/settings.h"
#include "governance/tags.h"
#include "table/news.h"

namespace lochan::commands {
namespace {

constexpr std::int64_t kRowsToSample = 2000;

// With any of these, somebody has said for how long old versions are kept.
constexpr std::array<std::string_view, 5> kRetentionKeys = {
    "upkeep.vacuum.enabled", "history.expire.max-snapshot-age-ms", "delta.deletedFileRetentionDuration",
    "hoodie.clean.hours.retained", "hoodie.cleaner.hours.retained"};

class SwampSurvey {
 public:
  SwampSurvey(Context& context, const OpenTable& table, const Subject& subject, const DoctorRequest& request)
      : context_(context), table_(table), subject_(subject), request_(request) {}

  std::vector<Finding> Run() && {
    CheckOwner();
    CheckDescription();
    CheckRetention();
    CheckStaleness();
    CheckContract();
    CheckPersonalData();
    if (std::optional<Finding> sign = FindSkippedLayer(context_, subject_))
      signs_.push_back(*std::move(sign));
    return std::move(signs_);
  }

 private:
  void Add(std::string problem, std::string statements) {
    signs_.push_back({std::move(problem), std::move(statements), Finding::Cost::kChoice});
  }

  // On the table, or on its schema.
  bool IsTagged(std::string_view name) const {
    const auto is_it = [&](const governance::Tag& tag) {
      return !tag.column && EqualsIgnoreCase(tag.name, name);
    };
    const Cabinet& cabinet = context_.catalog.GetLedger().Cards();
    return std::ranges::any_of(TagsOf(cabinet, governance::TableWith(subject_.uuid)), is_it) ||
           std::ranges::any_of(TagsOf(cabinet, governance::SchemaNamed(subject_.entry.name.space)), is_it);
  }

  void CheckOwner() {
    if (!terms_.owner.empty()) return;
    for (std::string space = subject_.entry.name.space; !space.empty(); space = ParentNamespace(space)) {
      if (!context_.gate.Own().Rules().TermsOf(governance::SchemaNamed(space)).owner.empty()) return;
    }
    Add("no owner: no user or role answers for it, or for its schema",
        fmt::format("ALTER TABLE {} OWNER TO somebody", table_.label));
  }

  void CheckDescription() {
    if (definition_.comment.find_first_not_of(" \t\r\n") != std::string::npos) return;
    Add("no description: no comment says what it holds",
        fmt::format("COMMENT ON TABLE {} IS '...'", table_.label));
  }

  void CheckRetention() {
    const auto sets_it = [](const auto& property) {
      return std::ranges::any_of(kRetentionKeys,
                                 [&](std::string_view key) { return EqualsIgnoreCase(key, property.first); });
    };
    if (std::ranges::any_of(definition_.properties, sets_it) ||
        ReadUpkeepSettings(definition_.properties).rows || IsTagged("retention"))
      return;
    Add("no retention: nothing says how long its rows or its old versions are kept",
        fmt::format("ALTER TABLE {} SET TBLPROPERTIES ('upkeep.vacuum.enabled' = true)", table_.label));
  }

  void CheckStaleness() {
    constexpr std::size_t kRecentVersions = 20;
    const std::vector<VersionInfo> versions = table_.table->RecentHistory(kRecentVersions);
    if (versions.empty()) return;
    const auto news = std::find_if(versions.rbegin(), versions.rend() - 1, [&](const VersionInfo& version) {
      return WritesRows(*table_.table, version);
    });
    if (context_.services.clock.NowMs() - news->committed_ms <= request_.stale_after_ms || IsTagged("static"))
      return;
    Add(fmt::format(
            "stale: nothing has written to it since {}; mend its loader, drop it, or say that it is meant so",
            ToText(news->committed_ms / kDayMs, {TypeKind::kDate})),
        fmt::format("ALTER TABLE {} SET TAGS ('static')", table_.label));
  }

  // To check its rows would take reading them all.
  void CheckContract() {
    try {
      for (const std::string& missed : MissedFreshness(context_, table_))
        Add("staler than its contract allows: " + missed, "SHOW CONTRACT " + table_.label);
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kViolation && error.Code() != ErrorCode::kCorrupt) throw;
      Add("broken contract: " + error.Text().what,
          fmt::format("ALTER TABLE {} SET CONTRACT '...'", table_.label));
    }
  }

  bool IsMasked(const Field& column) const {
    return std::ranges::any_of(terms_.masks, [&](const governance::Policy& mask) {
      return mask.columns.at(0).FindHeirIn(*table_.snapshot) == &column;
    });
  }

  std::string Masking(const Field& column) const {
    return fmt::format(
        "CREATE FUNCTION IF NOT EXISTS default.mask_pii(v STRING) RETURN CASE WHEN is_member('pii_readers') "
        "THEN v "
        "END; ALTER TABLE {} ALTER COLUMN {} SET MASK default.mask_pii",
        table_.label, DisplayName(column.name));
  }

  void CheckPersonalData() {
    for (const auto& [column, kind] : PersonalTagsOf(context_, table_)) {
      const std::string word = ToLower(kind);
      if (word == "false" || word == "no" || word == "none" || IsMasked(*column)) continue;
      Add(fmt::format("unmasked personal data: {} is tagged {}", DisplayName(column->name),
                      governance::kPersonalTag),
          Masking(*column));
    }
    try {
      for (const Suggestion& suggestion : SuggestTags(context_, table_, {}, kRowsToSample)) {
        if (IsMasked(*suggestion.column)) continue;
        Add(fmt::format("unmasked personal data: {} seems to hold {}", DisplayName(suggestion.column->name),
                        suggestion.found.plural),
            suggestion.Statement(table_) + "; " + Masking(*suggestion.column));
      }
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) throw;
      context_.sink.Warning(
          fmt::format("{} could not be sampled for personal data: {}", table_.label, error.Text().what));
    }
  }

  Context& context_;
  const OpenTable& table_;
  const Subject& subject_;
  const DoctorRequest& request_;
  const TableDefinition& definition_ = table_.snapshot->Definition();
  const governance::Terms terms_ = context_.gate.Own().TermsOf(subject_);
  std::vector<Finding> signs_;
};

}  // namespace

std::vector<Finding> FindSwampSigns(Context& context, const OpenTable& table, const DoctorRequest& request) {
  const std::optional<Subject> subject = table.name ? context.catalog.Examine(*table.name) : std::nullopt;
  if (!subject || subject->is_attached) return {};
  return SwampSurvey(context, table, *subject, request).Run();
}

}  // namespace lochan::commands
