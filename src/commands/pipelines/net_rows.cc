#include "commands/pipelines/net_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/count_rows.h"
#include "commands/rows/change_query.h"
#include "commands/rows/columns.h"

namespace lochan::commands {

using sql::SqlText;

void ApplyNetRows(Context& context, StepTable& table, TableWrite& write, const SqlText& added,
                  const SqlText& removed) {
  const std::vector<Field> given = context.engine.DescribeAsFields(added);
  if (std::ranges::any_of(given, [](const Field& column) { return HoldsVariant(column.type); }))
    throw Error(ErrorCode::kUnsupported, {.what = "VARIANT values cannot be compared"});
  const SqlText net = context.engine.Hold(
      "SELECT * EXCLUDE (__lochan_sign), sum(__lochan_sign)::BIGINT AS __lochan_count FROM (SELECT *, 1 AS "
      "__lochan_sign FROM (" +
      added + ") UNION ALL SELECT *, -1 FROM (" + removed + ")) GROUP BY ALL HAVING sum(__lochan_sign) <> 0");
  const auto copies = [&](const char* sign) {
    return fmt::format(
        "SELECT * EXCLUDE (__lochan_count, __lochan_copy) FROM (SELECT *, unnest(range({}"
        "__lochan_count)) AS __lochan_copy FROM {} WHERE {}__lochan_count > 0)",
        sign, net.Text(), sign);
  };

  Items names;
  Items values;
  Items matches;
  NewValues new_values;
  for (const std::string& name : table.Columns()) {
    const Field& column = RequireColumn(write.Target(), write.GetSchema(), name);
    const std::string own = fmt::format("__lochan_c{}", names.size());
    names.emplace_back(own);
    values.push_back(engine::StoreAs(own, column) + " AS " + own);
    matches.push_back(engine::StoreAs("old." + sql::QuoteName(name), column) + " IS NOT DISTINCT FROM gone." +
                      own);
    new_values[column.id] = own;
  }
  const SqlText list = Join(names, ", ");
  const SqlText gone = context.engine.Hold(
      "SELECT *, row_number() OVER () AS __lochan_row FROM (SELECT *, count(*) AS __lochan_count FROM "
      "(SELECT " +
      Join(values, ", ") + " FROM (" + table.Passing(copies("-")) + ") AS gone(" + list + ")) GROUP BY ALL)");
  const ChangeQuery changes(context, write, {.name = FullName(write.Target()), .alias = "old"});
  const RowTally rows =
      changes.Apply("(SELECT " + Join(changes.DeleteItems(engine::RowAction::kDelete), ", ") + " FROM " +
                    changes.Target() + " JOIN " + gone + " AS gone ON " + Join(matches, " AND ") +
                    " QUALIFY row_number() OVER (PARTITION BY gone.__lochan_row) <= gone.__lochan_count) "
                    "UNION ALL SELECT " +
                    Join(changes.InsertItems(new_values), ", ") + " FROM (" + table.Screen(copies("")) +
                    ") AS new(" + list + ")");
  if (rows.deleted != CountRows(context, "SELECT unnest(range(__lochan_count)) FROM " + gone))
    throw Error(ErrorCode::kCorrupt, {.what = "the view lacks a row that was to go"});
  table.Count(rows);
}

}  // namespace lochan::commands
