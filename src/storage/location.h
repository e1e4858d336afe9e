// Spelling of locations. Nothing here touches a store.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lochan {

// A local path or `file:` URI becomes an absolute path with no `.`, `..`, doubled or trailing slash. Another
// URI loses only its trailing slashes: other engines may need the scheme that the user chose. Throws
// kUnsupported for a scheme that no store serves.
std::string NormalizeLocation(std::string_view location);
// For comparing: one spelling for each place, whichever of its schemes names it.
std::string CanonicalLocation(std::string_view location);

// Whether it is in an object store that Lochan knows.
bool IsRemote(std::string_view location);

// `folder`/`rest`, with one slash between them.
std::string JoinLocation(std::string_view folder, std::string_view rest);

// The part after the last slash.
std::string_view FileName(std::string_view location);
// The part before the last slash; `/` for what lies in the root.
std::string_view ParentFolder(std::string_view location);

// Whether `location` is `folder` or lies below it, in any spelling. `t2` does not lie below `t`.
bool IsWithin(std::string_view location, std::string_view folder);

// Writes every byte as %XX, except letters, digits, `-_.~` and those in `keep`.
std::string PercentEncode(std::string_view text, std::string_view keep = {});
// Decodes once. `+`, and a `%` that starts no escape, stay as they are.
std::string PercentDecode(std::string_view text);

// Users' text as one safe folder name: percent-encoded, never `.` or `..`, and cut to a length that every
// file system takes. Different texts may give one name, so it must not be read back as a value.
std::string FolderName(std::string_view text);

// The hidden file that Hadoop puts beside each one that it writes to a local disk. Nullopt elsewhere.
std::optional<std::string> HadoopChecksumLocation(std::string_view location);

}  // namespace lochan
