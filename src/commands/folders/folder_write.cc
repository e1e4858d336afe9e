#include "commands/folders/folder_write.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/hive/layout.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

// Copying small files is mostly waiting for a disk or a network.
constexpr std::size_t kCopyThreads = 32;

std::string_view PathWithin(const std::string& folder, std::string_view location) {
  return location.substr(JoinLocation(folder, "").size());
}

// The columns that the folders of a path name, as "any/mes/". Empty unless they all name one.
std::string KeysOf(std::string_view path) {
  std::vector<std::string_view> folders = hive::Segments(path);
  folders.pop_back();
  std::string keys;
  for (const std::string_view folder : folders) {
    const std::optional<hive::PartitionName> name = hive::ReadPartitionName(folder);
    if (!name || hive::IsHidden(folder)) return {};
    keys += ToLower(name->column) + "/";
  }
  return keys;
}

// Decoded, since writers escape in different ways.
std::vector<std::string> PartitionOf(std::string_view path) {
  std::vector<std::string> texts;
  for (const std::string_view folder : hive::Segments(ParentFolder(path)))
    texts.push_back(hive::ReadPartitionName(folder).value().text);
  return texts;
}

// A reader may well take 02 and 2 for one number.
std::vector<std::string> AsNumbers(std::vector<std::string> texts) {
  const Type number{TypeKind::kLong};
  for (std::string& text : texts) {
    if (const std::optional<Value> value = FromText(text, number)) text = ToText(*value, number);
  }
  return texts;
}

// Empty unless the name tells.
std::string_view FormatOf(std::string_view location) {
  for (const std::string_view extension : {".parquet", ".orc", ".avro", ".csv", ".json"}) {
    if (FileName(location).find(extension) != std::string_view::npos) return extension;
  }
  return {};
}

}  // namespace

PutResult PutStaged(ObjectStore& store, const ObjectInfo& staged, const std::string& target, PutMode mode,
                    const Transfer& transfer) {
  try {
    if (!transfer) return store.Copy(staged, target, mode);
    const std::unique_ptr<ObjectWriter> output = store.OpenWriter(target, mode);
    transfer(staged, *output);
    return output->Finish();
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
}

FolderWrite::FolderWrite(Context& context, std::string location, std::map<std::string, sql::SqlText>& options)
    : context_(context),
      store_(context.services.store),
      location_(std::move(location)),
      id_(context.services.ids.NewUuid()),
      staging_folder_(location_, id_),
      mode_(TakeMode(options)) {
  if (store_.Stat(location_))
    throw Error(ErrorCode::kInvalid,
                {.what = "PARTITION_BY writes a folder, and this is a file", .where = location_});
  old_ = hive::ListFilesBelow(store_, location_);
  for (const ObjectInfo& file : old_) {
    if (KeysOf(PathWithin(location_, file.location)).empty()) {
      throw Error(ErrorCode::kInvalid, {.what = "the folder holds a file that belongs to no partition",
                                        .where = file.location,
                                        .next = "write to a folder of its own"});
    }
  }
  if (mode_ == Mode::kNew && !old_.empty()) {
    throw Error(
        ErrorCode::kAlreadyExists,
        {.what = "the folder is not empty",
         .where = location_,
         .next = "add APPEND to keep its files, OVERWRITE to replace them all, or OVERWRITE_OR_IGNORE to "
                 "replace the partitions that get rows"});
  }
  staging_folder_.Make();
}

FolderWrite::~FolderWrite() {
  try {
    std::erase(unconfirmed_, "");
    store_.DeleteAll(unconfirmed_);
  } catch (const std::exception& exception) {
    context_.sink.Warning(fmt::format("COPY left files behind: {}", exception.what()));
  }
}

FolderWrite::Mode FolderWrite::TakeMode(std::map<std::string, sql::SqlText>& options) const {
  Mode chosen = Mode::kNew;
  for (const auto& [name, mode] :
       {std::pair{"append", Mode::kAppend}, std::pair{"overwrite", Mode::kReplaceAll},
        std::pair{"overwrite_or_ignore", Mode::kReplaceWritten}}) {
    const auto option = options.extract(name);
    if (!option) continue;
    const sql::SqlText& value = option.mapped();
    if (!value.Text().empty() && context_.engine.Constant("CAST(" + value + " AS BOOLEAN)") != Value(true))
      continue;
    if (std::exchange(chosen, mode) != Mode::kNew)
      throw Error(ErrorCode::kInvalid,
                  {.what = "give only one of APPEND, OVERWRITE and OVERWRITE_OR_IGNORE"});
  }
  return chosen;
}

void FolderWrite::CheckAlike(const ObjectInfo& staged) const {
  const std::string keys = KeysOf(PathWithin(staging_, staged.location));
  if (keys.empty() || hive::IsHidden(FileName(staged.location))) {
    throw Error(ErrorCode::kInvalid,
                {.what = "readers pass over a name that starts with a dot or _",
                 .next = "rename the partition column with AS, or change FILENAME_PATTERN"});
  }
  if (mode_ == Mode::kReplaceAll) return;
  for (const ObjectInfo& file : old_) {
    if (const std::string_view format = FormatOf(file.location);
        !format.empty() && format != FormatOf(staged.location)) {
      throw Error(ErrorCode::kInvalid, {.what = "the folder holds files of another format",
                                        .where = file.location,
                                        .next = "give the same FORMAT, or write to another folder"});
    }
    if (KeysOf(PathWithin(location_, file.location)) == keys) continue;
    throw Error(ErrorCode::kInvalid, {.what = "the folder is partitioned by other columns",
                                      .where = file.location,
                                      .next = "give PARTITION_BY the same columns, in the same order"});
  }
}

std::vector<std::string> FolderWrite::Replaced(const std::vector<ObjectInfo>& staged) const {
  if (mode_ == Mode::kAppend) return {};
  std::set<std::vector<std::string>> written;
  std::set<std::vector<std::string>> alike;
  for (const ObjectInfo& file : staged)
    alike.insert(AsNumbers(*written.insert(PartitionOf(PathWithin(staging_, file.location))).first));
  std::vector<std::string> replaced;
  for (const ObjectInfo& file : old_) {
    const std::vector<std::string> partition = PartitionOf(PathWithin(location_, file.location));
    if (mode_ == Mode::kReplaceAll || written.contains(partition)) {
      replaced.push_back(file.location);
    } else if (alike.contains(AsNumbers(partition))) {
      throw Error(ErrorCode::kInvalid,
                  {.what = "the new rows spell the number of this partition in another way",
                   .where = std::string(ParentFolder(file.location)),
                   .next = "select the column as text with the same zeros, as lpad gives it"});
    }
  }
  return replaced;
}

void FolderWrite::Publish(const Transfer& transfer) {
  std::vector<ObjectInfo> staged;
  store_.List(staging_, ListDepth::kDescendants, [&](const ObjectInfo& file) { staged.push_back(file); });
  if (!staged.empty()) CheckAlike(staged.front());
  const std::vector<std::string> replaced = Replaced(staged);
  unconfirmed_.resize(staged.size());
  ParallelFor(
      staged.size(),
      [&](std::size_t i) {
        context_.cancellation.ThrowIfRequested();
        const std::string_view path = PathWithin(staging_, staged[i].location);
        const std::string target = JoinLocation(
            location_,
            mode_ == Mode::kNew ? path : fmt::format("{}/{}-{}", ParentFolder(path), id_, FileName(path)));
        // A write that fails may have landed, and a name with our id in it is nobody else's.
        if (mode_ != Mode::kNew) unconfirmed_[i] = target;
        if (PutStaged(store_, staged[i], target, PutMode::kCreate, transfer) == PutResult::kAlreadyExists)
          throw Error(ErrorCode::kAlreadyExists,
                      {.what = "another writer made this file meanwhile", .where = target});
        unconfirmed_[i] = target;
        store_.Delete(staged[i].location);
      },
      transfer ? CoreCount() : kCopyThreads);
  unconfirmed_.clear();

  std::set<std::string> thinned;
  store_.DeleteAll(replaced);
  for (const std::string& file : replaced)
    thinned.insert(JoinLocation(location_, hive::Segments(PathWithin(location_, file)).front()));
  for (const std::string& folder : thinned) store_.RemoveEmptyFolders(folder);
}

}  // namespace lochan::commands
