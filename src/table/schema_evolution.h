// Changes to a table's columns that need no data file rewritten: fields keep their ids. Whether a format can
// store the result is for the format to say. Pure functions, which throw an Error that names the field.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/snapshot.h"

namespace lochan {

// Names, in any letter case, from a column down to a field. A list's part is `element`, a map's `key` and
// `value`. Before the name of a struct's field, `element` and `value` may be left out.
using FieldPath = std::span<const std::string>;

// Null if there is none.
const Field* FindFieldAt(const Schema& schema, FieldPath path);
// Throws kNotFound.
const Field& FieldAt(const Schema& schema, FieldPath path);
// For changing in place. Throws kInvalid for a map's key or a field of one.
Field& EditField(Schema& schema, FieldId id);

// Appends `field`, with new ids, to the struct at `parent`, or to the columns if that is empty.
FieldId AddField(Schema& schema, FieldPath parent, Field field);
// Throws kInvalid if the partitioning, the sort order or the identifier fields need it.
void DropField(TableDefinition& definition, FieldId id);
void RenameField(Schema& schema, FieldId id, const std::string& name);
// To just after its sibling `after`, or to the front if that is empty.
void MoveField(Schema& schema, FieldId id, const std::string& after);

// The fields of structs are matched by name: those that `type` lacks are dropped, and its others are added.
void ChangeType(TableDefinition& definition, FieldId id, const Type& type);
// The same for the columns.
void ReplaceColumns(TableDefinition& definition, const std::vector<Field>& columns);

// Whether rows that were written with `past` have any value to show under `present`.
bool SharesColumns(const Schema& past, const Schema& present);

// Whether each name of `past` still stands for the same field, of the same type.
bool KeepsEveryName(const Schema& past, const Schema& present);

// `replacement` with the ids of `old`, if it has just the same columns: the rows of each fit the other.
std::optional<Schema> WithIdsOf(const Schema& old, Schema replacement);

}  // namespace lochan
