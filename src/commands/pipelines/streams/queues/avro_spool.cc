#include "commands/pipelines/streams/queues/avro_spool.h"

#include "codec/avro_file.h"
#include "commands/load/reader.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kBlockBytes = 60 << 10;
constexpr std::string_view kSync = "Lochan's message";
static_assert(kSync.size() == avro::kSyncBytes);

}  // namespace

AvroSpool::AvroSpool(std::string_view schema_json) {
  Write(avro::HeaderBytes(schema_json, {}, kSync, avro::Codec::kNull));
}

avro::Encoder& AvroSpool::NewRecord() {
  if (block_.Output().size() >= kBlockBytes) EndBlock();
  ++block_records_;
  return block_;
}

std::string AvroSpool::Path() {
  EndBlock();
  return file_.Finish();
}

sql::SqlText AvroSpool::Lend(Context& context) {
  return load::ScanTypedFile(context,
                             {.name = "the messages", .path = Path(), .format = load::FileFormat::kAvro});
}

void AvroSpool::Write(std::string_view bytes) {
  file_.Append(bytes);
  written_bytes_ += std::ssize(bytes);
}

void AvroSpool::EndBlock() {
  Write(avro::BlockBytes(block_records_, block_, kSync, avro::Codec::kNull));
  block_ = {};
  block_records_ = 0;
}

}  // namespace lochan::commands
