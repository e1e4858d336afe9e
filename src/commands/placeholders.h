// The types that a statement's placeholders take, for clients that must be told before they bind values.
#pragma once

#include <string_view>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

// One for each `?` of the script: STRING where its place asks for no other. Runs nothing.
std::vector<Type> PlaceholderTypes(Context& context, std::string_view script);

}  // namespace lochan::commands
