#include "datafile/summary.h"

#include <algorithm>

#include "base/parallel.h"
#include "base/utf8.h"

namespace lochan::datafile {
namespace {

// Bounds the summaries that are in memory at once.
constexpr std::size_t kBatchFiles = 256;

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

bool HasSoundBounds(const ColumnStats& stats, const Type& type) {
  const auto is_sound = [&](const std::optional<Value>& bound) {
    return bound && IsOfType(*bound, type) && !IsNan(*bound) &&
           (type.kind != TypeKind::kString || IsUtf8(std::get<std::string>(*bound)));
  };
  return type.IsOrdered() && is_sound(stats.lower) && is_sound(stats.upper) &&
         Compare(*stats.lower, *stats.upper) <= 0;
}

}  // namespace

ColumnStats SoundStats(const FileColumn& column, const Field& field) {
  ColumnStats stats = column.stats;
  stats.field = field.id;
  if (!HasSoundBounds(stats, field.type)) {
    stats.lower.reset();
    stats.upper.reset();
  } else if (field.type.IsFloatingPoint()) {
    if (std::get<double>(*stats.lower) == 0) stats.lower = -0.0;
    if (std::get<double>(*stats.upper) == 0) stats.upper = 0.0;
  }
  return stats;
}

FileSummary Summarize(ObjectStore& store, const DataFile& file) {
  return Reading(store, file, [&](ObjectReader& input) {
    if (file.format == FileFormat::kParquet) return SummarizeParquet(input, file.size_bytes);
    return OpenDecoder(file.format, input, file.size_bytes)->Summarize();
  });
}

void SummarizeAll(ObjectStore& store, std::span<DataFile> files, std::size_t threads,
                  const Cancellation& cancellation,
                  const std::function<void(const FileSummary&, DataFile&)>& visit) {
  while (!files.empty()) {
    std::vector<FileSummary> summaries(std::min(files.size(), kBatchFiles));
    const auto summarize = [&](std::size_t i) {
      cancellation.ThrowIfRequested();
      summaries[i] = Summarize(store, files[i]);
    };
    ParallelFor(summaries.size(), summarize, threads);
    for (std::size_t i = 0; i < summaries.size(); ++i) visit(summaries[i], files[i]);
    files = files.subspan(summaries.size());
  }
}

std::vector<Field> ReadFields(ObjectStore& store, const DataFile& file) {
  return Reading(store, file, [&](ObjectReader& input) {
    if (file.format == FileFormat::kParquet)
      return FieldsOf(SummarizeParquet(input, file.size_bytes).columns);
    return FieldsOf(OpenDecoder(file.format, input, file.size_bytes)->Columns());
  });
}

}  // namespace lochan::datafile
