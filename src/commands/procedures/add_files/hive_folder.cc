#include "commands/procedures/add_files/hive_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "formats/hive/layout.h"
#include "lochan/error.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

class PartitionReader {
 public:
  explicit PartitionReader(const TableDefinition& table) : table_(table) {
    for (const PartitionField& field : table.partitioning) {
      if (field.transform.kind == TransformKind::kVoid) continue;
      if (field.transform.kind != TransformKind::kIdentity) {
        throw Error(ErrorCode::kUnsupported,
                    {.what = fmt::format("files cannot be added to a table that is partitioned by {}",
                                         PartitionFieldSql(field, table.schema)),
                     .next = "copy the rows with INSERT or COPY INTO"});
      }
      layout_ += table.schema.DottedName(field.source) + "=VALUE/";
    }
  }

  // The values by the place of their field in the spec.
  void Add(std::string_view name, const std::string& text, std::map<std::size_t, Value>& values) const {
    const auto field = std::ranges::find_if(table_.partitioning, [&](const PartitionField& candidate) {
      return candidate.transform.kind == TransformKind::kIdentity &&
             EqualsIgnoreCase(table_.schema.DottedName(candidate.source), name);
    });
    if (field == table_.partitioning.end())
      throw Misfit(fmt::format("the table is not partitioned by {}", DisplayName(name)));
    if (!values
             .emplace(field - table_.partitioning.begin(),
                      hive::ReadPartitionValue(text, *table_.schema.FindField(field->source)))
             .second)
      throw Misfit(fmt::format("{} is given two values", DisplayName(name)));
  }

  PartitionValues Read(std::span<const std::string_view> folders) const {
    std::map<std::size_t, Value> values;
    for (const std::string_view folder : folders) {
      const std::optional<hive::PartitionName> name = hive::ReadPartitionName(folder);
      if (!name) throw Misfit(fmt::format("the folder '{}' names no partition", folder));
      Add(name->column, name->text, values);
    }
    PartitionValues partition;
    for (const PartitionField& field : table_.partitioning) {
      if (field.transform.kind == TransformKind::kIdentity && !values.contains(partition.size()))
        throw Misfit(fmt::format("no folder gives a value for {}", table_.schema.DottedName(field.source)));
      partition.push_back(values[partition.size()]);
    }
    return partition;
  }

 private:
  Error Misfit(std::string what) const {
    return {ErrorCode::kInvalid,
            {.what = std::move(what),
             .next = fmt::format("this table takes files that lie at SOURCE/{}FILE", layout_)}};
  }

  const TableDefinition& table_;
  std::string layout_;
};

}  // namespace

std::vector<DataFile> ListHiveFolder(ObjectStore& store, const std::string& source,
                                     const TableDefinition& table, const Properties& filter) {
  const PartitionReader partitions(table);
  std::map<std::size_t, Value> wanted;
  for (const auto& [name, text] : filter) partitions.Add(name, text, wanted);

  const auto spec = std::make_shared<const PartitionSpec>(table.partitioning);
  std::vector<DataFile> files;
  const auto take = [&](const ObjectInfo& object, std::span<const std::string_view> folders) {
    DataFile file{.location = object.location, .size_bytes = object.size_bytes, .spec = spec};
    try {
      file.partition = partitions.Read(folders);
    } catch (const Error& error) {
      throw error.At(object.location);
    }
    if (std::ranges::all_of(wanted,
                            [&](const auto& test) { return file.partition[test.first] == test.second; }))
      files.push_back(std::move(file));
  };

  bool exists = false;
  if (const std::optional<ObjectInfo> file = store.Stat(source)) {
    exists = true;
    take(*file, {});
  } else {
    const std::size_t prefix = JoinLocation(source, "").size();
    store.List(source, ListDepth::kDescendants, [&](const ObjectInfo& object) {
      exists = true;
      const std::vector<std::string_view> segments =
          hive::Segments(std::string_view(object.location).substr(prefix));
      if (std::ranges::none_of(segments, hive::IsHidden))
        take(object, std::span(segments).first(segments.size() - 1));
    });
  }
  if (!exists) throw Error(ErrorCode::kNotFound, {.what = "there are no files to add", .where = source});
  if (files.empty() && !filter.empty())
    throw Error(ErrorCode::kNotFound, {.what = "no partition matches partition_filter", .where = source});
  std::ranges::sort(files, {}, &DataFile::location);
  return files;
}

}  // namespace lochan::commands
