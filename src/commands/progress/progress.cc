#include "commands/progress/progress.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/amounts.h"
#include "commands/count_rows.h"
#include "commands/lost_races.h"
#include "commands/progress/quarantine.h"
#include "storage/location.h"
#include "table/transaction.h"

namespace lochan::commands {

// NOLINTNEXTLINE(misc-use-internal-linkage): the JSON library finds these by the type's namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SideFile, name, bytes, rows)

namespace {

using nlohmann::json;

Error Damaged(const std::string& location, std::string_view how) {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the record of what was loaded is {}", how),
           .where = location,
           .next = "put it back from a backup, or load into a new table"}};
}

}  // namespace

Progress::Progress(std::string writer, ObjectStore& store, const OpenTable& table)
    : writer_(std::move(writer)), sequence_(table.snapshot->WriterSequence(writer_).value_or(0)) {
  for (std::int64_t sequence = sequence_; sequence > 0;) {
    const std::string location = RecordLocation(*table.table, sequence);
    const std::optional<std::string> text = store.Get(location);
    if (!text) throw Damaged(location, "missing");
    Link link{.sequence = sequence};
    try {
      if (sequence == sequence_) ReadHead(*text);
      const json record = json::parse(*text);
      for (const auto& [path, file] : record.at("files").items())
        link.files[PercentDecode(path)] = {.stamp = file.at("stamp"), .checksum = file.at("checksum")};
      sequence = record.at("older");
    } catch (const json::exception&) {
      throw Damaged(location, "damaged");
    }
    if (sequence >= link.sequence) throw Damaged(location, "damaged");
    if (!link.files.empty()) chain_.push_back(std::make_shared<const Link>(std::move(link)));
  }
}

void Progress::ReadHead(const std::string& text) {
  const json record = json::parse(text, [](int depth, json::parse_event_t event, const json& key) {
    return depth != 1 || event != json::parse_event_t::key || key != "files";
  });
  record.at("inferred-columns").get_to(inferred_columns_);
  notes_ = record.value("notes", Properties());
  state_ = record.value("state", state_);
  undelivered_ = {record.value("rejects", SideFiles()), record.value("rejects-replace", false)};
  swept_ = {record.value("swept-ms", std::int64_t{0}), record.value("swept-sequence", std::int64_t{0}),
            record.value("swept-in-use", swept_.in_use)};
}

std::string Progress::RecordText() const {
  LoadedFiles files = new_files_;
  auto older = chain_.begin();
  for (; older != chain_.end() && (*older)->files.size() < 2 * files.size(); ++older)
    files.insert((*older)->files.begin(), (*older)->files.end());
  json record = {{"older", older == chain_.end() ? 0 : (*older)->sequence},
                 {"inferred-columns", inferred_columns_},
                 {"files", json::object()},
                 {"notes", notes_},
                 {"state", state_},
                 {"rejects", rejects_.files},
                 {"rejects-replace", rejects_.replace_earlier},
                 {"swept-ms", swept_.time_ms},
                 {"swept-sequence", swept_.sequence},
                 {"swept-in-use", swept_.in_use}};
  for (const auto& [path, file] : files) {
    // A path need not be UTF-8, which JSON must be.
    record["files"][PercentEncode(path, "/")] = {{"stamp", file.stamp}, {"checksum", file.checksum}};
  }
  return record.dump();
}

std::string Progress::RecordLocation(const Table& table, std::int64_t sequence) const {
  return OwnLocation(table, fmt::format("{}-{}.json", writer_, sequence));
}

const LoadedFile* Progress::Find(const std::string& path) const {
  for (const auto& link : chain_) {
    if (const auto found = link->files.find(path); found != link->files.end()) return &found->second;
  }
  return nullptr;
}

sql::SqlText Progress::State(Context& context, const OpenTable& table, const std::string& name,
                             std::vector<Field> columns) const {
  return LendSideFiles(context, table, HasState(name) ? state_.at(name) : SideFiles(), std::move(columns));
}

SideFiles Progress::Write(Context& context, const OpenTable& table, const sql::SqlText& rows) {
  NewSideFiles written = WriteSideFiles(context, table, fmt::format("{}-{}-", writer_, sequence_ + 1), rows);
  writers_.push_back(std::move(written.writer));
  return std::move(written.files);
}

void Progress::PutState(Context& context, const OpenTable& table, const std::string& name,
                        const sql::SqlText& rows) {
  state_[name] = Write(context, table, rows);
}

void Progress::ExtendState(Context& context, const OpenTable& table, const std::string& name,
                           const sql::SqlText& rows,
                           const std::function<sql::SqlText(const sql::SqlText&)>& reduce) {
  SideFiles& files = state_[name];
  std::int64_t count = CountRows(context, rows);
  if (count == 0) return;
  auto older = files.begin();
  for (; older != files.end() && older->rows < 2 * count; ++older) count += older->rows;
  const sql::SqlText earlier =
      LendSideFiles(context, table, {files.begin(), older}, context.engine.DescribeAsFields(rows));
  const SideFiles merged = Write(context, table, reduce("FROM (" + rows + ") UNION ALL FROM " + earlier));
  files.insert(files.erase(files.begin(), older), merged.begin(), merged.end());
}

std::int64_t Progress::Reject(Context& context, const OpenTable& table, const sql::SqlText& rejects) {
  RequireQuarantine(context, table);
  std::int64_t count = 0;
  for (SideFile& file : Write(context, table, Stamped(rejects))) {
    count += file.rows;
    rejects_.files.push_back(std::move(file));
  }
  return count;
}

void Progress::Restart() {
  chain_.clear();
  inferred_columns_.clear();
  notes_.clear();
  state_.clear();
  EmptyQuarantine();
}

void Progress::Commit(Context& context, TableWrite& write) {
  ObjectStore& store = context.services.store;
  const OpenTable table = write.Target();
  Sweep(context, *table.table);
  const std::string text = RecordText();
  try {
    do {
      ++sequence_;
    } while (store.Put(RecordLocation(*table.table, sequence_), text, PutMode::kCreate) !=
             PutResult::kWritten);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
  const auto keep_files = [&] {
    for (const auto& writer : writers_) writer->Keep();
  };
  write.Record({.writer = writer_, .sequence = sequence_});
  try {
    write.Commit();
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCommitUnknown) {
      keep_files();
    } else {
      store.Delete(RecordLocation(*table.table, sequence_));
    }
    throw;
  }
  keep_files();
  if (Transaction* transaction = context.resolver.GetTransaction())
    transaction->Own(RecordLocation(*table.table, sequence_));
  undelivered_ = std::move(rejects_);
  try {
    RetryLostRaces(context, [&] { Deliver(context, table); });
  } catch (const Error& error) {
    context.sink.Warning(fmt::format("the commit to {} landed, but its quarantine must wait for the next: {}",
                                     table.label, error.what()));
  }
}

void Progress::Deliver(Context& context, const OpenTable& table) const {
  if (undelivered_.files.empty() && !undelivered_.replace_earlier) return;
  Quarantine(context, table, {.writer = QuarantineWriter(writer_, *table.table), .sequence = sequence_},
             undelivered_.files, undelivered_.replace_earlier ? Operation::kOverwrite : Operation::kAppend);
}

// Deletes what was out of use at the last sweep already. That is so whether or not the coming commit lands.
void Progress::Sweep(Context& context, const Table& table) {
  const std::int64_t now_ms = context.services.clock.NowMs();
  if (now_ms - swept_.time_ms < kHourMs) return;
  ObjectStore& store = context.services.store;
  const std::string prefix(FileName(OwnLocation(table, writer_ + "-")));
  std::vector<std::string> spent;
  if (swept_.sequence > 0) {
    store.ListStartingWith(JoinLocation(table.Location(), kOwnFolder), prefix, [&](const ObjectInfo& file) {
      const std::string name(FileName(file.location).substr(prefix.size()));
      const std::optional<std::int64_t> sequence = ParseInteger(name.substr(0, name.find_first_of("-.")));
      if (sequence && *sequence < swept_.sequence && !swept_.in_use.contains(name))
        spent.push_back(file.location);
    });
    store.DeleteAll(spent);
  }
  swept_ = {.time_ms = now_ms, .sequence = sequence_};
  for (const auto& link : chain_) swept_.in_use.insert(fmt::format("{}.json", link->sequence));
  for (const auto& [name, files] : state_) {
    for (const SideFile& file : files) swept_.in_use.insert(file.name.substr(writer_.size() + 1));
  }
}

}  // namespace lochan::commands
