#include "commands/load/readers.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "commands/load/column_names.h"
#include "engine/outline.h"

namespace lochan::commands::load {
namespace {

constexpr std::size_t kMaxWarnings = 20;
constexpr std::string_view kReadFolderNames =
    "to take values from folders' names, use INSERT INTO or CREATE TABLE AS with SELECT ... FROM "
    "parquet.`folder`, or csv, json, orc or avro";

std::unique_ptr<Reader> MakeReader(Context& context, const std::vector<SourceFile>& files,
                                   const Options& options, const std::vector<Field>& existing) {
  const SourceFile& first = files.front();
  if (first.HasTypes()) return MakeTypedReader(context, files);
  if (IsUnstructured(first.format)) return MakeUnstructuredReader(context.cancellation, files, options);
  return (first.format == FileFormat::kJson ? MakeJsonReader : MakeCsvReader)(context.cancellation, files,
                                                                              options, existing);
}

}  // namespace

Readers::Readers(Context& context, std::vector<SourceFile> files, const Options& options,
                 const std::vector<Field>& existing)
    : context_(context), options_(options) {
  std::map<FileFormat, std::vector<SourceFile>> by_format;
  for (std::size_t i = 0; i < files.size(); ++i) {
    files[i].number = i + 1;
    by_format[files[i].format].push_back(std::move(files[i]));
  }
  for (const auto& [format, alike] : by_format) {
    readers_.push_back(MakeReader(context, alike, options, existing));
    for (std::size_t i = 0; i < alike.size(); ++i) {
      for (const std::string& key : alike[i].folder_keys) {
        if (readers_.back()->Lacks(i, key)) only_in_folders_.try_emplace(key, alike[i].name);
      }
    }
  }
}

void Readers::Read(const std::function<Destination()>& plan,
                   const std::function<void(const std::vector<Rows>&)>& take) {
  for (const Care care : {Care::kSample, Care::kSurvey, Care::kRewrite}) {
    if (Try(care, plan, take)) break;
  }
}

bool Readers::Try(Care care, const std::function<Destination()>& plan,
                  const std::function<void(const std::vector<Rows>&)>& take) {
  row_ = {};
  rejects_ = {};
  for (const auto& reader : readers_) reader->Survey(care, row_);
  Destination destination = plan();
  destination.rejects = &rejects_;
  destination.is_in_utc = context_.engine.OutlineOf("SELECT 1").time_zone == "UTC";
  CheckFolderKeys(destination.columns);

  Care last = Care::kSurvey;  // What a reader finds wrong after a full survey is wrong.
  try {
    std::vector<Rows> all;
    for (const auto& reader : readers_)
      std::ranges::move(reader->Read(care, destination), std::back_inserter(all));
    // The types and spellings that a sample suggests are no grounds to set a row aside.
    if (care == Care::kSample && rejects_.Count() > 0) return false;
    last = Care::kRewrite;
    take(all);
    return true;
  } catch (const Error& error) {
    const bool of_the_data = error.Code() == ErrorCode::kBadValue || error.Code() == ErrorCode::kViolation ||
                             error.Code() == ErrorCode::kInvalid;
    if (care >= last || !of_the_data) throw;
    return false;
  }
}

void Readers::CheckFolderKeys(const std::vector<Field>& columns) const {
  for (const auto& [key, file] : only_in_folders_) {
    if (FindByKey(columns, key) == nullptr) continue;
    throw Error(ErrorCode::kUnsupported,
                {.what = fmt::format("column {} would be NULL, as its value is only in a folder's name",
                                     DisplayName(key)),
                 .where = file,
                 .next = std::string(kReadFolderNames)});
  }
}

std::vector<Field> Readers::Found() const {
  if (row_.too_wide) {
    throw Error(ErrorCode::kLimit, {.what = fmt::format("a load may have at most {} columns", kMaxColumns)});
  }
  std::vector<Field> columns;
  columns.reserve(row_.fields.size());
  for (const Shape& column : row_.fields) {
    columns.push_back(
        {.name = column.name,
         .type = options_.infer_types ? column.InferType() : column.given_type.value_or(Type{})});
  }
  return columns;
}

void Readers::Warn(Asker asker, const std::vector<Field>& added, bool has_rows) const {
  std::vector<std::string> warnings;
  warnings.reserve(only_in_folders_.size());
  for (const auto& [key, file] : only_in_folders_) {
    warnings.push_back(fmt::format("{}: {} was not loaded, as it is only in a folder's name; {}", file,
                                   DisplayName(key), kReadFolderNames));
  }
  for (const Field& column : added) {
    if (const auto doubt = row_.Seen(column.name).scalars.Doubt(); doubt && options_.infer_types) {
      warnings.push_back(fmt::format("column {} is nearly all numbers or dates, but is STRING {}",
                                     DisplayName(column.name), *doubt));
    }
  }
  if (!has_rows && !added.empty() && !row_.Seen(added.front().name).given_type)
    warnings.emplace_back("there are no rows to infer types from, so the new columns are STRING");
  for (const auto& reader : readers_) std::ranges::move(reader->Warnings(), std::back_inserter(warnings));
  if (const std::size_t count = warnings.size(); count > kMaxWarnings) {
    warnings.resize(kMaxWarnings);
    warnings.push_back(fmt::format("and {} more", count - kMaxWarnings));
  }
  for (const std::string& warning : warnings) context_.sink.Warning(HintFor(asker, warning));
}

std::future<std::vector<std::string>> StartChecksums(const std::vector<SourceFile>& files,
                                                     const Cancellation& cancellation) {
  return std::async(std::launch::async, [&] {
    std::vector<std::string> checksums(files.size());
    ParallelFor(files.size(), [&](std::size_t i) { checksums[i] = Checksum(files[i], cancellation); });
    return checksums;
  });
}

}  // namespace lochan::commands::load
