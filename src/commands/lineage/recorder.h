// Holds what a session's writes were made from, until they land.
#pragma once

namespace lochan::commands {

class Recorder {};

}  // namespace lochan::commands
