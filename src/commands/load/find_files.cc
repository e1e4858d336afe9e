#include "commands/load/find_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "base/text.h"
#include "commands/load/byte_input.h"
#include "commands/load/source_tree.h"
#include "commands/load/text_input.h"
#include "datafile/xlsx/workbook.h"
#include "storage/address.h"
#include "storage/location.h"

namespace lochan::commands::load {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPatternChoices = 1000;

// In lower case, without its dot and without that of a compression.
std::string Extension(const fs::path& path) {
  const std::string last = ToLower(path.extension().string());
  const bool compressed = last == ".gz" || last == ".gzip" || last == ".zst" || last == ".zstd";
  const std::string extension = compressed ? ToLower(path.stem().extension().string()) : last;
  return extension.empty() ? "" : extension.substr(1);
}

// What editors, Spark and Hadoop leave beside data: .DS_Store, _SUCCESS, ~$book.csv.
bool IsHidden(const std::string& name) {
  return name.starts_with('.') || name.starts_with('_') || name.starts_with("~$");
}

// a{b,c} gives ab and ac.
void ExpandBraces(const std::string& pattern, std::vector<std::string>& choices) {
  const std::size_t close = pattern.find('}', pattern.find('{'));
  if (close == std::string::npos) return choices.push_back(pattern);
  const std::size_t open = pattern.rfind('{', close);
  for (std::size_t start = open + 1; start <= close;) {
    if (choices.size() >= kMaxPatternChoices) {
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a pattern may have at most {} choices", kMaxPatternChoices)});
    }
    const std::size_t end = pattern.find_first_of(",}", start);
    ExpandBraces(pattern.substr(0, open) + pattern.substr(start, end - start) + pattern.substr(close + 1),
                 choices);
    start = end + 1;
  }
}

FileFormat FormatOfContent(const SourceFile& file, const Options& options, const Cancellation& cancellation) {
  const std::string start(file.Open(cancellation).Read().substr(0, 256));
  if (start.starts_with("PAR1")) return FileFormat::kParquet;
  if (start.starts_with("Obj\1")) return FileFormat::kAvro;
  // A header may start with ORCID.
  if (start.starts_with("ORC") && std::ranges::any_of(start, [](unsigned char c) { return c < '\t'; }))
    return FileFormat::kOrc;
  if (start.starts_with("PK\3\4") || start.starts_with("\xD0\xCF\x11\xE0")) return FileFormat::kExcel;
  TextInput text(file, options.encoding, cancellation);
  while (text.TakeIf(' ') || text.TakeIf('\t') || text.TakeIf('\r') || text.TakeIf('\n')) {
  }
  return text.At('{') || text.At('[') ? FileFormat::kJson : FileFormat::kCsv;
}

class Finder {
 public:
  Finder(Context& context, const Options& options, const std::string& table_location)
      : context_(context),
        options_(options),
        tree_(context.services.store),
        own_folders_({RealPath(context.lake_folder)}) {
    if (!table_location.empty()) own_folders_.push_back(RealPath(NormalizeLocation(table_location)));
  }

  void AddSource(const std::string& source) {
    if (source == "-" && !is_watching_) return AddStream(source, "standard input");
    const bool is_uri = source.starts_with("file:") || source.find("://") != std::string::npos;
    const fs::path path = is_uri ? NormalizeLocation(source) : source;
    source_folder_ = tree_.IsFolder(path) ? path : fs::path();
    if (!source_folder_.empty())
      return options_.pattern ? AddMatches(path, *options_.pattern) : AddFolder(path);
    if (tree_.IsFile(path)) return AddFile(path);
    if (tree_.Exists(path) && !is_watching_) return AddStream(path, source);

    const std::size_t before = matches_;
    const std::optional<Address> address = ParseAddress(path.native());
    address ? AddMatches(address->Root(), address->key) : AddMatches(path.root_path(), path.relative_path());
    if (matches_ == before && !is_watching_)
      throw Error(ErrorCode::kNotFound, {.what = "no file matches " + source});
  }

  Arrivals Watch(const std::string& source) {
    is_watching_ = true;
    AddSource(source);
    return {std::move(files_), std::move(passed_over_)};
  }

  std::vector<SourceFile> Finish() {
    if (options_.sheet && !files_.empty() && std::ranges::none_of(files_, &SourceFile::IsSheet)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = "a sheet is named, but this is no Excel workbook", .where = files_.front().name});
    }
    if (!passed_over_.empty()) {
      const std::size_t count = passed_over_.size();
      passed_over_.resize(std::min<std::size_t>(count, 5));
      context_.sink.Warning(fmt::format(
          "passed over {}{}: by its name, not a kind of file that this load reads",
          fmt::join(passed_over_, ", "), count > 5 ? fmt::format(" and {} more", count - 5) : ""));
    }
    return std::move(files_);
  }

 private:
  void AddMatches(const fs::path& folder, const std::string& pattern) {
    std::vector<std::string> choices;
    ExpandBraces(pattern, choices);
    for (const fs::path choice : choices) {
      const std::vector<std::string> parts(choice.begin(), choice.end());
      Match(folder, parts, !choice.has_extension() || choice.extension() == ".*");
    }
  }

  // `**` stands for any number of folders. A pattern with no extension of its own picks files as a folder
  // does.
  void Match(const fs::path& path, std::span<const std::string> parts, bool by_extension) {
    if (parts.empty()) {
      if (!tree_.Exists(path)) return;
      ++matches_;
      if (by_extension || !tree_.IsFile(path)) return AddEntry(path);
      if (!IsOwn(RealPath(path))) AddFile(path);
      return;
    }
    const std::string& part = parts.front();
    // This comes first, since the user may not be allowed to list the folders on the way.
    if (part.find_first_of("*?[") == std::string::npos)
      return Match(path / part, parts.subspan(1), by_extension);
    if (!path.empty() && !tree_.IsFolder(path)) return;
    if (tree_.Exists(path / part)) return Match(path / part, parts.subspan(1), by_extension);
    const bool any_depth = part == "**" && parts.size() > 1;
    if (any_depth) Match(path, parts.subspan(1), by_extension);
    for (const fs::path& child : tree_.Children(path)) {
      const std::string name = child.filename();
      if ((Hides(child) && !IsHidden(part)) || (any_depth && fs::is_symlink(child))) continue;
      if (fnmatch(part.c_str(), name.c_str(), 0) != 0) continue;
      Match(child, parts.subspan(any_depth ? 0 : 1), by_extension);
    }
  }

  void AddFolder(const fs::path& folder) {
    if (!seen_.insert(RealPath(folder)).second) return;
    const std::vector<fs::path> children = tree_.Children(folder);
    // Such a folder also holds the files of rows that were deleted.
    const bool iceberg = tree_.IsFolder(folder / "metadata") &&
                         std::ranges::any_of(tree_.Children(folder / "metadata"), [](const fs::path& file) {
                           return file.string().ends_with(".metadata.json");
                         });
    if (iceberg || tree_.Exists(folder / "_delta_log") || tree_.Exists(folder / ".hoodie")) {
      throw Error(ErrorCode::kInvalid,
                  {.what = folder.string() + " is a table, not a folder of files to load",
                   .next = "copy its rows with INSERT INTO ... SELECT"});
    }
    for (const fs::path& child : children) {
      if (!Hides(child)) AddEntry(child);
    }
  }

  // Cameras write names such as _DSC0001.JPG, and Spark's marks have no extension.
  bool Hides(const fs::path& path) {
    const std::string name = path.filename();
    const bool is_opaque = options_.format == FileFormat::kBinary || options_.format == FileFormat::kListed;
    return IsHidden(name) &&
           !(is_opaque && name.starts_with('_') && path.has_extension() && tree_.IsFile(path));
  }

  // Something that the user did not name.
  void AddEntry(const fs::path& path) {
    context_.cancellation.ThrowIfRequested();
    if (IsOwn(RealPath(path))) return;
    if (tree_.IsFolder(path)) return AddFolder(path);
    const std::string extension = Extension(path);
    const std::optional<FileFormat> format = FormatNamed(extension);
    const bool neutral = extension.empty() || extension == "txt" || extension == "dat" || extension == "log";
    const bool takes_any = options_.format && IsUnstructured(*options_.format);
    const bool wanted =
        options_.format ? format == options_.format || neutral || takes_any : format.has_value();
    if (wanted && tree_.IsFile(path)) return AddFile(path);
    if (!is_watching_ || tree_.Exists(path)) passed_over_.push_back(path);
  }

  // A landing folder may lie inside the lake's, so that alone does not make a file the lake's own.
  bool IsOwn(const fs::path& real_path) const {
    if (std::ranges::find(own_folders_, real_path.string()) != own_folders_.end()) return true;
    const auto holds = [&](const std::string& folder) { return IsWithin(real_path.string(), folder); };
    if (!holds(own_folders_.front())) return std::ranges::any_of(own_folders_, holds);
    const std::string top = *real_path.lexically_relative(own_folders_.front()).begin();
    return top.starts_with("catalog.db") || context_.catalog.FindNamespace(top).has_value();
  }

  void AddFile(const fs::path& path) {
    SourceFile file = {.name = path, .path = RealPath(path), .store = &context_.services.store};
    if (!seen_.insert(file.path).second) return;
    if (const std::optional<ObjectInfo> object = tree_.ObjectAt(path)) {
      file.stamp = object->Stamp();
      file.size_bytes = object->size_bytes;
      file.modified_ms = object->modified_ms;
    } else if (!NoteStatus(file)) {
      if (is_watching_ && errno == ENOENT) return;
      throw CannotRead(file.name, {errno, std::generic_category()});
    }
    const fs::path below = source_folder_.empty() ? path : path.lexically_relative(source_folder_);
    for (const std::string folder : below.parent_path()) {
      const std::size_t equals = folder.find('=');
      if (equals != std::string::npos && equals > 0) file.folder_keys.push_back(folder.substr(0, equals));
    }
    Add(std::move(file));
  }

  // A load reads its files more than once, so a stream is copied.
  void AddStream(const std::string& path, const std::string& name) {
    ByteInput input(path, name, context_.cancellation, Bytes::kAsStored);
    const std::shared_ptr<ScratchFile> copy = CopyOf(input);
    Add({.name = name,
         .path = copy->Finish(),
         .copy = copy,
         .size_bytes = static_cast<std::int64_t>(fs::file_size(copy->Finish())),
         .modified_ms = context_.services.clock.NowMs(),
         .kept_name = "stdin"});
  }

  void Add(SourceFile file) {
    file.format = options_.format.value_or(file.format);
    files_.push_back(is_watching_ ? std::move(file)
                                  : Identified(std::move(file), options_, context_.cancellation));
  }

  Context& context_;
  const Options& options_;
  SourceTree tree_;
  std::vector<std::string> own_folders_;  // The lake's, then the table's.
  fs::path source_folder_;                // Empty while the source is a file or a pattern.
  std::set<std::string> seen_;
  bool is_watching_ = false;
  std::size_t matches_ = 0;
  std::vector<SourceFile> files_;
  std::vector<std::string> passed_over_;
};

}  // namespace

std::vector<SourceFile> FindFiles(Context& context, const std::vector<std::string>& sources,
                                  const Options& options, const std::string& table_location) {
  try {
    Finder finder(context, options, table_location);
    for (const std::string& source : sources) finder.AddSource(source);
    return finder.Finish();
  } catch (const fs::filesystem_error& error) {
    throw CannotRead(error.path1(), error.code());
  }
}

Arrivals ListArrivals(Context& context, const std::string& source, const Options& options,
                      const std::string& table_location) {
  try {
    return Finder(context, options, table_location).Watch(source);
  } catch (const fs::filesystem_error& error) {
    // A folder went away while it was listed.
    if (error.code() != std::errc::no_such_file_or_directory) throw CannotRead(error.path1(), error.code());
    throw Error(ErrorCode::kConflict, CannotRead(error.path1(), error.code()).Text());
  }
}

SourceFile Identified(SourceFile file, const Options& options, const Cancellation& cancellation) {
  const std::optional<FileFormat> format =
      options.format ? options.format : FormatNamed(Extension(file.name));
  file.format = format ? *format : FormatOfContent(file, options, cancellation);
  if (!file.IsSheet()) return file;
  if (IsRemote(file.path)) {
    ByteInput input = file.Open(cancellation);
    file.copy = CopyOf(input);
  }
  file.sheet = xlsx::Workbook(file.LocalPath(), file.name, cancellation).ChooseSheet(options.sheet).name;
  return file;
}

}  // namespace lochan::commands::load
