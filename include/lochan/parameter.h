// A value for a `?` in a statement. It is bound after the statement is read, so it can never change its
// shape.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace lochan {

struct Parameter {
  // What `text` or `items` hold.
  enum class Kind : std::uint8_t {
    kNull,
    kBoolean,    // "true" or "false".
    kExact,      // An integer or a decimal: "-12.50".
    kDouble,     // "1e-3", "nan" or "-inf".
    kString,     // UTF-8.
    kBytes,      // The bytes themselves.
    kDate,       // "2026-02-01".
    kTime,       // "09:30:00.5".
    kTimestamp,  // "2026-02-01 09:30:00", with no zone.
    kInstant,    // "2026-02-01 09:30:00+01:00".
    kInterval,   // "2 days 30 seconds".
    kUuid,
    kList,     // The elements.
    kStruct,   // Each field's name, and then its value.
    kMap,      // Each key, and then its value.
    kSpelled,  // A string that in arithmetic is the number, date or time that it spells.
  };

  // NOLINTBEGIN(google-explicit-constructor): values convert, as in {42, "north", nullptr}.
  Parameter(std::nullptr_t = nullptr) {}
  Parameter(bool value) : kind(Kind::kBoolean), text(value ? "true" : "false") {}
  Parameter(std::integral auto value) : kind(Kind::kExact), text(std::to_string(value)) {}
  Parameter(double value);
  Parameter(std::string value) : kind(Kind::kString), text(std::move(value)) {}
  Parameter(const char* value) : kind(Kind::kString), text(value) {}
  // NOLINTEND(google-explicit-constructor)

  static Parameter Of(Kind kind, std::string text);
  static Parameter Nested(Kind kind, std::vector<Parameter> items);

  Kind kind = Kind::kNull;
  std::string text;
  std::vector<Parameter> items;
};

}  // namespace lochan
