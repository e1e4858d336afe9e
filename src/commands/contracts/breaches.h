// Gathers what a check finds, with sample rows for a user who may read them. For one thread.
#pragma once

#include <string>
#include <vector>

#include "commands/contracts/prospect.h"

namespace lochan::commands::contracts {

// Whether the session's user may read every row and value of it.
bool ReadsAllOf(Context& context, const OpenTable& table);

// Some rows that may break a clause.
struct Suspects {
  const Schema& schema;
  std::string query;  // It gives those that do, with the schema's columns.
  bool may_show = false;
};

class Breaches {
 public:
  explicit Breaches(Context& context) : context_(context) {}

  // What is added next breaks this: "version 1.0.0 of the contract of sales".
  void Under(std::string heading) { heading_ = std::move(heading); }
  void Add(const std::string& text, bool only_warns = false);
  // Adds `text` if there are any such rows.
  void AddRows(const std::string& text, const Clause& clause, const Suspects& suspects);
  // Whether more would go unreported.
  bool IsFull() const;

  // Throws kViolation if more than a warning was added. `next` is the error's hint.
  void ThrowIfAny(const std::string& next) const;
  std::vector<std::string> TakeWarnings() { return std::exchange(warnings_, {}); }

 private:
  Context& context_;
  std::string heading_;
  std::string last_heading_;
  std::string text_;
  int count_ = 0;
  std::vector<std::string> warnings_;
};

}  // namespace lochan::commands::contracts
