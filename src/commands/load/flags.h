// A load's hints name the flags of `lochan ingest`. These give them in the words of SQL. Pure.
#pragma once

#include <cstdint>
#include <string>

#include "lochan/error.h"

namespace lochan::commands::load {

// Who takes the options.
enum class Asker : std::uint8_t { kIngest, kCopyInto, kStream };

// `--skip-rows 2` becomes FORMAT_OPTIONS ('skipRows' = '2'), or skipRows => '2'.
std::string HintFor(Asker asker, std::string hint);
Error HintedFor(Asker asker, const Error& error);

}  // namespace lochan::commands::load
