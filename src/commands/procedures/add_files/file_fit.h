// Matches the columns of files that were not written for a table to its fields, by name, and makes sure that
// the table can read them. One thread at a time.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "datafile/decoder.h"
#include "table/snapshot.h"

namespace lochan::commands {

class FileFit {
 public:
  // Borrows the snapshot.
  explicit FileFit(const Snapshot& snapshot);

  // Gives `file` its count of rows and its statistics. Throws, naming it, if it does not fit.
  void Fit(const datafile::FileSummary& summary, DataFile& file);

  // The table's name mapping, with all of its fields, and the spellings that the files have for them.
  const std::vector<FieldNames>& Names() const { return names_; }
  // The columns of the files that the table does not have.
  const std::set<std::string>& Ignored() const { return ignored_; }

 private:
  void FitFields(const std::vector<datafile::FileColumn>& columns, const std::vector<Field>& fields,
                 std::vector<FieldNames>& names, const std::string& prefix);
  void FitField(const datafile::FileColumn& column, const Field& field, FieldNames& names,
                const std::string& path);
  void TakeStats(const datafile::FileColumn& column, const Field& field, const std::string& path);

  const Schema& schema_;
  const bool by_id_;
  std::vector<FieldNames> names_;
  std::set<std::string> ignored_;
  std::set<FieldId> leaves_;
  // Of the file at hand.
  DataFile* file_ = nullptr;
  datafile::LegacyCalendar calendar_;
};

}  // namespace lochan::commands
