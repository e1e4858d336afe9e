#include "lochan/parameter.h"

#include <fmt/format.h>

namespace lochan {

Parameter::Parameter(double value) : kind(Kind::kDouble), text(fmt::to_string(value)) {}

Parameter Parameter::Of(Kind kind, std::string text) {
  Parameter parameter(std::move(text));
  parameter.kind = kind;
  return parameter;
}

Parameter Parameter::Nested(Kind kind, std::vector<Parameter> items) {
  Parameter parameter = Of(kind, {});
  parameter.items = std::move(items);
  return parameter;
}

}  // namespace lochan
