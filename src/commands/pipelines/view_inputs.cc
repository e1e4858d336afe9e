#include "commands/pipelines/view_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "commands/history/recent_changes.h"

namespace lochan::commands {
namespace {

constexpr const char* kMeaningNote = "meaning";
constexpr const char* kColumnsNote = "columns";
// The version on which the last refresh was written, unless that made an empty table, which may have none.
constexpr const char* kBaseNote = "base";
constexpr const char* kMadeEmpty = "empty";

std::string InputNote(const OpenTable& table) { return "input " + table.label; }

void DescribeFields(const std::vector<Field>& fields, std::string& out) {
  for (const Field& field : fields) {
    out += fmt::format(" {} {} {}", fmt::underlying(field.id), DisplayName(field.name),
                       field.type.IsNested() ? "(" : TypeName(field.type));
    DescribeFields(field.type.children, out);
  }
}

// The views and functions that the query may have gone through.
std::set<std::string> Definitions(Context& context) {
  std::set<std::string> definitions;
  const auto add = [&](const OpenView& view) {
    const ViewDefinition& definition = view.definition;
    definitions.insert(fmt::format("{} {} {} {} {}", view.name.ToString(), definition.default_namespace,
                                   definition.column_names, definition.query_columns, definition.sql));
  };
  for (const TableName& name : std::vector(context.resolver.ViewsRead())) {
    const auto found = name.space == engine::kSessionNamespace
                           ? context.resolver.Find({{name.name}}, Privilege::kDescribe)
                           : context.resolver.Find(FullName(name), Privilege::kDescribe);
    if (found && std::holds_alternative<OpenView>(*found)) add(std::get<OpenView>(*found));
  }
  for (const auto& [key, function] : context.gate.Own().Rules().functions)
    definitions.insert(fmt::format("{} {} {}", key, function.typed.parameters, function.typed.body));
  return definitions;
}

// The first version after the base is the refresh itself.
bool WasWrittenByOthers(const OpenTable& table, const std::string& base) {
  if (base == kMadeEmpty) return table.snapshot->Totals().files > 0;
  const std::optional<VersionLine> line = VersionsSince(table, NotedVersion(base));
  return !line || line->versions.empty() ||
         std::any_of(line->versions.begin() + 1, line->versions.end(),
                     [](const VersionInfo* version) { return version->operation != "replace"; });
}

}  // namespace

ViewInputs::ViewInputs(Context& context, const sql::Step& step, const engine::Outline& outline)
    : varies_by_(outline.varies_by) {
  std::set<std::string> parts;
  for (const engine::Reading& reading : outline.readings) {
    const auto pinned = context.resolver.Pinned().find(reading.name);
    if (pinned == context.resolver.Pinned().end() || !KeepsChanges(pinned->second)) {
      varies_by_ = reading.name + ", which keeps no versions";
      continue;
    }
    const OpenTable& table = pinned->second;
    std::string part = table.label + ' ' + table.table->Uuid();
    DescribeFields(reading.snapshot->Definition().schema.columns, part);
    if (reading.snapshot == table.snapshot.get()) {
      if (std::ranges::count(tables_, table.label, &OpenTable::label) == 0) tables_.push_back(table);
    } else if (reading.snapshot->Version() && !context.resolver.Options().SkipsLogs()) {
      part += " as of " + VersionNote(reading.snapshot->Version());
    } else {
      varies_by_ = "a part of " + table.label;
    }
    parts.insert(std::move(part));
  }
  const governance::Warden& user = context.gate.Own();
  meaning_ = fmt::format("{}\n{} {} {} {}\n{}\n{}", step.query_source, outline.time_zone,
                         outline.default_order, user.User(), fmt::join(user.Names(), " "),
                         fmt::join(parts, "\n"), fmt::join(Definitions(context), "\n"));
}

std::optional<std::string> ViewInputs::Upset(StepTable& table) const {
  if (table.StartsOver()) return table.StartsOver();
  if (table.IsRedefined()) return "its definition is new";
  // A rival may have other rights, settings or temporary views. Two that follow must not take turns for ever.
  if (table.Note(kMeaningNote) != meaning_ &&
      (!table.HasCommitted(kMeaningNote, meaning_) || !Changed(table).empty()))
    return "what its query stands for has changed";
  if (table.Note(kColumnsNote) != ColumnsOf(table.Existing()->snapshot->Definition().schema))
    return "its columns have been altered";
  if (!table.IsAsLastSeen() && WasWrittenByOthers(*table.Existing(), table.Note(kBaseNote)))
    return "it may have been written to since its last refresh";
  table.See();
  return std::nullopt;
}

std::vector<ChangedInput> ViewInputs::Changed(const StepTable& table) const {
  std::vector<ChangedInput> changed;
  for (const OpenTable& input : tables_) {
    const std::string seen = table.Note(InputNote(input));
    if (seen != VersionNote(input.snapshot->Version())) changed.push_back({input, NotedVersion(seen)});
  }
  return changed;
}

void ViewInputs::Note(StepTable& table, TableWrite& write) const {
  Properties& notes = table.GetProgress().Notes();
  std::erase_if(notes, [](const auto& note) { return note.first.starts_with("input "); });
  for (const OpenTable& input : tables_) notes[InputNote(input)] = VersionNote(input.snapshot->Version());
  notes[kMeaningNote] = meaning_;
  notes[kColumnsNote] = ColumnsOf(write.GetSchema());
  notes[kBaseNote] = table.IsMadeEmpty() ? kMadeEmpty : VersionNote(write.Target().snapshot->Version());
  write.Note("lochan.refresh", "true");  // So that it makes a version, even if no row changes.
}

}  // namespace lochan::commands
