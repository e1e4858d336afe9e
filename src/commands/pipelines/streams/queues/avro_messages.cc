// The messages of each schema become a container file, and those are read as a load reads them. A schema is
// matched with the stream's columns when its first message comes, so that reading the files cannot fail.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "commands/load/column_names.h"
#include "commands/load/shape.h"
#include "commands/pipelines/streams/queues/avro_check.h"
#include "commands/pipelines/streams/queues/avro_spool.h"
#include "commands/pipelines/streams/queues/message_decoder.h"
#include "commands/pipelines/streams/queues/schema_registry.h"

namespace lochan::commands {
namespace {

using nlohmann::json;

constexpr std::size_t kMaxCachedSchemas = 1000;

struct WriterSchema {
  std::shared_ptr<const avro::Type> type;
  std::string numbered_json;  // Of a record that starts with kMessageNumber.
  std::vector<Field> columns;
};

// A value that is no record is the one column `value`. Throws kBadValue.
WriterSchema ReadSchema(Context& context, const std::string& text) try {
  WriterSchema schema{.type = avro::ParseSchema(text)};
  json record = json::parse(text);
  if (schema.type->kind != avro::Kind::kRecord || !record.contains("fields")) {
    const json value = {{"name", "value"}, {"type", record}};
    record = {{"type", "record"}, {"name", kMessageNumber}, {"fields", json::array({value})}};
  }
  json& fields = record.at("fields");
  if (fields.empty()) throw BadMessage("it has no fields");
  fields.insert(fields.begin(), json{{"name", kMessageNumber}, {"type", "long"}});
  schema.numbered_json = record.dump();
  AvroSpool empty(schema.numbered_json);
  schema.columns = context.engine.DescribeAsFields("FROM " + empty.Lend(context));
  schema.columns.erase(schema.columns.begin());
  return schema;
} catch (const Error& error) {
  if (error.Code() == ErrorCode::kIo || error.Code() == ErrorCode::kCancelled) throw;
  constexpr std::string_view kOfFiles = "an Avro file is damaged: its schema";
  const std::string& what = error.Text().what;
  throw BadMessage(what.starts_with(kOfFiles) ? "it" + what.substr(kOfFiles.size()) : what);
}

// Whether every value of `narrow` is one of `wide`.
bool Promotes(const Type& narrow, const Type& wide) {
  using enum TypeKind;
  if (narrow.kind == kDecimal && wide.kind == kDecimal)
    return narrow.scale <= wide.scale && narrow.precision - narrow.scale <= wide.precision - wide.scale;
  return narrow.kind == wide.kind || (narrow.kind == kInt && (wide.kind == kLong || wide.kind == kDouble)) ||
         (narrow.kind == kFloat && wide.kind == kDouble);
}

// Makes `columns` hold the values of `fields`, or throws kBadValue.
void Fit(std::vector<Field>& columns, const std::vector<Field>& fields, bool widens,
         const std::string& prefix) {
  for (const Field& field : fields) {
    const std::string name = prefix + DisplayName(field.name);
    const Field* found = load::FindByKey(columns, field.name);
    if (found == nullptr) {
      if (!widens) throw BadMessage(fmt::format("column {} is new, and mergeSchema is off", name));
      columns.push_back(field);
      continue;
    }
    Type& type = columns[found - columns.data()].type;
    if (Promotes(field.type, type)) {
      Fit(type.children, field.type.children, widens, name + '.');
    } else if (widens && Promotes(type, field.type)) {
      type = field.type;
    } else {
      throw BadMessage(
          fmt::format("column {} is {}, and cannot take {}", name, TypeName(type), TypeName(field.type)));
    }
  }
}

class AvroDecoder final : public MessageDecoder {
 public:
  AvroDecoder(QueueArguments& arguments, DecoderSetup setup)
      : widens_(setup.widens), given_(arguments.Take("avroSchema")) {
    const std::optional<std::string> url = arguments.Take("schemaRegistry");
    if (url.has_value() == given_.has_value())
      throw Error(ErrorCode::kInvalid,
                  {.what = "the format 'avro' needs either avroSchema or schemaRegistry"});
    if (url) registry_.emplace(*url, arguments.Take("schemaRegistryCredential"));
  }

  bool HasOwnColumns() const override { return given_.has_value(); }

  void Clear() override {
    groups_.clear();
    if (schemas_.size() > kMaxCachedSchemas) schemas_.clear();
  }

  void Begin(Context& context, load::KnownColumns known) override {
    context_ = &context;
    known_ = std::move(known);
    if (!given_) return;
    if (const Group& group = GroupOf(0); !group.spool)
      throw Error(ErrorCode::kInvalid, {.what = group.problem});
  }

  bool Add(std::int64_t number, std::string_view value) override {
    std::uint32_t id = 0;
    if (registry_) {
      if (!IsFramed(value)) throw BadMessage("the message lacks the schema registry's framing");
      for (const unsigned char byte : value.substr(1, kFramingBytes - 1)) id = id << 8 | byte;
      value.remove_prefix(kFramingBytes);
    }
    const Group& group = GroupOf(id);
    if (!group.spool) throw BadMessage(group.problem);
    // Confluent's serializers leave out the length if the whole schema is `bytes`.
    avro::Encoder with_length;
    if (registry_ && group.type->kind == avro::Kind::kBytes) {
      with_length.Bytes(value);
      value = with_length.Output();
    }
    CheckAvroValue(value, *group.type);
    avro::Encoder& record = group.spool->NewRecord();
    record.Long(number);
    record.Raw(value);
    return false;
  }

  load::FileRows Finish() override {
    std::vector<load::SourceFile> files;
    for (const auto& [id, group] : groups_) {
      if (group.spool)
        files.push_back({.name = NameOf(id), .path = group.spool->Path(), .format = load::FileFormat::kAvro});
    }
    return ReadNumberedRows(*context_, files, {}, known_);
  }

 private:
  // The batch's messages with one schema.
  struct Group {
    std::shared_ptr<const avro::Type> type;
    std::unique_ptr<AvroSpool> spool;  // Null if there is a `problem`.
    std::string problem;
  };

  std::string NameOf(std::uint32_t id) const { return given_ ? "avroSchema" : fmt::format("schema {}", id); }

  const WriterSchema& SchemaOf(std::uint32_t id) {
    if (const auto found = schemas_.find(id); found != schemas_.end()) return found->second;
    WriterSchema schema =
        ReadSchema(*context_, registry_ ? registry_->AvroSchema(*context_, id) : given_.value());
    return schemas_.emplace(id, std::move(schema)).first->second;
  }

  const Group& GroupOf(std::uint32_t id) {
    const auto [entry, is_new] = groups_.try_emplace(id);
    Group& group = entry->second;
    if (!is_new) return group;
    try {
      const WriterSchema& schema = SchemaOf(id);
      std::vector<Field> columns = known_.columns;
      Fit(columns, schema.columns, widens_ || columns.empty(), "");
      known_.columns = std::move(columns);
      group = {schema.type, std::make_unique<AvroSpool>(schema.numbered_json)};
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kBadValue) throw;
      group.problem = fmt::format("cannot use {}: {}", NameOf(id), error.Text().what);
    }
    return group;
  }

  const bool widens_;
  const std::optional<std::string> given_;
  std::optional<SchemaRegistry> registry_;
  std::map<std::uint32_t, WriterSchema> schemas_;

  Context* context_ = nullptr;
  load::KnownColumns known_;
  std::map<std::uint32_t, Group> groups_;
};

}  // namespace

std::unique_ptr<MessageDecoder> MakeAvroDecoder(QueueArguments& arguments, DecoderSetup setup) {
  return std::make_unique<AvroDecoder>(arguments, setup);
}

}  // namespace lochan::commands
