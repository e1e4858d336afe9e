// Packs the parts of a workbook with libzip.

#include <zip.h>

#include <cerrno>
#include <cstdio>

#include "datafile/xlsx/package.h"

namespace lochan::xlsx {
namespace {

// libzip's own choice, 9, takes several times as long for a few percent.
constexpr zip_uint32_t kCompressionLevel = 3;

// libzip writes to a path by renaming another file to it, which a temporary file with no name does not allow.
struct Output {
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file;
  zip_error_t error = {};

  zip_int64_t Checked(bool succeeded, zip_int64_t result = 0) {
    if (!succeeded) zip_error_set(&error, ZIP_ER_WRITE, errno);
    return succeeded ? result : -1;
  }
};

zip_int64_t Serve(void* state, void* data, zip_uint64_t size, zip_source_cmd_t command) {
  Output& output = *static_cast<Output*>(state);
  std::FILE* file = output.file.get();
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&output.error, data, size);
    case ZIP_SOURCE_WRITE:
      return output.Checked(std::fwrite(data, 1, size, file) == size, static_cast<zip_int64_t>(size));
    case ZIP_SOURCE_TELL_WRITE: return ftello(file);
    case ZIP_SOURCE_SEEK_WRITE: {
      const auto& seek = *static_cast<const zip_source_args_seek_t*>(data);
      return output.Checked(fseeko(file, seek.offset, seek.whence) == 0);
    }
    case ZIP_SOURCE_COMMIT_WRITE: return output.Checked(std::fflush(file) == 0);
    default: return 0;  // There is nothing to read, and nothing to undo.
  }
}

int IsCancelled(zip_t* /*archive*/, void* cancellation) {
  return static_cast<const Cancellation*>(cancellation)->Requested() ? 1 : 0;
}

Error Failure(const std::string& cause) {
  return {ErrorCode::kIo,
          {.what = "cannot write a temporary file: " + cause, .next = "set TMPDIR to a folder with room"}};
}

void Add(zip_t* archive, const NewPart& part) {
  zip_source_t* source = part.path.empty()
                             ? zip_source_buffer(archive, part.bytes.data(), part.bytes.size(), 0)
                             : zip_source_file(archive, part.path.c_str(), 0, ZIP_LENGTH_TO_END);
  const zip_int64_t index = source == nullptr ? -1 : zip_file_add(archive, part.name.c_str(), source, 0);
  if (index < 0) {
    zip_source_free(source);
    throw Failure(zip_strerror(archive));
  }
  zip_set_file_compression(archive, index, ZIP_CM_DEFLATE, kCompressionLevel);
}

}  // namespace

extern "C" void LochanWritePackage(const std::vector<NewPart>& parts, const std::string& path,
                                   const Cancellation& cancellation) {
  Output output = {.file = {std::fopen(path.c_str(), "wb"), std::fclose}};
  zip_source_t* target = output.file ? zip_source_function_create(Serve, &output, nullptr) : nullptr;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive(
      target == nullptr ? nullptr : zip_open_from_source(target, ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) {
    zip_source_free(target);
    throw Failure("it does not open");
  }
  for (const NewPart& part : parts) Add(archive.get(), part);
  zip_register_cancel_callback_with_state(archive.get(), IsCancelled, nullptr,
                                          const_cast<Cancellation*>(&cancellation));
  zip_t* closing = archive.release();
  if (zip_close(closing) == 0) return;
  archive.reset(closing);
  cancellation.ThrowIfRequested();
  throw Failure(zip_strerror(closing));
}

}  // namespace lochan::xlsx
