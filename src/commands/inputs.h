// Rows that the calling program offers to a script by name, such as data frames. One thread at a time.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace lochan {
class ArrowReplay;
}

namespace lochan::commands {

// To a query an input is a temporary view, which finds its rows here.
inline constexpr const char* kInputNamespace = "#input";

struct Input {
  std::string name;
  // If not, it is a variable: it counts only by its exact name, and where no table has that.
  bool hides_tables = false;
  // Called once, and only if a statement reads it.
  std::function<std::shared_ptr<ArrowReplay>()> open = {};
  // In place of `open`, for something that the session can read by itself.
  std::string query = {};

  std::string Query() const;
};

class Inputs {
 public:
  Inputs() = default;
  explicit Inputs(std::vector<Input> inputs) : inputs_(std::move(inputs)), opened_(inputs_.size()) {}

  bool Empty() const { return inputs_.empty(); }
  // The first with this name. Null if there is none.
  const Input* Find(const std::string& name) const;
  // Throws kNotFound.
  std::shared_ptr<ArrowReplay> Rows(const std::string& name);

 private:
  std::vector<Input> inputs_;
  std::vector<std::shared_ptr<ArrowReplay>> opened_;
};

}  // namespace lochan::commands
