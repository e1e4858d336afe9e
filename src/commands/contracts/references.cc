#include "commands/contracts/references.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/contracts/inspection.h"
#include "commands/contracts/links.h"
#include "governance/contracts/fit.h"
#include "table/contract_keys.h"

namespace lochan::commands::contracts {
namespace {

using governance::FieldAt;

bool HasColumns(const Schema& schema, const std::vector<ValuePath>& key) {
  return std::ranges::all_of(key, [&](const ValuePath& path) { return FieldAt(schema, path) != nullptr; });
}

// Whether the parent has the columns, and holds their values as the child does.
bool AreComparable(const Clause& reference, const Schema& child, const Schema& parent) {
  const auto are_alike = [&](const ValuePath& from, const ValuePath& to) {
    const Type& one = FieldAt(child, from)->type;
    const Type& other = FieldAt(parent, to)->type;
    return (one.IsInteger() && other.IsInteger()) || (one.kind == other.kind && one.scale == other.scale);
  };
  return HasColumns(parent, reference.parent_columns) &&
         std::ranges::equal(reference.columns, reference.parent_columns, are_alike);
}

constexpr const char* kNotComparable = ", which must be there, with the same type";

bool IsReference(const Clause& clause) { return clause.kind == Clause::Kind::kReference; }

// All the rows of such a table arrive, so its own check covers them.
std::set<std::string> Unborn(std::span<const Prospect> prospects) {
  std::set<std::string> uuids;
  for (const Prospect& prospect : prospects) {
    if (prospect.change && prospect.change->operation == Operation::kCreate)
      uuids.insert(prospect.table.table->Uuid());
  }
  return uuids;
}

}  // namespace

std::string ParentOf(const Clause& reference, const Properties& contract, const Table& child) {
  const auto parent = contract.find(ContractParentKey(reference.parent));
  return parent != contract.end() ? parent->second : child.Uuid();
}

std::string ShownLabel(Context& context, const OpenTable& table) {
  if (context.gate.Own().IsAdmin() || !table.name) return table.label;
  const std::optional<Subject> subject = context.catalog.Examine(*table.name);
  return !subject || context.gate.Own().Sees(*subject) ? table.label : "another table";
}

void RequireKeyColumnsKept(Catalog& catalog, const Subject& parent, const Schema& before,
                           const Schema& after) {
  const auto is_same = [&](const ValuePath& path) {
    return FieldAt(before, path)->id == FieldAt(after, path)->id;
  };
  std::vector<Subject> children = FindChildren(catalog, parent.uuid);
  children.push_back(parent);
  for (const Subject& child : children) {
    const std::shared_ptr<Table> table = catalog.OpenTable(child.entry);
    const TableDefinition theirs = table->Latest()->Definition();
    const std::optional<Contract> contract =
        governance::StoredContract(theirs.properties, "a table that refers to it");
    if (!contract) continue;
    for (const Clause& clause : contract->clauses) {
      if (!IsReference(clause) || ParentOf(clause, theirs.properties, *table) != parent.uuid) continue;
      // Another engine has broken it already.
      if (!HasColumns(theirs.schema, clause.columns) || !AreComparable(clause, theirs.schema, before))
        continue;
      if (AreComparable(clause, theirs.schema, after) && std::ranges::all_of(clause.parent_columns, is_same))
        continue;
      throw Error(ErrorCode::kViolation, {.what = fmt::format("a contract refers to a key of {}{}",
                                                              parent.entry.name.ToString(), kNotComparable),
                                          .next = "first take the reference out of that contract"});
    }
  }
}

const Prospect* ReferenceCheck::FindOwn(const std::string& uuid, const Prospect& asker) {
  // What is written to a branch is not there for other tables.
  const auto is_it = [&](const Prospect& own) {
    const bool is_main = !own.table.name || own.table.label == own.table.name->ToString();
    return own.table.table->Uuid() == uuid &&
           (&own == &asker || (is_main && !context_.resolver.IsAuditing()));
  };
  const auto own = std::ranges::find_if(prospects_, is_it);
  if (own == prospects_.end()) return nullptr;
  reads_[&*own].emplace_back();
  return &*own;
}

const Prospect& ReferenceCheck::Consult(const OpenTable& table) {
  return others_.try_emplace(table.table->Uuid(), Prospect::Showing(table, table.snapshot)).first->second;
}

const Prospect& ReferenceCheck::Parent(const Prospect& child, const Clause& reference) {
  const std::string uuid = ParentOf(reference, child.contract, *child.table.table);
  if (uuid != child.table.table->Uuid()) turns_.insert(uuid);
  if (const Prospect* own = FindOwn(uuid, child)) return *own;
  if (const auto parent = OpenParent(context_, uuid, child.table.table->Uuid())) return Consult(*parent);
  throw Error(ErrorCode::kViolation,
              {.what = fmt::format(
                   "the contract of {} refers to {}, and this catalog does not have the table that it meant",
                   child.table.label, reference.parent),
               .next = "the owner can SET CONTRACT again, or DROP CONTRACT"});
}

void ReferenceCheck::CheckFrom(const Prospect& child, const Contract& contract) {
  const Schema& schema = child.GetSchema();
  if (std::ranges::none_of(contract.clauses, IsReference)) return;
  const Rows arriving = child.Arriving();
  if (!arriving && schema == child.table.snapshot->Definition().schema) return;
  breaches_.Under(Heading(contract, child.table));
  for (const Clause& clause : contract.clauses) {
    if (!IsReference(clause)) continue;
    const Prospect& parent = Parent(child, clause);
    if (!AreComparable(clause, schema, parent.GetSchema())) {
      breaches_.Add(clause.Text() + kNotComparable);
      continue;
    }
    if (!arriving) continue;
    const std::string rows = LendRows(context_, child.table, arriving);
    const KeyRange range(context_, KeysIn(rows, schema, clause.columns), clause.columns.size());
    if (range.IsEmpty()) continue;
    const std::string parents = KeysIn(LendRows(context_, parent.table, parent.after,
                                                range.FilterOn(parent.GetSchema(), clause.parent_columns)),
                                       parent.GetSchema(), clause.parent_columns);
    breaches_.AddRows(
        clause.Text(), clause,
        {schema,
         fmt::format("SELECT t.* FROM {} AS t ANTI JOIN ({}) AS parent ON {} WHERE {}", rows, parents,
                     HasKey("t", schema, clause.columns, "parent"), HasWholeKey("t", schema, clause.columns)),
         child.HasOnlyOwnRows() || ReadsAllOf(context_, child.table)});
  }
}

void ReferenceCheck::CheckTo(const Prospect& parent) {
  if (!parent.MayLoseRows() && parent.GetSchema() == parent.table.snapshot->Definition().schema) return;
  const std::string& uuid = parent.table.table->Uuid();
  std::vector<const Prospect*> children = {&parent};
  child_counts_[uuid] = CountChildren(context_, uuid);
  for (const OpenTable& child : OpenChildren(context_, uuid, Unborn(prospects_))) {
    turns_.insert(uuid);
    const Prospect* own = FindOwn(child.table->Uuid(), parent);
    children.push_back(own != nullptr ? own : &Consult(child));
  }
  Rows leaving;
  for (const Prospect* child : children) {
    const std::string label = ShownLabel(context_, child->table);
    const std::optional<Contract> contract = governance::StoredContract(child->contract, label);
    if (!contract) continue;
    breaches_.Under(label == child->table.label ? Heading(*contract, child->table)
                                                : "the contract of " + label);
    for (const Clause& clause : contract->clauses) {
      if (!IsReference(clause) || ParentOf(clause, child->contract, *child->table.table) != uuid) continue;
      if (!leaving) leaving = parent.Leaving();
      if (child == &parent) reads_[child].emplace_back();
      CheckTo(parent, leaving, *child, clause);
    }
  }
}

void ReferenceCheck::CheckTo(const Prospect& parent, const Rows& leaving, const Prospect& child,
                             const Clause& reference) {
  const Schema& before = parent.table.snapshot->Definition().schema;
  const Schema& after = parent.GetSchema();
  const Schema& theirs = child.GetSchema();
  const std::vector<ValuePath>& key = reference.parent_columns;
  // Another engine has broken it already, or it comes with this commit and has had all its rows checked.
  if (!HasColumns(theirs, reference.columns) || !AreComparable(reference, theirs, before)) return;
  const std::string text = ShownLabel(context_, child.table) == child.table.label
                               ? reference.Text()
                               : "a reference to " + parent.table.label;
  if (!AreComparable(reference, theirs, after)) return breaches_.Add(text + kNotComparable);
  if (!leaving) return;
  const std::string rows = LendRows(context_, parent.table, leaving);
  const KeyRange range(context_, KeysIn(rows, before, key), key.size());
  if (range.IsEmpty()) return;
  const Predicate filter = range.FilterOn(after, key);
  reads_[&parent].push_back(filter);
  const std::string staying = KeysIn(LendRows(context_, parent.table, parent.after, filter), after, key);
  const std::string gone =
      "SELECT * FROM " +
      context_.engine
          .Hold(KeysIn(fmt::format("(SELECT t.* FROM {} AS t ANTI JOIN ({}) AS staying ON {})", rows, staying,
                                   HasKey("t", before, key, "staying")),
                       before, key))
          .Text();
  const KeyRange lost(context_, gone, key.size());
  if (lost.IsEmpty()) return;
  breaches_.AddRows(
      text + ", which would be gone", reference,
      {theirs,
       fmt::format("SELECT t.* FROM {} AS t SEMI JOIN ({}) AS gone ON {}",
                   LendRows(context_, child.table, child.after, lost.FilterOn(theirs, reference.columns)),
                   gone, HasKey("t", theirs, reference.columns, "gone")),
       ReadsAllOf(context_, child.table) && ReadsAllOf(context_, parent.table)});
}

Predicate ReferenceCheck::ReadOf(const Prospect& prospect) const {
  const auto reads = reads_.find(&prospect);
  return reads != reads_.end() ? Predicate::Or(reads->second) : Predicate{.op = Predicate::Op::kFalse};
}

bool ReferenceCheck::StillHolds() const {
  const auto is_unchanged = [](const auto& other) {
    const OpenTable& table = other.second.table;
    const Rows latest = table.table->Latest();
    return latest->Version() == table.snapshot->Version() &&
           latest->Definition() == table.snapshot->Definition();
  };
  const auto has_no_more = [&](const auto& parent) {
    return CountChildren(context_, parent.first) == parent.second;
  };
  return std::ranges::all_of(others_, is_unchanged) && std::ranges::all_of(child_counts_, has_no_more);
}

}  // namespace lochan::commands::contracts
