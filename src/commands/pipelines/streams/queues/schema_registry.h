// A client of Confluent's schema registry. One thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "commands/context.h"

namespace lochan {
class WebClient;
}

namespace lochan::commands {

class SchemaRegistry {
 public:
  SchemaRegistry(std::string url, std::optional<std::string> credential);
  ~SchemaRegistry();

  // Throws kBadValue if the registry has no Avro schema with this id that stands by itself, and other codes
  // if it cannot be asked.
  std::string AvroSchema(Context& context, std::uint32_t id);

 private:
  std::string url_;
  const std::optional<std::string> credential_;
  std::unique_ptr<WebClient> client_;
};

}  // namespace lochan::commands
