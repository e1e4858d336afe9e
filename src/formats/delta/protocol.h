// Which Delta tables Lochan may read and write, and the protocol that a table needs.
//
// A feature that the protocol lists is *supported*; it is *active* once a property or a column uses it. Most
// features ask nothing of us until then. Activity is judged from the metadata alone, so it is also found
// where an old protocol number only implies the feature.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/error.h"
#include "formats/delta/actions.h"
#include "formats/delta/schema_json.h"

namespace lochan::delta {

enum class Access : std::uint8_t { kRead, kWrite };

Error UnsupportedFeature(std::string_view feature, Access access);

// These throw kUnsupported, naming the version or feature that is in the way.
void CheckProtocol(const Protocol& protocol, Access access);
void CheckActiveFeatures(const TextMap& configuration, const ParsedSchema& schema, Access access);
// For a change of properties that would switch on a feature that we cannot write.
void CheckNothingSwitchedOn(const TextMap& before, const TextMap& after);

// The lowest protocol that serves the table and supports all that `current` does.
Protocol RaiseProtocol(Protocol current, const TextMap& configuration, const Schema& schema);

}  // namespace lochan::delta
