#include "commands/mirrors/footers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "datafile/column_types.h"
#include "datafile/summary.h"

namespace lochan::commands {
namespace {

using datafile::FileColumn;
using Names = std::vector<FieldNames>;

bool HasIds(const std::vector<FileColumn>& columns) {
  return std::ranges::any_of(columns,
                             [](const FileColumn& column) { return column.id || HasIds(column.children); });
}

const FieldNames* EntryOf(const Names& names, FieldId field) {
  const auto entry = std::ranges::find(names, field, &FieldNames::field);
  return entry == names.end() ? nullptr : &*entry;
}

const Names& NamesWithin(const Names& names, FieldId field) {
  static const Names kNone;
  const FieldNames* entry = EntryOf(names, field);
  return entry == nullptr ? kNone : entry->children;
}

bool IsSpelledAs(const std::string& name, const Field& field, const Names& names) {
  const FieldNames* entry = EntryOf(names, field.id);
  return entry == nullptr ? name == field.StoredName() : std::ranges::count(entry->names, name) > 0;
}

// Sets the way in which the source reads each column of a file beside the ways of other formats.
class Inspection {
 public:
  explicit Inspection(const Snapshot& source)
      : schema_(source.Definition().schema), mapping_(source.Mapping()) {
    ForEachLeaf(schema_.columns, [&](const Field& leaf) { leaves_.insert(leaf.id); });
  }

  void Inspect(const datafile::FileSummary& summary, DataFile& file) {
    file_ = &file;
    has_ids_ = HasIds(summary.columns);
    recorded_ = {.stats = std::exchange(file.stats, {})};
    file.record_count = summary.row_count;
    file.split_offsets = summary.split_offsets;
    held_.clear();
    InspectStruct(summary.columns, schema_.columns, mapping_.names);
    for (const PartitionField& field : *file.spec) {
      if (file.IdentityValue(field.source) != nullptr && !held_.contains(field.source) &&
          schema_.FindField(field.source) != nullptr)
        footers_.only_in_partitions.emplace(field.source, file.location);
    }
  }

  Footers Finish() && { return std::move(footers_); }

 private:
  // The id may be that of a field that has been dropped.
  std::optional<FieldId> ReadAs(const FileColumn& column, const std::vector<Field>& fields,
                                const Names& names) const {
    if (mapping_.by_id && has_ids_) return column.id;
    const auto is_its_name = [&](const std::string& name) { return EqualsIgnoreCase(name, column.name); };
    for (const FieldNames& entry : names) {
      if (std::ranges::any_of(entry.names, is_its_name)) return entry.field;
    }
    for (const Field& field : fields) {
      if (EntryOf(names, field.id) == nullptr && is_its_name(field.StoredName())) return field.id;
    }
    return std::nullopt;
  }

  void InspectStruct(const std::vector<FileColumn>& columns, const std::vector<Field>& fields,
                     const Names& names) {
    FileTraits& traits = footers_.traits;
    for (const FileColumn& column : columns) {
      const std::optional<FieldId> id = ReadAs(column, fields, names);
      const auto field = id ? std::ranges::find(fields, *id, &Field::id) : fields.end();
      const bool is_read = field != fields.end();
      const auto namesake = std::ranges::find_if(
          fields, [&](const Field& other) { return EqualsIgnoreCase(other.name, column.name); });
      // A new column may yet take the name of a dropped one.
      const bool was_dropped = !is_read && id && mapping_.by_id && *id <= schema_.last_id;
      if (namesake != field || was_dropped) traits.defies_names = file_->location;
      const bool has_right_id =
          is_read ? column.id == id : !column.id || schema_.FindField(*column.id) == nullptr;
      if (!has_right_id) traits.defies_ids = file_->location;
      if (has_ids_ ? !has_right_id : is_read && !IsSpelledAs(column.name, *field, names))
        traits.defies_mapping = file_->location;
      if (is_read) {
        footers_.defies_stored_names |= column.name != field->StoredName();
        InspectField(column, *field, NamesWithin(names, field->id));
      } else {
        NoteUnread(column, &fields == &schema_.columns);
      }
    }
    NoteDefaults(fields);
  }

  void NoteUnread(const FileColumn& column, bool is_top) {
    if (!has_ids_ && is_top) footers_.traits.other_columns.insert(column.name);
    if (is_top) footers_.unread_columns.insert(column.name);
    footers_.has_dropped_fields |= !is_top || (mapping_.by_id && column.id && *column.id <= schema_.last_id);
  }

  void NoteDefaults(const std::vector<Field>& fields) {
    for (const Field& field : fields) {
      if (field.initial_default && !held_.contains(field.id)) footers_.left_to_default = field.id;
    }
  }

  void InspectField(const FileColumn& column, const Field& field, const Names& names) {
    held_.insert(field.id);
    footers_.has_other_case |= column.name != field.name && EqualsIgnoreCase(column.name, field.name);
    const Type& type = field.type;
    if (type.kind == TypeKind::kVariant || type.kind == TypeKind::kUnknown) return;
    // A footer's summary does not tell small integers from an INT.
    const bool is_small = type.kind == TypeKind::kByte || type.kind == TypeKind::kShort;
    const bool is_held =
        datafile::Holds(is_small ? Type{TypeKind::kInt} : type, column.type, FileFormat::kParquet);
    if (!is_held || (!type.IsNested() && !is_small && column.type != type))
      NoteType(field.id, column.type, is_held);
    if (!is_held) return;
    if (type.kind == TypeKind::kStruct) return InspectStruct(column.children, type.children, names);
    for (std::size_t i = 0; i < type.children.size(); ++i) {
      const Field& part = type.children[i];
      if (has_ids_ && column.children.at(i).id != part.id) footers_.traits.defies_mapping = file_->location;
      InspectField(column.children[i], part, NamesWithin(names, part.id));
    }
    // A partition's value counts, whatever the file holds.
    if (!leaves_.contains(field.id) || file_->IdentityValue(field.id) != nullptr) return;
    ColumnStats& stats = file_->stats.emplace_back(datafile::SoundStats(column, field));
    if (const ColumnStats* recorded = recorded_.FindStats(field.id)) stats.nan_count = recorded->nan_count;
  }

  void NoteType(FieldId field, const Type& stored, bool is_held) {
    auto& types = footers_.traits.other_types;
    const auto [first, last] = types.equal_range(field);
    if (std::none_of(first, last, [&](const auto& other) { return other.second.stored == stored; }))
      types.emplace(field, FileTraits::OtherType{stored, is_held, file_->location});
  }

  const Schema& schema_;
  const ColumnMapping& mapping_;
  std::set<FieldId> leaves_;
  Footers footers_;
  // Of the file at hand.
  DataFile* file_ = nullptr;
  DataFile recorded_;
  bool has_ids_ = false;
  std::set<FieldId> held_;
};

}  // namespace

Footers ReadFooters(ObjectStore& store, const Cancellation& cancellation, const Snapshot& source,
                    std::span<DataFile> files) {
  for (const DataFile& file : files) {
    if (file.format == FileFormat::kParquet) continue;
    throw Error(ErrorCode::kUnsupported, {.what = "it has a data file that is not Parquet",
                                          .where = file.location,
                                          .next = fmt::format("first {}", kRewriteFiles)});
  }
  Inspection inspection(source);
  datafile::SummarizeAll(
      store, files, files.empty() ? 1 : store.Concurrency(files.front().location), cancellation,
      [&](const datafile::FileSummary& summary, DataFile& file) { inspection.Inspect(summary, file); });
  return std::move(inspection).Finish();
}

}  // namespace lochan::commands
