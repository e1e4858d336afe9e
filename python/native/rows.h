// A stream of rows as Python holds it, be it a query's or a data frame's. Thread-safe. Call it with the GIL.
#pragma once

#include <cstddef>
#include <memory>

#include "api/answer.h"
#include "waiting.h"

namespace lochan::python {

class Rows {
 public:
  Rows(std::shared_ptr<ArrowReplay> replay, std::shared_ptr<api::Monitor> monitor);
  // From what __arrow_c_stream__ returned.
  static Rows Import(const nb::capsule& stream);

  const std::shared_ptr<ArrowReplay>& Replay() const { return replay_; }
  const std::shared_ptr<api::Monitor>& GetMonitor() const { return monitor_; }

  // What __arrow_c_stream__ returns.
  nb::capsule Export() const;
  // Null past the end.
  ArrowBatch At(std::size_t index, nb::handle show) const;
  void Load(nb::handle show) const;
  void Cancel() const { monitor_->cancellation.Request(); }
  void Close() const;

 private:
  std::shared_ptr<ArrowReplay> replay_;
  std::shared_ptr<api::Monitor> monitor_;
};

// Marks a thread, while it lives, as one that runs the caller's code on behalf of a statement. Such code
// cannot wait for that statement's connection.
class Feeding {
 public:
  Feeding();
  ~Feeding();
  static bool IsThisThread();
};

}  // namespace lochan::python
