// information_schema, with the SQL standard's names and some of Databricks', and system.tables and its kin.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"
#include "commands/discovery/discovery.h"
#include "commands/discovery/inventory.h"
#include "commands/system_logs.h"
#include "sql/parser.h"
#include "table/listing_parts.h"

namespace lochan::commands {
namespace {

using engine::ListedRelation;
using enum TypeKind;

// NULL if it is empty.
Cell TextCell(std::string_view text) { return NullIfEmpty(std::string(text)); }
Cell YesOrNo(bool is_so) { return TextCell(is_so ? "YES" : "NO"); }
Cell CatalogCell() { return TextCell(sql::kCatalogName); }

Cell TagsCell(const governance::Tags& tags) {
  Properties by_name;
  for (const governance::Tag& tag : tags) by_name.emplace(tag.name, tag.value);
  return MapCell(by_name);
}

std::vector<Field> TextColumns(std::initializer_list<const char*> names,
                               const std::vector<Field>& more = {}) {
  std::vector<Field> columns;
  for (const char* name : names) columns.push_back(Column(name, kString));
  columns.insert(columns.end(), more.begin(), more.end());
  return columns;
}

ListedRelation ForEachSchema(const Inventory& inventory, std::vector<Field> columns,
                             const std::function<void(const SchemaItem&, const RowVisitor&)>& show) {
  return {std::move(columns), [=](const RowVisitor& visit) {
            inventory.Visit(Freshness::kQuick, nullptr,
                            [&](const SchemaItem& schema) { show(schema, visit); });
          }};
}

bool MayBeWanted(const WantedTexts& wanted, const TableName& table) {
  return std::ranges::all_of(wanted, [&](const auto& filter) {
    const auto& [column, texts] = filter;
    if (column == "schema_name" || column == "table_schema") return texts.contains(table.space);
    if (column == "table_name") return texts.contains(table.name);
    if (column != "name") return true;
    // That of a column starts with its table's.
    const std::string label = table.ToString();
    const auto next = texts.lower_bound(label);
    return next != texts.end() && next->starts_with(label);
  });
}

// For system.tables, whose first columns come from the catalog alone, and whose last are measures.
Freshness NeededFor(const std::vector<bool>& wanted) {
  constexpr std::ptrdiff_t kNameCount = 4;
  constexpr std::ptrdiff_t kMeasureCount = 5;
  const auto wants_from = [&](auto first) { return std::find(first, wanted.end(), true) != wanted.end(); };
  if (wanted.empty() || wants_from(wanted.end() - kMeasureCount)) return Freshness::kMeasured;
  return wants_from(wanted.begin() + kNameCount) ? Freshness::kExact : Freshness::kNames;
}

// `needed_for` is given RowVisitor::wanted.
ListedRelation ForEachTable(const Inventory& inventory, std::vector<Field> columns,
                            const std::function<void(const TableItem&, const RowVisitor&)>& show,
                            Freshness (*needed_for)(const std::vector<bool>&) = nullptr) {
  const auto produce = [=](const RowVisitor& visit) {
    inventory.Narrowed([&](const TableName& table) { return MayBeWanted(visit.texts, table); })
        .Visit(
            needed_for != nullptr ? needed_for(visit.wanted) : Freshness::kExact,
            [&](const TableItem& table) { show(table, visit); }, nullptr);
  };
  return {std::move(columns), produce};
}

ListedRelation ForEachColumn(
    const Inventory& inventory, std::vector<Field> columns,
    const std::function<void(const TableItem&, const TaggedColumn&, const RowVisitor&)>& show) {
  return ForEachTable(inventory, std::move(columns), [=](const TableItem& table, const RowVisitor& visit) {
    const TableContents contents = table.Contents();
    for (const TaggedColumn& column : contents.columns) show(table, column, visit);
  });
}

// What the standard says of a type besides its name.
struct TypeDigits {
  std::optional<std::int64_t> precision = {};
  std::optional<std::int64_t> radix = {};
  std::optional<std::int64_t> scale = {};
  std::optional<std::int64_t> of_seconds = {};
};

TypeDigits DigitsOf(std::string_view type) {
  constexpr auto kBits = std::to_array<std::pair<std::string_view, int>>(
      {{"TINYINT", 8}, {"SMALLINT", 16}, {"INT", 32}, {"BIGINT", 64}});
  for (const auto& [name, bits] : kBits) {
    if (type == name) return {bits, 2, 0};
  }
  if (type == "FLOAT" || type == "DOUBLE") return {type == "FLOAT" ? 24 : 53, 2};
  if (type == "DATE") return {.of_seconds = 0};
  if (type.starts_with("TIME")) return {.of_seconds = type.ends_with("_NS") ? 9 : 6};
  if (!type.starts_with("DECIMAL(")) return {};
  const std::string_view digits = type.substr(0, type.size() - 1).substr(type.find('(') + 1);
  const std::size_t comma = digits.find(',');
  return {ParseInteger(digits.substr(0, comma)), 10, ParseInteger(digits.substr(comma + 1))};
}

ListedRelation StandardSchemata(const Inventory& inventory) {
  return ForEachSchema(
      inventory,
      TextColumns({"catalog_name", "schema_name", "schema_owner", "default_character_set_catalog",
                   "default_character_set_schema", "default_character_set_name", "sql_path", "comment"}),
      [](const SchemaItem& schema, const RowVisitor& visit) {
        visit({CatalogCell(), Cell{schema.name}, Cell{schema.owner}, Cell{}, Cell{}, TextCell("UTF8"), Cell{},
               TextCell(schema.Comment())});
      });
}

ListedRelation StandardTables(const Inventory& inventory) {
  return ForEachTable(
      inventory,
      TextColumns({"table_catalog", "table_schema", "table_name", "table_type", "is_insertable_into",
                   "table_owner", "comment", "data_source_format", "storage_path"}),
      [](const TableItem& table, const RowVisitor& visit) {
        const bool is_view = table.entry.IsView();
        visit({CatalogCell(), Cell{table.entry.name.space}, Cell{table.entry.name.name},
               TextCell(is_view ? "VIEW" : "BASE TABLE"), YesOrNo(!is_view), Cell{table.Owner()},
               TextCell(table.profile.Comment()), TextCell(is_view ? "" : ToUpper(table.Type())),
               TextCell(table.profile.location)});
      });
}

ListedRelation StandardViews(const Inventory& inventory) {
  return ForEachTable(
      inventory,
      TextColumns({"table_catalog", "table_schema", "table_name", "view_definition", "check_option",
                   "is_updatable", "is_insertable_into"}),
      [](const TableItem& view, const RowVisitor& visit) {
        if (!view.entry.IsView()) return;
        visit({CatalogCell(), Cell{view.entry.name.space}, Cell{view.entry.name.name},
               TextCell(view.profile.query), TextCell("NONE"), YesOrNo(false), YesOrNo(false)});
      });
}

ListedRelation StandardColumns(const Inventory& inventory) {
  return ForEachColumn(
      inventory,
      TextColumns({"table_catalog", "table_schema", "table_name", "column_name"},
                  {Column("ordinal_position", kInt), Column("column_default", kString),
                   Column("is_nullable", kString), Column("data_type", kString),
                   Column("character_maximum_length", kInt), Column("character_octet_length", kInt),
                   Column("numeric_precision", kInt), Column("numeric_precision_radix", kInt),
                   Column("numeric_scale", kInt), Column("datetime_precision", kInt),
                   Column("full_data_type", kString), Column("comment", kString)}),
      [](const TableItem& table, const TaggedColumn& column, const RowVisitor& visit) {
        const TypeDigits digits = DigitsOf(column.type);
        visit({CatalogCell(), Cell{table.entry.name.space}, Cell{table.entry.name.name},
               TextCell(column.name), Cell{column.position}, TextCell(column.default_sql),
               YesOrNo(!column.is_required), TextCell(column.type), Cell{}, Cell{}, CellOf(digits.precision),
               CellOf(digits.radix), CellOf(digits.scale), CellOf(digits.of_seconds), TextCell(column.type),
               TextCell(column.comment)});
      });
}

// A row for each tag, after the cells that say what has it.
void ShowTagRows(Row row, const governance::Tags& tags, const RowVisitor& visit) {
  const std::size_t width = row.size();
  for (const governance::Tag& tag : tags) {
    row.resize(width);
    row.insert(row.end(), {Cell{tag.name}, Cell{tag.value}});
    visit(row);
  }
}

ListedRelation SchemaTags(const Inventory& inventory) {
  return ForEachSchema(inventory, TextColumns({"catalog_name", "schema_name", "tag_name", "tag_value"}),
                       [](const SchemaItem& schema, const RowVisitor& visit) {
                         ShowTagRows({CatalogCell(), Cell{schema.name}}, schema.tags, visit);
                       });
}

ListedRelation TableTags(const Inventory& inventory) {
  return ForEachTable(
      inventory, TextColumns({"catalog_name", "schema_name", "table_name", "tag_name", "tag_value"}),
      [](const TableItem& table, const RowVisitor& visit) {
        ShowTagRows({CatalogCell(), Cell{table.entry.name.space}, Cell{table.entry.name.name}},
                    table.Contents().tags, visit);
      });
}

ListedRelation ColumnTags(const Inventory& inventory) {
  return ForEachColumn(
      inventory,
      TextColumns({"catalog_name", "schema_name", "table_name", "column_name", "tag_name", "tag_value"}),
      [](const TableItem& table, const TaggedColumn& column, const RowVisitor& visit) {
        ShowTagRows(
            {CatalogCell(), Cell{table.entry.name.space}, Cell{table.entry.name.name}, TextCell(column.name)},
            column.tags, visit);
      });
}

ListedRelation SystemSchemas(const Inventory& inventory) {
  return ForEachSchema(
      inventory, TextColumns({"name", "owner", "comment"}, {MapColumn("tags", kString, kString)}),
      [](const SchemaItem& schema, const RowVisitor& visit) {
        visit({Cell{schema.name}, Cell{schema.owner}, TextCell(schema.Comment()), TagsCell(schema.tags)});
      });
}

ListedRelation SystemTables(const Inventory& inventory) {
  const auto show = [](const TableItem& table, const RowVisitor& visit) {
    const Measures measures = table.ShownMeasures();
    // It may name files.
    const bool tells_fault = table.fault.empty() || table.user.Owns(table.AsSubject());
    visit({Cell{table.label}, Cell{table.entry.name.space}, Cell{table.entry.name.name}, Cell{table.Type()},
           Cell{table.Owner()}, TextCell(table.profile.Comment()), TextCell(table.profile.location),
           TagsCell(table.Contents().tags), CellOf(measures.rows), CellOf(measures.bytes),
           CellOf(measures.files), measures.updated_ms ? InstantCell(*measures.updated_ms) : Cell{},
           TextCell(tells_fault ? table.fault : "it cannot be read")});
  };
  return ForEachTable(
      inventory,
      TextColumns(
          {"name", "schema_name", "table_name", "type", "owner", "comment", "location"},
          {MapColumn("tags", kString, kString), Column("row_count", kLong), Column("size_bytes", kLong),
           Column("file_count", kLong), Column("updated_at", kTimestampTz), Column("error", kString)}),
      show, NeededFor);
}

ListedRelation SystemColumns(const Inventory& inventory) {
  return ForEachColumn(inventory,
                       TextColumns({"name", "schema_name", "table_name", "column_name", "type", "comment"},
                                   {Column("position", kInt), Column("nullable", kBoolean),
                                    MapColumn("tags", kString, kString)}),
                       [](const TableItem& table, const TaggedColumn& column, const RowVisitor& visit) {
                         visit({Cell{table.label + '.' + DisplayName(column.name)},
                                Cell{table.entry.name.space}, Cell{table.entry.name.name},
                                TextCell(column.name), TextCell(column.type), TextCell(column.comment),
                                Cell{column.position}, Cell{!column.is_required}, TagsCell(column.tags)});
                       });
}

ListedRelation SystemTags(const Inventory& inventory) {
  return {TextColumns({"schema_name", "table_name", "column_name", "name", "value"}),
          [=](const RowVisitor& visit) {
            const auto show_table = [&](const TableItem& table) {
              const auto& [space, name] = table.entry.name;
              const TableContents contents = table.Contents();
              ShowTagRows({Cell{space}, Cell{name}, Cell{}}, contents.tags, visit);
              for (const TaggedColumn& column : contents.columns)
                ShowTagRows({Cell{space}, Cell{name}, TextCell(column.name)}, column.tags, visit);
            };
            inventory.Visit(Freshness::kExact, show_table, [&](const SchemaItem& schema) {
              ShowTagRows({Cell{schema.name}, Cell{}, Cell{}}, schema.tags, visit);
            });
          }};
}

constexpr auto kCatalogTables =
    std::to_array<std::pair<std::string_view, ListedRelation (*)(const Inventory&)>>({
        {"information_schema.schemata", StandardSchemata},
        {"information_schema.tables", StandardTables},
        {"information_schema.views", StandardViews},
        {"information_schema.columns", StandardColumns},
        {"information_schema.schema_tags", SchemaTags},
        {"information_schema.table_tags", TableTags},
        {"information_schema.column_tags", ColumnTags},
        {"system.schemas", SystemSchemas},
        {"system.tables", SystemTables},
        {"system.columns", SystemColumns},
        {"system.tags", SystemTags},
    });

bool IsStandardSchema(const std::string& space) {
  return EqualsIgnoreCase(space, "information_schema") ||
         EqualsIgnoreCase(space, "system.information_schema");
}

}  // namespace

std::vector<std::string> StandardTablesIn(const std::string& space) {
  std::vector<std::string> names;
  for (const auto& [label, list] : kCatalogTables) {
    if (IsStandardSchema(space) && label.starts_with("information_schema."))
      names.emplace_back(label.substr(label.find('.') + 1));
  }
  return names;
}

std::vector<std::string> SystemTablesIn(const std::string& space) {
  if (!EqualsIgnoreCase(space, "system")) return {};
  std::vector<std::string> names(kSystemLogs.begin(), kSystemLogs.end());
  for (const auto& [label, list] : kCatalogTables) {
    if (label.starts_with("system.")) names.emplace_back(label.substr(label.find('.') + 1));
  }
  std::ranges::sort(names);
  return names;
}

std::optional<ListedRelation> FindCatalogTable(Resolver& resolver, const std::string& space,
                                               const std::string& name) {
  const bool is_standard = IsStandardSchema(space);
  const std::string wanted = ToLower((is_standard ? "information_schema" : space) + '.' + name);
  for (const auto& [label, list] : kCatalogTables) {
    if (label != wanted) continue;
    // A schema of the user's may be called system.
    if (!is_standard && resolver.FindEntry({{space, name}}, Privilege::kDescribe)) return std::nullopt;
    resolver.GetGate().NoteObject(wanted);
    return list(Inventory(resolver));
  }
  if (!is_standard) return std::nullopt;
  throw Error(ErrorCode::kUnsupported,
              {.what = "information_schema has no table " + DisplayName(name),
               .next = fmt::format("it has {}", fmt::join(StandardTablesIn(space), ", "))});
}

}  // namespace lochan::commands
