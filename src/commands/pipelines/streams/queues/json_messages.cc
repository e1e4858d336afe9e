// Messages become files of JSON Lines, which are read as a load reads them. Each has the line that its number
// gives, so a reject's line leads back to it.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "commands/load/text_input.h"
#include "commands/pipelines/streams/queues/message_decoder.h"

namespace lochan::commands {
namespace {

// Files are read side by side, and a bad row slows only its own.
constexpr std::size_t kFileBytes = 4 << 20;
// Each keeps a descriptor open.
constexpr std::size_t kMaxFiles = 64;
constexpr std::size_t kBufferBytes = 64 << 10;

constexpr std::string_view kSpace = " \t\r\n";

// The object, without what may stand around it.
std::string_view Bare(std::string_view value) {
  if (IsFramed(value)) value.remove_prefix(kFramingBytes);
  if (value.starts_with("\xEF\xBB\xBF")) value.remove_prefix(3);
  value.remove_prefix(std::min(value.find_first_not_of(kSpace), value.size()));
  return value;
}

class JsonDecoder final : public MessageDecoder {
 public:
  explicit JsonDecoder(DecoderSetup setup) : setup_(setup) {}

  void Clear() override {
    files_.clear();
    buffer_.clear();
  }

  void Begin(Context& context, load::KnownColumns known) override {
    context_ = &context;
    known_ = std::move(known);
  }

  bool Add(std::int64_t number, std::string_view value) override {
    const std::string_view object = Bare(value);
    if (object.starts_with("null") && object.find_first_not_of(kSpace, 4) == std::string_view::npos)
      return false;
    Check(object);
    if (files_.empty() || (file_bytes_ >= kFileBytes && files_.size() < kMaxFiles)) StartFile(number);
    buffer_.append(number - next_number_, '\n');
    next_number_ = number + 1;
    const std::size_t start = buffer_.size();
    if (setup_.numbers) {
      const bool is_empty = object[object.find_first_not_of(kSpace, 1)] == '}';
      buffer_.append("{\"").append(kMessageNumber).append("\":").append(fmt::format_int(number).c_str());
      buffer_.append(is_empty ? "" : ",").append(object.substr(1));
    } else {
      buffer_ += object;
    }
    bool is_changed = setup_.numbers || object.size() != value.size() || !object.ends_with('}');
    // The check has shown that none is inside a string.
    for (const char line_break : {'\n', '\r'}) {
      for (std::size_t at = start; (at = buffer_.find(line_break, at)) != std::string::npos;
           is_changed = true)
        buffer_[at] = ' ';
    }
    buffer_ += '\n';
    if (buffer_.size() >= kBufferBytes) Flush();
    return is_changed;
  }

  load::FileRows Finish() override {
    Flush();
    for (load::SourceFile& file : files_) file.path = file.copy->Finish();
    load::Options options;
    options.merge_schema = setup_.widens;
    options.quarantine = options.quarantines_new_columns = true;
    load::FileRows rows = setup_.numbers ? ReadNumberedRows(*context_, files_, options, known_)
                                         : load::ReadFileRows(*context_, files_, options, known_);
    if (rows.rejects.Empty()) return rows;
    rows.rejects =
        R"(SELECT list_sum(CAST(regexp_extract_all(place, '\d+') AS BIGINT[])) - 1, reason, line FROM ()" +
        rows.rejects + ") AS rejects(reason, place, line)";
    return rows;
  }

 private:
  // That it is one object whose strings and brackets close, so that it cannot harm the lines around it.
  void Check(std::string_view object) {
    if (!object.starts_with('{')) throw BadMessage("the message is no JSON object");
    if (object.size() > load::kMaxRowBytes / 2)
      throw BadMessage(fmt::format("a JSON message may have at most {} MB", load::kMaxRowBytes >> 21));
    padded_.reserve(object.size() + simdjson::SIMDJSON_PADDING);
    padded_ = object;
    simdjson::ondemand::document document;
    simdjson::error_code problem =
        parser_.iterate(padded_.data(), padded_.size(), padded_.capacity()).get(document);
    if (problem == simdjson::SUCCESS) problem = document.get_object().raw_json().error();
    if (problem == simdjson::UTF8_ERROR) throw BadMessage("bad JSON: the message is not UTF-8");
    if (problem != simdjson::SUCCESS) throw BadMessage("bad JSON: a string or a bracket is not closed");
    if (!document.at_end()) throw BadMessage("bad JSON: something follows the object");
  }

  void StartFile(std::int64_t number) {
    Flush();
    files_.push_back({.name = fmt::format("the batch from its message {} on", number),
                      .format = load::FileFormat::kJson,
                      .copy = std::make_shared<ScratchFile>()});
    file_bytes_ = 0;
    next_number_ = number;
  }

  void Flush() {
    if (buffer_.empty()) return;
    files_.back().copy->Append(buffer_);
    file_bytes_ += buffer_.size();
    buffer_.clear();
  }

  const DecoderSetup setup_;
  simdjson::ondemand::parser parser_;
  std::string padded_;

  Context* context_ = nullptr;
  load::KnownColumns known_;
  std::vector<load::SourceFile> files_;
  std::size_t file_bytes_ = 0;
  std::int64_t next_number_ = 0;  // Of the message that the next line is for.
  std::string buffer_;
};

}  // namespace

std::unique_ptr<MessageDecoder> MakeJsonDecoder(QueueArguments& arguments, DecoderSetup setup) {
  arguments.Take("schemaRegistry");  // JSON can be read without asking it.
  return std::make_unique<JsonDecoder>(setup);
}

}  // namespace lochan::commands
