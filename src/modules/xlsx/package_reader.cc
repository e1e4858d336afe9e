// The parts of a workbook, inflated by libzip and parsed by Expat a piece at a time.

#include <expat.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <new>
#include <utility>

#include "datafile/xlsx/package.h"

namespace lochan::xlsx {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{64} << 10;
constexpr std::uint64_t kMaxBytesBetweenTags = std::uint64_t{4} << 20;
constexpr int kMaxDepth = 100;
constexpr std::uint64_t kAlwaysAllowedBytes = std::uint64_t{16} << 20;
constexpr std::uint64_t kMaxHeldBytes = std::uint64_t{64} << 20;

std::string_view WithoutPrefix(std::string_view name) { return name.substr(name.find(':') + 1); }

struct Origin {
  std::string name;
  std::uint64_t packed_bytes = 0;
  std::uint64_t expanded_bytes = 0;  // So far.
  const Cancellation& cancellation;
};

class ExpatPart final : public XmlPart {
 public:
  // Takes `file`.
  ExpatPart(Origin& origin, std::string name, Package::Use use, zip_file_t* file)
      : origin_(origin), name_(std::move(name)), use_(use), file_(file, zip_fclose) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), OnStart, OnEnd);
    XML_SetCharacterDataHandler(parser_.get(), OnText);
    XML_SetStartDoctypeDeclHandler(parser_.get(), OnDoctype);
  }

  const XmlTag* Next() override {
    while (next_ == count_ && !ended_) ParsePiece();
    return next_ < count_ ? &tags_[next_++] : nullptr;
  }

 private:
  static void OnStart(void* self, const char* name, const char** attributes) {
    auto& part = *static_cast<ExpatPart*>(self);
    if (++part.depth_ > kMaxDepth) part.Refuse("its elements nest too deeply");
    XmlTag& tag = part.AddTag(name);
    tag.is_start = true;
    for (; *attributes != nullptr; attributes += 2) {
      if (std::string_view(attributes[0]).starts_with("xmlns")) continue;
      tag.attributes.append(WithoutPrefix(attributes[0])).append(1, '\0');
      tag.attributes.append(attributes[1]).append(1, '\0');
    }
  }

  static void OnEnd(void* self, const char* name) {
    auto& part = *static_cast<ExpatPart*>(self);
    --part.depth_;
    part.AddTag(name).is_start = false;
  }

  static void OnText(void* self, const char* text, int size) {
    static_cast<ExpatPart*>(self)->text_.append(text, static_cast<std::size_t>(size));
  }

  // The standard forbids one, and its entities could expand without bound.
  static void OnDoctype(void* self, const char*, const char*, const char*, int) {
    static_cast<ExpatPart*>(self)->Refuse("it declares a document type");
  }

  // An exception must not pass through Expat.
  void Refuse(const char* cause) {
    refusal_ = cause;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  XmlTag& AddTag(const char* name) {
    if (count_ == tags_.size()) tags_.emplace_back();
    XmlTag& tag = tags_[count_++];
    tag.name = WithoutPrefix(name);
    tag.attributes.clear();
    tag.text = text_;
    text_.clear();
    bytes_at_last_tag_ = bytes_;
    return tag;
  }

  void Count(std::uint64_t bytes) {
    bytes_ += bytes;
    origin_.expanded_bytes += bytes;
    if (origin_.expanded_bytes > std::max(kAlwaysAllowedBytes, kMaxExpansion * origin_.packed_bytes))
      throw ExpandsTooFar(origin_.name);
    if (use_ == Package::Use::kHeld && bytes_ > kMaxHeldBytes)
      throw PastLimit(origin_.name, "a workbook's " + name_ + " may have at most 64 MB");
    if (bytes_ - bytes_at_last_tag_ > kMaxBytesBetweenTags)
      throw PastLimit(origin_.name, "a value in a workbook may have at most 4 MB");
  }

  void ParsePiece() {
    origin_.cancellation.ThrowIfRequested();
    const zip_int64_t size = zip_fread(file_.get(), piece_.data(), piece_.size());
    if (size < 0) throw Damaged(origin_.name, name_ + ": " + zip_file_strerror(file_.get()));
    Count(static_cast<std::uint64_t>(size));
    next_ = count_ = 0;
    ended_ = size == 0;
    if (XML_Parse(parser_.get(), piece_.data(), static_cast<int>(size), ended_) == XML_STATUS_OK) return;
    const char* cause = refusal_ != nullptr ? refusal_ : XML_ErrorString(XML_GetErrorCode(parser_.get()));
    throw Damaged(origin_.name, name_ + ": " + cause);
  }

  Origin& origin_;
  const std::string name_;
  const Package::Use use_;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file_;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr),
                                                                        XML_ParserFree};
  std::array<char, kPieceBytes> piece_ = {};
  std::uint64_t bytes_ = 0;
  std::uint64_t bytes_at_last_tag_ = 0;
  bool ended_ = false;
  int depth_ = 0;
  const char* refusal_ = nullptr;
  std::string text_;
  // The first `count_` are those of the last piece. The others are kept for their memory.
  std::vector<XmlTag> tags_;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
};

class ZipPackage final : public Package {
 public:
  ZipPackage(const std::string& path, const std::string& name, const Cancellation& cancellation)
      : origin_{.name = name, .cancellation = cancellation} {
    int code = 0;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (!archive_) {
      zip_error_t error;
      zip_error_init_with_code(&error, code);
      const std::string cause = zip_error_strerror(&error);
      zip_error_fini(&error);
      throw Damaged(name, cause);
    }
    std::error_code failure;
    origin_.packed_bytes = std::filesystem::file_size(path, failure);
    if (failure) throw Error(ErrorCode::kIo, {.what = "cannot read " + name + ": " + failure.message()});
  }

  std::uint64_t PackedBytes() const override { return origin_.packed_bytes; }

  bool Has(const std::string& part) override {
    return zip_name_locate(archive_.get(), part.c_str(), ZIP_FL_NOCASE) >= 0;
  }

  std::unique_ptr<XmlPart> Open(const std::string& part, Use use) override {
    zip_file_t* file = zip_fopen(archive_.get(), part.c_str(), ZIP_FL_NOCASE);
    if (file == nullptr) throw Damaged(origin_.name, part + ": " + zip_strerror(archive_.get()));
    return std::make_unique<ExpatPart>(origin_, part, use, file);
  }

 private:
  Origin origin_;
  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
};

}  // namespace

// The caller owns the result.
extern "C" Package* LochanOpenPackage(const std::string& path, const std::string& name,
                                      const Cancellation& cancellation) {
  return std::make_unique<ZipPackage>(path, name, cancellation).release();
}

}  // namespace lochan::xlsx
