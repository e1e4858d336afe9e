#include "datafile/xlsx/new_workbook.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "datafile/xlsx/values.h"

namespace lochan::xlsx {
namespace {

constexpr std::size_t kMaxSheetNameCharacters = 31;
constexpr std::size_t kFirstCustomFormat = 164;

constexpr std::string_view kProlog = R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
constexpr std::string_view kMain = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
constexpr std::string_view kLinks = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
constexpr std::string_view kPackage = "http://schemas.openxmlformats.org/package/2006";

std::string ContentTypes() {
  return fmt::format(R"({0}<Types xmlns="{1}/content-types">)"
                     R"(<Default Extension="rels" ContentType="{2}-package.relationships+xml"/>)"
                     R"(<Default Extension="xml" ContentType="application/xml"/>)"
                     R"(<Override PartName="/xl/workbook.xml" ContentType="{2}{3}.sheet.main+xml"/>)"
                     R"(<Override PartName="/xl/worksheets/sheet1.xml" ContentType="{2}{3}.worksheet+xml"/>)"
                     R"(<Override PartName="/xl/styles.xml" ContentType="{2}{3}.styles+xml"/></Types>)",
                     kProlog, kPackage, "application/vnd.openxmlformats", "-officedocument.spreadsheetml");
}

// Its id is its kind.
std::string Link(std::string_view kind, std::string_view target) {
  return fmt::format(R"(<Relationship Id="{0}" Type="{1}/{0}" Target="{2}"/>)", kind, kLinks, target);
}

std::string Links(std::string_view links) {
  return fmt::format(R"({}<Relationships xmlns="{}/relationships">{}</Relationships>)", kProlog, kPackage,
                     links);
}

std::string Book(const std::string& sheet_name) {
  std::string name;
  AppendEscaped(sheet_name, name);
  return fmt::format(R"({}<workbook xmlns="{}" xmlns:r="{}"><bookViews><workbookView/></bookViews>)"
                     R"(<sheets><sheet name="{}" sheetId="1" r:id="worksheet"/></sheets></workbook>)",
                     kProlog, kMain, kLinks, name);
}

std::string Style(std::size_t format, int font) {
  return fmt::format(R"(<xf numFmtId="{}" fontId="{}" fillId="0" borderId="0" xfId="0" )"
                     R"(applyNumberFormat="1" applyFont="1"/>)",
                     format, font);
}

std::string Styles(const std::vector<std::string>& formats) {
  std::string codes;
  std::string styles = Style(0, 0) + Style(kTextFormat, 0) + Style(kTextFormat, 1);
  for (std::size_t i = 0; i < formats.size(); ++i) {
    codes += fmt::format(R"(<numFmt numFmtId="{}" formatCode="{}"/>)", kFirstCustomFormat + i, formats[i]);
    styles += Style(kFirstCustomFormat + i, 0);
  }
  if (!codes.empty()) codes = fmt::format(R"(<numFmts count="{}">{}</numFmts>)", formats.size(), codes);
  return fmt::format(
      R"({0}<styleSheet xmlns="{1}">{2}<fonts count="2"><font>{3}</font><font><b/>{3}</font></fonts>)"
      R"(<fills count="2"><fill><patternFill patternType="none"/></fill>)"
      R"(<fill><patternFill patternType="gray125"/></fill></fills>)"
      R"(<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>)"
      R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)"
      R"(<cellXfs count="{4}">{5}</cellXfs>)"
      R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
      kProlog, kMain, codes, R"(<sz val="11"/><name val="Calibri"/>)", kFirstOwnStyle + formats.size(),
      styles);
}

}  // namespace

void CheckSheetName(const std::string& name) {
  const bool has_marks = name.find_first_of(R"([]:*?/\)") != std::string::npos ||
                         std::ranges::any_of(name, [](unsigned char c) { return c < ' '; });
  if (!name.empty() && CountCharacters(name) <= kMaxSheetNameCharacters && !has_marks &&
      !name.starts_with('\'') && !name.ends_with('\'') && !EqualsIgnoreCase(name, "history"))
    return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("Excel allows no sheet to be called '{}'", name),
               .next = R"(use 1 to 31 characters, none of []:*?/\, no ' at either end, and not History)"});
}

std::size_t CountCharacters(std::string_view text) {
  std::size_t count = 0;
  for (const unsigned char c : text) count += c >= 0xF0 ? 2 : (c & 0xC0) != 0x80 ? 1 : 0;
  return count;
}

std::string SheetStart(const std::vector<std::size_t>& widths, bool freeze_header) {
  std::string xml = fmt::format(R"({}<worksheet xmlns="{}">)", kProlog, kMain);
  if (freeze_header) {
    xml += R"(<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" )"
           R"(activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>)";
  }
  xml += "<cols>";
  for (std::size_t i = 0; i < widths.size(); ++i)
    xml += fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", i + 1, widths[i]);
  return xml + "</cols><sheetData>";
}

std::vector<NewPart> WorkbookParts(const std::string& sheet_name, const std::string& sheet_path,
                                   const std::vector<std::string>& formats) {
  return {{"[Content_Types].xml", ContentTypes()},
          {"_rels/.rels", Links(Link("officeDocument", "xl/workbook.xml"))},
          {"xl/workbook.xml", Book(sheet_name)},
          {"xl/_rels/workbook.xml.rels",
           Links(Link("worksheet", "worksheets/sheet1.xml") + Link("styles", "styles.xml"))},
          {"xl/styles.xml", Styles(formats)},
          {.name = "xl/worksheets/sheet1.xml", .path = sheet_path}};
}

}  // namespace lochan::xlsx
