#include "commands/load/load.h"

#include <algorithm>

#include "commands/load/find_files.h"
#include "commands/load/loader.h"
#include "commands/load/postgres_load.h"
#include "commands/load/raw_files.h"
#include "commands/load/web_file.h"
#include "sql/parser.h"
#include "storage/location.h"
#include "storage/servers.h"

namespace lochan::commands {
namespace load {
namespace {

// The gate has been asked about all but web addresses.
void LoadFiles(Context& context, const sql::Name& name, std::vector<std::string> sources,
               const Options& options, Asker asker) {
  const std::optional<OpenTable> table = FindTable(context, name);
  const auto addresses = std::ranges::stable_partition(sources, std::not_fn(IsWebAddress));
  std::vector<SourceFile> files = FindFiles(context, {sources.begin(), addresses.begin()}, options,
                                            table ? table->table->Location() : "");
  if (!addresses.empty()) {
    const Progress loaded =
        table ? Progress(kLoadWriter, context.services.store, *table) : Progress(kLoadWriter);
    for (const std::string& url : addresses) {
      SourceFile file = DownloadFile(context, url, options, loaded);
      if (std::ranges::count(files, file.address, &SourceFile::address) == 0)
        files.push_back(std::move(file));
    }
  }
  WithLoader(context, name, options, asker, [&](Loader& loader) { loader.Run(files); });
}

}  // namespace
}  // namespace load

void Load(Context& context, const LoadRequest& request) {
  const sql::Name table = sql::ParseName(request.table);
  const load::Options options = load::OptionsOf(request);
  if (std::ranges::any_of(request.sources, IsPostgresAddress))
    return load::LoadPostgres(context, table, request, options);
  if (const DatabaseOptions& asked = request.database;
      asked.table || asked.query || asked.rising || asked.overwrite) {
    throw Error(ErrorCode::kInvalid,
                {.what = "--table, --query, --rising and --overwrite are for a postgresql:// source"});
  }
  for (const std::string& source : request.sources) {
    if (source != "-" && !IsWebAddress(source)) context.gate.AdmitPath(source);
  }
  load::LoadFiles(context, table, request.sources, options, load::Asker::kIngest);
}

void Run(Context& context, const sql::CopyInto& statement) {
  if (IsPostgresAddress(statement.source)) {
    throw Error(ErrorCode::kUnsupported, {.what = "COPY INTO does not read PostgreSQL",
                                          .next = "use lochan ingest, with --table or --query"});
  }
  if (IsWebAddress(statement.source) && statement.pattern) {
    throw Error(ErrorCode::kInvalid,
                {.what = "a web site cannot be listed, so it takes no PATTERN", .next = "name its FILES"});
  }
  std::vector<std::string> sources;
  sources.reserve(statement.files.size());
  for (const std::string& file : statement.files) sources.push_back(JoinLocation(statement.source, file));
  if (sources.empty()) sources.push_back(statement.source);
  for (const std::string& source : sources) {
    if (!IsWebAddress(source)) context.gate.AdmitPath(source == "-" ? "/dev/stdin" : source);
    if (statement.pattern) context.gate.AdmitPath(JoinLocation(source, *statement.pattern));
  }
  try {
    load::LoadFiles(context, statement.table, sources, load::OptionsOf(statement), load::Asker::kCopyInto);
  } catch (const Error& error) {
    throw load::HintedFor(load::Asker::kCopyInto, error);
  }
}

}  // namespace lochan::commands
