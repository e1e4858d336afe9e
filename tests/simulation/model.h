// The table as it would be if its statements ran one after another.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <set>
#include <string>
#include <utility>

namespace lochan::simulation {

// Keys with their amounts. A set, so that a row that was doubled shows.
using Rows = std::multiset<std::pair<std::int64_t, std::int64_t>>;

struct State {
  Rows rows;
  std::int64_t loads = 0;
  std::set<std::string> properties = {};

  bool operator==(const State&) const = default;
  std::string Text() const {
    std::string text = fmt::format("{} loads, {} properties, rows", loads, properties.size());
    for (const auto& [key, amount] : rows) text += fmt::format(" {}:{}", key, amount);
    return text;
  }
};

struct Statement {
  enum class Kind : std::uint8_t {
    kAppend,
    kInsertIfAbsent,
    kTransfer,
    kDelete,
    kLoad,
    kSetProperty,
    kOptimize,
    kExpire,
    kVacuum,
    kForget,  // The end of an ERASE: all earlier versions go, with what the metadata says of them.
    kRead
  };
  enum class Outcome : std::uint8_t { kUnknown, kCommitted, kNotCommitted };

  int number = 0;
  Kind kind = Kind::kAppend;
  std::int64_t key = 0;
  std::int64_t other_key = 0;
  Outcome outcome = Outcome::kUnknown;
  int landings = 0;

  std::string Text() const {
    constexpr std::array kNames = {"append", "insert if absent", "transfer", "delete",
                                   "load",   "set property",     "optimize", "expire",
                                   "vacuum", "forget",           "read"};
    return fmt::format("statement {} ({} {} {})", number, kNames.at(static_cast<std::size_t>(kind)), key,
                       other_key);
  }

  bool DeletesFiles() const { return kind >= Kind::kExpire && kind <= Kind::kForget; }
  // It changes no row, and may take any number of commits.
  bool IsUpkeep() const { return kind == Kind::kOptimize || DeletesFiles(); }
  bool ReadsRows() const {
    return kind == Kind::kInsertIfAbsent || kind == Kind::kTransfer || kind == Kind::kDelete;
  }
  bool Reads(std::int64_t row_key) const {
    return ReadsRows() && (row_key == key || (kind == Kind::kTransfer && row_key == other_key));
  }

  // Also right for a state that has only the rows that it reads.
  State Applied(State state) const {
    Rows read;
    std::erase_if(state.rows,
                  [&](const auto& row) { return Reads(row.first) && read.insert(row) != read.end(); });
    switch (kind) {
      case Kind::kAppend: state.rows.emplace(key, number); break;
      case Kind::kLoad: state.rows.emplace(-++state.loads, 0); break;
      case Kind::kSetProperty: state.properties.insert(fmt::format("p{}", number)); break;
      case Kind::kInsertIfAbsent: state.rows.merge(read.empty() ? Rows{{key, number}} : Rows(read)); break;
      case Kind::kTransfer:
        // Each side depends on the other, so a stale read of either shows.
        for (const auto& [row_key, amount] : read)
          state.rows.emplace(row_key, amount + ((row_key == key ? -1 : 1) * std::ssize(read)));
        break;
      default: break;
    }
    return state;
  }
};

}  // namespace lochan::simulation
