// A step of a pipeline: a table, and how it is kept up to date. Plain values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sql/statement.h"

namespace lochan::sql {

// The column that tells where a row of a stream came from.
inline constexpr const char* kMetadataColumn = "_metadata";

struct Expectation {
  enum class Action : std::uint8_t { kCount, kDrop, kFail };

  std::string name;
  SqlText condition;
  Action action = Action::kCount;
};

// What follows STREAM.
struct StreamSource {
  std::string function;  // In lower case. Empty for a table's new rows.
  Name table;            // With no parts, unless it reads a table or its changes.
  std::vector<Argument> arguments = {};
  bool skips_changes = false;

  bool IsQueue() const { return function == "read_kafka" || function == "read_amqp"; }
};

struct ApplyChanges {
  enum class Records : std::uint8_t { kRows, kDebezium, kDms };

  Records records = Records::kRows;
  std::vector<Name> keys;
  std::optional<SqlText> where;
  std::optional<SqlText> deletes;
  std::vector<SqlText> sequence;  // Empty if the records tell.
  std::vector<Name> columns;      // Empty for all.
  std::vector<Name> except;
  bool keeps_history = false;
};

struct Step {
  enum class Kind : std::uint8_t { kStreamingTable, kMaterializedView };

  Kind kind = Kind::kStreamingTable;
  // Its query reads each of `streams` as StreamName. One with no query only declares the table of an APPLY
  // CHANGES, whose own query gives the events.
  CreateTable table;
  std::vector<Expectation> expectations;
  std::optional<ApplyChanges> changes;
  std::vector<StreamSource> streams;
  std::vector<Name> reads;  // Every table that its query names.
  bool refreshes = true;    // As OR REFRESH says, and APPLY CHANGES means.
  bool replaces = false;
  bool is_declared_apart = false;  // Whether a statement with no query gave its table's clauses.
  bool mentions_metadata = false;
  bool selects_metadata = false;  // As a whole.
  // As typed, with parameters filled in.
  std::string source;
  std::string query_source;

  bool DropsRows() const {
    return std::ranges::count(expectations, Expectation::Action::kDrop, &Expectation::action) > 0;
  }
};

std::string StreamName(std::size_t number);

// A lone query. `replace` is told of each table that it names, and may give what is to stand for that.
SqlText ParseQueryReplacing(std::string_view text, const std::function<std::string(const Name&)>& replace);

}  // namespace lochan::sql
