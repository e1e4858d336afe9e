#include "commands/load/shared_strings.h"

#include <utility>

#include "datafile/xlsx/workbook.h"

namespace lochan::commands::load {
namespace {

constexpr std::size_t kMaxHeldBytes = std::size_t{16} << 20;

}  // namespace

SharedStrings::SharedStrings(std::unique_ptr<xlsx::XmlPart> part, std::string name)
    : part_(std::move(part)), name_(std::move(name)) {}

const std::string* SharedStrings::Find(std::size_t index) {
  while (count_ <= index) {
    if (!ReadNext()) return nullptr;
  }
  if (index < held_.size()) return &held_[index];
  if (index != latest_index_) {
    Place place;
    spill_->places.ReadAt((index - held_.size()) * sizeof place,
                          {reinterpret_cast<char*>(&place), sizeof place});
    latest_.resize(place.size);
    spill_->texts.ReadAt(place.offset, latest_);
    latest_index_ = index;
  }
  return &latest_;
}

void SharedStrings::Finish() {
  while (part_ && part_->Next() != nullptr) {
  }
}

bool SharedStrings::ReadNext() {
  const xlsx::XmlTag* tag = nullptr;
  while (part_ && (tag = part_->Next()) != nullptr && !tag->Opens("si")) {
  }
  if (tag == nullptr) return false;
  std::optional<std::string> text = xlsx::ReadString(*part_);
  if (!text) throw xlsx::Damaged(name_, "a text is longer than a cell can be");
  latest_ = std::move(*text);
  latest_index_ = count_++;
  if (held_bytes_ < kMaxHeldBytes) {
    held_bytes_ += sizeof(std::string) + held_.emplace_back(latest_).size();
    return true;
  }
  if (!spill_) spill_ = std::make_unique<Spill>();
  const Place place = {.offset = spill_->bytes, .size = latest_.size()};
  spill_->places.Append({reinterpret_cast<const char*>(&place), sizeof place});
  spill_->texts.Append(latest_);
  spill_->bytes += latest_.size();
  return true;
}

}  // namespace lochan::commands::load
