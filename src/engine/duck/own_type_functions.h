// What the casts and functions of our own types share. Thread-safe.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "duckdb/function/cast/default_casts.hpp"
#include "duckdb/main/extension/extension_loader.hpp"

namespace lochan::engine {

void RegisterVariantFunctions(duckdb::ExtensionLoader& loader);
void RegisterSpatialFunctions(duckdb::ExtensionLoader& loader);
void RegisterOwnTypeGuards(duckdb::ExtensionLoader& loader);

// A reference system, given by its name or, as in Spark, by its number. Empty for the default.
std::string ReadCrs(const duckdb::Value& given);

// Of a flat vector of text or bytes.
inline std::string_view BytesAt(const duckdb::Vector& flat, duckdb::idx_t row) {
  const duckdb::string_t& bytes = duckdb::FlatVector::GetData<duckdb::string_t>(flat)[row];
  return {bytes.GetData(), bytes.GetSize()};
}

inline void SetBytes(duckdb::Vector& flat, duckdb::idx_t row, std::string_view bytes) {
  duckdb::FlatVector::GetData<duckdb::string_t>(flat)[row] =
      duckdb::StringVector::AddStringOrBlob(flat, bytes.data(), bytes.size());
}

// May throw Error.
using RowWork = std::function<void(duckdb::idx_t row)>;

// Flattens the arguments, and does the work for each row at which none is NULL. Other rows' results are NULL.
void ForEachRow(duckdb::DataChunk& arguments, duckdb::Vector& result, const RowWork& work);

// A cast of some rows.
class Casting {
 public:
  Casting(duckdb::Vector& values, duckdb::Vector& target, duckdb::idx_t rows,
          duckdb::CastParameters& parameters);

  // Does the work for each row that is not NULL. In a TRY_CAST, a row whose value does not fit becomes NULL.
  void ForEachRow(const RowWork& work);
  // One of DuckDB's casts, as a step of this one. Leaves `to` flat.
  void Step(duckdb::Vector& from, duckdb::Vector& to);
  bool Succeeded() const { return succeeded_; }

  duckdb::ClientContext& context;
  duckdb::Vector source;  // Flat at every depth.
  duckdb::Vector& result;
  const duckdb::idx_t count;

 private:
  duckdb::CastParameters& parameters_;
  bool succeeded_ = true;
};

using CastWork = void(Casting& casting);

duckdb::BoundCastInfo BindCasting(duckdb::BindCastInput& input, CastWork* work);

// A negative cost makes it explicit only.
template <CastWork* kWork>
void RegisterCast(duckdb::ExtensionLoader& loader, const duckdb::LogicalType& from,
                  const duckdb::LogicalType& to, std::int64_t implicit_cost = -1) {
  loader.RegisterCastFunction(
      from, to,
      +[](duckdb::BindCastInput& input, const duckdb::LogicalType& /*from*/,
          const duckdb::LogicalType& /*to*/) { return BindCasting(input, kWork); },
      implicit_cost);
}

}  // namespace lochan::engine
