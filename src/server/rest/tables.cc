// The routes that list, load, register, drop and rename tables.
#include <fmt/format.h>

#include "api/runner.h"
#include "base/text.h"
#include "formats/iceberg/iceberg_table.h"
#include "formats/iceberg/metadata_folder.h"
#include "server/rest/routes.h"
#include "server/rest/table_answers.h"
#include "sql/parser.h"
#include "storage/location.h"

namespace lochan::server {
namespace {

using governance::Right;

bool IsIceberg(const Call& call, const CatalogEntry& entry) {
  return entry.format == &call.Lake().formats.iceberg;
}

Refusal NotServed(const Subject& table) {
  const TableName& name = table.entry.name;
  return NoSuch(
      name, EntryKind::kTable,
      fmt::format(" is in {} format, and is served once it has a mirror: ALTER TABLE {} ADD FORMAT ICEBERG",
                  table.entry.format->Name(), name.ToString()));
}

ServedTable Serve(Call& call, const TableName& name) {
  for (std::string missing;;) {
    const Subject table = call.Require(name, EntryKind::kTable);
    call.RequireWhole(table);
    if (table.standing == Standing::kMoved) {
      throw governance::Denied(
          "the lake was copied or moved, and this table's metadata leads to its old place",
          fmt::format("run ALTER TABLE {} ADOPT", table.entry.name.ToString()));
    }
    const bool is_writable = IsIceberg(call, table.entry) && table.standing == Standing::kOwn &&
                             !call.Lake().principal.read_only && call.Warden().Has(Right::kModify, table);
    Metadata metadata = MetadataOf(call, table);
    if (!metadata && !IsIceberg(call, table.entry)) throw NotServed(table);
    // One that is kept in memory may be gone. On a disk it costs little to look.
    if (metadata && (IsRemote(metadata->file) || call.Lake().stores.Stat(metadata->file)))
      return {table.entry.name, table.folder, std::move(metadata), is_writable};
    if (metadata && std::exchange(missing, metadata->file) == metadata->file)
      throw Refusal(404, "NotFoundException", "Failed to open input stream for file: " + missing);
  }
}

void RunSql(const Call& call, const std::string& statement, const std::vector<Parameter>& parameters = {}) {
  api::Runner(call.GetSite().lake, call.GetSite().PrincipalOf(call.Warden().User(), "rest"))
      .Ask(statement, {.positional = parameters}, {}, std::make_shared<api::Monitor>());
}

std::string SqlName(const TableName& name) { return sql::TableReference(commands::FullName(name)).Text(); }

}  // namespace

TableName NameInBody(Call& call) {
  return {call.PathName().space, call.ReadingBody([](const Json& body) { return body.At("name").Text(); })};
}

HttpResponse ListEntries(Call& call, const std::function<bool(const CatalogEntry&)>& counts) {
  const std::string space = call.RequireNamespace(call.PathName().space);
  const std::string levels = iceberg::JsonArray(LevelsOf(call.GetCatalog(), space), Quoted);
  std::map<std::string, std::string> items;
  for (const CatalogEntry& entry : call.GetCatalog().List(space)) {
    if (call.Warden().Sees(entry) && counts(entry))
      items[entry.name.name] =
          fmt::format(R"({{"namespace":{},"name":{}}})", levels, Quoted(entry.name.name));
  }
  return call.Page("identifiers", items);
}

HttpResponse RenameEntry(Call& call, EntryKind kind) {
  const auto [from, to] = call.ReadingBody([](const Json& body) {
    return std::pair(Call::NameIn(body.At("source")), Call::NameIn(body.At("destination")));
  });
  const Subject source = call.Require(from, kind);
  call.Warden().RequireOwner(source);
  const bool only_respells = EqualsIgnoreCase(from.ToString(), to.ToString());
  TableName target = to;
  try {
    if (!only_respells) target = call.RequireFree(to, kind);
  } catch (const Refusal& refusal) {
    if (refusal.status != 409) throw;
    const std::optional<CatalogEntry> holder = call.GetCatalog().Find(to);
    throw Refusal(409, refusal.type,
                  fmt::format("Cannot rename {}.{} to {}.{}. {} already exists", from.space, from.name,
                              to.space, to.name, holder && holder->IsView() ? "View" : "Table"));
  }
  call.GetCatalog().Rename(source.entry.name, target);
  return NoContent();
}

HttpResponse ListTables(Call& call) {
  return ListEntries(call, [&](const CatalogEntry& entry) {
    if (entry.IsView() || IsIceberg(call, entry)) return !entry.IsView();
    const std::optional<Subject> table = call.GetCatalog().Examine(entry.name);
    return table && MetadataOf(call, *table) != nullptr;
  });
}

HttpResponse LoadTable(Call& call) { return call.Answers().Loaded(call, Serve(call, call.PathName())); }

HttpResponse LoadNamedTable(Call& call) {
  const std::optional<Json> stages =
      call.ReadingBody([](const Json& body) { return body.Find("stage-create"); });
  if (stages && stages->Boolean()) return CreateTable(call);
  return call.Answers().Loaded(call, Serve(call, NameInBody(call)));
}

HttpResponse TableExists(Call& call) {
  const Subject table = call.Require(call.PathName(), EntryKind::kTable);
  if (!IsIceberg(call, table.entry) && !MetadataOf(call, table)) throw NotServed(table);
  return NoContent();
}

HttpResponse LoadCredentials(Call& call) {
  return call.Answers().Credentials(call, Serve(call, call.PathName()));
}

// Unlike the procedure's, a client of this route goes on to write, so the table is adopted at once.
HttpResponse RegisterTable(Call& call) {
  const TableName name = call.RequireFree(NameInBody(call), EntryKind::kTable);
  const std::string file =
      call.ReadingBody([](const Json& body) { return body.At("metadata-location").Text(); });
  if (!iceberg::IsMetadataFile(file)) throw BadRequest("metadata-location must name a metadata file");
  RunSql(call, "CALL system.register_table(?, ?); ALTER TABLE " + SqlName(name) + " ADOPT",
         {SqlName(name), file});
  call.Keep([](const governance::Steward&) {});
  return call.Answers().Loaded(call, Serve(call, name));
}

HttpResponse DropTable(Call& call) {
  const Subject table = call.RequireToDrop(EntryKind::kTable);
  if (!IsIceberg(call, table.entry)) {
    if (!MetadataOf(call, table)) throw NotServed(table);
    throw governance::Denied("a mirrored table is served read-only", "drop it in SQL");
  }
  const bool purges = EqualsIgnoreCase(call.Parameter("purgeRequested").value_or(""), "true");
  RunSql(call, fmt::format("DROP TABLE {}{}", SqlName(table.entry.name), purges ? " PURGE" : ""));
  return NoContent();
}

HttpResponse RenameTable(Call& call) { return RenameEntry(call, EntryKind::kTable); }

}  // namespace lochan::server
