#include "engine/duck/own_type_functions.h"

#include <algorithm>

#include "duckdb/common/vector_operations/vector_operations.hpp"
#include "engine/duck/errors.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;

void FlattenDeeply(duckdb::Vector& values, idx_t count) {
  values.Flatten(count);
  const duckdb::LogicalType& type = values.GetType();
  if (type.InternalType() == duckdb::PhysicalType::STRUCT) {
    for (const auto& field : duckdb::StructVector::GetEntries(values)) FlattenDeeply(*field, count);
  } else if (type.InternalType() == duckdb::PhysicalType::LIST) {
    FlattenDeeply(duckdb::ListVector::GetEntry(values), duckdb::ListVector::GetListSize(values));
  } else if (type.InternalType() == duckdb::PhysicalType::ARRAY) {
    FlattenDeeply(duckdb::ArrayVector::GetEntry(values), count * duckdb::ArrayType::GetSize(type));
  }
}

struct BoundCasting final : duckdb::BoundCastData {
  BoundCasting(duckdb::ClientContext& session, CastWork* cast) : context(session), work(cast) {}

  duckdb::unique_ptr<BoundCastData> Copy() const override {
    return duckdb::make_uniq<BoundCasting>(context, work);
  }

  duckdb::ClientContext& context;
  CastWork* work;
};

bool RunCasting(duckdb::Vector& source, duckdb::Vector& result, idx_t count,
                duckdb::CastParameters& parameters) {
  const bool is_constant = source.GetVectorType() == duckdb::VectorType::CONSTANT_VECTOR;
  Casting casting(source, result, is_constant ? 1 : count, parameters);
  parameters.cast_data->Cast<BoundCasting>().work(casting);
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
  return casting.Succeeded();
}

}  // namespace

void ForEachRow(duckdb::DataChunk& arguments, duckdb::Vector& result, const RowWork& work) {
  const bool is_constant = arguments.AllConstant();
  const idx_t count = is_constant ? 1 : arguments.size();
  for (duckdb::Vector& argument : arguments.data) FlattenDeeply(argument, count);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  CalledByDuckDb([&] {
    for (idx_t row = 0; row < count; ++row) {
      const auto is_null = [&](const duckdb::Vector& argument) { return FlatVector::IsNull(argument, row); };
      std::ranges::any_of(arguments.data, is_null) ? FlatVector::SetNull(result, row, true) : work(row);
    }
  });
  if (is_constant) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
}

Casting::Casting(duckdb::Vector& values, duckdb::Vector& target, idx_t rows,
                 duckdb::CastParameters& parameters)
    : context(parameters.cast_data->Cast<BoundCasting>().context),
      source(values),
      result(target),
      count(rows),
      parameters_(parameters) {
  FlattenDeeply(source, count);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
}

void Casting::ForEachRow(const RowWork& work) {
  for (idx_t row = 0; row < count; ++row) {
    try {
      FlatVector::IsNull(source, row) ? FlatVector::SetNull(result, row, true) : work(row);
    } catch (const Error& error) {
      if (parameters_.error_message == nullptr || error.Code() != ErrorCode::kBadValue)
        ThrowThroughDuckDb(error);
      *parameters_.error_message = error.Text().what;
      FlatVector::SetNull(result, row, true);
      succeeded_ = false;
    }
  }
}

void Casting::Step(duckdb::Vector& from, duckdb::Vector& to) {
  succeeded_ &= duckdb::VectorOperations::TryCast(context, from, to, count, parameters_.error_message);
  to.Flatten(count);
}

duckdb::BoundCastInfo BindCasting(duckdb::BindCastInput& input, CastWork* work) {
  return {RunCasting, duckdb::make_uniq<BoundCasting>(*input.context, work)};
}

}  // namespace lochan::engine
