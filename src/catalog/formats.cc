#include "catalog/formats.h"

#include "base/text.h"

namespace lochan {

const Format* Formats::Find(std::string_view name) const {
  for (const Format* format : All()) {
    if (EqualsIgnoreCase(format->Name(), name)) return format;
  }
  return nullptr;
}

}  // namespace lochan
