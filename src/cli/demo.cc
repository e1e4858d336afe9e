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
#include "cli/run.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

namespace fs = std::filesystem;

// Those of examples/shop.
constexpr std::string_view kPipeline =
#include "shop.sql.inc"
    ;
constexpr std::string_view kFirstDay =
#include "first_day.sql.inc"
    ;
constexpr std::string_view kSecondDay =
#include "second_day.sql.inc"
    ;

constexpr const char* kPipelineFile = "shop.sql";

struct Stop {
  enum class Kind : std::uint8_t { kSql, kFiles, kRun };

  std::string_view title;  // Empty if it carries on from the one before.
  Kind kind;
  std::string_view sql = {};
};

using enum Stop::Kind;

constexpr auto kTour = std::to_array<Stop>({
    {"A small shop's files arrive in landing/", kFiles, kFirstDay},
    {"The pipeline finds the order of its steps, and makes their tables", kRun},
    {"", kSql, "SELECT * FROM gold.revenue WHERE month = '2026-02' ORDER BY revenue DESC;"},
    {"Rows that broke a rule are kept, with the reason", kSql,
     "SELECT reason, count(*) AS orders FROM silver.orders_quarantine GROUP BY reason;"},
    {"With no new files, a run commits nothing", kRun},
    {"The next day brings new, changed and cancelled orders, and a customer who has moved", kFiles,
     kSecondDay},
    {"", kRun},
    {"", kSql, "SELECT * FROM gold.dim_customer WHERE customer_id = 7 ORDER BY valid_from;"},
    {"Yesterday's version is still there", kSql,
     R"(SELECT (SELECT count(*) FROM silver.orders VERSION AS OF 0) AS orders_yesterday,
       (SELECT count(*) FROM silver.orders) AS orders_today;)"},
    {"A mistake, and its undoing", kSql, R"(UPDATE silver.orders SET price = price * 100;
RESTORE TABLE silver.orders TO VERSION AS OF 1;
SELECT max(price) AS dearest FROM silver.orders;)"},
});

constexpr std::string_view kFarewell = R"(
The tables are in {0}. To look around:

    {1} --lake {0} sql -c "SELECT * FROM gold.revenue"
    {1} --lake {0} sql
    {1} --lake {0} serve    # the web console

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
    fs::create_directories(folder);
    fs::current_path(folder);
    return fs::current_path();
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorCode::kIo, {.what = "cannot make a folder for the demo: " + error.code().message(),
                                 .where = error.path1(),
                                 .next = "name a new folder with --lake"});
  }
}

void Execute(const LakeOptions& lake, std::string_view script, Output& out) {
  api::Runner session(lake);
  const InterruptScope scope(session);
  out.Flush();
  Printer printer(OutputFormat::kTable, out);
  ThrowIfInterrupted();
  session.Execute(script, printer);
}

void Show(std::string_view title, std::string_view text, Output& out) {
  if (!title.empty()) out.Write(fmt::format("\n== {}\n", title));
  out.Write("\n");
  if (text.empty()) return;
  for (const DisplayLine& line : DisplayLines(text)) out.Write("    " + line.text + '\n');
  out.Write("\n");
}

}  // namespace

void RunDemo(const DemoCommand& command, Output& out) {
  const LakeOptions lake{.folder = EnterEmptyFolder(command.folder)};
  WriteFile(kPipelineFile, kPipeline);
  Show(fmt::format("One file holds the whole pipeline: {}/{}", lake.folder, kPipelineFile), kPipeline, out);
  for (const Stop& stop : kTour) {
    if (stop.kind == kRun) {
      Show(stop.title, fmt::format("lochan run {}", kPipelineFile), out);
      RunPipeline({.lake = lake, .request = RunRequest{.pipeline = kPipelineFile}}, out);
    } else {
      Show(stop.title, stop.kind == kSql ? stop.sql : "", out);
      Execute(lake, stop.sql, out);
    }
  }
  out.Write(fmt::format(kFarewell, lake.folder, program_invocation_name));
}

}  // namespace lochan::cli
