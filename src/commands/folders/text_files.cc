#include "commands/folders/text_files.h"

#include <utility>

#include "base/text.h"
#include "commands/folders/text_decoder.h"
#include "commands/load/reader.h"

namespace lochan::commands {
namespace {

load::Options OptionsFrom(const Properties& given) {
  sql::CopyInto statement;
  for (const auto& [key, value] : given) {
    // A key with a dot is a property of the table.
    if (key.find('.') == std::string::npos) statement.options[ToLower(key)] = value;
  }
  return load::OptionsOf(statement);
}

load::SourceFile SourceOf(ObjectStore& store, const DataFile& file) {
  return {.name = file.location,
          .path = file.location,
          .format = file.format == FileFormat::kCsv ? load::FileFormat::kCsv : load::FileFormat::kJson,
          .store = &store,
          .size_bytes = file.size_bytes};
}

// Other files may have more decimal places than those that were seen.
Type Roomier(Type type) {
  if (type.kind == TypeKind::kDecimal && type.scale > 0) return {TypeKind::kDouble};
  for (Field& child : type.children) child.type = Roomier(std::move(child.type));
  return type;
}

}  // namespace

std::vector<Field> TextFiles::InferColumns(const std::vector<DataFile>& files, const Properties& options,
                                           hive::Extent extent, const Cancellation& cancellation) const {
  const load::Options reading = OptionsFrom(options);
  std::vector<load::SourceFile> sources;
  sources.reserve(files.size());
  for (const DataFile& file : files) sources.push_back(SourceOf(store_, file));
  const std::vector<Field> none;
  const std::unique_ptr<load::Reader> reader =
      files.front().format == FileFormat::kCsv
          ? load::MakeCsvReader(cancellation, std::move(sources), reading, none)
          : load::MakeJsonReader(cancellation, std::move(sources), reading, none);
  const bool is_sample = extent == hive::Extent::kSample;
  load::Shape row;
  reader->Survey(is_sample ? load::Care::kSample : load::Care::kSurvey, row);
  if (row.too_wide) {
    throw Error(ErrorCode::kLimit,
                {.what = "the files have more than " + std::to_string(load::kMaxColumns) + " columns",
                 .where = files.front().location});
  }
  std::vector<Field> columns;
  columns.reserve(row.fields.size());
  for (const load::Shape& column : row.fields) {
    const bool is_empty = column.scalars.Empty() && column.objects == 0 && !column.arrays;
    const Type type = !reading.infer_types ? Type{}
                      : is_empty           ? Type{TypeKind::kUnknown}
                                           : column.InferType();
    columns.push_back({.name = column.name, .type = is_sample ? Roomier(type) : type});
  }
  return columns;
}

std::unique_ptr<datafile::FileDecoder> TextFiles::Open(const DataFile& file, std::vector<Field> columns,
                                                       hive::Extent basis, const Properties& options) const {
  return OpenTextDecoder({SourceOf(store_, file), std::move(columns), OptionsFrom(options),
                          basis == hive::Extent::kSample ? load::Origin::kEarlierLoad : load::Origin::kUser,
                          !file.partition.empty()});
}

void CheckTextOptions(const Properties& options) { OptionsFrom(options); }

}  // namespace lochan::commands
