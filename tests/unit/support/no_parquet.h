// Parquet I/O for tests that run without the engine: every call fails.
#pragma once

#include "codec/parquet_io.h"
#include "lochan/error.h"

namespace lochan::testing {

class NoParquet final : public ParquetIo {
 public:
  void Read(const std::string& location, const std::vector<std::string>&, const BatchVisitor&) override {
    Refuse(location);
  }
  void Write(const std::string& location, const ParquetLayout&,
             const std::function<void(const BatchVisitor&)>&) override {
    Refuse(location);
  }

 private:
  static void Refuse(const std::string& location) {
    throw Error(ErrorCode::kIo, {.what = "this test has no Parquet I/O", .where = location});
  }
};

}  // namespace lochan::testing
