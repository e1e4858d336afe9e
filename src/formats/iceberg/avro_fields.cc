#include "formats/iceberg/avro_fields.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace lochan::iceberg {
namespace {

std::string TypeJson(std::string_view type) {
  return type.starts_with('{') ? std::string(type) : fmt::format(R"("{}")", type);
}

}  // namespace

void RequireFields(const avro::Type& type, std::initializer_list<std::int32_t> ids) {
  for (const avro::Field& field : type.fields) {
    if (field.id && std::ranges::count(type.fields, field.id, &avro::Field::id) > 1)
      throw Damaged(fmt::format("the Avro schema has two fields with the id {}", *field.id));
  }
  for (const std::int32_t id : ids) {
    if (std::ranges::find(type.fields, id, IdOf) == type.fields.end()) {
      throw Damaged(fmt::format("the Avro schema has no field with the id {}", id));
    }
  }
}

std::string FieldJson(std::int32_t id, std::string_view name, std::string_view type) {
  return fmt::format(R"({{"name":"{}","type":{},"field-id":{}}})", name, TypeJson(type), id);
}

std::string OptionalFieldJson(std::int32_t id, std::string_view name, std::string_view type) {
  return fmt::format(R"({{"name":"{}","type":["null",{}],"default":null,"field-id":{}}})", name,
                     TypeJson(type), id);
}

std::string RecordJson(std::string_view name, const std::vector<std::string>& fields) {
  return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, fmt::join(fields, ","));
}

}  // namespace lochan::iceberg
