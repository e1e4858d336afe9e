// What an .xlsx file says of itself: its sheets, its calendar and the formats of its cells. One thread at a
// time.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/xlsx/package.h"
#include "datafile/xlsx/values.h"

namespace lochan::xlsx {

struct Sheet {
  std::string name;
  std::string part;
  bool hidden = false;
};

class Workbook {
 public:
  // `name` is for errors. Throws kUnsupported for another kind of file. Borrows `cancellation`.
  Workbook(const std::string& path, std::string name, const Cancellation& cancellation);

  // The sheet of that name, in any letter case, or else the only one that is visible and has values. Errors
  // list the sheets.
  const Sheet& ChooseSheet(const std::optional<std::string>& name) const;
  std::unique_ptr<XmlPart> Open(const Sheet& sheet) const;
  // Null if there are none.
  std::unique_ptr<XmlPart> OpenSharedStrings() const;
  // By the number of a cell's style.
  std::vector<NumberFormat> ReadFormats() const;

  std::uint64_t PackedBytes() const { return package_->PackedBytes(); }
  DateSystem Dates() const { return dates_; }
  // Programs that cannot calculate say so, and store a zero for each formula.
  bool AwaitsCalculation() const { return awaits_calculation_; }

 private:
  void ReadSheets(const std::string& part);
  bool HasValues(const Sheet& sheet) const;

  std::string name_;
  std::unique_ptr<Package> package_;
  std::vector<Sheet> sheets_;
  std::string strings_part_;
  std::string styles_part_;
  DateSystem dates_ = DateSystem::k1900;
  bool awaits_calculation_ = false;
};

// The text, rich or plain, in the element that `part` has just opened. Nullopt if it is past any cell's size.
std::optional<std::string> ReadString(XmlPart& part);

// Nullopt unless `text` is digits alone.
std::optional<std::size_t> ParseIndex(std::string_view text);

}  // namespace lochan::xlsx
