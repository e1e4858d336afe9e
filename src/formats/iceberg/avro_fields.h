// What manifests and manifest lists share: Avro records whose fields are known by id, not by name.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "codec/avro_binary.h"
#include "formats/iceberg/errors.h"

namespace lochan::iceberg {

inline std::int32_t IdOf(const avro::Field& field) { return field.id.value_or(-1); }

// Throws unless `type` is a record with all of these fields.
void RequireFields(const avro::Type& type, std::initializer_list<std::int32_t> ids);

template <typename T>
T Required(const std::optional<T>& value, const avro::Field& field) {
  if (!value) throw Damaged(fmt::format("'{}' is null", field.name));
  return *value;
}

inline std::int64_t ReadLong(avro::Decoder& decoder, const avro::Field& field) {
  return Required(decoder.OptionalLong(*field.type), field);
}

inline std::string_view ReadBytes(avro::Decoder& decoder, const avro::Field& field) {
  return Required(decoder.OptionalBytes(*field.type), field);
}

// These give parts of a schema as JSON. A `type` is JSON too, unless it is a bare word such as `long`.
std::string FieldJson(std::int32_t id, std::string_view name, std::string_view type);
std::string OptionalFieldJson(std::int32_t id, std::string_view name, std::string_view type);
std::string RecordJson(std::string_view name, const std::vector<std::string>& fields);

}  // namespace lochan::iceberg
