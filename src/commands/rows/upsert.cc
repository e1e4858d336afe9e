// The new rows are held, so that their keys can first rule out file groups. A join with the others then reads
// only keys, partitions and ordering fields.
#include "commands/rows/upsert.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/rows/change_query.h"
#include "engine/task_snapshot.h"
#include "table/file_groups.h"
#include "table/pending.h"

namespace lochan::commands {
namespace {

using engine::RowAction;
using sql::SqlText;

// With more, nearly every file's Bloom filter lets one through.
constexpr std::size_t kMaxSearchedKeys = 20'000;

class Upserter {
 public:
  Upserter(Context& context, TableWrite& write) : context_(context), write_(write) {
    for (const PartitionField& field : write.Target().snapshot->Definition().partitioning) {
      if (!keys_.is_global) partitions_.push_back(field.source);
    }
    identity_.insert(identity_.end(), partitions_.begin(), partitions_.end());
  }

  RowTally Run(const SqlText& rows) {
    held_ = context_.engine.Hold(Winners(rows));
    const std::shared_ptr<const Snapshot> stored = FindCandidates();
    const SqlText table = context_.engine.Lend(engine::StoredRelation{write_.Target().label, stored});
    Items matches;
    for (const FieldId id : identity_)
      matches.push_back(ValueOf("new", id) + " IS NOT DISTINCT FROM " + ValueOf("old", id));
    const SqlText query = "SELECT " + Action() +
                          fmt::format(", old.{}, old.{}, new.*, old.{} FROM ", engine::kFileColumn,
                                      engine::kPositionColumn, write_.Lineage().front().name) +
                          held_ + " AS new LEFT JOIN " + table + " AS old ON " + Join(matches, " AND ");
    return write_.Apply(query, stored.get()).counts;
  }

 private:
  SqlText ValueOf(const std::string& table, FieldId id) const {
    return FieldOf(table + "." + sql::QuoteName(schema_.PathTo(id).front()->name), schema_, id);
  }

  Items ValuesOf(const std::string& table, const std::vector<FieldId>& fields) const {
    Items values;
    for (const FieldId id : fields) values.push_back(ValueOf(table, id));
    return values;
  }

  SqlText Winners(const SqlText& rows) const {
    SqlText order;
    for (const SqlText& value : ValuesOf("new", keys_.ordering)) order += value + " DESC NULLS LAST, ";
    return "SELECT * EXCLUDE (__lochan_turn) FROM (SELECT *, row_number() OVER () AS __lochan_turn FROM (" +
           rows + ")) AS new QUALIFY row_number() OVER (PARTITION BY " +
           Join(ValuesOf("new", identity_), ", ") + " ORDER BY " + order + "__lochan_turn DESC) = 1";
  }

  SqlText Action() const {
    const auto unless_deleted = [&](RowAction action, const SqlText& otherwise) {
      if (!keys_.tombstone) return ActionItem(action);
      return "CASE WHEN " + ValueOf("new", *keys_.tombstone) + " THEN " + otherwise + " ELSE " +
             ActionItem(action) + " END";
    };
    return fmt::format("CASE WHEN old.{} IS NULL THEN ", engine::kFileColumn) +
           unless_deleted(RowAction::kInsert, "NULL") + " WHEN " +
           IsEarlier(ValuesOf("new", keys_.ordering), ValuesOf("old", keys_.ordering)) + " THEN NULL ELSE " +
           unless_deleted(RowAction::kUpdate, ActionItem(RowAction::kDelete)) + " END";
  }

  // The partitions of the new rows, and the range of each field of their keys.
  Predicate Around() const {
    std::vector<Predicate> tests;
    for (const FieldId id : identity_) {
      const SqlText value = ValueOf("new", id);
      const std::vector<Value> range =
          context_.engine
              .FetchValues("SELECT min(" + value + "), max(" + value + "), count(*) > count(" + value +
                           ") FROM " + held_ + " AS new")
              .at(0);
      Predicate within{.op = Predicate::Op::kFalse};
      if (!IsNull(range[0]) && std::ranges::count(partitions_, id) > 0) {
        within = {.op = Predicate::Op::kIn, .field = id};
        for (auto& row : context_.engine.FetchValues("SELECT DISTINCT " + value + " FROM " + held_ +
                                                     " AS new WHERE " + value + " IS NOT NULL"))
          within.values.push_back(std::move(row.front()));
      } else if (!IsNull(range[0])) {
        const Predicate above{Predicate::Op::kGreaterOrEqual, id, {range[0]}};
        const Predicate below{Predicate::Op::kLessOrEqual, id, {range[1]}};
        within = Predicate::And({above, below});
      }
      const Predicate null{.op = std::get<bool>(range[2]) ? Predicate::Op::kIsNull : Predicate::Op::kFalse,
                           .field = id};
      tests.push_back(Predicate::Or({std::move(within), null}));
    }
    return Predicate::And(std::move(tests));
  }

  std::shared_ptr<const Snapshot> FindCandidates() {
    const Snapshot& base = *write_.Target().snapshot;
    std::vector<std::vector<Value>> keys =
        context_.engine.FetchValues("SELECT " + Join(ValuesOf("new", keys_.fields), ", ") + " FROM " + held_ +
                                    fmt::format(" AS new LIMIT {}", kMaxSearchedKeys + 1));
    if (keys.size() > kMaxSearchedKeys) keys.clear();
    const Predicate filter = FilterOnBase(Around(), schema_, base.Definition().schema);
    write_.DependOn(filter);
    std::vector<ScanTask> tasks;
    write_.Groups()->Search(filter, keys, [&](ScanTask task) {
      task.file.stats = std::vector<ColumnStats>();
      tasks.push_back(std::move(task));
    });
    return engine::MakeTaskSnapshot(base.Definition(), base.Mapping(), std::move(tasks));
  }

  Context& context_;
  TableWrite& write_;
  const Schema& schema_ = write_.GetSchema();
  const RecordKeys& keys_ = write_.Groups()->Keys();
  std::vector<FieldId> partitions_;  // Within which a key stands for one row.
  std::vector<FieldId> identity_ = keys_.fields;
  SqlText held_;
};

}  // namespace

bool Upserts(const Context& context, const OpenTable& target) {
  if (!target.snapshot->Mapping().has_stamps) return false;
  const WriteLayout layout = target.table->BeginWrite(*target.snapshot, target.snapshot->Definition());
  const RecordKeys& keys = layout.groups->Keys();
  return !keys.fields.empty() && context.resolver.Options().Upserts().value_or(keys.upserts);
}

RowTally Upsert(Context& context, TableWrite& write, const sql::SqlText& rows) {
  // A key could be that of a hidden row.
  if (write.Target().veil) throw write.Target().veil->Refusal();
  return Upserter(context, write).Run(rows);
}

std::string UpsertOutcome(const RowTally& counts) {
  return fmt::format("{} inserted, {} updated, {} deleted", Counted(counts.inserted, "row"), counts.updated,
                     counts.deleted);
}

}  // namespace lochan::commands
