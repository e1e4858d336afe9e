#include "commands/rows/change_query.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/rows/columns.h"
#include "engine/defaults.h"
#include "sql/parser.h"
#include "table/file_groups.h"

namespace lochan::commands {
namespace {

using engine::RowAction;
using sql::SqlText;

SqlText Dotted(const std::vector<std::string>& parts) {
  std::vector<SqlText> quoted;
  quoted.reserve(parts.size());
  for (const std::string& part : parts) quoted.emplace_back(sql::QuoteName(part));
  return Join(quoted, ".");
}

bool AssignsInside(const Field& field, const NewValues& values) {
  return std::ranges::any_of(field.type.children, [&](const Field& child) {
    return values.contains(child.id) || AssignsInside(child, values);
  });
}

std::optional<SqlText> GivenValue(const Field& column, const NewValues& values) {
  const auto given = values.find(column.id);
  if (given == values.end() || given->second.Empty()) return std::nullopt;
  return given->second;
}

// The engine would blame an aggregate on a column that the user never wrote.
engine::ApplyResult ApplyRowByRow(TableWrite& write, const SqlText& query) {
  try {
    return write.Apply(query);
  } catch (const Error& error) {
    if (!error.Text().what.starts_with(fmt::format("column \"{}\" must appear in", engine::kFileColumn)))
      throw;
    throw Error(ErrorCode::kInvalid, {.what = "an aggregate cannot give the value of one row",
                                      .next = "put it in a subquery, as in SET c = (SELECT sum(c) FROM t)"});
  }
}

}  // namespace

ChangeQuery::ChangeQuery(Context& context, TableWrite& write, const sql::Target& target)
    : context_(context), write_(write), alias_(target.alias) {
  const sql::Name folded = sql::EngineName(target.name);
  if (alias_.empty() && folded.parts != target.name.parts) alias_ = target.name.parts.back();
  const TableName name = context.resolver.Qualify(folded);
  name_ = {std::string(sql::kCatalogName), name.space, name.name};
  if (write.Target().veil) DrawVeil(*write.Target().veil);
}

void ChangeQuery::DrawVeil(const Veil& veil) {
  const OpenTable& table = write_.Target();
  if (veil.granted && veil.granted->empty()) throw veil.Refusal();
  std::vector<std::string> address = {engine::kFileColumn, engine::kPositionColumn};
  if (!write_.Lineage().empty()) address.push_back(write_.Lineage().front().name);
  veiled_ = context_.engine.Lend(
      veil.Over(engine::StoredRelation{table.label, table.snapshot}, *table.snapshot, address));
  if (alias_.empty()) alias_ = name_.back();
  for (const Field& column : write_.GetSchema().columns) {
    if (veil.Hides(column, *table.snapshot)) hidden_.push_back(&column);
  }
}

// As by SET *, which must not put what a mask shows in place of the true value.
SqlText ChangeQuery::IsWrittenBack(const Field& column, const SqlText& value) const {
  const OpenTable& table = write_.Target();
  const Field& stored = *table.snapshot->Definition().schema.FindField(column.id);
  if (value.Empty() || !table.veil->Masks(stored, *table.snapshot)) return "false";
  return "(" + engine::StoreAs(value, column) + " IS NOT DISTINCT FROM " +
         engine::StoreAs(TargetColumn(column.name), column) + ")";
}

// With no `values`, the row keeps nothing.
void ChangeQuery::AddKeptFlags(Items& items, const NewValues* values) const {
  for (const Field* column : hidden_) {
    if (values != nullptr && AssignsInside(*column, *values)) throw write_.Target().veil->Refusal();
    if (values == nullptr || !column->rules.generated_sql.empty()) {
      items.emplace_back("false");
    } else if (!values->contains(column->id)) {
      items.emplace_back("true");
    } else {
      items.push_back(IsWrittenBack(*column, values->at(column->id)));
    }
  }
}

SqlText ChangeQuery::WithHiddenValues(const SqlText& query) const {
  if (hidden_.empty()) return query;
  const std::vector<Field>& columns = write_.GetSchema().columns;
  const std::size_t count = DeleteItems(RowAction::kDelete).size();
  Items names;
  Items items;
  for (std::size_t i = 0; i < count; ++i) {
    names.emplace_back(fmt::format("c{}", i));
    if (i + hidden_.size() < count) items.push_back("changes." + names.back());
  }
  for (std::size_t i = 0; i < hidden_.size(); ++i) {
    const Field& column = *hidden_[i];
    const SqlText old = engine::StoreAs("stored." + sql::QuoteName(column.name), column);
    SqlText& item = items[kAddressItems + (&column - columns.data())];
    item = "CASE WHEN changes." + names[items.size() + i] + " THEN " +
           (IsComputed(column) ? Offer(old, column) : old) + " ELSE " + item + " END";
  }
  const OpenTable& table = write_.Target();
  return "SELECT " + Join(items, ", ") + " FROM (" + query + ") AS changes(" + Join(names, ", ") +
         ") LEFT JOIN " + context_.engine.Lend(engine::StoredRelation{table.label, table.snapshot}) +
         fmt::format(" AS stored ON changes.c1 = stored.{} AND changes.c2 = stored.{}", engine::kFileColumn,
                     engine::kPositionColumn);
}

SqlText ChangeQuery::Target() const {
  if (!veiled_.Empty()) return veiled_ + " AS " + sql::QuoteName(alias_);
  return alias_.empty() ? Dotted(name_) : Dotted(name_) + " AS " + sql::QuoteName(alias_);
}

SqlText ChangeQuery::TargetColumn(const std::string& name) const {
  return (alias_.empty() ? Dotted(name_) : sql::QuoteName(alias_)) + "." + sql::QuoteName(name);
}

const Field* ChangeQuery::FindAssigned(const sql::Name& name) const {
  const std::vector<std::string> own = alias_.empty() ? name_ : std::vector{alias_};
  const std::span<const std::string> parts(name.parts);
  for (std::size_t skipped = std::min(own.size(), parts.size() - 1);; --skipped) {
    const bool names_target =
        std::ranges::equal(parts.first(skipped), std::span(own).last(skipped), EqualsIgnoreCase);
    const Field* field =
        names_target ? FindPath(write_.GetSchema().columns, parts.subspan(skipped)) : nullptr;
    if (field != nullptr || skipped == 0) return field;
  }
}

NewValues ChangeQuery::Assign(const std::vector<sql::Assignment>& assignments) const {
  const Schema& schema = write_.GetSchema();
  NewValues values;
  for (const auto& [name, value] : assignments) {
    const Field* field = FindAssigned(name);
    if (field == nullptr) {
      throw Error(ErrorCode::kNotFound, {.what = fmt::format("{} has no column {}", write_.Target().label,
                                                             fmt::join(name.parts, ".")),
                                         .where = context_.resolver.Locate(name)});
    }
    const auto has_value = [&](const Field* outer) { return values.contains(outer->id); };
    if (std::ranges::any_of(schema.PathTo(field->id), has_value) || AssignsInside(*field, values)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("column {} is given two values", schema.DottedName(field->id)),
                   .where = context_.resolver.Locate(name)});
    }
    values[field->id] = value ? *value : (IsComputed(*field) ? "" : engine::DefaultValue(*field));
  }
  return values;
}

SqlText ChangeQuery::ValueOf(const Field& field, const SqlText& old, const NewValues& values) const {
  if (const auto given = values.find(field.id); given != values.end()) {
    return engine::StoreAs(given->second,
                           {.name = write_.GetSchema().DottedName(field.id), .type = field.type});
  }
  SqlText kept = engine::StoreAs(old, field);
  if (!AssignsInside(field, values)) return kept;
  Items parts;
  for (const Field& child : field.type.children) {
    const std::string name = sql::QuoteName(child.name);
    parts.push_back(name + " := " + ValueOf(child, "(" + kept + ")." + name, values));
  }
  return "struct_pack(" + Join(parts, ", ") + ")";
}

Items ChangeQuery::AddressItems(RowAction action) const {
  return {ActionItem(action), TargetColumn(engine::kFileColumn), TargetColumn(engine::kPositionColumn)};
}

Items ChangeQuery::InsertItems(const NewValues& values) const {
  Items items = {ActionItem(RowAction::kInsert), "NULL::BIGINT", "NULL::BIGINT"};
  for (const Field& column : write_.GetSchema().columns) {
    items.push_back(AssignsInside(column, values) && !IsComputed(column)
                        ? ValueOf(column, engine::DefaultValue(column), values)
                        : Offer(GivenValue(column, values), column));
  }
  if (!write_.Lineage().empty()) items.push_back(engine::StoreAs("NULL", write_.Lineage().front()));
  AddKeptFlags(items, nullptr);
  return items;
}

// An update that brings an earlier value of the ordering fields loses, as it would in a log.
SqlText ChangeQuery::UpdateAction(const Items& items) const {
  const Schema& schema = write_.GetSchema();
  const std::vector<FieldId> none;
  Items before;
  Items after;
  for (const FieldId id : write_.Groups() != nullptr ? write_.Groups()->Keys().ordering : none) {
    const Field& column = *schema.PathTo(id).front();
    before.push_back(FieldOf(TargetColumn(column.name), schema, id));
    after.push_back(FieldOf(items.at(kAddressItems + (&column - schema.columns.data())), schema, id));
  }
  if (before.empty()) return items.front();
  return "CASE WHEN " + IsEarlier(after, before) + " THEN NULL ELSE " + items.front() + " END";
}

Items ChangeQuery::UpdateItems(const NewValues& values) const {
  const Schema& old_schema = write_.Target().snapshot->Definition().schema;
  Items items = AddressItems(RowAction::kUpdate);
  for (const Field& column : write_.GetSchema().columns) {
    const bool is_new = old_schema.FindColumn(column.name) == nullptr;
    if (column.rules.identity && values.contains(column.id)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the identity column {} cannot be updated", DisplayName(column.name)),
                   .next = "list the other columns after SET"});
    }
    const SqlText old =
        is_new || std::ranges::count(hidden_, &column) > 0 ? "NULL" : TargetColumn(column.name);
    if (!IsComputed(column)) {
      items.push_back(ValueOf(column, old, values));
    } else if (column.rules.identity || AssignsInside(column, values)) {
      items.push_back(Offer(ValueOf(column, old, values), column));
    } else {
      items.push_back(Offer(GivenValue(column, values), column));
    }
  }
  items.front() = UpdateAction(items);
  if (!write_.Lineage().empty()) items.push_back(TargetColumn(write_.Lineage().front().name));
  AddKeptFlags(items, &values);
  return items;
}

Items ChangeQuery::DeleteItems(RowAction action) const {
  Items items = AddressItems(action);
  for (const Field& column : write_.GetSchema().columns)
    items.push_back(IsComputed(column) ? Offer(std::nullopt, column) : engine::StoreAs("NULL", column));
  if (!write_.Lineage().empty()) items.push_back(engine::StoreAs("NULL", write_.Lineage().front()));
  AddKeptFlags(items, nullptr);
  return items;
}

Items ChangeQuery::CountItems() const {
  Items items = DeleteItems(RowAction::kCountSource);
  items[1] = "count(*)";
  items[2] = "NULL::BIGINT";
  return items;
}

RowTally ChangeQuery::Apply(const SqlText& query, const std::vector<std::string>& key_columns) const {
  try {
    return Run(write_.StoredChanges(WithHiddenValues(query)), key_columns);
  } catch (const Error& error) {
    if (hidden_.empty() || error.Code() != ErrorCode::kViolation) throw;
    throw Error(ErrorCode::kViolation,
                {.what = fmt::format("a row would break a constraint of {}", write_.Target().label),
                 .next = "DESCRIBE EXTENDED lists them; the row is not shown, since some of it is hidden"});
  }
}

RowTally ChangeQuery::ApplyAsItIs(const SqlText& query, const std::vector<std::string>& key_columns) const {
  return Run(WithHiddenValues(query), key_columns);
}

RowTally ChangeQuery::Run(const SqlText& query, const std::vector<std::string>& key_columns) const {
  const engine::ApplyResult result = ApplyRowByRow(write_, query);
  if (result.changed_twice) RefuseChangedTwice(*result.changed_twice, key_columns);
  return result.counts;
}

void ChangeQuery::RefuseChangedTwice(engine::RowAddress row,
                                     const std::vector<std::string>& key_columns) const {
  const std::vector<Field>& columns = write_.Target().snapshot->Definition().schema.columns;
  std::vector<std::string> shown = ColumnNames(columns);
  std::erase_if(shown, [&](const std::string& name) {
    return std::ranges::none_of(key_columns,
                                [&](const std::string& key) { return EqualsIgnoreCase(key, name); });
  });
  if (shown.empty()) shown = ColumnNames(columns);

  Items items;
  for (const std::string& name : shown) items.push_back(TargetColumn(name));
  const engine::TextRow values = context_.engine
                                     .Fetch("SELECT " + Join(items, ", ") + " FROM " + Target() +
                                            fmt::format(" WHERE {} = {} AND {} = {}", engine::kFileColumn,
                                                        row.file, engine::kPositionColumn, row.position))
                                     .at(0);
  for (std::size_t i = 0; i < shown.size(); ++i)
    shown[i] = DisplayName(shown[i]) + " = " + values[i].value_or("NULL");
  throw Error(
      ErrorCode::kInvalid,
      {.what = fmt::format("multiple source rows would change the row of {} with {}", write_.Target().label,
                           fmt::join(shown, ", ")),
       .next =
           "remove the duplicates from the source, for example with QUALIFY row_number() OVER (...) = 1"});
}

std::int64_t ChangeQuery::DeleteWhere(const SqlText& ctes, const std::optional<SqlText>& joined,
                                      const SqlText& where) const {
  const SqlText rows = " FROM " + Target() + (joined ? ", " + *joined : "") + " WHERE (" + where + ")";
  const Predicate filter = context_.engine.FilterOf(With(ctes) + "SELECT 1" + rows).WithoutFormulas();
  if (const auto whole = write_.RemoveWholeFiles(filter)) return *whole;
  const SqlText addresses = Join(AddressItems(RowAction::kDeleteAgain), ", ");
  return Run(With(ctes) + "SELECT " + addresses + rows, {}).deleted;
}

SqlText ActionItem(RowAction action) { return fmt::format("{}::TINYINT", fmt::underlying(action)); }

SqlText FieldOf(const SqlText& column, const Schema& schema, FieldId id) {
  SqlText value = "(" + column + ")";
  const std::vector<const Field*> path = schema.PathTo(id);
  for (std::size_t i = 1; i < path.size(); ++i) value += "." + sql::QuoteName(path[i]->name);
  return value;
}

SqlText IsEarlier(const Items& values, const Items& others) {
  SqlText test = "false";
  for (std::size_t i = values.size(); i-- > 0;) {
    test =
        "(" + values[i] + " < " + others[i] + " OR " + values[i] + " = " + others[i] + " AND " + test + ")";
  }
  return test;
}

SqlText With(const SqlText& ctes) { return ctes.Empty() ? ctes : "WITH " + ctes + " "; }

}  // namespace lochan::commands
