#include "commands/discovery/profile.h"

#include <algorithm>

#include "base/text.h"
#include "commands/show/create_statement.h"
#include "governance/packed.h"

namespace lochan::commands {
namespace {

using governance::PackNumber;
using governance::UnpackList;
using governance::UnpackNumber;

void AddInnerWords(const Type& type, std::string& words) {
  for (const Field& inner : type.children) {
    if (type.kind == TypeKind::kStruct) words += inner.name + ',' + inner.comment + ',';
    AddInnerWords(inner.type, words);
  }
}

std::string DefaultSql(const Field& column) {
  constexpr std::string_view kLead = "DEFAULT ";
  const std::string clause = ValueClause(column);
  return clause.starts_with(kLead) ? clause.substr(kLead.size()) : "";
}

Measures Tally(const Snapshot& snapshot, StatsWanted stats) {
  Measures measures{.files = 0, .bytes = 0, .rows = 0};
  snapshot.Scan({.stats = stats}, [&](const ScanTask& task) {
    ++*measures.files;
    *measures.bytes += task.file.size_bytes;
    const std::optional<std::int64_t> rows = task.ExactRowCount();
    measures.rows = rows && measures.rows ? std::optional(*measures.rows + *rows) : std::nullopt;
    measures.updated_ms = std::max(measures.updated_ms, task.file.modified_ms);
  });
  return measures;
}

}  // namespace

Profile Profile::Unpack(std::string_view card) {
  using governance::Unpack;
  Profile profile;
  profile.provenance = {UnpackNumber(card).value_or(0), Unpack(card), UnpackNumber(card),
                        UnpackNumber(card).value_or(0)};
  profile.measures = {UnpackNumber(card), UnpackNumber(card), UnpackNumber(card), UnpackNumber(card)};
  profile.uuid = Unpack(card);
  profile.location = Unpack(card);
  profile.query = Unpack(card);
  profile.has_column_ids = !Unpack(card).empty();
  profile.words = card;
  return card.ends_with(governance::kPackedEnd) ? profile : Profile();
}

std::string Profile::Pack() const {
  using governance::Pack;
  std::string card;
  PackNumber(card, provenance.stamp);
  Pack(card, provenance.commit_folder);
  PackNumber(card, provenance.changed_ns);
  PackNumber(card, provenance.read_ms);
  for (const auto& number : {measures.files, measures.bytes, measures.rows, measures.updated_ms})
    PackNumber(card, number);
  for (const std::string_view text : {uuid, location, query}) Pack(card, text);
  Pack(card, has_column_ids ? "1" : "");
  return card += words;
}

std::string_view Profile::Comment() const {
  std::string_view rest = words;
  return governance::Unpack(rest);
}

ColumnTexts Profile::Texts() const {
  std::string_view rest = words;
  governance::Unpack(rest);
  UnpackList(rest);
  return {UnpackList(rest), UnpackList(rest), UnpackList(rest)};
}

std::vector<ColumnProfile> Profile::Columns() const {
  using governance::Unpack;
  std::string_view rest = words;
  Unpack(rest);
  std::string_view details = UnpackList(rest);
  auto [names, comments, inner_words] = Texts();
  std::vector<ColumnProfile> columns;
  while (!names.empty()) {
    columns.push_back({static_cast<FieldId>(UnpackNumber(details).value_or(0)), Unpack(details),
                       Unpack(names), Unpack(details), !Unpack(details).empty(), Unpack(details),
                       Unpack(comments), Unpack(inner_words), std::ssize(columns) + 1});
    if (columns.back().stored_name.empty()) columns.back().stored_name = columns.back().name;
  }
  return columns;
}

const ColumnProfile* Profile::Find(const governance::ColumnKey& key,
                                   std::span<const ColumnProfile> columns) const {
  const auto find = [&](FieldId id, const std::string& stored_name) {
    const auto found = std::ranges::find_if(columns, [&](const ColumnProfile& column) {
      return has_column_ids ? column.id == id : EqualsIgnoreCase(column.stored_name, stored_name);
    });
    return found == columns.end() ? nullptr : &*found;
  };
  for (const auto& [id, stored_name] : key.forebears) {
    if (const ColumnProfile* column = find(id, stored_name)) return column;
  }
  return find(key.id, key.stored_name);
}

const ColumnProfile* Profile::FindHeir(const governance::ColumnKey& key,
                                       std::span<const ColumnProfile> columns) const {
  if (const ColumnProfile* same = Find(key, columns)) return same;
  const auto namesake = std::ranges::find_if(
      columns, [&](const ColumnProfile& column) { return EqualsIgnoreCase(column.name, key.name); });
  return namesake == columns.end() ? nullptr : &*namesake;
}

std::string PackWords(const std::string& comment, const std::vector<Field>& columns) {
  using governance::Pack;
  std::string details;
  std::string names;
  std::string comments;
  std::string inner_words;
  for (const Field& column : columns) {
    PackNumber(details, static_cast<std::int64_t>(column.id));
    Pack(details, column.stored_name);
    Pack(details, TypeName(column.type));
    Pack(details, column.required ? "1" : "");
    Pack(details, DefaultSql(column));
    Pack(names, column.name);
    Pack(comments, column.comment);
    std::string inside;
    AddInnerWords(column.type, inside);
    Pack(inner_words, inside);
  }
  std::string words;
  Pack(words, comment);
  for (const std::string* list : {&details, &names, &comments, &inner_words})
    governance::PackList(words, *list);
  return words;
}

Measures Measure(Table& table, const Snapshot& snapshot) {
  // Some formats keep the counts of rows among the statistics, which take longer to read.
  Measures measures = Tally(snapshot, StatsWanted::kNone);
  if (!measures.rows) measures = Tally(snapshot, StatsWanted::kAll);
  if (!snapshot.Version()) return measures;
  if (const std::vector<VersionInfo> newest = table.RecentHistory(1); !newest.empty())
    measures.updated_ms = newest.back().committed_ms;
  return measures;
}

}  // namespace lochan::commands
