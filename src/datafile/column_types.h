// How the types that files have meet each other, and those of a table. Pure.
#pragma once

#include <vector>

#include "table/data_file.h"

namespace lochan::datafile {

// Whether every engine reads the stored values, unchanged, as those of `wanted`. Looks at no children.
bool Holds(const Type& wanted, const Type& stored, FileFormat format);

// Throws kInvalid unless each of `wanted` holds its namesake in `stored`, at any depth.
void CheckReadableAs(const std::vector<Field>& wanted, const std::vector<Field>& stored, FileFormat format);

// Adds to `fields` those of `more` that it lacks, by name, and widens the others. Throws kInvalid if no type
// holds both.
void MergeFields(std::vector<Field>& fields, const std::vector<Field>& more);

// With STRING wherever there was only ever NULL.
Type WithKnownTypes(Type type);

}  // namespace lochan::datafile
