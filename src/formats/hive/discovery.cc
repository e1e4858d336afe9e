#include "formats/hive/discovery.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "datafile/column_types.h"
#include "datafile/summary.h"
#include "formats/hive/layout.h"
#include "storage/location.h"

namespace lochan::hive {
namespace {

constexpr std::size_t kSampleFiles = 8;
// A sample goes on to further partitions while a column has shown only NULL.
constexpr int kSamplePartitions = 8;
// Bounds the schemas that are in memory at once.
constexpr std::size_t kBatchFiles = 256;

using Names = std::vector<std::string>;

bool Has(const Names& names, std::string_view wanted) {
  return std::ranges::any_of(names, [&](const std::string& name) { return EqualsIgnoreCase(name, wanted); });
}

bool HasUnknownType(const Field& field) {
  return field.type.kind == TypeKind::kUnknown || std::ranges::any_of(field.type.children, HasUnknownType);
}

class Discovery {
 public:
  Discovery(const Folder& folder, const Declared& declared, Extent extent, const Cancellation& cancellation)
      : folder_(folder), declared_(declared), extent_(extent), cancellation_(cancellation) {}

  std::optional<TableDefinition> Run() {
    if (const auto file = folder_.store.Stat(folder_.location)) {
      Take({*file}, {});
    } else {
      RefuseTableFolder(folder_.store, folder_.location);
      Walk(folder_.location, {});
    }
    if (damage_ && stored_.empty()) throw Error(*damage_);
    if (!keys_ && stray_) {
      throw Error(ErrorCode::kInvalid, {.what = "the folder's name is not of the form column=value",
                                        .where = *stray_,
                                        .next = "name the folder that holds the files"});
    }
    const Names keys = keys_.value_or(declared_.partition_columns);
    CheckDeclaredKeys(keys);
    if (extent_ == Extent::kWhole && !files_.empty() && NeedsFiles(keys)) stored_ = ReadColumns(files_);
    if (stored_.empty() && NeedsFiles(keys)) return std::nullopt;
    return Define(keys);
  }

 private:
  bool IsDone() const {
    if (extent_ != Extent::kSample || !keys_ || (stored_.empty() && NeedsFiles(*keys_))) return false;
    const auto is_all_null = [&](const std::string& key) {
      return texts_.at(ToLower(key)) == std::set{std::string(kNullText)};
    };
    return partitions_taken_ >= kSamplePartitions ||
           (std::ranges::none_of(stored_, HasUnknownType) && std::ranges::none_of(*keys_, is_all_null));
  }

  bool NeedsFiles(const Names& keys) const {
    return std::ranges::all_of(declared_.columns,
                               [&](const Field& column) { return Has(keys, column.name); });
  }

  // It is for a scan to refuse what lies out of place.
  void Walk(const std::string& folder, const Names& keys) {
    cancellation_.ThrowIfRequested();
    const FolderContents contents = ListFolder(folder_.store, folder);
    std::vector<std::pair<std::string, std::string>> partitions;
    for (const std::string& child : contents.folders) {
      const std::optional<PartitionName> name = ReadPartitionName(FileName(child));
      if (name && !Has(keys, name->column)) {
        texts_[ToLower(name->column)].insert(name->text);
        partitions.emplace_back(child, name->column);
      } else {
        stray_ = child;
      }
    }
    for (; !partitions.empty() && !IsDone(); partitions.pop_back()) {
      Names inner = keys;
      inner.push_back(partitions.back().second);
      Walk(partitions.back().first, inner);
    }
    if (!contents.files.empty() && !IsDone()) Take(contents.files, keys);
  }

  void Take(const std::vector<ObjectInfo>& objects, const Names& keys) {
    if (!keys_) keys_ = keys;
    ++partitions_taken_;
    if (!std::ranges::equal(keys, *keys_, EqualsIgnoreCase) || !NeedsFiles(keys)) return;
    if (extent_ == Extent::kWhole) {
      for (const ObjectInfo& object : std::views::reverse(objects)) files_.push_back(folder_.FileOf(object));
      return;
    }
    std::vector<DataFile> sample = files_;
    for (const ObjectInfo& object : std::span(objects).last(std::min(objects.size(), kSampleFiles)))
      sample.push_back(folder_.FileOf(object));
    try {
      stored_ = ReadColumns(sample);
      files_ = std::move(sample);
    } catch (const Error& error) {
      // The query may have no need of this partition.
      if (error.Code() != ErrorCode::kCorrupt || damage_) throw;
      damage_ = error;
    }
  }

  std::vector<Field> ReadColumns(const std::vector<DataFile>& files) const {
    if (folder_.IsText())
      return folder_.Text().InferColumns(files, declared_.options, extent_, cancellation_);
    std::vector<Field> columns;
    for (std::size_t first = 0; first < files.size(); first += kBatchFiles) {
      std::vector<std::vector<Field>> batch(std::min(files.size() - first, kBatchFiles));
      ParallelFor(
          batch.size(),
          [&](std::size_t i) {
            cancellation_.ThrowIfRequested();
            batch[i] = datafile::ReadFields(folder_.store, files[first + i]);
          },
          folder_.store.Concurrency(folder_.location));
      for (std::size_t i = 0; i < batch.size(); ++i) {
        try {
          datafile::MergeFields(columns, batch[i]);
        } catch (const Error& error) {
          throw error.At(files[first + i].location);
        }
      }
    }
    return columns;
  }

  void CheckDeclaredKeys(const Names& keys) const {
    const Names& declared = declared_.partition_columns;
    if (declared.empty() || std::ranges::equal(keys, declared, EqualsIgnoreCase)) return;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the folders are partitioned by ({}), not by ({})",
                                     fmt::join(keys, ", "), fmt::join(declared, ", ")),
                 .where = folder_.location,
                 .next = "list the same columns in the same order, or leave out PARTITIONED BY"});
  }

  // A declared type goes before that of a file, and that before what the folders' names look like.
  Field PartitionColumn(const std::string& key) {
    for (const std::vector<Field>* columns : {&declared_.columns, &std::as_const(stored_)}) {
      for (const Field& column : *columns) {
        if (EqualsIgnoreCase(column.name, key)) return column;
      }
    }
    return {.name = key, .type = InferPartitionType(texts_[ToLower(key)])};
  }

  TableDefinition Define(const Names& keys) {
    TableDefinition definition{.schema = {}, .properties = declared_.options};
    Schema& schema = definition.schema;
    for (Field& column : stored_) {
      column.type = datafile::WithKnownTypes(std::move(column.type));
      if (!Has(keys, column.name)) schema.AddColumn(column);
    }
    if (stored_.empty()) {
      for (const Field& column : declared_.columns) schema.AddColumn(column);
    }
    for (const std::string& key : keys) {
      if (schema.FindColumn(key) == nullptr) schema.AddColumn(PartitionColumn(key));
      definition.partitioning.push_back(MakePartitionField(schema, schema.FindColumn(key)->id, {}));
    }
    return definition;
  }

  const Folder& folder_;
  const Declared& declared_;
  const Extent extent_;
  const Cancellation& cancellation_;
  std::optional<Names> keys_;                           // Of the first file that was met.
  std::map<std::string, std::set<std::string>> texts_;  // By key, in lower case.
  std::vector<DataFile> files_;
  int partitions_taken_ = 0;
  std::vector<Field> stored_;
  std::optional<std::string> stray_;
  std::optional<Error> damage_;
};

}  // namespace

std::optional<TableDefinition> Discover(const Folder& folder, const Declared& declared, Extent extent,
                                        const Cancellation& cancellation) {
  try {
    return Discovery(folder, declared, extent, cancellation).Run();
  } catch (const Error& error) {
    // Two columns with one name are no lost race to create a table.
    if (error.Code() != ErrorCode::kAlreadyExists) throw;
    throw Error(ErrorCode::kInvalid, error.Text()).At(folder.location);
  }
}

}  // namespace lochan::hive
