// The name under which a step's Progress is committed.
#pragma once

namespace lochan::commands {

inline constexpr const char* kStepWriter = "lochan-pipeline";

}  // namespace lochan::commands
