// Another system's catalog, as the lake knows it. A plain value, with no secret in it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "table/snapshot.h"

namespace lochan {

struct Attachment {
  std::string name;  // Its namespaces appear below this one. Empty if they take the place of the lake's own.
  std::string type;  // rest, glue, hive, unity or share.
  std::string address;
  Properties options = {};  // Keys are in lower case.

  bool operator==(const Attachment&) const = default;

  // Empty if it is not given.
  std::string Option(const std::string& key) const { return options.contains(key) ? options.at(key) : ""; }
  bool IsReadOnly() const { return Option("read_only") == "true"; }
  // Throws kInvalid for a type, address or option that makes no sense.
  void Check() const;
};

// What --catalog names, with its options as a query. Nullopt for a database.
std::optional<Attachment> AttachmentIn(std::string_view uri);

}  // namespace lochan
