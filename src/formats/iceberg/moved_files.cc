#include "formats/iceberg/moved_files.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "codec/arrow_builder.h"
#include "codec/arrow_reader.h"
#include "codec/puffin.h"
#include "formats/iceberg/avro_fields.h"
#include "formats/iceberg/manifest_fields.h"
#include "storage/location.h"
#include "table/position_deletes.h"

namespace lochan::iceberg {
namespace {

constexpr std::int32_t kManifestPathId = 500;
constexpr std::int32_t kManifestLengthId = 501;

std::int32_t PathColumnId() { return fmt::underlying(PositionDeleteColumns().front().id); }

// Copies the branch of a union, and returns the type of the value that follows.
const avro::Type& CopyBranch(const avro::Type& type, avro::Decoder& in, avro::Encoder& out) {
  const std::string_view start = in.Rest();
  const avro::Type& branch = in.Branch(type);
  out.Raw(start.substr(0, start.size() - in.Rest().size()));
  return branch;
}

// A null stays a null.
template <typename NewText>
void EditText(const avro::Field& field, avro::Decoder& in, avro::Encoder& out, const NewText& new_text) {
  if (const auto text = in.OptionalBytes(CopyBranch(*field.type, in, out))) out.Bytes(new_text(*text));
}

void EditSize(const avro::Field& field, avro::Decoder& in, avro::Encoder& out,
              std::optional<std::int64_t> size) {
  if (const auto old_size = in.OptionalLong(CopyBranch(*field.type, in, out)))
    out.Long(size.value_or(*old_size));
}

// Reads one field of the record that comes next, and leaves the caller's decoder where it is.
template <typename Read>
auto Peek(const avro::Type& record, std::int32_t id, avro::Decoder in, const Read& read) {
  using Found = std::optional<decltype(read(in, record.fields.front()))>;
  for (const avro::Field& field : record.fields) {
    if (IdOf(field) == id) return Found(std::in_place, read(in, field));
    in.Skip(*field.type);
  }
  return Found();
}

// Calls `visit(column id, value, the pair as it is encoded)`. Returns false for null.
template <typename Visit>
bool ForEachBound(const avro::Type& type, avro::Decoder& in, const Visit& visit) {
  return in.OptionalArray(type, [&](const avro::Type& pair) {
    if (pair.fields.size() != 2) throw Damaged("a bound is not a pair");
    avro::Decoder ahead = in;
    const std::int64_t column = ReadLong(ahead, pair.fields[0]);
    visit(column, ReadBytes(ahead, pair.fields[1]), in.Skip(pair));
  });
}

std::optional<std::string_view> ReadPathBound(avro::Decoder& in, const avro::Field& field) {
  std::optional<std::string_view> bound;
  ForEachBound(*field.type, in, [&](std::int64_t column, std::string_view value, std::string_view /*pair*/) {
    if (column == PathColumnId()) bound = value;
  });
  return bound;
}

// Row groups start elsewhere in a file that was rewritten.
void DropSplitOffsets(const avro::Type& type, avro::Decoder& in, avro::Encoder& out) {
  in.Skip(type);
  const auto null = std::ranges::find(type.children, avro::Kind::kNull, &avro::Type::kind);
  out.Long(type.kind == avro::Kind::kUnion ? null - type.children.begin() : 0);
}

}  // namespace

std::optional<std::string> MovedFiles::Inside(std::string_view path) const {
  try {
    std::string location = files_.Locate(path);
    if (location.starts_with(folder_ + '/') &&
        (location.find("/../") == std::string::npos || IsWithin(location, folder_)))
      return location;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kUnsupported) throw;  // It is in another store.
  }
  return std::nullopt;
}

std::string MovedFiles::Path(std::string_view path) {
  if (auto location = Inside(path)) return *std::move(location);
  outside_ = path;
  return *outside_;
}

MovedFiles::File MovedFiles::ManifestList(const std::string& path) {
  return RewriteAvro(path, [&](const avro::Type& type, avro::Decoder& in, avro::Encoder& out) {
    RequireFields(type, {kManifestPathId, kManifestLengthId});
    const File manifest = Manifest(std::string(*Peek(type, kManifestPathId, in, ReadBytes)));
    for (const avro::Field& field : type.fields) {
      switch (IdOf(field)) {
        case kManifestPathId:
          EditText(field, in, out, [&](std::string_view) { return manifest.path; });
          break;
        case kManifestLengthId: EditSize(field, in, out, manifest.size_bytes); break;
        default: out.Raw(in.Skip(*field.type));
      }
    }
  });
}

MovedFiles::File MovedFiles::Manifest(const std::string& path) {
  return RewriteAvro(path, [&](const avro::Type& type, avro::Decoder& in, avro::Encoder& out) {
    RequireFields(type, {entry_field::kStatus, entry_field::kDataFile});
    const bool is_live =
        Peek(type, entry_field::kStatus, in, ReadLong) != fmt::underlying(EntryStatus::kDeleted);
    for (const avro::Field& field : type.fields) {
      if (IdOf(field) == entry_field::kDataFile) {
        MoveContentFile(CopyBranch(*field.type, in, out), is_live, in, out);
      } else {
        out.Raw(in.Skip(*field.type));
      }
    }
  });
}

MovedFiles::File MovedFiles::Store(const std::string& location, std::string bytes) {
  const std::int64_t size = std::ssize(bytes);
  written_.Add(location, std::move(bytes));
  return {location, size};
}

MovedFiles::File MovedFiles::Once(const std::string& path,
                                  const std::function<File(const std::string& location)>& rewrite) {
  const std::string location = files_.Locate(path);
  if (const auto known = rewritten_.find(location); known != rewritten_.end()) return known->second;
  File file = InFile(location, [&] { return rewrite(location); });
  return rewritten_[location] = std::move(file);
}

std::string MovedFiles::NewLocation(const std::string& old_location, std::string_view suffix) const {
  const std::string folder = IsWithin(old_location, folder_) ? std::string(ParentFolder(old_location))
                                                             : JoinLocation(folder_, "metadata");
  return JoinLocation(folder, services_.ids.NewUuid().append(suffix));
}

MovedFiles::File MovedFiles::RewriteAvro(const std::string& path, const RecordEditor& edit) {
  return Once(path, [&](const std::string& location) {
    const std::shared_ptr<const avro::File> file = files_.ReadAvro(location);
    avro::Encoder records;
    file->ForEachRecord([&](avro::Decoder& in) { edit(*file->schema, in, records); });
    return Store(NewLocation(location, ".avro"), avro::WriteFile(file->schema_json, file->metadata,
                                                                 file->record_count, records, services_.ids));
  });
}

void MovedFiles::MoveContentFile(const avro::Type& type, bool is_live, avro::Decoder& in,
                                 avro::Encoder& out) {
  using namespace file_field;  // NOLINT(google-build-using-namespace)
  RequireFields(type, {kPath, kFormat, kSize});
  const std::string path(*Peek(type, kPath, in, ReadBytes));
  const auto read_content = [](avro::Decoder& at, const avro::Field& field) {
    return at.OptionalLong(*field.type).value_or(0);
  };
  const bool holds_paths =
      Peek(type, kContent, in, read_content) == fmt::underlying(Content::kPositionDeletes);
  const File file =
      holds_paths ? Deletes(path, *Peek(type, kFormat, in, ReadBytes), is_live) : File{Path(path)};
  // Bounds that differ may have been cut short, and so cannot be moved.
  std::optional<std::string> only_data_file;
  if (holds_paths) {
    const auto lower = Peek(type, kLowerBounds, in, ReadPathBound).value_or(std::nullopt);
    if (lower && lower == Peek(type, kUpperBounds, in, ReadPathBound).value_or(std::nullopt))
      only_data_file = Path(*lower);
  }

  for (const avro::Field& field : type.fields) {
    const std::int32_t id = IdOf(field);
    if (id == kPath) {
      EditText(field, in, out, [&](std::string_view) { return file.path; });
    } else if (id == kReferencedDataFile) {
      EditText(field, in, out, [&](std::string_view data_file) { return Path(data_file); });
    } else if (id == kSize) {
      EditSize(field, in, out, file.size_bytes);
    } else if (holds_paths && (id == kLowerBounds || id == kUpperBounds)) {
      MoveBounds(CopyBranch(*field.type, in, out), only_data_file, in, out);
    } else if (holds_paths && id == kSplitOffsets) {
      DropSplitOffsets(*field.type, in, out);
    } else {
      out.Raw(in.Skip(*field.type));
    }
  }
}

void MovedFiles::MoveBounds(const avro::Type& type, const std::optional<std::string>& data_file,
                            avro::Decoder& in, avro::Encoder& out) {
  avro::Encoder bounds;
  std::size_t count = 0;
  const auto move = [&](std::int64_t column, std::string_view /*value*/, std::string_view pair) {
    if (column != PathColumnId()) {
      bounds.Raw(pair);
    } else if (data_file) {
      bounds.Long(column);
      bounds.Bytes(*data_file);
    } else {
      return;
    }
    ++count;
  };
  if (ForEachBound(type, in, move)) out.Items(count, bounds);
}

MovedFiles::File MovedFiles::Deletes(const std::string& path, std::string_view format, bool is_live) {
  return Once(path, [&](const std::string& location) -> File {
    const bool is_there = services_.store.Stat(location).has_value();
    if (!is_there && !is_live) return {Path(path)};  // It went with the last snapshot that needed it.
    if (!is_there) throw Error(ErrorCode::kCorrupt, {.what = "a delete file of the table is missing"});
    if (EqualsIgnoreCase(format, "puffin")) return DeletionVectors(location);
    if (EqualsIgnoreCase(format, "parquet")) return PositionDeletes(location);
    throw Unsupported(fmt::format("adopting a copy of a table that has position deletes in {} files", format),
                      "copy its rows with CREATE TABLE ... AS SELECT");
  });
}

MovedFiles::File MovedFiles::PositionDeletes(const std::string& location) {
  const std::vector<Field> columns = PositionDeleteColumns();
  const std::string& path_name = columns[0].name;
  const std::string& position_name = columns[1].name;
  ArrowBuilder batch =
      ArrowBuilder::Struct("", {ArrowBuilder::Primitive(path_name, ArrowBuilder::Kind::kString),
                                ArrowBuilder::Primitive(position_name, ArrowBuilder::Kind::kLong)});
  const std::string copy = NewLocation(location, "-deletes.parquet");
  written_.Reserve(copy);
  const ParquetLayout layout{.field_ids = {fmt::underlying(columns[0].id), fmt::underlying(columns[1].id)}};
  services_.parquet.Write(copy, layout, [&](const BatchVisitor& write) {
    services_.parquet.Read(location, {path_name, position_name},
                           [&](const ArrowSchema& schema, const ArrowArray& rows) {
                             for (std::int64_t i = 0; i < rows.length; ++i) {
                               const ArrowValue row(schema, rows, i);
                               batch.Child(path_name).AppendText(Path(row.Field(path_name).Text()));
                               batch.Child(position_name).AppendInteger(row.Field(position_name).Integer());
                               batch.Close();
                             }
                             batch.Flush(write);
                           });
    batch.Flush(write);
  });
  return {copy, services_.store.Stat(copy).value().size_bytes};
}

// Manifests say which data file a vector is for, but PyIceberg goes by the footer, if it is plain.
MovedFiles::File MovedFiles::DeletionVectors(const std::string& location) {
  std::string bytes =
      puffin::EditBlobProperty(services_.store.Get(location).value_or(""), "referenced-data-file",
                               [&](const std::string& data_file) { return Path(data_file); });
  return Store(NewLocation(location, "-deletes.puffin"), std::move(bytes));
}

}  // namespace lochan::iceberg
