// Writes one JSON object, with numbers exactly as given, which a JSON library's doubles would round. Not
// thread-safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_string.h"
#include "formats/delta/action_writer.h"

namespace lochan::delta {

// This, and the writer, throw kBadValue for text that is not UTF-8.
std::string JsonList(const std::vector<std::string>& values);

class JsonWriter final : public RecordWriter {
 public:
  void Begin(std::string_view name) override { Raw(name, "{"); }
  void End() override { text_ += '}'; }
  void Flag(std::string_view name, bool value) override { Raw(name, value ? "true" : "false"); }
  void Integer(std::string_view name, std::int64_t value) override { Raw(name, std::to_string(value)); }
  void Text(std::string_view name, std::string_view value) override { Raw(name, JsonString(value)); }
  void List(std::string_view name, const std::vector<std::string>& values) override {
    Raw(name, JsonList(values));
  }
  void Map(std::string_view name, const TextMap& entries) override;
  // A field whose value is JSON already.
  void Raw(std::string_view name, std::string_view json);

  bool Empty() const { return text_.size() == 1; }
  std::string Finish() const { return text_ + '}'; }

 private:
  std::string text_ = "{";
};

}  // namespace lochan::delta
