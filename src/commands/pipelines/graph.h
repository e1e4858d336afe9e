// The statements of a pipeline's file, in an order in which they can run. Plain values.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "commands/context.h"
#include "sql/parameters.h"
#include "sql/step.h"

namespace lochan::commands {

struct Node {
  std::variant<sql::Step, sql::CreateView> definition;
  std::string text;   // As typed.
  std::string space;  // Where its names are looked up.
  TableName name = {};
  std::vector<std::size_t> inputs = {};  // The nodes that it reads, all of which come before it.
};

struct Preparation {
  sql::Statement statement;  // SET, or CREATE SCHEMA.
  std::string text;
  std::size_t offset = 0;
};

struct Graph {
  std::vector<Preparation> preparations;
  std::vector<Node> nodes;
};

// Writes nothing. Throws kInvalid for a cycle, and for a statement that a pipeline cannot hold.
Graph ReadGraph(Context& context, std::string_view script, const sql::Parameters& parameters);

}  // namespace lochan::commands
