// Scripts of statements.
#include "fuzz.h"
#include "sql/parser.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lochan;
  return fuzz::Try(data, size, [](std::string_view bytes) {
    const sql::Parameters parameters = {.named = {{"day", "2026-02-01"}}};
    sql::EndsStatement(bytes);
    for (sql::ScriptParser parser(bytes, parameters); parser.Next();) {
    }
  });
}
