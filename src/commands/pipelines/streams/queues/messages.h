// One batch of a queue's messages at a time, on disk, and the rows and rejects that they come to. One thread
// at a time.
//
// Each message is kept with its number and its envelope. Those are the rows if no format is
// given. Otherwise a decoder gets the values, and the numbers lead back from its rows and rejects to the
// messages.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "commands/load/scratch_rows.h"
#include "commands/pipelines/streams/queues/avro_spool.h"
#include "commands/pipelines/streams/queues/message_decoder.h"

namespace lochan::commands {

// What a kind of queue says of a message besides its `value`.
struct Envelope {
  const char* fields;    // As in the schema of an Avro record.
  const char* columns;   // A SELECT list, for rows that are not decoded.
  const char* metadata;  // The names of the fields of _metadata.
  const char* place;     // An expression that says where a message is.
};

class Messages {
 public:
  // Takes the arguments that say how to decode them. Borrows `envelope`.
  Messages(Context& context, const Envelope& envelope, QueueArguments& arguments, bool wants_metadata);

  // Whether the columns are unknown until a message has come.
  bool LearnsColumns() const { return decoder_ && declared_.empty() && !decoder_->HasOwnColumns(); }
  // Of a batch.
  std::int64_t MaxBytes() const { return max_bytes_; }

  void Begin(Context& context, const Properties& position);
  // `write_envelope` is given an avro::Encoder. A message with no value gives no decoded row.
  template <typename WriteEnvelope>
  void Add(std::optional<std::string_view> value, const WriteEnvelope& write_envelope) {
    write_envelope(AddValue(value));
  }
  std::int64_t Count() const { return count_; }
  std::int64_t Bytes() const { return spool_->Bytes() + unkept_bytes_; }
  // Notes the columns in the position. Nullopt if they are still unknown.
  std::optional<Batch> Finish(Context& context, Properties position, bool has_more);
  // Frees the batch's files.
  void Clear();

 private:
  avro::Encoder& AddValue(std::optional<std::string_view> value);
  sql::SqlText RejectsOf(const load::FileRows& decoded, const sql::SqlText& messages) const;

  const Envelope& envelope_;
  const bool wants_metadata_;
  const std::int64_t max_bytes_;
  std::vector<Field> declared_;
  bool widens_ = false;
  std::unique_ptr<MessageDecoder> decoder_;  // Null if no format is given.

  std::unique_ptr<AvroSpool> spool_;
  std::int64_t count_ = 0;
  std::int64_t unkept_bytes_ = 0;               // Of the values that only the decoder has.
  std::unique_ptr<load::ScratchRows> refused_;  // The number and the reason. Null if there are none.
};

// Throws unless the position is empty, or that of this kind of source.
void RequireSource(const Properties& position, const std::string& source);

}  // namespace lochan::commands
