// The ZIP file of XML parts that a workbook is. The module `xlsx` implements it. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/cancellation.h"
#include "lochan/error.h"

namespace lochan::xlsx {

// Sheets shrink to a tenth or so; a ZIP bomb to a thousandth.
inline constexpr std::uint64_t kMaxExpansion = 200;

// A start tag or an end tag. Names have no prefixes.
struct XmlTag {
  bool is_start = false;
  std::string name;
  std::string attributes;  // Names and values in turn, each ended by a NUL.
  std::string text;        // Of an end tag: the characters since the tag before it.

  bool Opens(std::string_view element) const { return is_start && name == element; }
  bool Closes(std::string_view element) const { return !is_start && name == element; }
  // Empty if there is none.
  std::string_view Attribute(std::string_view wanted) const;
};

// Borrows its package.
class XmlPart {
 public:
  virtual ~XmlPart() = default;

  // Lent until the next call. Null at the end, and only then is the part known to be undamaged.
  virtual const XmlTag* Next() = 0;
};

class Package {
 public:
  virtual ~Package() = default;

  // Whether the caller keeps what a part says in memory, which allows it less size.
  enum class Use : std::uint8_t { kStreamed, kHeld };

  virtual std::uint64_t PackedBytes() const = 0;
  virtual bool Has(const std::string& part) = 0;
  // Several parts may be open at once. All that is read of them counts towards kMaxExpansion.
  virtual std::unique_ptr<XmlPart> Open(const std::string& part, Use use) = 0;
};

// `name` is for errors. Borrows `cancellation`.
std::unique_ptr<Package> OpenPackage(const std::string& path, const std::string& name,
                                     const Cancellation& cancellation);

struct NewPart {
  std::string name;
  std::string bytes = {};
  std::string path = {};  // Of a local file that has the bytes instead.
};

// Fills the local file at `path`.
void WritePackage(const std::vector<NewPart>& parts, const std::string& path,
                  const Cancellation& cancellation);

inline Error Damaged(const std::string& where, const std::string& cause) {
  return {ErrorCode::kCorrupt,
          {.what = "damaged Excel workbook: " + cause,
           .where = where,
           .next = "get the file again, or open it in Excel and save it as .xlsx"}};
}

inline Error PastLimit(const std::string& where, const std::string& limit) {
  return {ErrorCode::kLimit,
          {.what = limit, .where = where, .next = "if the file is sound, save its sheet as CSV"}};
}

inline Error ExpandsTooFar(const std::string& where) {
  return PastLimit(where,
                   "a workbook may expand to at most " + std::to_string(kMaxExpansion) + " times its size");
}

}  // namespace lochan::xlsx
