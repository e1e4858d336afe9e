#include "formats/delta/vectors.h"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "codec/deletion_vector.h"
#include "codec/position_set.h"
#include "codec/z85.h"
#include "formats/delta/paths.h"
#include "lochan/error.h"
#include "storage/location.h"
#include "table/value.h"

namespace lochan::delta {
namespace {

constexpr std::string_view kFileVersion = "\x01";
constexpr std::size_t kUuidDigits = 20;
// Offsets have 31 bits.
constexpr std::int64_t kFullFileBytes = std::int64_t{64} << 20;
constexpr std::int64_t kMaxBytes = std::numeric_limits<std::int32_t>::max();

const Type& UuidType() {
  static const Type kType{.kind = TypeKind::kUuid};
  return kType;
}

Error Damaged(const std::string& table) {
  return {ErrorCode::kCorrupt,
          {.what = "the Delta log is damaged: it describes a deletion vector in a way that makes no sense",
           .where = LogFolder(table)}};
}

}  // namespace

std::optional<std::string> VectorLocation(const std::string& table, const DeletionVector& vector) {
  const std::string_view text = vector.path_or_inline;
  if (vector.storage_type == "i") return std::nullopt;
  if (vector.storage_type == "p") return ResolvePath(table, text);
  if (vector.storage_type != "u" || text.size() < kUuidDigits) throw Damaged(table);
  const std::string_view folder = text.substr(0, text.size() - kUuidDigits);
  const std::optional<std::string> uuid = FromZ85(text.substr(folder.size()));
  if (!uuid) throw Damaged(table);
  return JoinLocation(table, fmt::format("{}{}deletion_vector_{}.bin", folder, folder.empty() ? "" : "/",
                                         ToText(*uuid, UuidType())));
}

std::vector<std::shared_ptr<const DeleteFile>> DeletesOf(const std::string& table, const LogicalFile& file) {
  if (!file.deletion_vector) return {};
  const DeletionVector& vector = *file.deletion_vector;
  DeleteFile deletes{
      .kind = DeleteFile::Kind::kVector, .offset = vector.offset.value_or(0), .is_for_one_file = true};
  if (deletes.offset < 0 || deletes.offset > kMaxBytes || vector.size_bytes < 0 ||
      vector.size_bytes > kMaxBytes)
    throw Damaged(table);
  deletes.length = vector.size_bytes + kDeletionVectorFrameBytes;
  const std::optional<std::string> location = VectorLocation(table, vector);
  // The log does not give the file's size, and reading needs only a lower bound.
  deletes.file = {.location = location.value_or(LogFolder(table)),
                  .size_bytes = deletes.offset + deletes.length,
                  .record_count = vector.cardinality};
  if (!location) {
    const std::optional<std::string> padded = FromZ85(vector.path_or_inline);
    if (!padded || std::ssize(*padded) < vector.size_bytes) throw Damaged(table);
    deletes.held_bytes = FrameDeletionVector(padded->substr(0, vector.size_bytes));
  }
  return {std::make_shared<const DeleteFile>(std::move(deletes))};
}

DeletionVector VectorWriter::Add(const PositionSet& positions) {
  if (file_ && next_.offset >= kFullFileBytes) std::exchange(file_, nullptr)->Finish();
  if (!file_) {
    const Value uuid = FromText(services_.ids.NewUuid(), UuidType()).value();
    next_ = {.storage_type = "u",
             .path_or_inline = ToZ85(std::get<std::string>(uuid)),
             .offset = std::ssize(kFileVersion)};
    file_ =
        services_.store.OpenWriter(locations_.emplace_back(*VectorLocation(table_, next_)), PutMode::kCreate);
    file_->Append(kFileVersion);
  }
  const std::string bytes = EncodeDeletionVector(positions);
  file_->Append(bytes);
  DeletionVector added = next_;
  added.size_bytes = std::ssize(bytes) - kDeletionVectorFrameBytes;
  added.cardinality = positions.Count();
  *next_.offset += std::ssize(bytes);
  return added;
}

std::vector<std::string> VectorWriter::Finish() {
  if (file_) std::exchange(file_, nullptr)->Finish();
  return std::move(locations_);
}

}  // namespace lochan::delta
