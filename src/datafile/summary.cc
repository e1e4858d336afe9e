#include "datafile/summary.h"

namespace lochan::datafile {

FileSummary Summarize(ObjectStore& store, const DataFile& file) {
  try {
    const std::unique_ptr<ObjectReader> input = store.OpenReader(file.location);
    if (file.format == FileFormat::kParquet) return SummarizeParquet(*input, file.size_bytes);
    return OpenDecoder(file.format, *input, file.size_bytes)->Summarize();
  } catch (const Error& error) {
    throw error.At(file.location);
  } catch (const std::exception& exception) {
    throw Damaged(file.format, exception.what()).At(file.location);
  }
}

}  // namespace lochan::datafile
