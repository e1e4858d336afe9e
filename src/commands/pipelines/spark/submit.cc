#include "commands/pipelines/spark/submit.h"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/amounts.h"
#include "base/child_process.h"
#include "base/environment.h"

namespace lochan::commands {
namespace {

namespace fs = std::filesystem;

constexpr const char* kDriver =
#include "driver.py.inc"
    ;

constexpr const char* kStartVariable = "LOCHAN_SPARK_START_SECONDS";
constexpr std::int64_t kDefaultStartSeconds = 300;
constexpr std::int64_t kMaxStartSeconds = 1'000'000;
constexpr std::int64_t kPollMs = 50;
constexpr std::size_t kMaxShownBytes = 2000;

std::int64_t StartSeconds() {
  const std::string text = Variable(kStartVariable);
  const std::int64_t seconds = text.empty() ? kDefaultStartSeconds : ParseInteger(text).value_or(0);
  if (seconds > 0 && seconds <= kMaxStartSeconds) return seconds;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} must be a number from 1 to {}", kStartVariable, kMaxStartSeconds)});
}

// Only its owner can read it.
class JobFolder {
 public:
  JobFolder() {
    std::string pattern = fs::absolute(TemporaryFolder()) / "lochan-spark-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw Unwritable();
    path_ = pattern;
  }
  JobFolder(const JobFolder&) = delete;
  JobFolder& operator=(const JobFolder&) = delete;
  ~JobFolder() {
    std::error_code ignored;
    for (const char* name : {"driver.py", "job.json", "started", "outcome.json"})
      fs::remove(path_ / name, ignored);
    if (!keeps_log_) fs::remove_all(path_, ignored);
  }

  const fs::path& Path() const { return path_; }
  std::string Log() const { return path_ / "spark.log"; }

  std::string Write(const char* name, std::string_view text) const {
    if (!(std::ofstream(path_ / name) << text << std::flush)) throw Unwritable();
    return path_ / name;
  }

  Error Failure(ErrorCode code, const std::string& what) {
    keeps_log_ = true;
    return {code, {.what = what, .next = "Spark's log is " + Log()}};
  }

 private:
  static Error Unwritable() {
    return {ErrorCode::kIo,
            {.what = "cannot write to " + TemporaryFolder(), .next = "set TMPDIR to another folder"}};
  }

  fs::path path_;
  bool keeps_log_ = false;
};

// The first line that tells of an error, or else the last that is not part of a stack.
std::string Complaint(const std::string& log) {
  std::ifstream lines(log);
  std::string last;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('\t') || line.find(" INFO ") != std::string::npos) continue;
    last = "\n" + line.substr(0, kMaxShownBytes);
    if (line.find(" ERROR ") != std::string::npos || line.starts_with("Exception in thread")) break;
  }
  return last;
}

int Await(Context& context, const ChildProcess& driver, JobFolder& folder, const std::string& master,
          std::int64_t start_seconds) {
  std::error_code ignored;
  for (std::int64_t waited_ms = 0;; waited_ms += kPollMs) {
    context.cancellation.ThrowIfRequested();
    if (const std::optional<int> status = driver.Status()) return *status;
    if (waited_ms > start_seconds * 1000 && !fs::exists(folder.Path() / "started", ignored)) {
      throw folder.Failure(
          ErrorCode::kIo, fmt::format("no worker of {} took a task within {} s ({} sets that time){}", master,
                                      start_seconds, kStartVariable, Complaint(folder.Log())));
    }
    context.services.clock.SleepMs(kPollMs);
  }
}

}  // namespace

std::string FindSparkSubmit() {
  const std::string home = Variable("SPARK_HOME");
  if (auto found = FindProgram("spark-submit", home.empty() ? Variable("PATH") : home + "/bin"))
    return *std::move(found);
  throw Error(ErrorCode::kNotFound,
              {.what = "there is no spark-submit " + (home.empty() ? "on the PATH" : "in " + home + "/bin"),
               .next = "set SPARK_HOME to a Spark of the cluster's release"});
}

SparkOutcome Submit(Context& context, const Submission& submission) {
  const std::int64_t start_seconds = StartSeconds();
  JobFolder folder;
  folder.Write("job.json", submission.job);
  const ChildProcess driver({submission.program, "--master", submission.master, "--deploy-mode", "client",
                             "--name", submission.name, folder.Write("driver.py", kDriver), folder.Path()},
                            folder.Log());
  const int status = Await(context, driver, folder, submission.master, start_seconds);

  const auto outcome = nlohmann::json::parse(std::ifstream(folder.Path() / "outcome.json"), nullptr, false);
  if (outcome.contains("error")) {
    throw folder.Failure(ErrorCode::kInvalid,
                         "Spark: " + outcome["error"].get<std::string>().substr(0, kMaxShownBytes));
  }
  if (status != 0 || !outcome.contains("rows")) {
    throw folder.Failure(ErrorCode::kIo, fmt::format("spark-submit ended with status {}, and no result{}",
                                                     status, Complaint(folder.Log())));
  }
  return {.rows = outcome["rows"], .varies = outcome.value("varies", false)};
}

}  // namespace lochan::commands
