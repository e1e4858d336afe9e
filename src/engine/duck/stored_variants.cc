#include "engine/duck/stored_variants.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/duck/errors.h"
#include "engine/duck/types.h"
#include "engine/duck/variant_values.h"

namespace lochan::engine {
namespace {

using duckdb::FlatVector;
using duckdb::idx_t;
using duckdb::LogicalTypeId;
using duckdb::StructType;

const duckdb::Vector* FindPart(const duckdb::Vector& group, std::string_view name) {
  const auto& parts = duckdb::StructVector::GetEntries(group);
  for (idx_t i = 0; i < parts.size(); ++i) {
    if (StructType::GetChildName(group.GetType(), i) == name) return parts[i].get();
  }
  return nullptr;
}

bool Has(const duckdb::Vector* values, idx_t row) {
  return values != nullptr && !FlatVector::IsNull(*values, row);
}

// A group of `value` and `typed_value`, either of which may be left out.
class Shredding {
 public:
  explicit Shredding(const duckdb::Vector& group) : group_(&group) {
    if (group.GetType().id() != LogicalTypeId::STRUCT)
      throw variant::Damaged("a shredded part is not a group");
    rest_ = FindPart(group, "value");
    typed_ = FindPart(group, "typed_value");
    if (rest_ != nullptr && rest_->GetType().id() != LogicalTypeId::BLOB)
      throw variant::Damaged("it is not binary");
    if (typed_ == nullptr) return;
    const duckdb::LogicalType& type = typed_->GetType();
    // UBIGINT is how parquet::HideLogicalTypes marks these.
    type_ =
        type.id() == LogicalTypeId::UBIGINT ? Type{.kind = TypeKind::kTimestampTzNs} : ToField({}, type).type;
    if (type.id() == LogicalTypeId::LIST) {
      parts_.emplace_back(duckdb::ListVector::GetEntry(*typed_));
    } else if (type.id() == LogicalTypeId::STRUCT) {
      for (const auto& field : duckdb::StructVector::GetEntries(*typed_)) parts_.emplace_back(*field);
    } else if (type_.IsNested() || (ToDuckType(type_) != type && type.id() != LogicalTypeId::UBIGINT)) {
      throw variant::Damaged("a part is shredded as " + type.ToString());
    }
  }

  bool IsShredded(idx_t row) const { return Has(typed_, row); }
  bool IsPresent(idx_t row) const { return Has(group_, row) && (Has(rest_, row) || IsShredded(row)); }

  void AddTo(variant::Builder& builder, std::string_view metadata, idx_t row) const {
    if (!IsPresent(row)) {
      builder.AddNull();
    } else if (!IsShredded(row)) {
      builder.AddCopy({metadata, BytesAt(*rest_, row)});
    } else if (type_.kind == TypeKind::kStruct) {
      AddObject(builder, metadata, row);
    } else if (type_.kind == TypeKind::kList) {
      const auto list = FlatVector::GetData<duckdb::list_entry_t>(*typed_)[row];
      builder.BeginArray();
      for (idx_t i = 0; i < list.length; ++i) {
        builder.Element();
        parts_.front().AddTo(builder, metadata, list.offset + i);
      }
      builder.End();
    } else if (type_.kind == TypeKind::kTimestampTzNs) {
      builder.AddScalar(static_cast<std::int64_t>(FlatVector::GetData<std::uint64_t>(*typed_)[row]), type_);
    } else {
      builder.AddScalar(ReadValue(*typed_, row), type_);
    }
  }

 private:
  void AddObject(variant::Builder& builder, std::string_view metadata, idx_t row) const {
    builder.BeginObject();
    for (std::size_t i = 0; i < parts_.size(); ++i) {
      if (!parts_[i].IsPresent(row)) continue;
      builder.Field(StructType::GetChildName(typed_->GetType(), i));
      parts_[i].AddTo(builder, metadata, row);
    }
    if (Has(rest_, row)) {
      const variant::View others(metadata, BytesAt(*rest_, row));
      if (!others.IsObject()) throw variant::Damaged("it is both an object and something else");
      others.ForEachPart([&](std::string_view name, const variant::View& field) {
        builder.Field(name);
        builder.AddCopy(field);
      });
    }
    builder.End();
  }

  const duckdb::Vector* group_;
  const duckdb::Vector* rest_ = nullptr;
  const duckdb::Vector* typed_ = nullptr;
  Type type_;  // Of `typed_`.
  std::vector<Shredding> parts_;
};

}  // namespace

bool IsStoredVariant(const duckdb::LogicalType& type) {
  if (type.id() != LogicalTypeId::STRUCT) return false;
  std::set<std::string> names;
  for (const auto& [name, part] : StructType::GetChildTypes(type)) {
    if (name != "typed_value" &&
        (part.id() != LogicalTypeId::BLOB || (name != "metadata" && name != "value")))
      return false;
    names.insert(name);
  }
  return names.size() > 1 && names.contains("metadata");
}

void ReadStoredVariants(Casting& casting) {
  const Shredding shredding = CalledByDuckDb([&] { return Shredding(casting.source); });
  const duckdb::Vector* metadata = FindPart(casting.source, "metadata");
  const duckdb::Vector* value = FindPart(casting.source, "value");
  const auto& parts = duckdb::StructVector::GetEntries(casting.result);
  variant::Builder builder;
  casting.ForEachRow([&](idx_t row) {
    if (!Has(metadata, row)) throw variant::Damaged("it has no metadata");
    if (Has(value, row) && !shredding.IsShredded(row)) {
      SetBytes(*parts[0], row, BytesAt(*metadata, row));
      SetBytes(*parts[1], row, BytesAt(*value, row));
    } else {
      builder.Clear();
      shredding.AddTo(builder, BytesAt(*metadata, row), row);
      SetVariant(casting.result, row, builder);
    }
  });
}

}  // namespace lochan::engine
