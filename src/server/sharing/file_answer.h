// An answer that lists files. It is streamed, and cut into pages if the recipient asks for that.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/sharing/file_links.h"

namespace lochan::server {

// Where a listing goes on. A token for the next page holds it, and so does one for fresh URLs.
struct Cursor {
  // Nullopt if the request has no such token. Throws a Refusal if it asks for other files than the first did.
  static std::optional<Cursor> Of(const ShareCall& call, const GrantedTable& table, const char* parameter);

  std::int64_t first_version = 0;
  std::int64_t last_version = 0;
  std::int64_t files_before = 0;
  // When the URLs of the first answer expire. Until then, that version is no secret from the recipient.
  std::int64_t ends_ms = INT64_MAX;
};

// Returns false once no more files are wanted.
using ListFile =
    std::function<bool(FileRole role, const ScanTask& task, const std::optional<Stamped>& stamp)>;

struct FileListing {
  commands::SharedShape shape;
  Cursor cursor;
  std::optional<FileTotals> totals = {};
  std::int64_t latest_ms = INT64_MAX;  // As in FileLinks.
  // Called after the route has returned. It gives the same files in the same order for every page.
  std::function<void(const ListFile&)> list = {};
  // Of a range: the version whose columns the shape has.
  std::optional<std::int64_t> shape_version = {};
};

TableHead HeadOf(const GrantedTable& table, std::int64_t version, const std::optional<FileTotals>& totals);

HttpResponse AnswerWithFiles(const ShareCall& call, const GrantedTable& table, FileListing listing);

}  // namespace lochan::server
