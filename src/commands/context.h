// What a statement runs against. It borrows everything from its session, and belongs to one thread.
#pragma once

#include "base/cancellation.h"
#include "catalog/catalog.h"
#include "catalog/formats.h"
#include "commands/resolver.h"
#include "engine/connection.h"
#include "engine/result.h"

namespace lochan::commands {

struct Context {
  const Services& services;
  const Formats& formats;
  Catalog& catalog;
  Gate& gate;
  Resolver& resolver;
  engine::Connection& engine;
  ResultSink& sink;
  const Cancellation& cancellation;
  const std::string& lake_folder;  // Normalized.
};

}  // namespace lochan::commands
