// The command line and the LOCHAN_* variables, parsed into plain values.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>

#include "cli/result_writer.h"
#include "commands/load/load_request.h"
#include "commands/pipelines/run_request.h"
#include "commands/upkeep/doctor_request.h"
#include "lochan/lochan.h"
#include "server/options.h"
#include "sql/parameters.h"

namespace lochan::cli {

struct SqlCommand {
  LakeOptions lake;
  // At most one of these. With neither, statements come from standard input.
  std::optional<std::string> text;
  std::optional<std::string> file;
  sql::Parameters parameters;
  OutputFormat format = OutputFormat::kTable;
};

struct IngestCommand {
  LakeOptions lake;
  LoadRequest request;
};

struct RunCommand {
  LakeOptions lake;
  RunRequest request;  // With no script yet.
  std::string report_file;
};

struct VerifyCommand {
  LakeOptions lake;
  std::string table;
  bool is_deep = false;
};

struct DoctorCommand {
  LakeOptions lake;
  DoctorRequest request;
};

struct BackupCommand {
  LakeOptions lake;
  std::string destination;
};

struct RestoreCommand {
  LakeOptions lake;
  std::string source;
};

struct ServeCommand {
  LakeOptions lake;
  server::ServeOptions options;
};

struct DemoCommand {
  std::optional<std::string> folder;  // From --lake, never from LOCHAN_LAKE, which names the user's own lake.
};

// --help, --version and completions.
struct ShowText {
  std::string text;
};

using Command = std::variant<SqlCommand, IngestCommand, RunCommand, VerifyCommand, DoctorCommand,
                             BackupCommand, RestoreCommand, ServeCommand, DemoCommand, ShowText>;

// Throws Error for bad usage.
Command ParseArguments(int argc, char** argv);

}  // namespace lochan::cli
