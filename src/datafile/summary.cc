#include "datafile/summary.h"

namespace lochan::datafile {
namespace {

template <typename Read>
auto Reading(ObjectStore& store, const DataFile& file, const Read& read) {
  try {
    return read(*store.OpenReader(file.location));
  } catch (const Error& error) {
    throw error.At(file.location);
  } catch (const std::exception& exception) {
    throw Damaged(file.format, exception.what()).At(file.location);
  }
}

std::vector<Field> FieldsOf(const std::vector<FileColumn>& columns) {
  std::vector<Field> fields;
  for (const FileColumn& column : columns) {
    Type& type = fields.emplace_back(Field{.name = column.name, .type = column.type}).type;
    type.children = FieldsOf(column.children);
    if (type.kind == TypeKind::kMap) type.children.front().required = true;
  }
  return fields;
}

}  // namespace

FileSummary Summarize(ObjectStore& store, const DataFile& file) {
  return Reading(store, file, [&](ObjectReader& input) {
    if (file.format == FileFormat::kParquet) return SummarizeParquet(input, file.size_bytes);
    return OpenDecoder(file.format, input, file.size_bytes)->Summarize();
  });
}

std::vector<Field> ReadFields(ObjectStore& store, const DataFile& file) {
  return Reading(store, file, [&](ObjectReader& input) {
    if (file.format == FileFormat::kParquet)
      return FieldsOf(SummarizeParquet(input, file.size_bytes).columns);
    return FieldsOf(OpenDecoder(file.format, input, file.size_bytes)->Columns());
  });
}

}  // namespace lochan::datafile
