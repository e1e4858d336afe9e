// The named arguments of read_kafka or read_amqp, taken one by one so that a misspelt one shows. One thread
// at a time. Errors are kInvalid, and hold no argument's value.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "commands/pipelines/streams/stream.h"

namespace lochan::commands {

class QueueArguments {
 public:
  // Refuses secrets, since a step's text is stored with its table.
  QueueArguments(std::string function, const StreamArguments& given);

  // Names match in any letter case.
  std::optional<std::string> Take(std::string_view name);
  std::string Require(std::string_view name);
  // One of these words, in lower case. Empty if it is not given.
  std::string TakeChoice(std::string_view name, std::initializer_list<std::string_view> choices);
  bool TakeFlag(std::string_view name, bool otherwise);
  std::int64_t TakeCount(std::string_view name, std::int64_t otherwise);
  std::int64_t TakeBytes(std::string_view name, std::int64_t otherwise);
  // Throws if one was not taken.
  void Finish() const;

 private:
  const std::string function_;
  Properties left_;
  std::string known_;
};

// A queue can be anywhere and its settings name files, so only an admin may read one.
void RequireQueueReader(Context& context);

struct Login {
  std::string user;
  std::string password;
};

// From the credential with this name, which is of the type PASSWORD.
Login LoginOf(Context& context, const std::string& credential);

}  // namespace lochan::commands
