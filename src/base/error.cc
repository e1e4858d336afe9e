#include "lochan/error.h"

#include <utility>

namespace lochan {
namespace {

std::string Join(const ErrorText& text) {
  std::string message = text.what;
  if (!text.where.empty()) message += "\n  at " + text.where;
  if (!text.next.empty()) message += "\n  hint: " + text.next;
  return message;
}

}  // namespace

Error::Error(ErrorCode code, ErrorText text)
    : std::runtime_error(Join(text)), code_(code), text_(std::move(text)) {}

Error Error::At(std::string where) const {
  ErrorText text = text_;
  if (text.where.empty()) text.where = std::move(where);
  return {code_, std::move(text)};
}

}  // namespace lochan
