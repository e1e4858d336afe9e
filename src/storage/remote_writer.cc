#include "storage/remote_writer.h"

#include <future>
#include <utility>

namespace lochan {
namespace {

constexpr std::size_t kFirstPartBytes = std::size_t{8} << 20;
// S3 takes 10,000 parts. Doubling their size this often allows its largest object.
constexpr int kPartsOfOneSize = 1000;

class RemoteWriter final : public ObjectWriter {
 public:
  RemoteWriter(std::unique_ptr<Upload> upload, std::string location, const Retries& retries)
      : upload_(std::move(upload)), location_(std::move(location)), retries_(retries) {}

  ~RemoteWriter() override {
    if (sending_.valid()) sending_.wait();
    try {
      if (!may_have_landed_) upload_->Abort();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): no reader sees the parts that stay.
    }
  }

  void Append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::size_t part_bytes = kFirstPartBytes << (parts_ / kPartsOfOneSize);
      if (buffer_.size() == part_bytes) {
        SendPart();
        continue;
      }
      const std::string_view fitting = bytes.substr(0, part_bytes - buffer_.size());
      buffer_ += fitting;
      bytes.remove_prefix(fitting.size());
    }
  }

  PutResult Finish() override {
    if (sending_.valid()) sending_.get();
    try {
      const PutResult result = retries_.Run(location_, [&] { return TryToComplete(); });
      may_have_landed_ = result == PutResult::kWritten;
      return result;
    } catch (const Error& error) {
      if (may_have_landed_) throw WriteInDoubt(error);
      throw;
    }
  }

 private:
  void SendPart() {
    if (sending_.valid()) sending_.get();
    ++parts_;
    sending_ = std::async(std::launch::async, [this, part = std::exchange(buffer_, {})] {
      retries_.Run(location_, [&] { upload_->AddPart(part); });
    });
  }

  // An earlier try can land at any moment, so the object that is in the way may be our own.
  PutResult TryToComplete() {
    if (may_have_landed_ && upload_->HasLanded()) return PutResult::kWritten;
    const bool was_in_doubt = std::exchange(may_have_landed_, true);
    try {
      if (upload_->Complete(buffer_) == PutResult::kWritten) return PutResult::kWritten;
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kBusy) throw;
      const std::optional<bool> has_landed = AskAfterRefusal();
      if (has_landed.value_or(false)) return PutResult::kWritten;
      may_have_landed_ = was_in_doubt || !has_landed.has_value();
      throw;
    }
    return upload_->HasLanded() ? PutResult::kWritten : PutResult::kAlreadyExists;
  }

  // Nullopt if the store does not tell. The refusal is then the better thing to report.
  std::optional<bool> AskAfterRefusal() {
    try {
      return upload_->HasLanded();
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const std::unique_ptr<Upload> upload_;
  const std::string location_;
  const Retries& retries_;
  std::string buffer_;
  int parts_ = 0;
  std::future<void> sending_;
  bool may_have_landed_ = false;
};

}  // namespace

std::unique_ptr<ObjectWriter> MakeRemoteWriter(std::unique_ptr<Upload> upload, std::string location,
                                               const Retries& retries) {
  return std::make_unique<RemoteWriter>(std::move(upload), std::move(location), retries);
}

}  // namespace lochan
