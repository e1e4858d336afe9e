#include "commands/load/web_file.h"

#include "base/module.h"
#include "commands/load/find_files.h"
#include "storage/location.h"
#include "storage/servers.h"
#include "storage/stores.h"

namespace lochan::commands::load {
namespace {

// The stamp of such a file is the header that asks whether it has changed, or else its checksum.
constexpr std::string_view kCondition = "If-";

std::string ConditionOf(const Downloaded& answer) {
  if (!answer.etag.empty()) return "If-None-Match: " + answer.etag;
  return answer.last_modified.empty() ? "" : "If-Modified-Since: " + answer.last_modified;
}

}  // namespace

SourceFile DownloadFile(Context& context, const std::string& url, const Options& options,
                        const Progress& loaded) {
  SourceFile file = {.copy = std::make_shared<ScratchFile>(), .modified_ms = context.services.clock.NowMs()};
  reinterpret_cast<LabelUrl*>(FindInModule("web", "LochanLabelUrl"))(url, file.name);
  file.address = file.name = Printable(file.name);
  // A query may choose among files, or be a signature that is new each time. Only the content can tell.
  const bool has_query = url.find('?') != std::string::npos;
  const LoadedFile* known = options.force || has_query ? nullptr : loaded.Find(file.address);

  DownloadRequest request = {.url = url,
                             .ca_file = FindCaFile(),
                             .admit = [&](const std::string& label) { context.gate.AdmitPath(label); },
                             .take =
                                 [&](std::string_view bytes) {
                                   file.copy->Append(bytes);
                                   file.size_bytes += std::ssize(bytes);
                                 },
                             .cancellation = context.cancellation};
  if (known != nullptr && known->stamp.starts_with(kCondition))
    request.headers = {PercentDecode(known->stamp)};
  Downloaded answer;
  try {
    reinterpret_cast<Download*>(FindInModule("web", "LochanDownload"))(request, answer);
  } catch (const Error& error) {
    throw error.At(file.name);
  }
  file.path = file.copy->Finish();
  if (known != nullptr && answer.is_unchanged) {
    file.stamp = known->stamp;
    return file;
  }
  if (answer.content_type.starts_with("text/html") && !options.format) {
    throw Error(ErrorCode::kInvalid,
                {.what = "the server sent a web page, perhaps one to sign in on",
                 .where = file.name,
                 .next = "use the address of the file itself; to load this all the same, give its format"});
  }
  file.stamp = PercentEncode(ConditionOf(answer), " :\",/");
  if (has_query || file.stamp.empty()) file.stamp = Sha256(file, context.cancellation);
  if (has_query) file.address += '?' + file.stamp;
  return Identified(std::move(file), options, context.cancellation);
}

}  // namespace lochan::commands::load
