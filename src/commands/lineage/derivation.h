// Gathers what one write, or one view, is made from. For one statement.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "commands/context.h"
#include "engine/trace.h"
#include "governance/lineage/model.h"

namespace lochan::commands {

governance::Dataset DatasetOf(Context& context, const OpenTable& table);

class Derivation {
 public:
  explicit Derivation(Context& context) : context_(context) {}
  Derivation(Context& context, const OpenTable& target);

  // For a query whose columns, from the one numbered `first`, go to these.
  void Add(const engine::Trace& trace, std::span<const Field> columns, std::size_t first = 0);
  // For sources of which nobody can tell how they bear on the columns.
  void AddUntraced(const engine::Trace& trace);
  // For a source whose columns go to those of the same names. Queries then add nothing.
  void Declare(const governance::Dataset& source, std::span<const Field> columns,
               std::optional<std::int64_t> version = {});
  // A plan has no trace of the columns that a `*` of this query leaves out, though it cannot do without them.
  void NoteText(std::string_view query);
  void SkipQueries() { skips_queries_ = true; }

  void SetTie(governance::Tie tie) { making_.tie = tie; }
  void SetEffect(governance::Making::Effect effect) { making_.effect = effect; }
  // For an alteration, under which columns keep their ids.
  void FollowColumns(const Schema& before, const Schema& after);

  // Whether it would change what is recorded.
  bool IsNews() const;
  governance::Making Of(governance::Dataset target) const;

 private:
  // Null for rows of the statement's own, such as those of a side file.
  governance::Input* InputOf(const engine::Source& source, std::optional<std::int64_t> version);
  std::optional<governance::Input> Identify(const engine::Source& source) const;

  Context& context_;
  governance::Making making_;
  std::vector<std::string> excluded_;
  bool skips_queries_ = false;
  std::map<engine::Source, std::optional<governance::Input>> traced_;  // The target has no id here.
};

}  // namespace lochan::commands
