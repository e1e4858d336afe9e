#include "commands/procedures/add_files/file_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "datafile/column_types.h"
#include "datafile/summary.h"

namespace lochan::commands {
namespace {

using datafile::FileColumn;

Error Misfit(std::string what) {
  return {ErrorCode::kInvalid,
          {.what = std::move(what), .next = "nothing was added; copy the rows with INSERT or COPY INTO"}};
}

FieldNames* FindName(std::vector<FieldNames>& names, std::string_view wanted) {
  const auto found = std::ranges::find_if(names, [&](const FieldNames& entry) {
    return std::ranges::any_of(entry.names,
                               [&](const std::string& name) { return EqualsIgnoreCase(name, wanted); });
  });
  return found == names.end() ? nullptr : &*found;
}

FieldNames& EntryOf(std::vector<FieldNames>& names, FieldId field) {
  const auto found = std::ranges::find(names, field, &FieldNames::field);
  return found == names.end() ? names.emplace_back(FieldNames{.field = field}) : *found;
}

// A name that the mapping has already stays with its field, for the sake of the files that were added before.
void AddNames(const std::vector<Field>& fields, std::vector<FieldNames>& names) {
  for (const Field& field : fields) {
    if (FindName(names, field.name) == nullptr) EntryOf(names, field.id).names.push_back(field.name);
    const auto entry = std::ranges::find(names, field.id, &FieldNames::field);
    if (entry != names.end()) AddNames(field.type.children, entry->children);
  }
}

bool Fits(const FileColumn& column, const Type& wanted, FileFormat format) {
  if (wanted.kind != TypeKind::kVariant) return datafile::Holds(wanted, column.type, format);
  return column.type.kind == TypeKind::kStruct && column.children.front().name == "metadata";
}

Type WholeType(const FileColumn& column) {
  Type type = column.type;
  for (const FileColumn& child : column.children)
    type.children.push_back({.name = child.name, .type = WholeType(child)});
  return type;
}

}  // namespace

FileFit::FileFit(const Snapshot& snapshot)
    : schema_(snapshot.Definition().schema),
      by_id_(snapshot.Mapping().by_id),
      names_(snapshot.Mapping().names) {
  AddNames(schema_.columns, names_);
  ForEachLeaf(schema_.columns, [&](const Field& leaf) { leaves_.insert(leaf.id); });
}

void FileFit::Fit(const datafile::FileSummary& summary, DataFile& file) {
  file_ = &file;
  calendar_ = summary.calendar;
  file.record_count = summary.row_count;
  file.split_offsets = summary.split_offsets;
  try {
    FitFields(summary.columns, schema_.columns, names_, "");
  } catch (const Error& error) {
    throw error.At(file.location);
  }
}

void FileFit::FitFields(const std::vector<FileColumn>& columns, const std::vector<Field>& fields,
                        std::vector<FieldNames>& names, const std::string& prefix) {
  std::set<FieldId> found;
  for (const FileColumn& column : columns) {
    const std::string path = prefix + DisplayName(column.name);
    FieldNames* entry = FindName(names, column.name);
    const auto field = entry == nullptr ? fields.end() : std::ranges::find(fields, entry->field, &Field::id);
    const auto namesake = std::ranges::find_if(
        fields, [&](const Field& candidate) { return EqualsIgnoreCase(candidate.name, column.name); });
    if (namesake != fields.end() && namesake != field)
      throw Misfit(fmt::format("in added files, {} stands for an earlier column of that name", path));
    // Readers go by an id, where there is one.
    if (by_id_ && column.id && std::ranges::find(fields, *column.id, &Field::id) != field)
      throw Misfit(
          fmt::format("{} has the field id {}, which is another table's", path, fmt::underlying(*column.id)));
    if (field == fields.end()) {
      ignored_.insert(path);
      continue;
    }
    if (!found.insert(field->id).second) throw Misfit(fmt::format("the file holds {} twice", path));
    // Other engines mind the letter case.
    if (std::ranges::count(entry->names, column.name) == 0) entry->names.push_back(column.name);
    FitField(column, *field, *entry, path);
  }
  if (found.empty() && prefix.empty()) throw Misfit("the file has none of the table's columns");
  for (const Field& field : fields) {
    if (!field.required || found.contains(field.id) || field.initial_default ||
        file_->IdentityValue(field.id) != nullptr)
      continue;
    throw Misfit(fmt::format("the file lacks {}{}, which is NOT NULL", prefix, DisplayName(field.name)));
  }
}

void FileFit::FitField(const FileColumn& column, const Field& field, FieldNames& names,
                       const std::string& path) {
  if (!Fits(column, field.type, file_->format)) {
    throw Misfit(fmt::format("{} is {} in the table but {} in the file", path, TypeName(field.type),
                             TypeName(WholeType(column))));
  }
  if (field.type.kind == TypeKind::kStruct)
    return FitFields(column.children, field.type.children, names.children, path + ".");
  for (std::size_t i = 0; i < field.type.children.size(); ++i) {
    const Field& part = field.type.children[i];
    FitField(column.children[i], part, EntryOf(names.children, part.id), path + "." + part.name);
  }
  // A partition's value counts, whatever the file holds.
  if (leaves_.contains(field.id) && file_->IdentityValue(field.id) == nullptr) TakeStats(column, field, path);
}

void FileFit::TakeStats(const FileColumn& column, const Field& field, const std::string& path) {
  ColumnStats stats = datafile::SoundStats(column, field);
  const bool is_required = std::ranges::all_of(schema_.PathTo(field.id), &Field::required);
  if (is_required && stats.null_count != 0) {
    throw Misfit(fmt::format("{} is NOT NULL, but the file {}", path,
                             stats.null_count ? "holds NULL in it" : "does not say that it holds no NULL"));
  }
  const TypeKind kind = field.type.kind;
  if (stats.lower && kind == TypeKind::kDate) {
    calendar_.CheckDate(std::get<std::int64_t>(*stats.lower));
  } else if (stats.lower && (kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampTz)) {
    calendar_.CheckTimestamp(std::get<std::int64_t>(*stats.lower));
  }
  file_->stats.push_back(std::move(stats));
}

}  // namespace lochan::commands
