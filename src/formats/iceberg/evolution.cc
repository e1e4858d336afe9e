#include "formats/iceberg/evolution.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "formats/iceberg/errors.h"
#include "formats/iceberg/schema_json.h"
#include "table/partition_evolution.h"

namespace lochan::iceberg {
namespace {

using enum TypeKind;

constexpr const char* kRewrite = "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT";

bool IsDateToTimestamp(const Type& from, const Type& to) {
  return from.kind == kDate && (to.kind == kTimestamp || to.kind == kTimestampNs);
}

bool IsPromotion(const Type& from, const Type& to) {
  if (from.kind == kDecimal)
    return to.kind == kDecimal && to.scale == from.scale && to.precision > from.precision;
  return from.kind == kUnknown || (from.kind == kInt && to.kind == kLong) ||
         (from.kind == kFloat && to.kind == kDouble) || IsDateToTimestamp(from, to);
}

class EvolutionCheck {
 public:
  EvolutionCheck(const TableMetadata& base, const TableDefinition& definition, std::int32_t version)
      : base_(base), definition_(definition), schema_(definition.schema), version_(version) {
    if (const SchemaInfo* current = FindById(base.schemas, base.current_schema_id))
      before_.columns = current->columns;
  }

  void Run() const {
    if (before_.columns != schema_.columns) {
      CheckFields(schema_.columns);
      std::set<std::string> dotted;
      CheckNamesDiffer(schema_.columns, "", dotted);
      // The reference implementation binds every spec, old ones too, to the current schema.
      for (const SpecInfo& spec : base_.specs) {
        for (const PartitionField& field : spec.fields) CheckNameIsFree(field);
      }
    }
    for (const FieldId id : definition_.identifier_fields) CheckIdentifier(id);
    std::set<std::string_view> names;
    for (const PartitionField& field : definition_.partitioning) {
      CheckPartitionField(field);
      if (names.insert(field.name).second) continue;
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("two partition fields would be named '{}'", field.name),
                   .next = "name one of them with ALTER TABLE ... ADD PARTITION FIELD ... AS name"});
    }
  }

 private:
  void CheckFields(const std::vector<Field>& fields) const {
    for (const Field& field : fields) {
      const Field* old = before_.FindField(field.id);
      if (old != nullptr && old->type != field.type &&
          (old->type.kind != field.type.kind || !old->type.IsNested()))
        CheckPromotion(old->type, field);
      if (old != nullptr && old->type.kind == kMap && field.type.kind == kMap &&
          old->type.children.front() != field.type.children.front()) {
        throw Error(ErrorCode::kInvalid,
                    {.what = fmt::format("cannot change {}.key: Iceberg never changes a map's key",
                                         schema_.DottedName(field.id)),
                     .next = kRewrite});
      }
      CheckFields(field.type.children);
    }
  }

  // The reference implementation finds fields by their dotted names.
  static void CheckNamesDiffer(const std::vector<Field>& fields, const std::string& prefix,
                               std::set<std::string>& seen) {
    for (const Field& field : fields) {
      const std::string name = prefix + field.name;
      if (!seen.insert(name).second) {
        throw Error(ErrorCode::kInvalid, {.what = fmt::format("'{}' would name two fields", name),
                                          .next = "choose a name with no dot in it"});
      }
      CheckNamesDiffer(field.type.children, name + ".", seen);
    }
  }

  void CheckIdentifier(FieldId id) const {
    const std::vector<const Field*> path = schema_.PathTo(id);
    for (const Field* step : path) {
      const Type& type = step->type;
      const bool fits =
          step == path.back() ? !type.IsNested() && !type.IsFloatingPoint() : type.kind == kStruct;
      if (fits && step->required) continue;
      throw Error(
          ErrorCode::kInvalid,
          {.what = fmt::format("{} cannot be an identifier field: {} {}", schema_.DottedName(id),
                               schema_.DottedName(step->id), fits ? "may be NULL" : "is " + TypeName(type)),
           .next = "an identifier field is NOT NULL and of a primitive type other than FLOAT and DOUBLE, "
                   "until ALTER TABLE ... DROP IDENTIFIER FIELDS"});
    }
  }

  void CheckPromotion(const Type& from, const Field& field) const {
    const auto refuse = [&](std::string_view reason, std::string next) {
      throw Error(ErrorCode::kInvalid, {.what = fmt::format("column {} cannot change from {} to {}: {}",
                                                            schema_.DottedName(field.id), TypeName(from),
                                                            TypeName(field.type), reason),
                                        .next = std::move(next)});
    };
    if (!IsPromotion(from, field.type)) {
      refuse(
          "Iceberg only widens INT to BIGINT, FLOAT to DOUBLE, a DECIMAL's precision, and DATE to TIMESTAMP",
          "add a new column and fill it with UPDATE, or " + std::string(kRewrite));
    }
    if (!IsDateToTimestamp(from, field.type)) return;
    if (version_ < 3) {
      refuse("that needs Iceberg format version 3",
             "first run ALTER TABLE ... SET TBLPROPERTIES ('format-version' = '3')");
    }
    for (const SpecInfo& spec : base_.specs) {
      for (const PartitionField& partition : spec.fields) {
        const TransformKind kind = partition.transform.kind;
        if (partition.source == field.id &&
            (kind == TransformKind::kIdentity || kind == TransformKind::kBucket ||
             kind == TransformKind::kUnknown))
          refuse(fmt::format("the values of the partition field '{}' would change", partition.name),
                 kRewrite);
      }
    }
  }

  void CheckPartitionField(const PartitionField& field) const {
    if (field.transform.kind == TransformKind::kUnknown) {
      const auto spec = std::ranges::find_if(
          base_.specs, [&](const SpecInfo& s) { return std::ranges::count(s.fields, field) > 0; });
      throw Unsupported(
          fmt::format("writing with the partition transform '{}'",
                      spec == base_.specs.end() ? "unknown" : spec->unknown_transform.value()),
          fmt::format("remove it with ALTER TABLE ... DROP PARTITION FIELD {}", DisplayName(field.name)));
    }
    CheckNameIsFree(field);
    // Version 1 turns a field that is dropped into a void one, whose column may then be dropped too.
    if (field.transform.kind == TransformKind::kVoid) return;
    if (schema_.FindField(field.source) == nullptr) {
      throw Unsupported(
          fmt::format("writing with the partition field '{}', whose column was dropped", field.name),
          fmt::format("remove it with ALTER TABLE ... DROP PARTITION FIELD {}", DisplayName(field.name)));
    }
    MakePartitionField(schema_, field.source, field.transform);
  }

  // The reference implementation cannot open a table in which one name means two things.
  void CheckNameIsFree(const PartitionField& field) const {
    if (schema_.FindField(field.source) == nullptr) return;
    const Field* column = FindDotted(schema_.columns, field.name);
    if (column == nullptr || column->id == field.source) return;
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("'{}' would name both a column and the partition field {}", field.name,
                                     PartitionFieldSql(field, schema_)),
                 .next = "choose another name; a partition field keeps its own even after it is dropped"});
  }

  static const Field* FindDotted(const std::vector<Field>& fields, std::string_view name) {
    for (const Field& field : fields) {
      if (name == field.name) return &field;
      if (!name.starts_with(field.name + ".")) continue;
      if (const Field* inner = FindDotted(field.type.children, name.substr(field.name.size() + 1)))
        return inner;
    }
    return nullptr;
  }

  const TableMetadata& base_;
  const TableDefinition& definition_;
  const Schema& schema_;
  Schema before_;
  std::int32_t version_;
};

// Numbers fields as the reference implementation does.
class SpecBuilder {
 public:
  SpecBuilder(const TableMetadata& base, const TableDefinition& definition)
      : base_(base), schema_(definition.schema), fields_(definition.partitioning), ids_(fields_.size(), 0) {}

  SpecInfo Build(std::int32_t id) && {
    // A field that stays keeps its id, even under a new name.
    if (const SpecInfo* current = FindById(base_.specs, base_.default_spec_id)) {
      Adopt(*current, std::equal_to<>());
      Adopt(*current, HasOneRule);
    }
    for (const SpecInfo& spec : base_.specs) Adopt(spec, std::equal_to<>());
    for (const SpecInfo& spec : base_.specs) Revive(spec);
    std::int32_t last_id = base_.last_partition_id;
    for (std::int32_t& field_id : ids_) {
      if (field_id == 0) field_id = ++last_id;
    }
    return MakeSpec(id, fields_, ids_);
  }

 private:
  using Matcher = std::function<bool(PartitionField&, const PartitionField& old)>;

  // In a table that began in version 1, two specs may use one id for different fields.
  void Adopt(const SpecInfo& spec, const Matcher& matches) {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      for (std::size_t j = 0; j < spec.fields.size() && ids_[i] == 0; ++j) {
        if (std::ranges::count(ids_, spec.field_ids[j]) == 0 && matches(fields_[i], spec.fields[j]))
          ids_[i] = spec.field_ids[j];
      }
    }
  }

  // A field that comes back, and was given no name, has its old one again.
  void Revive(const SpecInfo& spec) {
    Adopt(spec, [&](PartitionField& field, const PartitionField& old) {
      if (!HasOneRule(field, old) || field.name != AddedFieldName(schema_, field) ||
          std::ranges::count(fields_, old.name, &PartitionField::name) > 0) {
        return false;
      }
      field.name = old.name;
      return true;
    });
  }

  const TableMetadata& base_;
  const Schema& schema_;
  PartitionSpec fields_;
  std::vector<std::int32_t> ids_;  // Zero until a field has one.
};

}  // namespace

void CheckEvolution(const TableMetadata& base, const TableDefinition& definition, std::int32_t version) {
  EvolutionCheck(base, definition, version).Run();
}

SpecInfo NextSpec(const TableMetadata& base, const TableDefinition& definition, std::int32_t id) {
  return SpecBuilder(base, definition).Build(id);
}

}  // namespace lochan::iceberg
