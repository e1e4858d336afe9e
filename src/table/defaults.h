// The default values of fields. Pure functions.
//
// The default of a struct may be a Cell with an empty list of items: a struct of its fields' own defaults.
#pragma once

#include <cstdint>

#include "table/schema.h"

namespace lochan {

enum class DefaultKind : std::uint8_t {
  kInitial,  // What rows hold that were written before the field was added.
  kWrite,    // What a write stores if it gives no value.
};

// With every struct filled in. NULL if the field has no such default.
Cell DefaultOf(const Field& field, DefaultKind kind);

// Makes the defaults in `after`, which were values of the types in `before`, values of their new types.
void RefitDefaults(const Schema& before, Schema& after);

}  // namespace lochan
