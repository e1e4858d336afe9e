// The embedded query engine. This folder is the only one that includes DuckDB; headers with `duck` in their
// path are its inside, and the rest its face. Thread-safe.
#pragma once

#include <memory>
#include <vector>

#include "codec/arrow_stream.h"
#include "codec/parquet_io.h"
#include "engine/result.h"
#include "storage/object_store.h"

namespace lochan::engine {

class Connection;
class Host;

class Engine {
 public:
  explicit Engine(ObjectStore& store);
  ~Engine();

  ParquetIo& Parquet();
  // Must come before the first connection whose caller may be confined, while no query runs.
  void PrepareToConfine();
  // The engine and the host must outlive the connection.
  std::unique_ptr<Connection> Connect(Host& host);
  // As casts to STRING give the values, in UTC.
  std::vector<TextRow> AsText(const ArrowSchema& schema, const ArrowBatch& batch);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lochan::engine
