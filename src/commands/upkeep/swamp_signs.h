// What makes a table hard to find, to trust or to answer for. Only a person can settle these. Changes
// nothing.
#pragma once

#include <vector>

#include "commands/upkeep/doctor_request.h"
#include "commands/upkeep/findings.h"

namespace lochan::commands {

// None for a table that the lake's own catalog does not name.
std::vector<Finding> FindSwampSigns(Context& context, const OpenTable& table, const DoctorRequest& request);

}  // namespace lochan::commands
