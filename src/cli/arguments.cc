#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <utility>
#include <vector>

#include "base/amounts.h"
#include "base/environment.h"
#include "cli/shell_completion.h"
#include "lochan/error.h"
#include "server/server.h"

namespace lochan::cli {
namespace {

constexpr const char* kCommands = "sql, ingest, run, serve, doctor, verify, backup, restore or demo";

Error UsageError(std::string what, const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::string command = chosen.empty() ? "lochan" : "lochan " + chosen.front()->get_name();
  return Error(ErrorCode::kInvalid, {.what = std::move(what), .next = "run `" + command + " --help`"});
}

std::string Unexpected(const std::string& word, const CLI::App& app) {
  if (word.starts_with('-')) return "there is no flag " + word.substr(0, word.find('=')) + " here";
  if (app.get_subcommands().empty()) return word + " is not a command: name " + kCommands;
  return word + " was not expected" +
         (app.got_subcommand("sql") ? "; give statements with -c, or their file with -f" : "");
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
  app.add_option("--as", lake.user, "See and do only what this user may")
      ->type_name("USER")
      ->check(RequireText);
  app.add_flag("--read-only", lake.read_only, "Refuse every write");
}

LakeOptions WithVariables(LakeOptions lake, const CLI::App& app) {
  const auto fill = [&](const char* flag, const char* variable, std::string& option) {
    if (app.count(flag) == 0) option = Variable(variable, option);
  };
  fill("--lake", "LOCHAN_LAKE", lake.folder);
  fill("--warehouse", "LOCHAN_WAREHOUSE", lake.warehouse);
  fill("--catalog", "LOCHAN_CATALOG", lake.catalog);
  return lake;
}

void AddParameter(const std::string& argument, sql::Parameters& parameters) {
  const std::size_t equals = argument.find('=');
  if (equals == 0 || equals == std::string::npos) throw CLI::ValidationError("expected NAME=VALUE");
  const std::string name = argument.substr(0, equals);
  if (!parameters.named.emplace(name, Parameter::Of(Parameter::Kind::kSpelled, argument.substr(equals + 1)))
           .second) {
    throw CLI::ValidationError(name + " is given twice");
  }
}

void AddParameterFlag(CLI::App& command, sql::Parameters& parameters) {
  command.add_option("--param", "A value for each :NAME in the SQL; may be repeated")
      ->type_name("NAME=VALUE")
      ->take_all()
      ->each([&parameters](const std::string& value) { AddParameter(value, parameters); });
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
  AddParameterFlag(command, sql.parameters);
  command.add_option("--format", "table (the default), csv or jsonl")
      ->type_name("FORMAT")
      ->each([&sql](const std::string& value) { sql.format = ParseFormat(value); });
  return command;
}

CLI::App& AddIngest(CLI::App& app, IngestCommand& ingest) {
  LoadRequest& request = ingest.request;
  CLI::App& command =
      *app.add_subcommand("ingest", "Load CSV, JSON, Excel, Parquet, ORC or Avro files, each once");
  command
      .add_option("SOURCE", request.sources,
                  "Files, folders, globs, https:// or postgresql://, or - for standard input")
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
  command
      .add_option("--format", request.file_format,
                  "Such as csv or json; text, binaryFile or files for any file")
      ->type_name("KIND");
  command.add_flag("--merge-schema", request.merge_schema, "Add the columns that the table lacks");
  command.add_flag("--quarantine", request.quarantine, "Put bad rows in TABLE_quarantine, and go on");
  command.add_flag("--source-columns", request.adds_source_columns, "Fill _source_file and _ingested_at");
  command.add_flag("--keep-raw", request.keep_raw, "Keep an exact copy of each file, in system.raw_files");
  command.add_option("--source", request.raw_source, "What those are kept under, if not the table's name")
      ->type_name("NAME");

  DatabaseOptions& database = request.database;
  const auto add_database_flag = [&](const char* flag, const char* type, auto& value, const char* help) {
    command.add_option(flag, value, help)->type_name(type)->group("PostgreSQL");
  };
  add_database_flag("--table", "NAME", database.table, "The table or view to read");
  add_database_flag("--query", "SQL", database.query, "Or a query, in PostgreSQL's SQL");
  add_database_flag("--rising", "COLUMN", database.rising, "Take only rows past its highest value so far");
  command.add_flag("--overwrite", database.overwrite, "Replace all of the table's rows")->group("PostgreSQL");

  constexpr const char* kTextGroup = "Text files and sheets (worked out unless given)";
  const auto add_text_flag = [&](const char* flag, const char* type, const char* help) {
    command.add_option(flag)
        ->description(help)
        ->type_name(type)
        ->group(kTextGroup)
        ->each([&request, flag](const std::string& value) { request.text_flags[flag] = value; });
  };
  add_text_flag("--delimiter", "C", "What separates fields");
  add_text_flag("--encoding", "E", "Such as cp1252 or utf-16");
  add_text_flag("--decimal", "C", "The decimal mark");
  add_text_flag("--thousands", "C", "What groups digits");
  add_text_flag("--date-format", "F", "Such as %d/%m/%Y");
  add_text_flag("--skip-rows", "N", "How many lines stand above the header");
  add_text_flag("--header", "BOOL", "false if there is none");
  add_text_flag("--null-value", "TEXT", "A text that means NULL, such as n/a");
  add_text_flag("--quote", "C", "What stands around a value; '' for nothing");
  add_text_flag("--escape", "C", "What stands before a quote in a value, if it is not doubled");
  command
      .add_flag_callback(
          "--all-strings", [&request] { request.text_flags["inferSchema"] = "false"; },
          "Make every new column STRING")
      ->group(kTextGroup);
  return command;
}

CLI::App& AddRun(CLI::App& app, RunCommand& run) {
  CLI::App& command = *app.add_subcommand("run", "Refresh a pipeline, once or continuously");
  RunRequest& request = run.request;
  const auto add_text = [&](const char* flag, const char* type, std::string& value, const char* help) {
    return command.add_option(flag, value, help)->type_name(type)->check(RequireText);
  };
  add_text("PIPELINE", "", request.pipeline, "A file of SQL, or - for standard input")->required();
  CLI::Option* dry_run =
      command.add_flag("--dry-run", request.is_dry, "Tell what would be done, in which order");
  command.add_flag("--full-refresh", request.is_full, "Build each table again from the start of its sources");
  command.add_flag("--follow", request.follows, "Go on as new rows come, until stopped")->excludes(dry_run);
  AddParameterFlag(command, request.parameters);
  add_text("--run-id", "ID", request.run_id, "A second run with this id skips the steps that were done");
  add_text("--report", "FILE", run.report_file, "Where to write what each step did, as JSON");
  add_text("--spark", "MASTER", request.spark_master, "The cluster for the steps that are marked for Spark");
  return command;
}

server::Endpoint ParseEndpoint(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const std::int64_t port =
      colon == std::string::npos ? -1 : ParseInteger(text.substr(colon + 1)).value_or(-1);
  if (colon == 0 || port < 0 || port > UINT16_MAX) throw CLI::ValidationError("expected HOST:PORT");
  const bool is_bracketed = text.starts_with('[') && text[colon - 1] == ']';
  return {is_bracketed ? text.substr(1, colon - 2) : text.substr(0, colon), static_cast<int>(port)};
}

std::int64_t Within(std::optional<std::int64_t> amount, std::int64_t least, std::int64_t most,
                    const char* wanted) {
  if (!amount || *amount < least || *amount > most)
    throw CLI::ValidationError(std::string("expected ") + wanted);
  return *amount;
}

CLI::App& AddServe(CLI::App& app, server::ServeOptions& options, std::string& client) {
  CLI::App& command =
      *app.add_subcommand("serve", "Serve the web console, an Iceberg REST catalog and Flight SQL");
  const auto add = [&](const char* flag, const char* type, const char* help,
                       const std::function<void(const std::string&)>& take) {
    return command.add_option(flag)->description(help)->type_name(type)->check(RequireText)->each(take);
  };
  const auto add_text = [&](const char* flag, const char* type, const char* help, std::string& value) {
    return add(flag, type, help, [&value](const std::string& text) { value = text; });
  };
  add("--listen", "HOST:PORT", "Where to serve HTTP (default 127.0.0.1:8181)",
      [&](const std::string& text) { options.listen = ParseEndpoint(text); });
  add("--flight", "HOST:PORT", "Where to serve Flight SQL (default nowhere)",
      [&](const std::string& text) { options.flight = ParseEndpoint(text); });
  add_text("--print-config", "CLIENT", "Only print the settings for spark, trino, flink, pyiceberg or duckdb",
           client);
  CLI::Option* certificate =
      add_text("--tls-cert", "FILE", "A chain of certificates", options.tls.certificate_file);
  certificate->needs(add_text("--tls-key", "FILE", "Its key", options.tls.key_file)->needs(certificate));
  command.add_flag("--allow-plaintext", "Serve other machines without TLS, as behind a proxy that has it");
  CLI::Option* issuer =
      add_text("--oidc-issuer", "URL", "Also take this provider's tokens", options.oidc.issuer);
  issuer->needs(
      add_text("--oidc-audience", "NAME", "Whom they must be for", options.oidc.audience)->needs(issuer));
  add_text("--oidc-jwks", "URL", "Its keys (default: as it says)", options.oidc.jwks_url)->needs(issuer);
  add_text("--oidc-user-claim", "NAME", "Names the user (default sub)", options.oidc.user_claim)
      ->needs(issuer);
  add_text("--vend-role", "ARN", "The role that credentials for S3 narrow", options.vend_role);
  add("--vend-for", "TIME", "How long those last (default '1 hour')", [&](const std::string& text) {
    options.lease_s =
        Within(ParseDurationMs(text), kHourMs / 4, 12 * kHourMs, "'15 minutes' to '12 hours'") / 1000;
  });
  add("--share-urls-for", "TIME", "How long the URLs of shared files last (default '1 hour')",
      [&](const std::string& text) {
        options.shared_url_s =
            Within(ParseDurationMs(text), 1000, 12 * kHourMs, "'1 second' to '12 hours'") / 1000;
      });
  add("--max-body", "SIZE", "Of a request (default 16mb)", [&](const std::string& text) {
    options.max_body_bytes = Within(ParseBytes(text), 1024, 1024 * kMebibyte, "1kb to 1gb");
  });
  add("--max-connections", "N", "Served by HTTP at once (default 256)", [&](const std::string& text) {
    options.max_connections = Within(ParseInteger(text), 1, 10'000, "1 to 10000");
  });
  add("--max-queries", "N", "Run at once by Flight SQL and the console (default 32)",
      [&](const std::string& text) {
        options.max_queries = Within(ParseInteger(text), 1, 10'000, "1 to 10000");
      });
  add("--query-timeout", "TIME", "For each (default '10 minutes')", [&](const std::string& text) {
    options.query_timeout_ms = Within(ParseDurationMs(text), 1, 30 * kDayMs, "a time, such as '90 seconds'");
  });
  add_text("--memory-limit", "SIZE", "For all of them (default 80% of the machine's)", options.memory_limit);
  return command;
}

Command MakeServe(const LakeOptions& lake, const server::ServeOptions& options, const std::string& client,
                  const CLI::App& app) {
  if (!lake.user.empty()) throw UsageError("a server's users sign in with tokens, so it takes no --as", app);
  const bool is_local = options.listen.IsLoopback() && (!options.flight || options.flight->IsLoopback());
  if (!is_local && !options.tls.IsOn() && app.get_subcommand("serve")->count("--allow-plaintext") == 0) {
    throw UsageError(
        "tokens would cross the network in the clear: give --tls-cert and --tls-key, or --allow-plaintext",
        app);
  }
  if (client.empty()) return ServeCommand{lake, options};
  if (std::string text = server::ClientSettings(client, options, lake.warehouse); !text.empty())
    return ShowText{std::move(text)};
  throw UsageError(client + " is not one of spark, trino, flink, pyiceberg and duckdb", app);
}

// A command with one argument.
CLI::App& AddPlain(CLI::App& app, const char* name, const char* help, const char* argument_name,
                   std::string& argument, const char* argument_help) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.add_option(argument_name, argument, argument_help)->type_name("")->required()->check(RequireText);
  return command;
}

CLI::App& AddDoctor(CLI::App& app, DoctorRequest& request) {
  CLI::App& command =
      AddPlain(app, "doctor", "Tell what makes tables slow, dear or a swamp, and how to fix it", "TABLE",
               request.table, "A table's name, or delta.`path`; all unless given");
  command.get_option("TABLE")->required(false);
  command.add_flag("--fix", request.fixes, "Run the fixes that lose no history");
  const auto take_age = [&](const std::string& text) {
    request.stale_after_ms = Within(ParseDurationMs(text), 1, 100'000 * kDayMs, "a time, such as '30 days'");
  };
  const auto take_price = [&](const std::string& text) {
    double price = -1;
    const char* end =
        std::from_chars(text.data(), text.data() + text.size(), price, std::chars_format::fixed).ptr;
    if (*end != 0 || !std::isfinite(price) || std::signbit(price))
      throw CLI::ValidationError("expected a number with no currency, such as 0.023");
    request.price = price;
  };
  command.add_option("--stale-after")
      ->description("With no write for so long, a table is stale (default '90 days')")
      ->type_name("TIME")
      ->each(take_age);
  command.add_option("--price")
      ->description("Estimate the cost of storage, at this price for a GB and a month")
      ->type_name("N")
      ->each(take_price);
  return command;
}

DemoCommand MakeDemo(const LakeOptions& lake, const CLI::App& app) {
  for (const std::string flag : {"--warehouse", "--catalog", "--as", "--read-only"}) {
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
  IngestCommand ingest;
  AddLakeFlags(app, lake);
  const CLI::App& sql_command = AddSql(app, sql);
  const CLI::App& ingest_command = AddIngest(app, ingest);
  RunCommand run;
  const CLI::App& run_command = AddRun(app, run);
  std::string argument;
  bool is_deep = false;
  CLI::App& verify_command =
      AddPlain(app, "verify", "Check that a table's files are all there, and as it says", "TABLE", argument,
               "A table's name, or delta.`path`");
  verify_command.add_flag("--deep", is_deep,
                          "Read the rows too, and check counts, statistics and partitions");
  DoctorRequest doctor;
  const CLI::App& doctor_command = AddDoctor(app, doctor);
  const CLI::App& backup_command =
      AddPlain(app, "backup", "Copy the catalog and the tables as of one moment", "DEST", argument,
               "A folder or URI; it gets only the files that it lacks");
  const CLI::App& restore_command =
      AddPlain(app, "restore", "Bring up a backup in this lake", "SOURCE", argument,
               "A backup's folder, or one of the files in its `points`");
  server::ServeOptions serving;
  const CLI::App& serve_command = AddServe(app, serving, argument);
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
  } catch (const CLI::ExtrasError&) {
    const std::string word = app.remaining(true).at(0);
    if (word == "help" && app.get_subcommands().empty()) return ShowText{app.help()};
    throw UsageError(Unexpected(word, app), app);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), app);
  }

  if (sql_command.parsed()) {
    sql.lake = WithVariables(lake, app);
    return sql;
  }
  if (ingest_command.parsed()) return IngestCommand{WithVariables(lake, app), ingest.request};
  if (run_command.parsed()) return RunCommand{WithVariables(lake, app), run.request, run.report_file};
  if (verify_command.parsed()) return VerifyCommand{WithVariables(lake, app), argument, is_deep};
  if (doctor_command.parsed()) return DoctorCommand{WithVariables(lake, app), doctor};
  if (backup_command.parsed()) return BackupCommand{WithVariables(lake, app), argument};
  if (restore_command.parsed()) return RestoreCommand{WithVariables(lake, app), argument};
  if (serve_command.parsed()) return MakeServe(WithVariables(lake, app), serving, argument, app);
  if (demo_command.parsed()) return MakeDemo(lake, app);
  if (completion_command.parsed()) {
    if (const std::string_view script = CompletionScript(argument); !script.empty())
      return ShowText{std::string(script)};
    throw UsageError(argument + " is not one of bash, zsh and fish", app);
  }
  throw UsageError(std::string("name a command: ") + kCommands, app);
}

}  // namespace lochan::cli
