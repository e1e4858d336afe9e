// Follows the columns of one connection's queries back to their sources. One thread at a time.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "duckdb/main/client_context_state.hpp"
#include "duckdb/main/config.hpp"
#include "engine/trace.h"

namespace lochan::engine {

class Tracer final : public duckdb::ClientContextState {
 public:
  // Before any other change to plans, which would blur them.
  static void Register(duckdb::DBConfig& config);
  static Tracer& Install(duckdb::ClientContext& context);

  // For a plan as it was bound.
  Trace Of(duckdb::LogicalOperator& plan) const;
  // For the first query that `work` runs.
  Trace During(const std::function<void()>& work);
  // Tells what the temporary table of this name was made from.
  void NoteHeld(const std::string& name, Trace trace) { held_[name] = std::move(trace); }

 private:
  std::map<std::string, Trace> held_;
  std::optional<Trace>* wanted_ = nullptr;
};

}  // namespace lochan::engine
