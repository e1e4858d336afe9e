#include "governance/contracts/derive.h"

#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>

#include "base/text.h"
#include "governance/contracts/fit.h"
#include "governance/contracts/quality.h"

namespace lochan::governance {
namespace {

// Whether every reader of YAML takes it, with no quotes, for this very text.
bool IsPlain(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) ||
           std::string_view("_.()<>, ").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) && text.back() != ' ' &&
         std::ranges::all_of(text, is_safe) && !IsAmong(ToLower(text), "true false null yes no on off y n");
}

class Draft {
 public:
  explicit Draft(const TableDefinition& table) : table_(table) {}

  std::string Write(const ContractHeading& heading) {
    out_ << YAML::BeginMap;
    Put("apiVersion", "v3.1.0");
    Put("kind", "DataContract");
    Put("id", heading.id);
    Put("name", heading.name);
    out_ << "version" << kFirstVersion;
    Put("status", "draft");
    if (!heading.owner.empty()) {
      out_ << "team" << YAML::BeginMap << "members" << YAML::BeginSeq << YAML::BeginMap;
      Put("username", heading.owner);
      Put("role", "owner");
      out_ << YAML::EndMap << YAML::EndSeq << YAML::EndMap;
    }
    out_ << "schema" << YAML::BeginSeq << YAML::BeginMap;
    Put("name", heading.object);
    Put("physicalType", "table");
    Put("description", table_.comment);
    PutProperties(table_.schema.columns);
    out_ << YAML::EndMap << YAML::EndSeq << YAML::EndMap;
    return std::string(out_.c_str()) + "\n";
  }

 private:
  void Put(const char* key, const std::string& text) {
    if (!text.empty()) out_ << key << (IsPlain(text) ? YAML::Auto : YAML::DoubleQuoted) << text;
  }

  void PutProperties(const std::vector<Field>& fields) {
    out_ << "properties" << YAML::BeginSeq;
    for (const Field& field : fields) PutProperty(field, field.name);
    out_ << YAML::EndSeq;
  }

  void PutProperty(const Field& field, const std::string& name) {
    const Type& type = field.type;
    const bool is_described = type.kind == TypeKind::kStruct || type.kind == TypeKind::kList;
    out_ << YAML::BeginMap;
    Put("name", name);
    Put("logicalType", LogicalTypeOf(type));
    if (!is_described && type.kind != TypeKind::kUnknown) Put("physicalType", TypeName(type));
    Put("description", field.comment);
    if (field.required) out_ << "required" << true;
    const auto& key = table_.identifier_fields;
    if (const auto part = std::ranges::find(key, field.id); part != key.end())
      out_ << "primaryKey" << true << "primaryKeyPosition" << part - key.begin() + 1;
    const auto& spec = table_.partitioning;
    if (const auto part = std::ranges::find(spec, field.id, &PartitionField::source);
        part != spec.end() && part->transform.kind != TransformKind::kVoid)
      out_ << "partitioned" << true << "partitionKeyPosition" << part - spec.begin() + 1;
    if (type.kind == TypeKind::kStruct) PutProperties(type.children);
    if (type.kind == TypeKind::kList && type.children.front().type.kind != TypeKind::kUnknown) {
      out_ << "items";
      PutProperty(type.children.front(), "");
    }
    out_ << YAML::EndMap;
  }

  const TableDefinition& table_;
  YAML::Emitter out_;
};

}  // namespace

std::string DeriveContract(const ContractHeading& heading, const TableDefinition& table) {
  return Draft(table).Write(heading);
}

}  // namespace lochan::governance
