#include "datafile/xlsx/package.h"

#include "base/module.h"

namespace lochan::xlsx {

std::string_view XmlTag::Attribute(std::string_view wanted) const {
  for (std::size_t at = 0; at < attributes.size();) {
    const std::string_view key = &attributes[at];
    const std::string_view value = &attributes[at + key.size() + 1];
    if (key == wanted) return value;
    at += key.size() + value.size() + 2;
  }
  return {};
}

std::unique_ptr<Package> OpenPackage(const std::string& path, const std::string& name,
                                     const Cancellation& cancellation) {
  using Open = Package* (*)(const std::string&, const std::string&, const Cancellation&);
  static const auto kOpen = reinterpret_cast<Open>(FindInModule("xlsx", "LochanOpenPackage"));
  return std::unique_ptr<Package>(kOpen(path, name, cancellation));
}

void WritePackage(const std::vector<NewPart>& parts, const std::string& path,
                  const Cancellation& cancellation) {
  static const auto kWrite =
      reinterpret_cast<decltype(&WritePackage)>(FindInModule("xlsx", "LochanWritePackage"));
  kWrite(parts, path, cancellation);
}

}  // namespace lochan::xlsx
