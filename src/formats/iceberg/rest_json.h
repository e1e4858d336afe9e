// The REST protocol's requests about tables. Pure. Reading throws kCorrupt where the shape is wrong, and
// kInvalid for a requirement or an update that the protocol lacks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/iceberg/json_reader.h"
#include "formats/iceberg/updates.h"

namespace lochan::iceberg {

// A CommitTableRequest. Its ids are the client's until it is Settled.
TableCommit ParseTableCommit(const Json& request);

// The commit that a CreateTableRequest stands for. Fields get new ids, in the order that Java gives them.
TableCommit ParseCreation(const Json& request, const std::string& uuid, const std::string& location);

// The JSON of an object, with this number under that key.
std::string WithNumber(const std::string& object, std::string_view key, std::int64_t number);

}  // namespace lochan::iceberg
