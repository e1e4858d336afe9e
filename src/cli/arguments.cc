#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cli/shell_completion.h"
#include "lochan/error.h"

namespace lochan::cli {
namespace {

Error UsageError(std::string what, const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::string command = chosen.empty() ? "lochan" : "lochan " + chosen.front()->get_name();
  return Error(ErrorCode::kInvalid, {.what = std::move(what), .next = "run `" + command + " --help`"});
}

// An unset shell variable must not quietly select the default lake.
std::string RequireText(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

void AddLakeFlags(CLI::App& app, LakeOptions& lake) {
  app.add_option("--lake", lake.folder, "The lake's folder (or LOCHAN_LAKE; default ./lake)")
      ->type_name("DIR")
      ->check(RequireText);
  app.add_option("--warehouse", lake.warehouse, "Where new tables go (or LOCHAN_WAREHOUSE; default DIR)")
      ->type_name("URI")
      ->check(RequireText);
  app.add_option("--catalog", lake.catalog, "The catalog (or LOCHAN_CATALOG; default DIR/catalog.db)")
      ->type_name("URI")
      ->check(RequireText);
  app.add_flag("--read-only", lake.read_only, "Refuse every write");
}

LakeOptions WithVariables(LakeOptions lake, const CLI::App& app) {
  const auto fill = [&](const char* flag, const char* variable, std::string& option) {
    const char* value = std::getenv(variable);
    if (app.count(flag) == 0 && value && *value) option = value;
  };
  fill("--lake", "LOCHAN_LAKE", lake.folder);
  fill("--warehouse", "LOCHAN_WAREHOUSE", lake.warehouse);
  fill("--catalog", "LOCHAN_CATALOG", lake.catalog);
  return lake;
}

void AddParameter(const std::string& argument, SqlCommand& sql) {
  const std::size_t equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos) throw CLI::ValidationError("expected NAME=VALUE");
  const std::string name = argument.substr(0, equals);
  if (!sql.parameters.named
           .emplace(name, Parameter::Of(Parameter::Kind::kSpelled, argument.substr(equals + 1)))
           .second) {
    throw CLI::ValidationError(name + " is given twice");
  }
}

OutputFormat ParseFormat(const std::string& name) {
  if (name == "table") return OutputFormat::kTable;
  if (name == "csv") return OutputFormat::kCsv;
  if (name == "jsonl") return OutputFormat::kJsonl;
  throw CLI::ValidationError(name + " is not one of table, csv and jsonl");
}

CLI::App& AddSql(CLI::App& app, SqlCommand& sql) {
  CLI::App& command = *app.add_subcommand("sql", "Run SQL from -c, -f or standard input, or start a shell");
  // Not bound to the optionals, which CLI11 would leave unset for an empty argument.
  CLI::Option* text = command.add_option("-c", "The statements to run")->type_name("SQL");
  text->each([&sql](const std::string& value) { sql.text = value; });
  command.add_option("-f", "A file of statements")
      ->type_name("FILE")
      ->excludes(text)
      ->each([&sql](const std::string& value) { sql.file = value; });
  command.add_option("--param", "A value for each :NAME in the SQL; may be repeated")
      ->type_name("NAME=VALUE")
      ->take_all()
      ->each([&sql](const std::string& value) { AddParameter(value, sql); });
  command.add_option("--format", "table (the default), csv or jsonl")
      ->type_name("FORMAT")
      ->each([&sql](const std::string& value) { sql.format = ParseFormat(value); });
  return command;
}

CLI::App& AddIngest(CLI::App& app, LoadRequest& request) {
  CLI::App& command =
      *app.add_subcommand("ingest", "Load CSV, JSON, Excel, Parquet, ORC or Avro files, each once");
  command.add_option("SOURCE", request.sources, "Files, folders, globs, or - for standard input")
      ->type_name("")
      ->required();
  command.add_option("--into", request.table, "The table; it and its schema are made if need be")
      ->type_name("TABLE")
      ->required();
  command
      .add_option("--using", request.table_format, "iceberg (the default), delta or hudi, for a new table")
      ->type_name("FORMAT");
  command.add_flag("--force", request.force, "Load files that were loaded before, too");
  command.add_option("--sheet", request.sheet, "The sheet of an Excel workbook that has several")
      ->type_name("NAME");

  const auto add_text_flag = [&](const char* flag, const char* type, auto& value, const char* help) {
    command.add_option(flag, value, help)->type_name(type)->group("Text files (worked out unless given)");
  };
  add_text_flag("--delimiter", "C", request.text.delimiter, "What separates fields");
  add_text_flag("--encoding", "E", request.text.encoding, "Such as cp1252 or utf-16");
  add_text_flag("--decimal", "C", request.text.decimal, "The decimal mark");
  add_text_flag("--thousands", "C", request.text.thousands, "What groups digits");
  add_text_flag("--date-format", "F", request.text.date_format, "Such as %d/%m/%Y");
  return command;
}

// A command with one argument.
CLI::App& AddPlain(CLI::App& app, const char* name, const char* help, const char* argument_name,
                   std::string& argument, const char* argument_help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option(argument_name, argument, argument_help)->type_name("")->required()->check(RequireText);
  return command;
}

DemoCommand MakeDemo(const LakeOptions& lake, const CLI::App& app) {
  for (const std::string flag : {"--warehouse", "--catalog", "--read-only"}) {
    if (app.count(flag) > 0) throw UsageError("the demo makes a lake of its own, so takes no " + flag, app);
  }
  return app.count("--lake") > 0 ? DemoCommand{.folder = lake.folder} : DemoCommand{};
}

}  // namespace

Command ParseArguments(int argc, char** argv) {
  CLI::App app("Lochan turns files into Iceberg, Delta and Hudi tables, to query and change with SQL.",
               "lochan");
  app.set_version_flag("--version", "lochan " LOCHAN_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.fallthrough();  // The lake's flags may follow the command too.

  LakeOptions lake;
  SqlCommand sql;
  LoadRequest request;
  AddLakeFlags(app, lake);
  const CLI::App& sql_command = AddSql(app, sql);
  const CLI::App& ingest_command = AddIngest(app, request);
  std::string argument;
  bool is_deep = false;
  CLI::App& verify_command =
      AddPlain(app, "verify", "Check that a table's files are all there, and as it says", "TABLE", argument,
               "A table's name, or delta.`path`");
  verify_command.add_flag("--deep", is_deep,
                          "Read the rows too, and check counts, statistics and partitions");
  bool fixes = false;
  CLI::App& doctor_command = AddPlain(app, "doctor", "Tell what makes tables slow or dear, and how to fix it",
                                      "TABLE", argument, "A table's name, or delta.`path`; all unless given");
  doctor_command.get_option("TABLE")->required(false);
  doctor_command.add_flag("--fix", fixes, "Run the fixes that lose no history");
  const CLI::App& backup_command =
      AddPlain(app, "backup", "Copy the catalog and the tables as of one moment", "DEST", argument,
               "A folder or URI; it gets only the files that it lacks");
  const CLI::App& restore_command =
      AddPlain(app, "restore", "Bring up a backup in this lake", "SOURCE", argument,
               "A backup's folder, or one of the files in its `points`");
  const CLI::App& demo_command = *app.add_subcommand("demo", "Take a short tour, in a lake of its own");
  const CLI::App& completion_command =
      AddPlain(app, "completion", "Print the script that lets a shell complete these commands", "SHELL",
               argument, "bash, zsh or fish");
  if (argc > 1 && argv[1] == kCompleteCommand) return ShowText{CompleteWords(app, {argv + 2, argv + argc})};

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return ShowText{app.help()};
  } catch (const CLI::CallForVersion&) {
    return ShowText{app.version() + "\n"};
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), app);
  }

  if (sql_command.parsed()) {
    sql.lake = WithVariables(lake, app);
    return sql;
  }
  if (ingest_command.parsed()) return IngestCommand{.lake = WithVariables(lake, app), .request = request};
  if (verify_command.parsed()) return VerifyCommand{WithVariables(lake, app), argument, is_deep};
  if (doctor_command.parsed()) return DoctorCommand{WithVariables(lake, app), argument, fixes};
  if (backup_command.parsed()) return BackupCommand{WithVariables(lake, app), argument};
  if (restore_command.parsed()) return RestoreCommand{WithVariables(lake, app), argument};
  if (demo_command.parsed()) return MakeDemo(lake, app);
  if (completion_command.parsed()) {
    if (const std::string_view script = CompletionScript(argument); !script.empty())
      return ShowText{std::string(script)};
    throw UsageError(argument + " is not one of bash, zsh and fish", app);
  }
  throw UsageError("name a command: sql, ingest, doctor, verify, backup, restore or demo", app);
}

}  // namespace lochan::cli
