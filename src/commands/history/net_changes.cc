#include "commands/history/net_changes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "engine/task_snapshot.h"
#include "table/changes.h"

namespace lochan::commands {
namespace {

void SettleFeed(Context& context, Transaction& transaction, const std::string& label) {
  const Transaction::Member& member = transaction.Members().at(label);
  const TableDefinition& definition = member.present->Definition();
  WriteLayout layout = member.table->BeginWrite(*member.present, definition);
  if (!layout.new_feed_location) return transaction.ReplaceFeed(label, {});
  std::vector<ScanTask> tasks;
  std::int64_t rows = 0;
  for (DataFile file : member.change->feed) {
    rows += file.record_count.value();
    file.stats.clear();
    tasks.push_back({.file = std::move(file)});
  }
  const std::string net = NetChanges(definition.schema, LendChanges(context, label, *member.present,
                                                                    {ChangeTypeColumn()}, std::move(tasks)));
  const auto left = context.engine.Fetch("SELECT count(*) FROM (" + net + ")").at(0).at(0);
  // With no feed at all, the commit's files would tell of rows that were only copied.
  if (left == std::to_string(rows) || left == "0") return;
  layout.feeds_appends = true;
  const std::unique_ptr<engine::RowWriter> writer = context.engine.NewWriter(definition, std::move(layout));
  writer->Feed(net);
  transaction.ReplaceFeed(label, writer->Finish(engine::Survivors::kStay, engine::AllLeave).feed);
  writer->Keep();
}

}  // namespace

std::string LendChanges(Context& context, const std::string& label, const Snapshot& snapshot,
                        const std::vector<Field>& more, std::vector<ScanTask> tasks) {
  TableDefinition definition{.schema = snapshot.Definition().schema};
  ColumnMapping mapping = snapshot.Mapping();
  for (const Field& column : more) {
    definition.schema.columns.push_back(column);
    if (!mapping.names.empty()) mapping.names.push_back({column.id, {column.name}});
  }
  auto lent = engine::MakeTaskSnapshot(std::move(definition), std::move(mapping), std::move(tasks));
  return context.engine.Lend(engine::StoredRelation{label, std::move(lent)}).Text();
}

std::string NetChanges(const Schema& schema, const std::string& changes, const std::string& groups) {
  std::vector<std::string> values;
  std::vector<std::string> keys;
  for (const Field& column : schema.columns) {
    const std::string name = sql::QuoteName(column.name);
    // Variants have no equality.
    values.push_back(HoldsVariant(column.type) ? fmt::format("first({0}) AS {0}", name) : name);
    keys.push_back(HoldsVariant(column.type) ? fmt::format("to_json({})", name) : name);
  }
  const std::string balance = fmt::format(
      "sum(CASE WHEN changes._change_type IN ('{}', '{}') THEN 1 ELSE -1 END)", kInserted, kAfterUpdate);
  return fmt::format(
      "SELECT * EXCLUDE (__lochan_copy) FROM ("
      "SELECT {0}, CASE WHEN {3} > 0 THEN 'insert' ELSE 'delete' END AS _change_type{4}, "
      "unnest(range(abs({3})::BIGINT)) AS __lochan_copy FROM {2} AS changes GROUP BY {1}{4} HAVING {3} <> 0)",
      fmt::join(values, ", "), fmt::join(keys, ", "), changes, balance, groups);
}

void SettleFeeds(Context& context, Transaction& transaction) {
  for (const auto& [label, member] : transaction.Members()) {
    if (member.writes > 1 && !member.change->feed.empty()) SettleFeed(context, transaction, label);
  }
}

}  // namespace lochan::commands
