#include "commands/load/scratch_rows.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "commands/load/convert.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {
namespace {

// The engine's default.
constexpr std::size_t kMaxLineBytes = 2'000'000;

}  // namespace

void ScratchRows::Add(std::optional<std::string_view> field) {
  if (field) {
    line_ += '"';
    for (std::size_t quote = 0; (quote = field->find('"')) != std::string_view::npos;
         field->remove_prefix(quote + 1)) {
      line_.append(field->substr(0, quote + 1)) += '"';
    }
    line_.append(*field) += '"';
  }
  line_ += ',';
}

void ScratchRows::EndRow() {
  line_.back() = '\n';
  AddLine(line_);
  line_.clear();
}

void ScratchRows::AddLine(std::string_view line) {
  file_->Append(line);
  longest_ = std::max(longest_, line.size());
  ++count_;
}

std::string ScratchRows::Scan(std::size_t columns) const {
  return fmt::format(
      R"(read_csv({}{}, header = false, delim = ',', quote = '"', escape = '"', new_line = '\n', max_line_size = {}))",
      PathLiteral(file_->Finish()), ReadArguments(columns), std::max(longest_, kMaxLineBytes) + 1);
}

std::string ReadArguments(std::size_t count) {
  std::vector<std::string> columns;
  columns.reserve(count);
  for (std::size_t i = 0; i < count; ++i) columns.push_back(fmt::format("c{}: 'VARCHAR'", i));
  return fmt::format(
      ", auto_detect = false, hive_partitioning = false, allow_quoted_nulls = false, columns = {{{}}}",
      fmt::join(columns, ", "));
}

bool IsForQuarantine(const Error& error, const Options& options) {
  if (options.quarantines_new_columns && UnknownColumnOf(error)) return true;
  return options.quarantine && error.Code() == ErrorCode::kBadValue;
}

void Rejects::Add(const Error& why, std::string_view record) {
  if (!rows_) rows_.emplace();
  const std::optional<std::string> column = UnknownColumnOf(why);
  rows_->Add(column ? fmt::format("column {} is new, and mergeSchema is off", *column) : why.Text().what);
  rows_->Add(Printable(why.Text().where));
  rows_->Add(record);
  rows_->EndRow();
}

}  // namespace lochan::commands::load
