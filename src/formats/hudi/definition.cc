#include "formats/hudi/definition.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/bad_setting.h"
#include "base/text.h"
#include "formats/hudi/schema.h"
#include "formats/hudi/settings.h"
#include "table/schema_evolution.h"

namespace lochan::hudi {
namespace {

using enum TypeKind;

constexpr const char* kCopy = "copy the rows to a new table with CREATE TABLE ... AS SELECT";

Error Unsupported(std::string what, std::string next) {
  return {ErrorCode::kUnsupported, {.what = std::move(what), .next = std::move(next)}};
}

const Field* FindDotted(const Schema& schema, std::string_view name) {
  return FindFieldAt(schema, SplitAt(name, '.'));
}

std::string Joined(const std::vector<std::string>& names) { return fmt::to_string(fmt::join(names, ",")); }

// As the schema spells them.
std::string ListOfFields(const Schema& schema, const std::string& list, std::string_view role) {
  std::vector<std::string> names;
  for (const FieldId id : FieldsNamed(schema, SplitList(list), role)) names.push_back(schema.DottedName(id));
  return Joined(names);
}

std::string Choice(const std::string& key, const std::string& value, const Properties& meanings) {
  if (meanings.contains(ToLower(value))) return meanings.at(ToLower(value));
  throw BadProperty(key, value, fmt::to_string(fmt::join(std::views::keys(meanings), " or ")));
}

// The entries of hoodie.properties that a definition's properties ask for, under any of Spark's names for
// them.
Properties Stated(const TableDefinition& definition) {
  const auto find = std::bind_front(FindProperty, std::cref(definition.properties));
  using Keys = std::initializer_list<std::string_view>;
  Properties stated;
  if (const auto type = find(Keys{"type", kTableTypeKey, "hoodie.datasource.write.table.type"})) {
    stated[kTableTypeKey] = Choice("type", *type,
                                   {{"cow", "COPY_ON_WRITE"},
                                    {"copy_on_write", "COPY_ON_WRITE"},
                                    {"mor", "MERGE_ON_READ"},
                                    {"merge_on_read", "MERGE_ON_READ"}});
  }
  if (const auto key = find(Keys{"primaryKey", kKeyFieldsKey, "hoodie.datasource.write.recordkey.field"}))
    stated[kKeyFieldsKey] = ListOfFields(definition.schema, *key, "primaryKey");
  if (const auto ordering =
          find(Keys{"orderingFields", "preCombineField", kOrderingKey, "hoodie.table.precombine.field",
                    "hoodie.datasource.write.precombine.field"}))
    stated[kOrderingKey] = ListOfFields(definition.schema, *ordering, "preCombineField");
  if (const auto payload = find(
          Keys{"payloadClass", "hoodie.compaction.payload.class", "hoodie.datasource.write.payload.class"})) {
    const bool is_by_event = Config({{"hoodie.compaction.payload.class", *payload}}).MergesByEventTime();
    stated[kMergeModeKey] = is_by_event ? "EVENT_TIME_ORDERING" : "COMMIT_TIME_ORDERING";
  }
  if (const auto mode = find(Keys{"recordMergeMode", kMergeModeKey, "hoodie.write.record.merge.mode"})) {
    stated[kMergeModeKey] = Choice(
        "recordMergeMode", *mode,
        {{"event_time_ordering", "EVENT_TIME_ORDERING"}, {"commit_time_ordering", "COMMIT_TIME_ORDERING"}});
  }
  for (const char* key : {kHiveStyleKey, kEscapesKey, "hoodie.populate.meta.fields",
                          "hoodie.table.cdc.enabled", "hoodie.datasource.write.drop.partition.columns"}) {
    if (const auto flag = find(Keys{key}))
      stated[key] = Choice(key, *flag, {{"true", "true"}, {"false", "false"}});
  }
  std::vector<std::string> partitions;
  partitions.reserve(definition.partitioning.size());
  for (const PartitionField& field : definition.partitioning)
    partitions.push_back(definition.schema.DottedName(field.source));
  stated[kPartitionFieldsKey] = Joined(partitions);
  const Properties fixed = {{"hoodie.datasource.write.partitionpath.field", stated[kPartitionFieldsKey]},
                            {"hoodie.write.table.version", std::to_string(kWrittenVersion)},
                            {"hoodie.table.base.file.format", "PARQUET"},
                            {"hoodie.base.file.format", "PARQUET"}};
  for (const auto& [key, only] : fixed) {
    if (const auto value = find(Keys{key}); value && !EqualsIgnoreCase(Joined(SplitList(*value)), only))
      throw BadProperty(
          key, *value,
          fmt::format("'{}'{}", only, key.ends_with("field") ? ", as PARTITIONED BY has it" : ""));
  }
  return stated;
}

void CheckPartitioning(const TableDefinition& definition) {
  for (const PartitionField& field : definition.partitioning) {
    const Field& source = *definition.schema.FindField(field.source);
    if (field.transform.kind != TransformKind::kIdentity || definition.schema.PathTo(source.id).size() > 1) {
      throw Unsupported(fmt::format("Hudi partitions only by columns, and not by {}",
                                    PartitionFieldSql(field, definition.schema)),
                        "store that value in a column of its own, or use an Iceberg table");
    }
    if (!HasOneSpelling(source.type)) {
      throw Unsupported(fmt::format("Hudi cannot be partitioned by {}, which is {}", DisplayName(source.name),
                                    TypeName(source.type)),
                        "partition by a string, an integer, a decimal, a date or a boolean");
    }
  }
}

void CheckFields(const std::vector<Field>& fields) {
  for (const Field& field : fields) {
    if (ToLower(field.name).starts_with("_hoodie_") && field.name != kTombstoneColumn)
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the name {} is reserved", field.name), .next = "rename it with AS"});
    if (field.initial_default || field.write_default) {
      throw Unsupported(fmt::format("Hudi stores no DEFAULT, as {} would need", DisplayName(field.name)),
                        "leave it out, or use an Iceberg or Delta table");
    }
    CheckFields(field.type.children);
  }
}

void CheckExpressible(const Config& config, const TableDefinition& definition) {
  const Schema& schema = definition.schema;
  CheckFields(schema.columns);
  SchemaJson(schema.columns, "t");
  CheckPartitioning(definition);
  if (!definition.identifier_fields.empty())
    throw Unsupported("Hudi has no identifier fields",
                      "give the key with TBLPROPERTIES (primaryKey = '...')");
  if (std::ranges::any_of(definition.sort_order,
                          [](const SortField& field) { return field.transform != Transform(); }))
    throw Unsupported("Hudi sorts only by fields, and not by transforms of them", "name the fields alone");
  if (const auto generator = FindProperty(
          definition.properties,
          {"hoodie.datasource.write.keygenerator.class", "hoodie.table.keygenerator.class", kGeneratorKey});
      generator && Config({{kGeneratorKey, *generator}}).GetGenerator() == Config::Generator::kOther)
    throw Unsupported("writing with the Hudi key generator " + *generator + " is not supported",
                      "partition by a column of its own");
  config.CheckWritable();
  if (ReadSettings(config, definition).keys.buckets > 0 && !definition.clustering.empty())
    throw Unsupported("a Hudi table with a bucket index cannot be clustered",
                      "leave out CLUSTER BY, or the index");
  ReadRetentionMs(config, definition.properties);
}

}  // namespace

TableDefinition MakeDefinition(const Config& config, Schema schema, const std::optional<State>& state) {
  TableDefinition definition{.schema = std::move(schema)};
  for (const std::string& name : config.PartitionFields()) {
    const Field* column = definition.schema.FindColumn(name);
    if (column == nullptr || !HasOneSpelling(column->type)) {
      definition.partitioning.clear();
      break;
    }
    definition.partitioning.push_back(MakePartitionField(definition.schema, column->id, {}));
  }
  if (!state) {
    definition.properties["type"] = config.HasLogs() ? "mor" : "cow";
    if (!config.KeyFields().empty()) definition.properties["primaryKey"] = Joined(config.KeyFields());
    if (!config.OrderingFields().empty())
      definition.properties["preCombineField"] = Joined(config.OrderingFields());
    if (config.Get(kMergeModeKey) == "COMMIT_TIME_ORDERING" && !config.OrderingFields().empty())
      definition.properties["recordMergeMode"] = config.Get(kMergeModeKey);
    return definition;
  }
  definition.properties = state->properties;
  definition.comment = state->comment;
  for (const std::string& name : state->clustering) {
    if (const Field* field = FindDotted(definition.schema, name)) definition.clustering.push_back(field->id);
  }
  for (const auto& [name, descending, nulls_first] : state->sort_order) {
    if (const Field* field = FindDotted(definition.schema, name))
      definition.sort_order.push_back({field->id, {}, descending, nulls_first});
  }
  return definition;
}

Config MakeConfig(const TableDefinition& definition, const std::string& name, const std::string& id) {
  Properties all = Stated(definition);
  std::erase_if(all, [](const auto& entry) { return entry.second.empty(); });
  const std::size_t partitions = definition.partitioning.size();
  const bool is_simple = partitions == 1 && Config(all).KeyFields().size() <= 1;
  all.insert({{kNameKey, name},
              {kIdKey, id},
              {kTableTypeKey, "COPY_ON_WRITE"},
              {kMergeModeKey, all.contains(kOrderingKey) ? "EVENT_TIME_ORDERING" : "COMMIT_TIME_ORDERING"},
              {kGeneratorKey, partitions == 0 ? "NON_PARTITION" : (is_simple ? "SIMPLE" : "COMPLEX")},
              {kHiveStyleKey, "true"},
              {kEscapesKey, "true"},
              {kFirstSchemaKey, SchemaJson(definition.schema.columns, name)},
              {"hoodie.table.version", std::to_string(kWrittenVersion)},
              {"hoodie.table.initial.version", std::to_string(kWrittenVersion)},
              {"hoodie.table.format", "native"},
              {"hoodie.table.base.file.format", "PARQUET"},
              {"hoodie.table.timeline.timezone", "UTC"},
              {"hoodie.timeline.layout.version", "2"},
              {"hoodie.timeline.path", "timeline"},
              {"hoodie.timeline.history.path", "history"},
              {"hoodie.populate.meta.fields", "true"},
              {"hoodie.datasource.write.drop.partition.columns", "false"}});
  // Spark finds these here when it opens the table by its path.
  for (const char* key : kIndexKeys) {
    if (const auto value = FindProperty(definition.properties, {key})) all[key] = *value;
  }
  Config config(std::move(all));
  CheckExpressible(config, definition);
  return config;
}

void CheckDefinition(const Config& config, const TableDefinition& before, const TableDefinition& after) {
  if (before.partitioning.size() != SplitList(config.Get(kPartitionFieldsKey)).size()) {
    throw Unsupported(fmt::format("writing to a Hudi table that is partitioned by {} is not supported",
                                  config.Get(kPartitionFieldsKey)),
                      kCopy);
  }
  if (after == before) return;
  CheckExpressible(config, after);
  const Properties old = Stated(before);
  Properties wanted = Stated(after);
  for (const char* key : {kKeyFieldsKey, kOrderingKey}) wanted.try_emplace(key);
  wanted.try_emplace(kTableTypeKey, "COPY_ON_WRITE");
  for (const auto& [key, value] : wanted) {
    if (value == config.Get(key) || (old.contains(key) && value == old.at(key))) continue;
    throw Unsupported(fmt::format("a Hudi table's {} cannot change from '{}'",
                                  key == kPartitionFieldsKey ? "partitioning" : key, config.Get(key)),
                      kCopy);
  }
  const Settings was = ReadSettings(config, before);
  const Settings now = ReadSettings(config, after);
  // Spark may have kept the settings of its index in its own catalog.
  if (config.IsOwnCreation() && (was.keys.buckets != now.keys.buckets || was.hashed != now.hashed))
    throw Unsupported("a Hudi table's buckets cannot change", kCopy);
  if (was.keys.buckets == 0 && now.keys.buckets > 0 && !FindProperty(after.properties, {kIndexKeys[1]})) {
    throw Error(ErrorCode::kInvalid, {.what = "the table's number of buckets must be given with its index",
                                      .next = fmt::format("set {} too, as Spark has it", kIndexKeys[1])});
  }
}

void CheckFilesFit(const std::vector<Field>& before, const std::vector<Field>& after) {
  const char* rewrite = "rewrite the table with CREATE OR REPLACE TABLE ... AS SELECT";
  for (const Field& old : before) {
    const auto kept = std::ranges::find(after, old.id, &Field::id);
    if (kept == after.end() || kept->name != old.name)
      throw Unsupported(
          fmt::format("Hudi cannot drop or rename {}: its files go by names", DisplayName(old.name)),
          rewrite);
    const Type& type = kept->type;
    const bool is_same = type.IsNested() ? type.kind == old.type.kind : type == old.type;
    if (!is_same && !(old.type.kind == kInt && type.kind == kLong)) {
      throw Unsupported(fmt::format("Hudi cannot change {} from {} to {}: it only widens INT to BIGINT",
                                    DisplayName(old.name), TypeName(old.type), TypeName(type)),
                        rewrite);
    }
    CheckFilesFit(old.type.children, type.children);
  }
}

std::optional<std::string> FindProperty(const Properties& properties,
                                        std::initializer_list<std::string_view> keys) {
  for (const std::string_view wanted : keys) {
    for (const auto& [key, value] : properties) {
      if (EqualsIgnoreCase(key, wanted)) return value;
    }
  }
  return std::nullopt;
}

std::vector<FieldId> FieldsNamed(const Schema& schema, const std::vector<std::string>& names,
                                 std::string_view role) {
  std::vector<FieldId> fields;
  for (const std::string& name : names) {
    const Field* field = FindDotted(schema, name);
    const auto is_list = [](const Field* step) {
      return step->type.IsNested() && step->type.kind != kStruct;
    };
    if (field == nullptr || field->type.IsNested() ||
        std::ranges::any_of(schema.PathTo(field->id), is_list)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("{} names {}, which is no column of a primitive type", role,
                                       DisplayName(name)),
                   .next = "list columns of the table, with commas between them"});
    }
    fields.push_back(field->id);
  }
  return fields;
}

}  // namespace lochan::hudi
