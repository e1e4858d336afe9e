#include <set>
#include <string>

#include "base/json_string.h"
#include "cli/result_writer.h"

namespace lochan::cli {
namespace {

// A suffix never takes the name of another column.
std::vector<std::string> DistinctNames(const std::vector<ResultColumn>& columns) {
  std::set<std::string> taken;
  for (const ResultColumn& column : columns) taken.insert(column.name);

  std::set<std::string> seen;
  std::vector<std::string> names;
  for (const ResultColumn& column : columns) {
    std::string& name = names.emplace_back(column.name);
    if (seen.insert(name).second) continue;
    for (int suffix = 1; !taken.insert(name).second; ++suffix)
      name = column.name + "_" + std::to_string(suffix);
  }
  return names;
}

class JsonlWriter : public ResultWriter {
 public:
  JsonlWriter(const std::vector<ResultColumn>& columns, Output& out) : out_(out) {
    for (const std::string& name : DistinctNames(columns)) {
      std::string& key = keys_.emplace_back(keys_.empty() ? "" : ",");
      AppendJsonString(name, key);
      key += ':';
    }
  }

  void Write(const RowBatch& batch) override {
    std::string line;
    for (std::size_t row = 0; row < batch.RowCount(); ++row) {
      line = '{';
      for (std::size_t column = 0; column < keys_.size(); ++column) {
        line += keys_[column];
        batch.AppendJson(row, column, line);
      }
      line += "}\n";
      out_.Write(line);
    }
  }

 private:
  Output& out_;
  std::vector<std::string> keys_;  // All that stands before each value: ,"name":
};

}  // namespace

std::unique_ptr<ResultWriter> MakeJsonlWriter(const std::vector<ResultColumn>& columns, Output& out) {
  return std::make_unique<JsonlWriter>(columns, out);
}

}  // namespace lochan::cli
