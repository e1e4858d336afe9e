// Reads JSON of a known shape, and throws kCorrupt, naming the key, where the shape is wrong. Text may nest
// 1,024 deep. Immutable.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/iceberg/json_writer.h"

namespace lochan::iceberg {

// A view into a JsonDocument.
class Json {
 public:
  Json(simdjson::dom::element element, std::string_view key) : element_(element), key_(key) {}

  // A member whose value is null counts as absent.
  std::optional<Json> Find(std::string_view key) const;
  Json At(std::string_view key) const;

  bool IsText() const { return element_.is_string(); }
  std::string Text() const;
  std::int64_t Long() const;
  std::int32_t Int() const;
  bool Boolean() const;
  std::vector<Json> Items() const;
  std::vector<Json> Members() const;
  std::string_view Key() const { return key_; }
  std::string Raw() const;

  std::optional<std::int64_t> FindLong(std::string_view key) const;
  std::optional<std::int32_t> FindInt(std::string_view key) const;
  // These take an absent member as an empty one.
  std::string TextOf(std::string_view key) const;
  std::vector<Json> ItemsOf(std::string_view key) const;
  std::map<std::string, std::string> TextMapOf(std::string_view key) const;

  RawMembers MembersOtherThan(std::initializer_list<std::string_view> known) const;

 private:
  template <typename T>
  T As(std::string_view expected) const;

  simdjson::dom::element element_;
  std::string_view key_;
};

class JsonDocument {
 public:
  // `name` says what the text is, in errors.
  JsonDocument(std::string_view text, std::string_view name);

  Json Root() const { return {document_.root(), name_}; }

 private:
  simdjson::dom::document document_;
  std::string name_;
};

}  // namespace lochan::iceberg
