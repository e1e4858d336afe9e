#include "commands/inputs.h"

#include <algorithm>

#include "base/text.h"
#include "lochan/error.h"
#include "sql/sql_text.h"

namespace lochan::commands {

std::string Input::Query() const {
  return open ? "SELECT * FROM " + sql::QuoteName(kInputNamespace) + "." + sql::QuoteName(name) : query;
}

const Input* Inputs::Find(const std::string& name) const {
  const auto found = std::ranges::find_if(inputs_, [&](const Input& input) {
    return input.hides_tables ? EqualsIgnoreCase(input.name, name) : input.name == name;
  });
  return found == inputs_.end() ? nullptr : &*found;
}

std::shared_ptr<ArrowReplay> Inputs::Rows(const std::string& name) {
  const Input* input = Find(name);
  if (input == nullptr || !input->open) throw Error(ErrorCode::kNotFound, {.what = "no such input"});
  std::shared_ptr<ArrowReplay>& rows = opened_[input - inputs_.data()];
  if (!rows) rows = input->open();
  return rows;
}

}  // namespace lochan::commands
