#include "rows.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

namespace lochan::python {
namespace {

constexpr const char* kCapsuleName = "arrow_array_stream";

thread_local int feeding_depth = 0;

// The caller's stream, which may run a generator.
class FedSource final : public ArrowSource {
 public:
  explicit FedSource(std::unique_ptr<ArrowSource> source) : source_(std::move(source)) {}

  SharedSchema GetSchema() const override { return source_->GetSchema(); }

  ArrowBatch Next() override {
    const Feeding feeding;
    return source_->Next();
  }

 private:
  std::unique_ptr<ArrowSource> source_;
};

// Our stream, which another library reads on any thread, with the GIL or without.
class LentSource final : public ArrowSource {
 public:
  explicit LentSource(Rows rows) : rows_(std::move(rows)) {}

  SharedSchema GetSchema() const override { return rows_.Replay()->GetSchema(); }

  ArrowBatch Next() override {
    // Signals reach only the main thread, and another's wait for the GIL might never end.
    const bool is_watched =
        Py_IsInitialized() != 0 && (PyGILState_Check() != 0 || syscall(SYS_gettid) == getpid());
    ArrowBatch batch = is_watched ? Watched() : rows_.Replay()->At(next_);
    ++next_;
    return batch;
  }

 private:
  ArrowBatch Watched() const {
    const nb::gil_scoped_acquire locked;
    try {
      return rows_.At(next_, {});
    } catch (const nb::python_error& error) {
      // The interface passes on only a message, so Ctrl-C is raised anew once the reader is back in Python.
      if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      throw Cancellation::AsError();
    }
  }

  Rows rows_;
  std::size_t next_ = 0;
};

}  // namespace

Rows::Rows(std::shared_ptr<ArrowReplay> replay, std::shared_ptr<api::Monitor> monitor)
    : replay_(Guarded(std::move(replay))), monitor_(std::move(monitor)) {}

Rows Rows::Import(const nb::capsule& stream) {
  auto* given = static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(stream.ptr(), kCapsuleName));
  if (given == nullptr) throw nb::python_error();
  const nb::gil_scoped_release unlocked;
  return {std::make_shared<ArrowReplay>(std::make_unique<FedSource>(ImportStream(*given))),
          std::make_shared<api::Monitor>()};
}

nb::capsule Rows::Export() const {
  const auto release = [](void* pointer) noexcept {
    const std::unique_ptr<ArrowArrayStream> stream(static_cast<ArrowArrayStream*>(pointer));
    if (stream->release != nullptr) stream->release(stream.get());
  };
  return {new ArrowArrayStream(ExportStream(std::make_unique<LentSource>(*this))), kCapsuleName, release};
}

ArrowBatch Rows::At(std::size_t index, nb::handle show) const {
  if (auto ready = replay_->Peek(index)) return *std::move(ready);
  ArrowBatch batch;
  Wait([&] { batch = replay_->At(index); }, *monitor_, show);
  return batch;
}

void Rows::Load(nb::handle show) const {
  Wait([&] { replay_->Load(); }, *monitor_, show);
}

void Rows::Close() const {
  Cancel();
  const nb::gil_scoped_release unlocked;
  replay_->Close();
}

Feeding::Feeding() { ++feeding_depth; }
Feeding::~Feeding() { --feeding_depth; }
bool Feeding::IsThisThread() { return feeding_depth > 0; }

}  // namespace lochan::python
