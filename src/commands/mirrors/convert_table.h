// CONVERT TO, for a table that has a format already.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

void ConvertTable(Context& context, const sql::ConvertTable& convert, const Format& format);

}  // namespace lochan::commands
