#include "commands/upkeep/row_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "commands/upkeep/rewrite.h"
#include "engine/task_snapshot.h"
#include "table/pruning.h"

namespace lochan::commands {
namespace {

// Others, such as a store that does not answer, say nothing about the condition or the file.
bool IsLasting(const Error& error) {
  return error.Code() != ErrorCode::kIo && error.Code() != ErrorCode::kBusy &&
         error.Code() != ErrorCode::kCancelled && error.Code() != ErrorCode::kLimit;
}

// Null if it has been dropped.
const Field* Successor(const Field& old, const Snapshot& present) {
  const std::vector<Field>& columns = present.Definition().schema.columns;
  const auto same = std::ranges::find_if(columns, [&](const Field& now) {
    return present.Mapping().by_id ? now.id == old.id : EqualsIgnoreCase(now.StoredName(), old.StoredName());
  });
  return same == columns.end() ? nullptr : &*same;
}

// Has each present name: for a dropped column that had it, else for the column that has it now, else for
// NULL.
std::shared_ptr<const Snapshot> UnderPresentNames(const Snapshot& past, const Snapshot& present) {
  TableDefinition definition = past.Definition();
  Schema& schema = definition.schema;
  for (Field& column : schema.columns) {
    const Field* now = Successor(column, present);
    if (now == nullptr) continue;
    const Field* namesake = past.Definition().schema.FindColumn(now->name);
    const bool is_taken = namesake != nullptr && Successor(*namesake, present) == nullptr;
    column.name = is_taken ? fmt::format("__lochan_{}", fmt::underlying(column.id)) : now->name;
  }
  schema.last_id = std::max(schema.last_id, present.Definition().schema.last_id);
  for (const Field& now : present.Definition().schema.columns) {
    if (schema.FindColumn(now.name) == nullptr) schema.AddColumn({.name = now.name, .type = now.type});
  }
  return engine::MakeTaskSnapshot(std::move(definition), past.Mapping(), {});
}

}  // namespace

RowSearch::RowSearch(Context& context, const OpenTable& table, ErasureCondition condition)
    : context_(context), table_(table), condition_(std::move(condition)) {
  readings_.push_back({table.snapshot->Definition().schema, table.snapshot, FilterUnder(*table.snapshot)});
}

Locations RowSearch::Find(const std::shared_ptr<const Snapshot>& state) {
  has_blind_spot_ = false;
  Locations mentioned;
  std::shared_ptr<const Snapshot> columns;
  Reading* current = nullptr;
  dynamic_cast<const CanForget&>(table_.table->GetFormat()).VisitMentions(state, [&](Mention mention) {
    context_.cancellation.ThrowIfRequested();
    if (exempt_.contains(mention.file.location)) return;
    mentioned.insert(mention.file.location);
    if (std::exchange(columns, mention.columns) != mention.columns) current = &ReadingFor(columns);
    has_blind_spot_ |= current->is_blind;
    Judge(*current, std::move(mention));
  });
  Locations found;
  for (Reading& reading : readings_) {
    ReadUnread(reading);
    for (const auto& [location, file] : reading.hits) {
      if (mentioned.contains(location)) found.insert(location);
    }
  }
  return found;
}

void RowSearch::Exempt(const std::vector<DataFile>& files) {
  for (const DataFile& file : files) exempt_.insert(file.location);
}

sql::SqlText RowSearch::OtherRows(const std::string& location, bool under_any_columns) const {
  sql::SqlText others = "true";
  for (const Reading& reading : readings_) {
    if (const auto hit = reading.hits.find(location); hit != reading.hits.end()) {
      others +=
          fmt::format(" AND {0} NOT IN (SELECT {0}", engine::kPositionColumn) +
          Matching(LendTasks(context_, table_.label, *reading.columns, {{hit->second}}), *reading.columns) +
          ")";
    }
    if (!under_any_columns) break;
  }
  return others;
}

RowSearch::Reading& RowSearch::ReadingFor(const std::shared_ptr<const Snapshot>& columns) {
  const Schema& stored = columns->Definition().schema;
  if (const auto known = std::ranges::find(readings_, stored, &Reading::stored); known != readings_.end())
    return *known;
  const std::shared_ptr<const Snapshot> named = UnderPresentNames(*columns, *table_.snapshot);
  Reading& reading = readings_.emplace_back(stored, named, TryFilterUnder(*named));
  // After a REPLACE, nothing tells which old column a new one was made from.
  const auto lives_on = [&](const Field& old) { return Successor(old, *table_.snapshot) != nullptr; };
  reading.is_blind = std::ranges::none_of(stored.columns, lives_on) && !TryFilterUnder(*columns);
  return reading;
}

std::optional<Predicate> RowSearch::TryFilterUnder(const Snapshot& columns) const {
  try {
    return FilterUnder(columns);
  } catch (const Error& error) {
    if (!IsLasting(error)) throw;
    return std::nullopt;
  }
}

sql::SqlText RowSearch::Matching(const sql::SqlText& source, const Snapshot& columns) const {
  return " FROM " + source + condition_.Naming(columns.Definition().schema.columns) + " WHERE (" +
         condition_.text + ")";
}

Predicate RowSearch::FilterUnder(const Snapshot& columns) const {
  return context_.engine.FilterOf("SELECT 1" +
                                  Matching(LendTasks(context_, table_.label, columns, {}), columns));
}

void RowSearch::Judge(Reading& reading, Mention mention) const {
  if (!reading.filter ||
      !reading.judged.insert(mention.file.location + (mention.file.logs ? mention.file.key : "")).second)
    return;
  const Match match = MatchFile(*reading.filter, reading.columns->Definition().schema, mention.file);
  mention.file.stats = std::vector<ColumnStats>();
  if (mention.role != FileRole::kPositionDeletes) {
    if (match != Match::kNone) reading.unread.push_back({std::move(mention.file)});
  } else if (match == Match::kAll) {  // By its partition.
    reading.hits.emplace(mention.file.location, mention.file);
  }
}

// A file that is gone cannot be cleared, and its statistics remain.
void RowSearch::ReadUnread(Reading& reading) {
  std::vector<ScanTask> tasks = std::exchange(reading.unread, {});
  ObjectStore& store = context_.services.store;
  const auto measure = [&](std::size_t i) {
    context_.cancellation.ThrowIfRequested();
    const std::optional<ObjectInfo> stored = store.Stat(tasks[i].file.location);
    tasks[i].file.size_bytes = stored ? stored->size_bytes : 0;
  };
  ParallelFor(tasks.size(), measure, store.Concurrency(table_.table->Location()));
  std::erase_if(tasks, [&](const ScanTask& task) {
    if (task.file.size_bytes == 0) reading.hits.emplace(task.file.location, task.file);
    return task.file.size_bytes == 0;
  });
  if (!tasks.empty()) Read(reading, tasks);
}

// Nor can one that cannot be read.
void RowSearch::Read(Reading& reading, const std::vector<ScanTask>& tasks) {
  const auto files =
      engine::MakeTaskSnapshot(reading.columns->Definition(), reading.columns->Mapping(), tasks);
  try {
    const sql::SqlText source = context_.engine.Lend(engine::StoredRelation{table_.label, files});
    for (const auto& row : context_.engine.FetchValues("SELECT DISTINCT " + std::string(engine::kFileColumn) +
                                                       Matching(source, *files))) {
      const DataFile& file = context_.engine.FileOf(*files, std::get<std::int64_t>(row.at(0)));
      reading.hits.insert_or_assign(file.location, file);
    }
  } catch (const Error& error) {
    const bool may_be_mistyped = &reading == &readings_.front() && error.Code() != ErrorCode::kCorrupt;
    if (!IsLasting(error) || may_be_mistyped) throw;
    if (tasks.size() == 1) {
      reading.hits.emplace(tasks.front().file.location, tasks.front().file);
      return;
    }
    const auto middle = tasks.begin() + (std::ssize(tasks) / 2);
    Read(reading, {tasks.begin(), middle});
    Read(reading, {middle, tasks.end()});
  }
}

}  // namespace lochan::commands
