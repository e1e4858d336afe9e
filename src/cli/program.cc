#include "cli/program.h"

#include <unistd.h>

#include <clocale>
#include <csignal>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string>
#include <variant>

#include "api/runner.h"
#include "base/overloaded.h"
#include "cli/arguments.h"
#include "cli/demo.h"
#include "cli/exit_status.h"
#include "cli/interrupt.h"
#include "cli/printer.h"
#include "cli/run.h"
#include "cli/serve.h"
#include "cli/shell.h"
#include "cli/streams.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

constexpr int kBadUsage = 2;

// The commonest reason for a missing table is that the program was started in another folder.
void WarnIfNoLake(const LakeOptions& lake) {
  std::error_code ignored;
  if (!lake.catalog.empty() || std::filesystem::exists(lake.folder, ignored)) return;
  Report("warning", "there is no lake at " + std::filesystem::absolute(lake.folder, ignored).string() +
                        " yet; the first write makes it, and --lake names another");
}

void RunSql(const SqlCommand& command, Output& out) {
  api::Runner session(command.lake);
  const InterruptScope scope(session);
  if (!command.text && !command.file && isatty(STDIN_FILENO)) {
    WarnIfNoLake(command.lake);
    return RunShell(session, command, out);
  }

  const std::string script = command.text ? *command.text : ReadScript(command.file.value_or("-"));
  Printer printer(command.format, out);
  ThrowIfInterrupted();
  try {
    session.Execute(script, printer, command.parameters);
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kNotFound) WarnIfNoLake(command.lake);
    throw;
  }
  if (session.Abandon()) {
    throw Error(ErrorCode::kInvalid, {.what = "the script ended inside a transaction, which was rolled back",
                                      .next = "end it with COMMIT to keep its changes"});
  }
}

template <typename Job, typename... Arguments>
void RunJob(const LakeOptions& options, Output& out, Job job, const Arguments&... arguments) {
  api::Runner session(options);
  const InterruptScope scope(session);
  Printer printer(OutputFormat::kTable, out);
  ThrowIfInterrupted();
  (session.*job)(arguments..., printer);
}

int Run(const Command& command, Output& out) {
  try {
    std::visit(Overloaded{[&](const SqlCommand& sql) { RunSql(sql, out); },
                          [&](const IngestCommand& ingest) {
                            RunJob(ingest.lake, out, &api::Runner::Load, ingest.request);
                          },
                          [&](const RunCommand& run) { RunPipeline(run, out); },
                          [&](const VerifyCommand& verify) {
                            RunJob(verify.lake, out, &api::Runner::Verify, verify.table, verify.is_deep);
                          },
                          [&](const DoctorCommand& doctor) {
                            RunJob(doctor.lake, out, &api::Runner::Doctor, doctor.request);
                          },
                          [&](const BackupCommand& backup) {
                            RunJob(backup.lake, out, &api::Runner::Backup, backup.destination);
                          },
                          [&](const RestoreCommand& restore) {
                            RunJob(restore.lake, out, &api::Runner::Restore, restore.source);
                          },
                          [&](const ServeCommand& serve) { RunServe(serve, out); },
                          [&](const DemoCommand& demo) { RunDemo(demo, out); },
                          [&](const ShowText& show) { out.Write(show.text); }},
               command);
    out.Flush();
    return EXIT_SUCCESS;
  } catch (const Error& error) {
    // A reader such as `head` that has seen enough is no news to the user.
    if (out.ReaderLeft()) DieBy(SIGPIPE);
    Report("error", error.what());
    DieIfInterrupted();
    return StatusOf(error.Code());
  }
}

}  // namespace

int Main(int argc, char** argv) {
  ReserveStandardStreams();
  CatchSignals();
  // Lochan's text is UTF-8 whatever the user's locale; character widths and the line editor need to know.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  // The terminal library would look only in the environment that it was built for.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  try {
    Output out;
    return Run(ParseArguments(argc, argv), out);
  } catch (const Error& bad_usage) {
    Report("error", bad_usage.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    Report("internal error", error.what());
    return EXIT_FAILURE;
  }
}

}  // namespace lochan::cli
