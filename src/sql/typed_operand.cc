#include "sql/typed_operand.h"

#include "sql/respeller.h"

namespace lochan::sql {

std::optional<std::string> TypedOperand(const Token& token) {
  const auto is_operator = [](const Token& beside) { return beside.IsAny({"+", "-", "*", "/", "%"}); };
  if (token.kind != TokenKind::kParameter || token.bound->kind != Parameter::Kind::kSpelled ||
      (!is_operator(token.Previous()) && !is_operator(token.Next())))
    return std::nullopt;
  // In DATE :day + 1 it has a type already.
  if (token.Previous().IsAny({"date", "time", "timestamp", "timestamptz", "timestamp_ntz", "timestamp_ltz",
                              "zone", "interval"}) ||
      token.Next().Is("::")) {
    return std::nullopt;
  }
  const std::string text = token.Value();
  const std::string_view digits = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);
  const std::size_t other = digits.find_first_not_of("0123456789");
  if (digits.empty() || other == 0) return std::nullopt;
  if (other == std::string_view::npos ||
      (digits[other] == '.' && digits.find_first_not_of("0123456789", other + 1) == std::string_view::npos)) {
    return "(" + text + ")";
  }
  if (digits[other] != '-') return std::nullopt;
  const char* type = HasZone(text)                         ? "TIMESTAMPTZ "
                     : text.find(':') != std::string::npos ? "TIMESTAMP "
                                                           : "DATE ";
  return type + QuoteString(text);
}

}  // namespace lochan::sql
