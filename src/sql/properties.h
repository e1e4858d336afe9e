// Reads keys and values, as TBLPROPERTIES, OPTIONS, WITH and SET spell them. Pure.
#pragma once

#include <string>

#include "sql/cursor.h"
#include "sql/statement.h"

namespace lochan::sql {

// Each is in quotes, or bare with no spaces in it: delta.appendOnly, format-version, -1.
std::string ParsePropertyKey(Cursor& cursor);
std::string ParsePropertyValue(Cursor& cursor);

// `key [=] value`. Throws kSyntax if the key is already in `properties`.
void ParseProperty(Cursor& cursor, Properties& properties);
// A list of them in brackets, which may be empty.
void ParseProperties(Cursor& cursor, Properties& properties);

// Iceberg's name for a table property to which Athena or Trino give another. Any other key is returned as it
// is.
std::string StandardKey(const std::string& key);
// As ParseProperty, but stores what Athena and Trino spell their own way as Iceberg does.
void ParseTableProperty(Cursor& cursor, Properties& properties);

}  // namespace lochan::sql
