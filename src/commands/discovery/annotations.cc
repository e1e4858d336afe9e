// The statements that set and show tags, and a schema's comment and properties.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/overloaded.h"
#include "base/text.h"
#include "commands/access/access.h"
#include "commands/discovery/discovery.h"
#include "commands/discovery/inventory.h"
#include "commands/listing.h"
#include "commands/rows/columns.h"
#include "sql/discovery_statement.h"
#include "sql/parser.h"
#include "storage/location.h"

namespace lochan::commands {
namespace {

using governance::Tag;
using governance::Tags;

// The columns of Iceberg's JDBC catalog hold no longer properties of a schema.
constexpr std::size_t kMaxKeyBytes = 255;
constexpr std::size_t kMaxValueBytes = 1000;
constexpr std::int64_t kMaxTagsOnOne = 50;

void CheckLengths(const Properties& pairs, std::string_view noun) {
  for (const auto& [key, value] : pairs) {
    if (key.empty()) throw Error(ErrorCode::kInvalid, {.what = fmt::format("a {} needs a name", noun)});
    if (key.size() <= kMaxKeyBytes && value.size() <= kMaxValueBytes) continue;
    throw Error(ErrorCode::kLimit,
                {.what = fmt::format("the name of a {} may have {} bytes, and its value {}", noun,
                                     kMaxKeyBytes, kMaxValueBytes)});
  }
}

// A schema, or a table or view with its profile as it is now.
class Tagged {
 public:
  Tagged(Context& context, const sql::Securable& words, Privilege privilege)
      : context_(context), secured_(Resolve(context, words, privilege)) {}

  const Secured& GetSecured() const { return secured_; }

  // Opens the table.
  TableContents Contents(const sql::Name& name) {
    const Resolved resolved = context_.resolver.Resolve(name, Privilege::kDescribe);
    const auto* table = std::get_if<OpenTable>(&resolved);
    card_ = table != nullptr ? PackProfile(*table->table, *table->snapshot)
                             : PackProfile("", std::get<OpenView>(resolved).definition);
    profile_ = Profile::Unpack(card_);
    profile_.uuid = secured_.securable.key;
    const std::string tags = context_.catalog.GetLedger()
                                 .Cards()
                                 .Find(governance::kTagDrawer, governance::TagKey(secured_.securable))
                                 .value_or("");
    const ProfiledEntry profiled{secured_.subject.value().entry, secured_.name, profile_, no_fault_};
    return TableItem{profiled, context_.gate.Own(), tags}.Contents();
  }

  const TaggedColumn& RequireColumn(const TableContents& contents, const sql::Name& name) const {
    for (const TaggedColumn& column : contents.columns) {
      if (name.parts.size() == 1 && EqualsIgnoreCase(column.name, name.parts[0])) return column;
    }
    throw Error(
        ErrorCode::kNotFound,
        {.what = fmt::format("{} has no column {}", secured_.name, fmt::join(name.parts, ".")),
         .where = context_.resolver.Locate(name),
         .next = name.parts.size() > 1 ? "only a whole column has tags" : "DESCRIBE lists its columns"});
  }

  // After Contents. 0 for a tag of the whole, and -1 for one whose column is gone.
  std::int64_t PositionOf(const Tag& tag) const {
    if (!tag.column) return 0;
    const std::vector<ColumnProfile> columns = profile_.Columns();
    const ColumnProfile* column = profile_.FindHeir(*tag.column, columns);
    return column != nullptr ? column->position : -1;
  }

 private:
  static Secured Resolve(Context& context, const sql::Securable& words, Privilege privilege) {
    const bool is_table = words.kind == sql::Securable::Kind::kTable;
    if (is_table &&
        (context.resolver.IsTemporaryView(words.name) || context.resolver.PathFormat(words.name) ||
         context.catalog.IsAttached(context.resolver.Qualify(words.name)))) {
      throw Error(ErrorCode::kUnsupported,
                  {.what = "only the tables and views of the lake's own catalog have tags",
                   .where = context.resolver.Locate(words.name)});
    }
    return ResolveSecured(context, words, privilege);
  }

  Context& context_;
  const Secured secured_;
  const std::string no_fault_;
  std::string card_;
  Profile profile_;
};

void ChangeTags(Context& context, const sql::ChangeTags& change) {
  CheckLengths(change.set, "tag");
  Tagged tagged(context, change.on, Privilege::kOwn);
  const Secured& on = tagged.GetSecured();
  std::string label = on.kind + ' ' + on.name;
  std::optional<governance::ColumnKey> key;
  std::int64_t position = 0;
  if (change.column) {
    const TableContents contents = tagged.Contents(change.on.name);
    const TaggedColumn& column = tagged.RequireColumn(contents, *change.column);
    key = column.Key();
    position = column.position;
    label = fmt::format("column {}.{}", on.name, DisplayName(column.name));
  }
  std::int64_t removed = 0;
  governance::EditTags(context.catalog.GetLedger().Cards(), on.securable, [&](Tags& tags) {
    const auto is_here = [&](const Tag& tag) {
      return key ? tagged.PositionOf(tag) == position : !tag.column;
    };
    removed = static_cast<std::int64_t>(std::erase_if(tags, [&](const Tag& tag) {
      return (change.set.contains(tag.name) || std::ranges::count(change.unset, tag.name) > 0) &&
             is_here(tag);
    }));
    for (const auto& [name, value] : change.set) tags.push_back({name, value, key});
    if (std::ssize(tags) > kMaxTagsOnOne && std::ranges::count_if(tags, is_here) > kMaxTagsOnOne)
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("{} may have at most {} tags", label, kMaxTagsOnOne)});
  });
  context.sink.Outcome(change.set.empty()
                           ? fmt::format("removed {} from {}", Counted(removed, "tag"), label)
                           : fmt::format("set {} on {}", Counted(std::ssize(change.set), "tag"), label));
}

// The catalog and the REST server keep these among a schema's properties.
bool IsKeptForUs(const std::string& key) { return key == "exists" || key.starts_with("lochan."); }

void AlterSchema(Context& context, const sql::AlterSchema& alter) {
  CheckLengths(alter.set, "schema's property");
  const Secured schema =
      ResolveSecured(context, {sql::Securable::Kind::kSchema, alter.space}, Privilege::kOwn);
  context.gate.NoteObject(schema.name);
  std::vector<std::string> keys = alter.unset;
  Properties set = alter.set;
  for (auto& [key, value] : set) {
    keys.push_back(key);
    if (key != "location") continue;
    context.gate.Own().RequireFiles(governance::Right::kWriteFiles, value);
    value = NormalizeLocation(value);
  }
  if (const auto own = std::ranges::find_if(keys, IsKeptForUs); own != keys.end())
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("the property {} is the catalog's own", *own)});
  context.catalog.AlterNamespace(schema.securable.key, [&](Properties& properties) {
    for (const std::string& key : keys) properties.erase(key);
    properties.insert(set.begin(), set.end());
  });
  context.sink.Outcome("altered schema " + schema.name);
}

}  // namespace

void Run(Context& context, const sql::DiscoveryStatement& statement) {
  std::visit(Overloaded{[&](const sql::ChangeTags& change) { ChangeTags(context, change); },
                        [&](const sql::AlterSchema& alter) { AlterSchema(context, alter); }},
             statement.kind);
}

engine::ListedRelation ListTags(Context& context, const sql::Show& show) {
  using enum TypeKind;
  Tagged tagged(context, show.on.value(), Privilege::kDescribe);
  std::vector<Row> rows;
  const auto add = [&](std::string_view column, const Tags& tags) {
    for (const Tag& tag : tags)
      rows.push_back({NullIfEmpty(std::string(column)), Cell{tag.name}, Cell{tag.value}});
  };
  if (!tagged.GetSecured().subject) {
    add("", governance::TagsOf(context.catalog.GetLedger().Cards(), tagged.GetSecured().securable));
  } else if (const TableContents contents = tagged.Contents(show.on->name); show.name.parts.empty()) {
    add("", contents.tags);
    for (const TaggedColumn& column : contents.columns) add(column.name, column.tags);
  } else {
    const TaggedColumn& column = tagged.RequireColumn(contents, show.name);
    add(column.name, column.tags);
  }
  return Listing({Column("column_name", kString), Column("name", kString), Column("value", kString)},
                 std::move(rows));
}

engine::ListedRelation DescribeSchema(Context& context, const sql::Name& name) {
  const std::string space = context.resolver.ResolveNamespace(name);
  const governance::Securable schema = governance::SchemaNamed(space);
  Properties properties = context.catalog.NamespaceProperties(space);
  std::vector<Row> rows;
  const auto add = [&](const std::string& fact, const std::string& value) {
    if (!value.empty()) rows.push_back({Cell{fact}, Cell{value}});
  };
  add("Catalog Name", std::string(sql::kCatalogName));
  add("Namespace Name", space);
  add("Comment", std::exchange(properties["comment"], ""));
  add("Location", std::exchange(properties["location"], ""));
  add("Owner", OwnerOf(context.gate.Own().Rules(), schema));
  std::vector<std::string> pairs;
  for (const auto& [key, value] : properties) {
    if (!IsKeptForUs(key) && key != "comment" && key != "location") pairs.push_back(key + '=' + value);
  }
  if (!pairs.empty()) add("Properties", fmt::format("[{}]", fmt::join(pairs, ",")));
  return Listing({Column("name", TypeKind::kString), Column("value", TypeKind::kString)}, std::move(rows));
}

void FollowDefinition(Context& context, const OpenTable& table, const Change& change) {
  if (!change.definition || !table.name || table.label != table.name->ToString()) return;
  const TableDefinition& before = table.snapshot->Definition();
  const bool is_new = change.operation == Operation::kCreate;
  try {
    // Each insert into a table with an identity column has a definition.
    if (!is_new && PackWords(before.comment, before.schema.columns) ==
                       PackWords(change.definition->comment, change.definition->schema.columns))
      return;
    const bool is_attached = context.catalog.IsAttached(*table.name);
    if (!is_new || is_attached) NoteRedefined(context.catalog, *table.name, *table.table);
    Cabinet& cabinet = context.catalog.GetLedger().Cards();
    const std::string& uuid = table.table->Uuid();
    if (is_new || is_attached || governance::TagsOf(cabinet, governance::TableWith(uuid)).empty()) return;
    governance::FollowTags(
        cabinet, uuid, *table.snapshot, *table.table->Latest(),
        change.operation == Operation::kReplace || change.operation == Operation::kRestore);
  } catch (const Error& error) {
    context.sink.Warning(fmt::format("{} was changed, but its tags may not have followed: {}", table.label,
                                     error.Text().what));
  }
}

}  // namespace lochan::commands
