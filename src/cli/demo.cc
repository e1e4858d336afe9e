#include "cli/demo.h"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "api/runner.h"
#include "cli/display_text.h"
#include "cli/interrupt.h"
#include "cli/printer.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

namespace fs = std::filesystem;

// The shop's files. The orders have flaws to clean: repeated rows, untidy names and quantities of zero.
constexpr std::string_view kWriteFiles = R"(
CREATE TEMPORARY VIEW shop AS
  SELECT id AS order_id, DATE '2026-01-01' + CAST((id - 1) // 500 AS INT) AS ordered_on,
         ['oatcakes', 'heather honey', 'smoked trout', 'tea'][item] AS product,
         CAST(1 + hash(id * 7) % 4 AS INT) AS quantity, [2.40, 7.50, 9.25, 3.80][item] AS price
  FROM (SELECT id, CAST(1 + hash(id) % 4 AS INT) AS item FROM range(1, 30001) AS r(id));
COPY (SELECT * REPLACE (if(order_id % 3 = 0, upper(product), product) AS product,
                        if(order_id % 97 = 0, 0, quantity) AS quantity)
      FROM (FROM shop UNION ALL FROM shop WHERE order_id % 50 = 0) WHERE order_id <= 29500 ORDER BY 1)
  TO 'landing/orders.csv';
COPY (SELECT * REPLACE (quantity + 1 AS quantity), order_id % 1000 = 1 AS cancelled FROM shop
      WHERE order_id BETWEEN 29501 AND 29800 OR order_id % 1000 IN (1, 2) ORDER BY 1)
  TO 'landing/changes.jsonl';
COPY (SELECT * REPLACE (price * 100 AS price) FROM shop WHERE order_id > 29800 ORDER BY 1)
  TO 'landing/till.csv';
)";

struct Step {
  std::string_view title;  // Empty if the step carries on from the one before.
  std::string_view sql;
};

constexpr auto kSteps = std::to_array<Step>({
    {"Bronze: load the raw file as it is, into an Iceberg table",
     "COPY INTO bronze.orders FROM 'landing/orders.csv' FILEFORMAT = CSV;"},
    {"", "SELECT * FROM bronze.orders ORDER BY order_id LIMIT 3;"},
    {"A file is loaded once, however often the job runs",
     "COPY INTO bronze.orders FROM 'landing/orders.csv' FILEFORMAT = CSV;"},
    {"Silver: drop repeats and empty orders, and tidy the names, into a Delta table", R"(CREATE SCHEMA silver;
CREATE TABLE silver.orders USING DELTA AS
  SELECT DISTINCT order_id, ordered_on, lower(product) AS product, quantity,
                  CAST(price AS DECIMAL(8,2)) AS price
  FROM bronze.orders WHERE quantity > 0;)"},
    {"Merge the next day's new, changed and cancelled orders, in one commit",
     R"(COPY INTO bronze.changes FROM 'landing/changes.jsonl' FILEFORMAT = JSON;
MERGE INTO silver.orders AS o USING bronze.changes AS c ON o.order_id = c.order_id
  WHEN MATCHED AND c.cancelled THEN DELETE
  WHEN MATCHED THEN UPDATE SET *
  WHEN NOT MATCHED AND NOT c.cancelled THEN INSERT *;)"},
    {"Yesterday's version is still there",
     R"(SELECT (SELECT count(*) FROM silver.orders VERSION AS OF 0) AS orders_yesterday,
       (SELECT count(*) FROM silver.orders) AS orders_today;)"},
    {"Gold: revenue by month and product, in a partitioned Iceberg table", R"(CREATE SCHEMA gold;
CREATE TABLE gold.revenue PARTITIONED BY (month) AS
  SELECT strftime(ordered_on, '%Y-%m') AS month, product, sum(quantity * price) AS revenue
  FROM silver.orders GROUP BY ALL;)"},
    {"", "SELECT * FROM gold.revenue WHERE month = '2026-02' ORDER BY revenue DESC;"},
    {"A bad load: this till wrote its prices in pence",
     R"(COPY INTO silver.orders FROM 'landing/till.csv' FILEFORMAT = CSV;
SELECT count(*) AS orders, max(price) AS dearest FROM silver.orders;)"},
    {"Find the last good version, and restore it",
     "SELECT snapshot_id, committed_at, operation FROM silver.orders.snapshots ORDER BY committed_at;"},
    {"", R"(RESTORE TABLE silver.orders TO VERSION AS OF 1;
SELECT count(*) AS orders, max(price) AS dearest FROM silver.orders;)"},
});

constexpr std::string_view kFarewell = R"(
The tables are in {0}. To look around:

    {1} --lake {0} sql -c "SELECT * FROM gold.revenue"
    {1} --lake {0} sql

Any Delta reader opens silver/orders in that folder, and PyIceberg's SQL catalog opens catalog.db under the
name lochan. Delete the folder when you are done.
)";

fs::path NewTemporaryFolder() {
  std::string path = fs::temp_directory_path() / "lochan-demo-XXXXXX";
  if (!mkdtemp(path.data())) throw fs::filesystem_error("mkdtemp", path, {errno, std::generic_category()});
  return path;
}

fs::path EnterEmptyFolder(const std::optional<std::string>& wanted) {
  try {
    const bool free = wanted && (!fs::exists(*wanted) || fs::is_empty(*wanted));
    if (wanted && !free) Report("warning", *wanted + " is in use, so the demo makes a lake elsewhere");
    const fs::path folder = free ? fs::path(*wanted) : NewTemporaryFolder();
    fs::create_directories(folder / "landing");
    fs::current_path(folder);
    return fs::current_path();
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorCode::kIo, {.what = "cannot make a folder for the demo: " + error.code().message(),
                                 .where = error.path1(),
                                 .next = "name a new folder with --lake"});
  }
}

void Execute(api::Runner& session, std::string_view script, Output& out) {
  out.Flush();
  Printer printer(OutputFormat::kTable, out);
  ThrowIfInterrupted();
  session.Execute(script, printer);
}

void Show(const Step& step, Output& out) {
  if (!step.title.empty()) out.Write(fmt::format("\n== {}\n", step.title));
  out.Write("\n");
  for (const DisplayLine& line : DisplayLines(step.sql)) out.Write("    " + line.text + '\n');
  out.Write("\n");
}

}  // namespace

void RunDemo(const DemoCommand& command, Output& out) {
  const std::string folder = EnterEmptyFolder(command.folder);
  api::Runner session(LakeOptions{.folder = folder});
  const InterruptScope scope(session);

  out.Write(fmt::format("== A small shop's files arrive in {}/landing\n\n", folder));
  Execute(session, kWriteFiles, out);
  for (const Step& step : kSteps) {
    Show(step, out);
    Execute(session, step.sql, out);
  }
  out.Write(fmt::format(kFarewell, folder, program_invocation_name));
}

}  // namespace lochan::cli
