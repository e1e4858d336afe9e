#include "commands/mirrors/alter_mirrors.h"

namespace lochan::commands {

void Run(Context& /*context*/, const sql::ChangeMirror& /*change*/) {
  throw Error(ErrorCode::kUnsupported, {.what = "ADD FORMAT and DROP FORMAT are not supported"});
}

}  // namespace lochan::commands
