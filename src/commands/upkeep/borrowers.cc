#include "commands/upkeep/borrowers.h"

#include <fmt/format.h>

#include <set>

#include "commands/ddl/clone.h"
#include "governance/subjects.h"
#include "storage/location.h"

namespace lochan::commands {

const BorrowedFiles& Borrowers::FilesOf(const Table& lender) {
  for (const CatalogEntry& entry : governance::AllEntries(context_.catalog)) {
    if (entry.IsView()) continue;
    const bool is_folder = !entry.format->KeepsVersions();
    const bool may_borrow = is_folder ? IsWithin(entry.pointer, lender.Location())
                                      : entry.format == &lender.GetFormat() && entry.format->Clones();
    if (may_borrow && !read_.contains(entry.name.ToString())) Add(entry);
  }
  return files_;
}

std::vector<TableName> Borrowers::ClonesOf(const Table& lender) {
  std::set<std::string> labels;
  for (const auto& [location, label] : FilesOf(lender)) {
    if (IsWithin(location, lender.Location()) && read_.at(label).format->Clones()) labels.insert(label);
  }
  for (const auto& [label, latest] : possible_clones_) {
    if (latest->WriterSequence(CloneMark(lender))) labels.insert(label);
  }
  std::vector<TableName> clones;
  clones.reserve(labels.size());
  for (const std::string& label : labels) clones.push_back(read_.at(label).name);
  return clones;
}

void Borrowers::Add(const CatalogEntry& entry) {
  const std::string label = entry.name.ToString();
  std::set<std::string> needed;
  try {
    const std::shared_ptr<Table> table = context_.catalog.OpenTable(entry);
    if (entry.format->Clones()) {
      const std::string own = JoinLocation(table->Location(), "");
      table->VisitFiles(*(possible_clones_[label] = table->Latest()), [&](const KeptFile& file) {
        context_.cancellation.ThrowIfRequested();
        if (file.need <= KeptFile::Need::kNone && !file.location.starts_with(own))
          needed.insert(CanonicalLocation(file.location));
      });
    } else {
      table->Latest()->Scan(
          {}, [&](const ScanTask& task) { needed.insert(CanonicalLocation(task.file.location)); });
    }
  } catch (const Error& error) {
    if (error.Code() == ErrorCode::kCancelled) throw;
    // A table whose folder is gone needs nothing.
    bool is_there = false;
    context_.services.store.List(entry.pointer, ListDepth::kDescendants,
                                 [&](const ObjectInfo&) { is_there = true; });
    if (is_there) {
      throw Error(
          error.Code(),
          {.what = fmt::format("cannot tell whether {} needs these files: {}", label, error.Text().what),
           .where = error.Text().where,
           .next = fmt::format("repair {0}, or take its name away with DROP TABLE {0}", label)});
    }
  }
  read_.emplace(label, entry);
  for (const std::string& location : needed) files_.emplace(location, label);
}

}  // namespace lochan::commands
