#include "commands/load/progress.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands/table_files.h"
#include "storage/location.h"
#include "table/transaction.h"

namespace lochan::commands::load {
namespace {

constexpr const char* kWriter = "lochan-ingest";

std::string Folder(const Table& table) { return JoinLocation(table.Location(), kOwnFolder); }

std::string RecordLocation(const Table& table, std::int64_t sequence) {
  return JoinLocation(Folder(table),
                      fmt::format("{}-{}-{}.json", FolderName(table.Uuid()), kWriter, sequence));
}

Error Damaged(const std::string& location, std::string_view how) {
  return {ErrorCode::kCorrupt,
          {.what = fmt::format("the record of the files that were loaded is {}", how),
           .where = location,
           .next = "put it back from a backup, or load into a new table"}};
}

}  // namespace

Progress::Progress(ObjectStore& store, const OpenTable& table) {
  for (std::int64_t sequence = table.snapshot->WriterSequence(kWriter).value_or(0); sequence > 0;) {
    const std::string location = RecordLocation(*table.table, sequence);
    const std::optional<std::string> text = store.Get(location);
    if (!text) throw Damaged(location, "missing");
    Record& record = chain_.emplace_back(Record{.sequence = sequence});
    try {
      const auto json = nlohmann::json::parse(*text);
      if (chain_.size() == 1) json.at("inferred-columns").get_to(inferred_columns_);
      for (const auto& [path, file] : json.at("files").items()) {
        record.files[PercentDecode(path)] = {.stamp = file.at("stamp"), .checksum = file.at("checksum")};
      }
      sequence = json.at("older");
    } catch (const nlohmann::json::exception&) {
      throw Damaged(location, "damaged");
    }
    if (sequence >= record.sequence) throw Damaged(location, "damaged");
  }
}

const LoadedFile* Progress::Find(const std::string& path) const {
  for (const Record& record : chain_) {
    if (const auto found = record.files.find(path); found != record.files.end()) return &found->second;
  }
  return nullptr;
}

void Progress::Commit(Context& context, TableWrite& write, LoadedFiles files,
                      std::set<std::string> inferred_columns) const {
  if (files.empty() && inferred_columns.empty()) return write.Commit();
  inferred_columns.insert(inferred_columns_.begin(), inferred_columns_.end());
  auto older = chain_.begin();
  for (; older != chain_.end() && older->files.size() < 2 * files.size(); ++older) {
    files.insert(older->files.begin(), older->files.end());
  }
  nlohmann::json json = {{"older", older == chain_.end() ? 0 : older->sequence},
                         {"inferred-columns", inferred_columns},
                         {"files", nlohmann::json::object()}};
  for (const auto& [path, file] : files) {
    // A path need not be UTF-8, which JSON must be.
    json["files"][PercentEncode(path, "/")] = {{"stamp", file.stamp}, {"checksum", file.checksum}};
  }

  ObjectStore& store = context.services.store;
  const Table& table = *write.Target().table;
  const std::string text = json.dump();
  std::int64_t sequence = (chain_.empty() ? 0 : chain_.front().sequence) + 1;
  try {
    while (store.Put(RecordLocation(table, sequence), text, PutMode::kCreate) != PutResult::kWritten)
      ++sequence;
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
  write.Record({.writer = kWriter, .sequence = sequence});
  try {
    write.Commit();
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kCommitUnknown) store.Delete(RecordLocation(table, sequence));
    throw;
  }
  if (Transaction* transaction = context.resolver.GetTransaction())
    transaction->Own(RecordLocation(table, sequence));
}

}  // namespace lochan::commands::load
