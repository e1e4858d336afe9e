// Reads versions 3.0 to 3.2 of the standard, and as much of a later 3.x as those have.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/text.h"
#include "governance/contracts/fit.h"
#include "governance/contracts/physical_type.h"
#include "governance/contracts/quality.h"
#include "table/contract_keys.h"

namespace lochan::governance {
namespace {

using Kind = Clause::Kind;

constexpr std::string_view kDocumentKeys =
    "apiVersion kind id name version status tenant tags servers dataProduct description domain context "
    "schema "
    "support price team roles slaDefaultElement slaProperties authoritativeDefinitions customProperties "
    "contractCreatedTs";
constexpr std::string_view kElementKeys =
    "id name physicalName physicalType logicalType description businessName deprecated synonyms tags "
    "authoritativeDefinitions customProperties properties relationships quality ";
constexpr std::string_view kObjectKeys = "dataGranularityDescription context";
constexpr std::string_view kPropertyKeys =
    "logicalTypeOptions primaryKey primaryKeyPosition required unique enum items map semanticType "
    "partitioned "
    "partitionKeyPosition classification encryptedName transformSourceObjects transformLogic "
    "transformDescription examples criticalDataElement";
constexpr std::string_view kOptionKeys =
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems "
    "minProperties maxProperties dimensions uniqueItems pattern format required timezone defaultTimezone "
    "distanceMetric embeddingModel embeddingModelVersion";

std::string StoredName(const Yaml& element) {
  std::string name = element.TextAt("physicalName", element.At("name").Text());
  if (name.empty()) throw element.Invalid("a name is empty");
  return name;
}

ValuePath Below(ValuePath path, std::string step) {
  path.push_back(std::move(step));
  return path;
}

std::span<const Yaml> Listed(const Yaml& side) {
  return side.kind == Yaml::Kind::kList ? side.List() : std::span(&side, 1);
}

const Yaml* FindAmong(std::span<const Yaml> elements, const std::string& name, bool is_id = false) {
  for (const char* key : {is_id ? "id" : "name", is_id ? "name" : "physicalName"}) {
    for (const Yaml& element : elements) {
      if (!name.empty() && EqualsIgnoreCase(element.TextAt(key), name)) return &element;
    }
  }
  return nullptr;
}

// Null if it has no schema.
const Yaml* ChooseObject(const Yaml& document, const ObjectChoice& choice) {
  const std::span<const Yaml> objects = document.ListAt("schema");
  if (objects.empty()) return nullptr;
  const std::vector<std::string> wanted =
      choice.named.empty()
          ? std::vector{choice.otherwise, choice.table.space + "." + choice.table.name, choice.table.name}
          : std::vector{choice.named};
  for (const std::string& name : wanted) {
    if (const Yaml* object = FindAmong(objects, name)) return object;
  }
  if (objects.size() == 1 && choice.named.empty()) return &objects.front();
  constexpr std::size_t kMaxListed = 10;
  std::vector<std::string> names;
  for (const Yaml& object : objects | std::views::take(kMaxListed)) names.push_back(object.At("name").Text());
  throw document.At("schema").Invalid(
      fmt::format("it has no object named {}", wanted.back()),
      fmt::format("choose one with OBJECT 'name' after the file: {}{}", fmt::join(names, ", "),
                  objects.size() > kMaxListed ? ", ..." : ""));
}

std::string OwnerOf(const Yaml& document) {
  const Yaml* team = document.Find("team");
  if (team == nullptr) return {};
  for (const Yaml& member : team->kind == Yaml::Kind::kList ? team->List() : team->ListAt("members")) {
    if (ToLower(member.TextAt("role")).ends_with("owner") && member.Find("dateOut") == nullptr)
      return member.TextAt("username");
  }
  return {};
}

class ObjectReader {
 public:
  ObjectReader(const Yaml& document, const Yaml& object, Contract& contract)
      : document_(document), object_(object), contract_(contract) {}

  void Read() {
    NoteUnknownKeys(object_, std::string(kElementKeys).append(kObjectKeys), {}, contract_);
    ReadInside(object_, {});
    for (const Yaml& holder : document_.ListAt("schema")) {
      for (const Yaml& relationship : holder.ListAt("relationships")) {
        if (StartsHere(relationship, holder)) ReadRelationship(relationship, {});
      }
    }
    std::ranges::stable_sort(key_, {}, &KeyPart::first);
    Clause key{.kind = Kind::kUnique, .keyword = "unique"};
    for (const KeyPart& part : key_) key.columns.push_back(part.second);
    if (!key_.empty()) contract_.clauses.push_back(std::move(key));
    ReadServiceLevels(document_, find_, contract_);
  }

 private:
  using KeyPart = std::pair<double, ValuePath>;

  // What a reference names. The object is null if the contract does not describe it.
  struct Target {
    const Yaml* object = nullptr;
    std::string table;
    ValuePath path = {};
  };

  void Add(Kind kind, std::string keyword, const ValuePath& path, std::string argument = {}) {
    contract_.clauses.push_back({kind, std::move(keyword), {path}, std::move(argument)});
  }

  // What objects and properties both have.
  void ReadInside(const Yaml& element, const ValuePath& path) {
    std::set<std::string> names;
    for (const Yaml& property : element.ListAt("properties")) {
      const std::string name = StoredName(property);
      if (!names.insert(ToLower(name)).second)
        throw property.Invalid("the property " + name + " is given twice");
      ReadProperty(property, Below(path, name));
    }
    for (const Yaml& rule : element.ListAt("quality")) ReadQualityRule(rule, path, find_, contract_);
  }

  void ReadProperty(const Yaml& property, const ValuePath& path) {
    if (property.TextAt("semanticType") == "measure")
      return NoteUnenforced(property, path, "a measure, which is no column", contract_);
    NoteUnknownKeys(property, std::string(kElementKeys).append(kPropertyKeys), path, contract_);
    Element element{path, property.TextAt("logicalType"), property.TextAt("physicalType")};
    element.description = property.TextAt("description");
    ReadTypes(property, element);
    if (const Yaml* options = property.Find("logicalTypeOptions")) ReadOptions(*options, property, element);
    contract_.elements.push_back(std::move(element));
    ReadKeys(property, path);
    if (const Yaml* values = property.Find("enum"))
      contract_.clauses.push_back(
          {.kind = Kind::kValid, .keyword = "one of", .columns = {path}, .values = ReadValues(*values)});
    if (const Yaml* items = property.Find("items")) ReadProperty(*items, Below(path, kEachItem));
    if (const Yaml* map = property.Find("map")) {
      ReadProperty(map->At("key"), Below(path, kEachKey));
      ReadProperty(map->At("value"), Below(path, kEachValue));
    }
    ReadInside(property, path);
    for (const Yaml& relationship : property.ListAt("relationships")) ReadRelationship(relationship, path);
  }

  void ReadTypes(const Yaml& property, Element& element) {
    if (!element.logical_type.empty() && !IsLogicalType(element.logical_type)) {
      throw property.At("logicalType")
          .Invalid(
              fmt::format("the standard has no logicalType {}", element.logical_type),
              "use string, integer, number, boolean, date, timestamp, time, object, array, map or vector");
    }
    if (element.physical_type.empty()) return;
    const std::optional<PhysicalType> physical = FindPhysicalType(element.physical_type);
    if (!physical) {
      const std::string unknown = std::exchange(element.physical_type, {});
      return NoteUnenforced(property.At("physicalType"), element.path,
                            "physicalType " + unknown + ", which Lochan does not know", contract_);
    }
    AddLimits(*physical, element.path);
  }

  void AddLimits(const PhysicalType& type, const ValuePath& path) {
    RequireFewRules(contract_);
    if (type.max_length) Add(Kind::kMaxSize, "maxLength", path, std::to_string(*type.max_length));
    if (!type.format.empty()) Add(Kind::kFormat, "format", path, std::string(type.format));
    if (type.is_required) Add(Kind::kRequired, "required", path);
    for (const PhysicalType& part : type.parts) AddLimits(part, Below(path, part.step));
  }

  void ReadKeys(const Yaml& property, const ValuePath& path) {
    const bool is_key = property.FlagAt("primaryKey");
    if (is_key || property.FlagAt("required")) Add(Kind::kRequired, "required", path);
    if (!is_key && !property.FlagAt("unique")) return;
    if (std::ranges::any_of(path, IsEachStep))
      return NoteUnenforced(property.At(is_key ? "primaryKey" : "unique"), path,
                            "uniqueness inside an array or a map", contract_);
    if (property.FlagAt("unique")) Add(Kind::kUnique, "unique", path);
    const Yaml* position = property.Find("primaryKeyPosition");
    if (is_key) key_.emplace_back(position != nullptr ? position->Number() : 0, path);
  }

  void ReadOptions(const Yaml& options, const Yaml& property, Element& element) {
    const ValuePath& path = element.path;
    NoteUnknownKeys(options, kOptionKeys, path, contract_);
    ReadBound(options, path, "minimum", "exclusiveMinimum", Kind::kMinimum, Kind::kAbove);
    ReadBound(options, path, "maximum", "exclusiveMaximum", Kind::kMaximum, Kind::kBelow);
    if (const Yaml* step = options.Find("multipleOf")) {
      if (step->Number() <= 0) throw step->Invalid("multipleOf must be above 0");
      Add(Kind::kMultipleOf, step->key, path, step->Text());
    }
    for (const char* key : {"minLength", "minItems", "minProperties", "dimensions"})
      ReadSize(options.Find(key), Kind::kMinSize, path);
    for (const char* key : {"maxLength", "maxItems", "maxProperties", "dimensions"})
      ReadSize(options.Find(key), Kind::kMaxSize, path);
    if (options.FlagAt("uniqueItems")) Add(Kind::kUniqueItems, "uniqueItems", path);
    if (const std::string pattern = options.TextAt("pattern"); !pattern.empty())
      Add(Kind::kValid, "pattern", path, pattern);
    for (const Yaml& name : options.ListAt("required")) {
      const Yaml* described = FindAmong(property.ListAt("properties"), name.Text());
      Add(Kind::kRequired, "required",
          Below(path, described != nullptr ? StoredName(*described) : name.Text()));
    }
    if (options.Find("timezone") != nullptr) element.has_zone = options.FlagAt("timezone");
    // A stored date or time has no format, and those of a password and of bytes ask for nothing.
    const std::string format = options.TextAt("format");
    if (format.empty() || IsAmong(element.logical_type, "date timestamp time") ||
        IsAmong(format, "password binary f64"))
      return;
    if (FindFormat(format) != nullptr) return Add(Kind::kFormat, "format", path, format);
    NoteUnenforced(options.At("format"), path, "format " + format + ", which Lochan does not know",
                   contract_);
  }

  // In version 3.0 the exclusive key is a flag on the other.
  void ReadBound(const Yaml& options, const ValuePath& path, const char* plain_key, const char* exclusive_key,
                 Kind plain, Kind exclusive) {
    const auto add = [&](Kind kind, const char* source) {
      if (options.Find(source) == nullptr) return;
      Add(kind, kind == plain ? plain_key : exclusive_key, path, options.TextAt(source));
      contract_.clauses.back().zone = options.TextAt("defaultTimezone");
    };
    if (IsAmong(ToLower(options.TextAt(exclusive_key)), "true false"))
      return add(options.FlagAt(exclusive_key) ? exclusive : plain, plain_key);
    add(plain, plain_key);
    add(exclusive, exclusive_key);
  }

  void ReadSize(const Yaml* size, Kind kind, const ValuePath& path) {
    if (size == nullptr) return;
    const double count = size->Number();
    if (count < 0 || count != std::floor(count))
      throw size->Invalid(size->key + " must be a whole number, 0 or more");
    const char* side = kind == Kind::kMinSize ? " at least" : " at most";
    Add(kind, size->key + (size->key == "dimensions" ? side : ""), path, fmt::format("{}", count));
  }

  // "orders.id", or "schema/orders_id/properties/id_id".
  Target Resolve(const Yaml& place, const std::string& reference) const {
    const bool is_by_id = reference.find('/') != std::string::npos;
    std::vector<std::string> names = SplitAt(reference, is_by_id ? '/' : '.');
    if (is_by_id) {
      std::erase(names, "");
      for (std::size_t i = 0; i < names.size(); ++i)
        names.erase(names.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (names.size() < 2 || std::ranges::count(names, "") > 0)
      throw place.Invalid(reference + " names no property", "write it as table.column");
    Target target{FindAmong(document_.ListAt("schema"), names.front(), is_by_id), names.front()};
    if (target.object != nullptr) target.table = StoredName(*target.object);
    const Yaml* element = target.object;
    for (const std::string& name : names | std::views::drop(1)) {
      element = element != nullptr ? FindAmong(element->ListAt("properties"), name, is_by_id) : nullptr;
      if (element == nullptr && is_by_id) throw place.Invalid(reference + " names nothing in this contract");
      target.path.push_back(element != nullptr ? StoredName(*element) : name);
    }
    return target;
  }

  // The path is empty for the object itself.
  std::optional<ValuePath> FindColumn(const Yaml& place, const std::string& name) const {
    const std::string first = name.substr(0, name.find('.'));
    const Yaml* object = FindAmong(document_.ListAt("schema"), first);
    const bool is_column = FindAmong(object_.ListAt("properties"), first) != nullptr;
    if (first == name && object != nullptr && !is_column)
      return object == &object_ ? std::optional(ValuePath()) : std::nullopt;
    if ((object == nullptr || first == name) && name.find('/') == std::string::npos) {
      ValuePath path = SplitAt(name, '.');
      if (is_column) path.front() = StoredName(*FindAmong(object_.ListAt("properties"), first));
      return path;
    }
    const Target target = Resolve(place, name);
    return target.object == &object_ ? std::optional(target.path) : std::nullopt;
  }

  // It may be listed under any object, which is the one that it starts from unless it names another.
  bool StartsHere(const Yaml& relationship, const Yaml& holder) const {
    const Yaml* from = relationship.Find("from");
    if (from == nullptr || Listed(*from).empty()) return &holder == &object_;
    return std::ranges::any_of(Listed(*from), [&](const Yaml& column) {
      const bool is_by_id = column.Text().find('/') != std::string::npos;
      std::vector<std::string> names = SplitAt(column.Text(), is_by_id ? '/' : '.');
      std::erase(names, "");
      const Yaml* named = names.size() > 1
                              ? FindAmong(document_.ListAt("schema"), names[is_by_id ? 1 : 0], is_by_id)
                              : nullptr;
      return (named != nullptr ? named : &holder) == &object_;
    });
  }

  void ReadRelationship(const Yaml& relationship, const ValuePath& path) {
    RequireFewRules(contract_);
    NoteUnknownKeys(relationship, "id type from to description customProperties", path, contract_);
    const auto skip = [&](const std::string& what) { NoteUnenforced(relationship, path, what, contract_); };
    if (const std::string type = relationship.TextAt("type", "foreignKey"); type != "foreignKey")
      return skip("a relationship of the type " + type);
    if (std::ranges::any_of(path, IsEachStep)) return skip("a reference from inside an array or a map");
    if (!path.empty() && relationship.Find("from") != nullptr)
      throw relationship.Invalid("a property's relationship takes no from");
    Clause reference{.kind = Kind::kReference, .keyword = "references"};
    if (!path.empty()) reference.columns = {path};
    for (const Yaml& from : path.empty() ? Listed(relationship.At("from")) : std::span<const Yaml>()) {
      const std::optional<ValuePath> column = FindColumn(from, from.Text());
      if (!column) throw from.Invalid(from.Text() + " is a property of another object");
      reference.columns.push_back(*column);
    }
    for (const Yaml& to : Listed(relationship.At("to"))) {
      if (to.Text().find('#') != std::string::npos)
        return skip("the reference to another contract, " + to.Text());
      Target target = Resolve(to, to.Text());
      const std::string parent = target.object == &object_ ? contract_.object : target.table;
      if (!reference.parent.empty() && parent != reference.parent) throw to.Invalid("to names two objects");
      reference.parent = parent;
      reference.parent_columns.push_back(std::move(target.path));
    }
    if (reference.columns.empty() || reference.columns.size() != reference.parent_columns.size())
      throw relationship.Invalid("from and to must name the same number of properties");
    contract_.clauses.push_back(std::move(reference));
  }

  const Yaml& document_;
  const Yaml& object_;
  Contract& contract_;
  const ColumnFinder find_ = std::bind_front(&ObjectReader::FindColumn, this);
  std::vector<KeyPart> key_;
};

Contract ReadDocument(const Yaml& document, const ObjectChoice& choice) {
  if (document.TextAt("kind") != "DataContract" || document.Find("apiVersion") == nullptr) {
    throw document.Invalid(
        "it is not a contract of the Open Data Contract Standard",
        "one has kind: DataContract and an apiVersion; EXPORT CONTRACT writes one to start from");
  }
  const Yaml& api = document.At("apiVersion");
  if (!api.Text().starts_with("v3."))
    throw api.Invalid("apiVersion " + api.Text() + " is not supported", "use v3.0.0 or a later v3");
  Contract contract{document.At("id").Text(), document.TextAt("name"), document.At("version").Text(),
                    document.TextAt("status"), OwnerOf(document)};
  if (!VersionNumbers(contract.version))
    throw document.At("version").Invalid("version " + contract.version + " has no major number",
                                         "write it like 1.0.0");
  contract.has_loose_dates = api.Text().starts_with("v3.0");
  NoteUnknownKeys(document, kDocumentKeys, {}, contract);
  const Yaml none{.kind = Yaml::Kind::kMap};
  const Yaml* object = ChooseObject(document, choice);
  if (object != nullptr) {
    contract.object = object->At("name").Text();
    contract.physical_name = StoredName(*object);
  }
  ObjectReader(document, object != nullptr ? *object : none, contract).Read();
  std::set<std::string> texts;
  std::erase_if(contract.clauses, [&](const Clause& clause) {
    return !texts.insert(clause.Text(SIZE_MAX) + (clause.only_warns ? "?" : "")).second;
  });
  RequireFewRules(contract);
  return contract;
}

}  // namespace

Contract ReadContract(const std::string& yaml, const std::string& source, const ObjectChoice& choice) try {
  return ReadDocument(Yaml::Parse(yaml), choice);
} catch (const Error& error) {
  const ErrorText& text = error.Text();
  throw Error(error.Code(), {.what = "cannot read the contract: " + text.what,
                             .where = text.where.empty() ? source : source + ", " + text.where,
                             .next = text.next});
}

std::optional<Contract> StoredContract(const Properties& properties, const std::string& table) try {
  const auto yaml = properties.find(kContractKey);
  if (yaml == properties.end()) return std::nullopt;
  const auto object = properties.find(kContractObjectKey);
  return ReadContract(yaml->second, "the contract of " + table,
                      {.named = object != properties.end() ? object->second : ""});
} catch (const Error& error) {
  throw Error(ErrorCode::kCorrupt, {.what = error.Text().what,
                                    .where = error.Text().where,
                                    .next = "the table's owner can DROP CONTRACT, and set it again"});
}

}  // namespace lochan::governance
