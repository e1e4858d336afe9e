// The tables and views that a step for Spark reads, each under a name of its own, and as this statement sees
// it. For one statement.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct SparkView {
  std::string query;                 // In Spark's SQL.
  std::vector<std::string> columns;  // New names for the first of the query's.
};

struct SparkInput {
  std::string name;  // In the queries that Spark gets.
  std::string label;
  std::variant<OpenTable, SparkView> source;
};

class SparkInputs {
 public:
  explicit SparkInputs(Context& context) : context_(context) {}

  // Throws kUnsupported for a metadata table.
  Resolved Resolve(const sql::Name& name) const;
  // Returns its name for Spark. Throws kDenied for a table under a policy.
  std::string Add(const sql::Name& name);
  // Each comes after those that it reads.
  const std::vector<SparkInput>& All() const { return inputs_; }

 private:
  SparkView Translate(const OpenView& view);
  void RequireNoPolicy(const OpenTable& table) const;

  Context& context_;
  std::vector<SparkInput> inputs_;
  std::vector<std::string> open_views_;
};

// How Spark finds one version of a table.
struct SparkAddress {
  std::string format;
  std::string path;
  Properties options = {};
};

// Nullopt if it cannot, and must be given a copy of the rows.
std::optional<SparkAddress> AddressOf(Context& context, const OpenTable& table);

}  // namespace lochan::commands
