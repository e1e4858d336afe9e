// The XML of a workbook with one sheet, but for its rows. Pure.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "datafile/xlsx/package.h"

namespace lochan::xlsx {

// A cell's style is one of these, or kFirstOwnStyle plus the place of a format among those of WorkbookParts.
inline constexpr std::size_t kPlainStyle = 0;
inline constexpr std::size_t kTextStyle = 1;
inline constexpr std::size_t kHeaderStyle = 2;
inline constexpr std::size_t kFirstOwnStyle = 3;

// Throws kInvalid for a name that Excel would refuse.
void CheckSheetName(const std::string& name);

// The length of UTF-8 text as Excel counts it, in units of UTF-16.
std::size_t CountCharacters(std::string_view text);

// What comes before and after the rows. Widths are in characters.
std::string SheetStart(const std::vector<std::size_t>& widths, bool freeze_header);
inline constexpr std::string_view kSheetEnd = "</sheetData></worksheet>";

// The sheet's XML is in the local file at `sheet_path`.
std::vector<NewPart> WorkbookParts(const std::string& sheet_name, const std::string& sheet_path,
                                   const std::vector<std::string>& formats);

}  // namespace lochan::xlsx
