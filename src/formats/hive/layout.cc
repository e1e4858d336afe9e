#include "formats/hive/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/utf8.h"
#include "lochan/error.h"
#include "storage/location.h"

namespace lochan::hive {
namespace {

// A file by which a table's folder is known.
struct TableMark {
  std::string_view format;
  std::string_view folder;
  std::string_view ending;
};

constexpr std::array<TableMark, 3> kTableMarks = {{{"delta", "_delta_log", ".json"},
                                                   {"iceberg", "metadata", ".metadata.json"},
                                                   {"hudi", ".hoodie", "hoodie.properties"}}};

}  // namespace

bool SpellsExactly(const std::string& text, const Type& type) {
  const std::optional<Value> value = FromText(text, type);
  if (!value) return false;
  if (type.kind != TypeKind::kLong && type.kind != TypeKind::kDouble) return true;
  const std::string plain = ToText(*value, type);
  if (type.kind == TypeKind::kLong) return text == plain || (plain.size() == 1 && text == "0" + plain);
  const bool is_plain = text.find_first_not_of("-.0123456789") == std::string::npos;
  return is_plain && (text == plain || text == plain + ".0" || text + ".0" == plain);
}

bool IsHidden(std::string_view name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

std::vector<std::string_view> Segments(std::string_view path) {
  std::vector<std::string_view> segments;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/')) {
    segments.push_back(path.substr(0, slash));
    path.remove_prefix(slash + 1);
  }
  segments.push_back(path);
  return segments;
}

std::optional<PartitionName> ReadPartitionName(std::string_view folder_name) {
  const std::size_t equals = folder_name.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  PartitionName name{PercentDecode(folder_name.substr(0, equals)),
                     PercentDecode(folder_name.substr(equals + 1))};
  return IsUtf8(name.column) ? std::optional(name) : std::nullopt;
}

Value ReadPartitionValue(const std::string& text, const Field& column) {
  std::optional<Value> value;
  if (text == kNullText) {
    if (!column.required) value.emplace();
  } else if (column.type.kind == TypeKind::kBinary) {
    value = text;
  } else if (IsUtf8(text)) {
    value = FromText(text, column.type);
  }
  if (value) return *std::move(value);
  throw Error(ErrorCode::kBadValue,
              {.what = fmt::format("'{}' is no value of the column {} {}{}", text, DisplayName(column.name),
                                   TypeName(column.type), column.required ? " NOT NULL" : ""),
               .next = "rename the folder, or declare another type for the column"});
}

Type InferPartitionType(const std::set<std::string>& texts) {
  std::set<std::string> values = texts;
  values.erase(std::string(kNullText));
  for (const TypeKind kind : {TypeKind::kLong, TypeKind::kDouble, TypeKind::kDate, TypeKind::kTimestamp}) {
    const auto fits = [&](const std::string& text) { return SpellsExactly(text, {kind}); };
    if (!values.empty() && std::ranges::all_of(values, fits)) return {kind};
  }
  return {TypeKind::kString};
}

FolderContents ListFolder(ObjectStore& store, const std::string& folder) {
  FolderContents contents;
  store.List(folder, ListDepth::kChildren, [&](const ObjectInfo& file) {
    if (file.size_bytes > 0 && !IsHidden(FileName(file.location))) contents.files.push_back(file);
  });
  store.ListFolders(folder, [&](const std::string& child) {
    if (!IsHidden(FileName(child))) contents.folders.push_back(child);
  });
  std::ranges::sort(contents.files, {}, &ObjectInfo::location);
  std::ranges::sort(contents.folders);
  return contents;
}

std::vector<ObjectInfo> ListFilesBelow(ObjectStore& store, const std::string& folder) {
  const std::size_t prefix = JoinLocation(folder, "").size();
  std::vector<ObjectInfo> files;
  store.List(folder, ListDepth::kDescendants, [&](const ObjectInfo& file) {
    if (file.size_bytes > 0 &&
        std::ranges::none_of(Segments(std::string_view(file.location).substr(prefix)), IsHidden))
      files.push_back(file);
  });
  std::ranges::sort(files, {}, &ObjectInfo::location);
  return files;
}

void RefuseTableFolder(ObjectStore& store, const std::string& folder) {
  store.List(JoinLocation(folder, "_spark_metadata"), ListDepth::kChildren, [&](const ObjectInfo& /*file*/) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "a Spark stream writes this folder, and only its log says which files count",
                 .where = folder,
                 .next = "copy the rows with Spark or, if no batch ever failed, move _spark_metadata away"});
  });
  for (const TableMark& mark : kTableMarks) {
    store.List(JoinLocation(folder, mark.folder), ListDepth::kChildren, [&](const ObjectInfo& file) {
      if (!file.location.ends_with(mark.ending)) return;
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the folder holds a table in {} format, not plain files", mark.format),
                   .where = folder,
                   .next = fmt::format("name it as {}.`{}`", mark.format, folder)});
    });
  }
}

void RefuseWithinTable(ObjectStore& store, const std::string& location) {
  RefuseTableFolder(store, location);
  const std::string parent(ParentFolder(location));
  if (parent.empty() || parent == location || !store.HaveOneCredential(location, parent)) return;
  try {
    RefuseWithinTable(store, parent);
  } catch (const Error& error) {
    // A user's rights in a store often begin at some folder.
    if (error.Code() != ErrorCode::kIo || !IsRemote(parent)) throw;
  }
}

}  // namespace lochan::hive
