// Servers that a load reads from, and that are no stores: web sites and PostgreSQL. The modules `web` and
// `postgres` implement this. An address may hold secrets, so messages, records and grants use its label.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"

namespace lochan {

bool IsWebAddress(std::string_view text);
bool IsPostgresAddress(std::string_view text);
inline bool IsServerAddress(std::string_view text) { return IsWebAddress(text) || IsPostgresAddress(text); }
// The label for such an address in a grant. Throws kInvalid if it has a user or a query.
std::string GrantedAddress(std::string_view text);

// It is given a label before that place is reached, and throws if it may not be.
using AdmitAddress = std::function<void(const std::string& label)>;
using TakeBytes = std::function<void(std::string_view bytes)>;

struct DownloadRequest {
  std::string url;
  std::string ca_file;
  std::vector<std::string> headers;
  AdmitAddress admit;  // Also after each redirect.
  TakeBytes take;
  const Cancellation& cancellation;
};

struct Downloaded {
  bool is_unchanged = false;  // Then nothing was taken.
  // Each is empty if the server does not say.
  std::string etag = {};
  std::string last_modified = {};
  std::string content_type = {};
};

// One read-only snapshot of a database. One thread at a time.
class PostgresSource {
 public:
  struct Column {
    std::string name;
    std::string type;  // Its name in pg_type. Of an array, that of its elements.
    int modifier = -1;
    bool is_array = false;
  };
  using Row = std::vector<std::optional<std::string>>;

  virtual ~PostgresSource() = default;

  // As postgresql://host:port/database.
  virtual const std::string& Label() const = 0;
  virtual std::string Quoted(const std::string& text) = 0;
  virtual std::vector<Column> Describe(const std::string& query) = 0;
  // For a query whose result is small.
  virtual std::vector<Row> Fetch(const std::string& query) = 0;
  // Gives each row as a line of CSV, in which all but NULL is quoted. Times are in ISO 8601, and in UTC.
  virtual void Copy(const std::string& query, const TakeBytes& take) = 0;
};

// What the modules export, with C linkage. A label has no user, query or fragment.
using LabelUrl = void(const std::string& url, std::string& label);
// Throws unless the whole file came.
using Download = void(const DownloadRequest& request, Downloaded& result);
// The caller owns the result.
using OpenPostgresSource = PostgresSource*(const std::string& uri, const AdmitAddress& admit,
                                           const Cancellation& cancellation);

}  // namespace lochan
