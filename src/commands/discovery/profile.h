// What searches and listings know of a table or view without opening it. A profile is packed into one card,
// and these structs only point into that. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "governance/rulebook.h"
#include "table/table.h"

namespace lochan::commands {

struct ColumnProfile {
  FieldId id{};
  std::string_view stored_name;
  std::string_view name;
  std::string_view type;
  bool is_required = false;
  std::string_view default_sql;
  std::string_view comment;
  std::string_view inner_words;  // The names and comments of the fields inside it.
  std::int64_t position = 0;     // From 1.

  governance::ColumnKey Key() const { return {id, std::string(stored_name), std::string(name)}; }
};

// What a search looks at in some columns: packed lists, each with a text for every column.
struct ColumnTexts {
  std::string_view names;
  std::string_view comments;
  std::string_view inner_words;
};

// By which a profile is known to be current.
struct Provenance {
  std::int64_t stamp = 0;
  // The table's CommitFolderOf, and when that had last changed.
  std::string_view commit_folder = {};
  std::optional<std::int64_t> changed_ns = {};
  std::int64_t read_ms = 0;
};

struct Measures {
  std::optional<std::int64_t> files = {};  // Nullopt until the table is measured.
  std::optional<std::int64_t> bytes = {};
  std::optional<std::int64_t> rows = {};
  std::optional<std::int64_t> updated_ms = {};
};

struct Profile {
  Provenance provenance = {};
  Measures measures = {};
  std::string_view uuid = {};
  std::string_view location = {};
  std::string_view query = {};  // Of a view.
  bool has_column_ids = false;
  std::string_view words = {};  // As PackWords gives them.

  // A damaged card gives one with no stamp.
  static Profile Unpack(std::string_view card);
  std::string Pack() const;

  std::string_view Comment() const;
  ColumnTexts Texts() const;
  std::vector<ColumnProfile> Columns() const;
  // As ColumnKey::FindIn, among some of its columns.
  const ColumnProfile* Find(const governance::ColumnKey& key, std::span<const ColumnProfile> columns) const;
  // As ColumnKey::FindHeirIn, among all of them.
  const ColumnProfile* FindHeir(const governance::ColumnKey& key,
                                std::span<const ColumnProfile> columns) const;
};

// The comment and the columns of a table or view.
std::string PackWords(const std::string& comment, const std::vector<Field>& columns);

// From its metadata alone.
Measures Measure(Table& table, const Snapshot& snapshot);

}  // namespace lochan::commands
