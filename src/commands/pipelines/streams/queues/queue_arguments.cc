#include "commands/pipelines/streams/queues/queue_arguments.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "base/amounts.h"
#include "base/text.h"

namespace lochan::commands {
namespace {

bool IsSecret(const std::string& name, const std::string& value) {
  constexpr std::array kWords = {"password", "secret", "token", "jaas", "key.pem", "user.info"};
  if (std::ranges::any_of(kWords, [&](const char* word) { return name.find(word) != std::string::npos; }))
    return true;
  const bool is_address =
      name == "url" || name == "host" || name == "schemaregistry" || name.ends_with("servers");
  return is_address && value.find_first_of("@?") != std::string::npos;
}

std::int64_t Positive(std::string_view name, std::optional<std::int64_t> amount, std::string_view example) {
  if (amount && *amount > 0) return *amount;
  throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} must be above zero, as in {}", name, example)});
}

}  // namespace

QueueArguments::QueueArguments(std::string function, const StreamArguments& given)
    : function_(std::move(function)), left_(given.named) {
  // These errors have a place of their own, or they would quote the line with the secret.
  if (!given.positional.empty()) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = "each argument needs a name", .where = function_, .next = "write it as name => 'value'"});
  }
  for (const auto& [name, value] : left_) {
    if (value.find('\0') != std::string::npos)
      throw Error(ErrorCode::kInvalid, {.what = name + " holds a NUL", .where = function_});
    if (!IsSecret(name, value)) continue;
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} may hold a secret, and a step's text is stored with its table", name),
         .where = function_,
         .next = "run CREATE CREDENTIAL c (TYPE PASSWORD, USER '...', PASSWORD_ENV 'VARIABLE'), and "
                 "give credential => 'c'"});
  }
}

std::optional<std::string> QueueArguments::Take(std::string_view name) {
  known_ += fmt::format("{}{}", known_.empty() ? "" : ", ", name);
  auto found = left_.extract(ToLower(name));
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

std::string QueueArguments::Require(std::string_view name) {
  std::string value = Take(name).value_or("");
  if (value.empty())
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} needs {} => '...'", function_, name)});
  return value;
}

std::string QueueArguments::TakeChoice(std::string_view name,
                                       std::initializer_list<std::string_view> choices) {
  const std::optional<std::string> given = Take(name);
  if (!given) return "";
  std::string word = ToLower(*given);
  if (std::ranges::find(choices, word) != choices.end()) return word;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} must be '{}'", name, fmt::join(choices, "' or '"))});
}

bool QueueArguments::TakeFlag(std::string_view name, bool otherwise) {
  const std::string word = TakeChoice(name, {"true", "false"});
  return word.empty() ? otherwise : word == "true";
}

std::int64_t QueueArguments::TakeCount(std::string_view name, std::int64_t otherwise) {
  const std::optional<std::string> given = Take(name);
  return given ? Positive(name, ParseInteger(*given), "100000") : otherwise;
}

std::int64_t QueueArguments::TakeBytes(std::string_view name, std::int64_t otherwise) {
  const std::optional<std::string> given = Take(name);
  return given ? Positive(name, ParseBytes(*given), "'16mb'") : otherwise;
}

void QueueArguments::Finish() const {
  if (left_.empty()) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} has no use for {}", function_, left_.begin()->first),
               .next = "as it is written, it takes " + known_});
}

void RequireQueueReader(Context& context) { context.gate.Own().RequireAdmin("reading a queue"); }

Login LoginOf(Context& context, const std::string& credential) {
  for (const Credential& known : context.catalog.Credentials()) {
    if (!EqualsIgnoreCase(known.name, credential) || known.type != "password") continue;
    std::map<std::string, std::string> settings = known.Settings();
    return {settings["user"], settings["password"]};
  }
  throw Error(ErrorCode::kNotFound,
              {.what = fmt::format("there is no credential {} of TYPE PASSWORD", DisplayName(credential)),
               .next = "SHOW CREDENTIALS lists those that exist"});
}

}  // namespace lochan::commands
