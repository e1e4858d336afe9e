// Functions, and the masks and row filters that call them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/access/access.h"
#include "commands/access/own_names.h"
#include "commands/rows/columns.h"
#include "commands/table_write.h"
#include "engine/row_writer.h"
#include "engine/spark_functions.h"
#include "governance/subjects.h"

namespace lochan::commands {
namespace {

using governance::ColumnKey;
using governance::Function;
using governance::FunctionKey;
using governance::Policy;
using governance::Rulebook;
using governance::Terms;

// Binds a trial of the function where its policies will: in its own schema.
ResultColumn Try(Context& context, const Function& function, const std::vector<std::string>& types,
                 std::string_view wrapper = "") {
  const engine::ViewRelation trial{.query = TrialOf(function, types, wrapper),
                                   .default_namespace = function.space};
  return context.engine.Describe("SELECT * FROM " + context.engine.Lend(trial)).at(0);
}

bool Binds(Context& context, const Function& function, const std::vector<std::string>& types,
           std::string_view wrapper = "") {
  try {
    Try(context, function, types, wrapper);
    return true;
  } catch (const Error& error) {
    if (error.Code() != ErrorCode::kInvalid && error.Code() != ErrorCode::kNotFound) throw;
    return false;
  }
}

void RequireUnreserved(Context& context, const std::string& name) {
  const std::string query =
      "SELECT 1 FROM system.main.duckdb_functions() WHERE function_name = " + sql::QuoteString(ToLower(name));
  if (engine::FindSparkFunction(name) == nullptr && context.engine.Fetch(query).empty()) return;
  throw Error(ErrorCode::kAlreadyExists,
              {.what = name + " is a built-in function", .next = "choose another name"});
}

// The tables of `leaving`, a schema that is being dropped, do not count.
void RequireUnused(Context& context, const std::string& key, std::string_view change,
                   const std::string& leaving = "") {
  const Rulebook& rules = context.gate.Own().Rules();
  for (const Subject& subject : governance::AllSubjects(context.catalog)) {
    if (IsAtOrBelow(subject.entry.name.space, leaving)) continue;
    const Terms& terms = rules.TermsOf(governance::TableWith(subject.uuid));
    if ((!terms.filter || terms.filter->function != key) &&
        std::ranges::count(terms.masks, key, &Policy::function) == 0)
      continue;
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} cannot {}, since a policy of {} calls it", key,
                                                          change, subject.entry.name.ToString()),
                                      .next = "SHOW POLICIES lists them"});
  }
}

std::string KeyOf(const TableName& name) { return FunctionKey(name.space, name.name); }

Error NoSuchFunction(const std::string& key) {
  return {ErrorCode::kNotFound,
          {.what = fmt::format("function {} does not exist", key),
           .next = "SHOW USER FUNCTIONS lists those that do"}};
}

// A bare name may also be that of a function in the table's schema.
const Function& RequireFunction(Context& context, const sql::Name& name, const TableName& table) {
  const auto& functions = context.gate.Own().Rules().functions;
  const std::string key = KeyOf(context.resolver.Qualify(name));
  auto found = functions.find(key);
  if (found == functions.end() && name.parts.size() == 1)
    found = functions.find(FunctionKey(table.space, name.parts[0]));
  if (found == functions.end()) throw NoSuchFunction(key).At(context.resolver.Locate(name));
  return found->second;
}

void RequireFit(Context& context, const sql::SetPolicy& set, const Function& function,
                const std::vector<std::string>& types) {
  const std::string given = Try(context, function, types).type;
  const bool fits = set.is_mask ? given != "VARCHAR" || types.front() == "VARCHAR" : given == "BOOLEAN";
  if (fits) return;
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} gives {}, but must give {}", function.name, given,
                                   set.is_mask ? "the column's type, " + types.front() : "BOOLEAN")});
}

Policy Declare(Context& context, const sql::SetPolicy& set, const OpenTable& table) {
  const Function& function = RequireFunction(context, set.function.value(), table.name.value());
  if (function.bound.parameters.size() != set.columns.size()) {
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("{} takes {}, but gets {}", function.name,
                             Counted(std::ssize(function.bound.parameters), "column"), set.columns.size()),
         .next = set.is_mask ? "give the others after USING COLUMNS" : ""});
  }
  Policy policy{FunctionKey(function.space, function.name), {}};
  std::vector<std::string> types;
  for (const sql::Name& name : set.columns) {
    const std::string path = fmt::to_string(fmt::join(name.parts, "."));
    const Field& column = RequireColumn(table, table.snapshot->Definition().schema, path);
    policy.columns.push_back(ColumnKey::Of(column));
    types.push_back(engine::EngineTypeName(column.type));
  }
  // Others may not read the tables that it reads, and get its errors when they query.
  if (function.is_pure || context.gate.Own().IsAdmin()) RequireFit(context, set, function, types);
  return policy;
}

// The column may have been dropped, and be masked only in earlier versions.
bool IsMaskOf(const Policy& mask, const std::string& name, const Snapshot& table) {
  const Field* column = mask.columns.front().FindHeirIn(table);
  return EqualsIgnoreCase(column != nullptr ? column->name : mask.columns.front().name, name);
}

}  // namespace

// A policy's function reads with the rights of the lake's owner, so only an admin may write one.
void Run(Context& context, const sql::CreateFunction& create) {
  context.resolver.Require(Privilege::kCreate);
  context.gate.Own().RequireAdmin("making a function");
  const TableName name = context.resolver.QualifyNew(create.name);
  const std::string key = KeyOf(name);
  const auto& known = context.gate.Own().Rules().functions;
  if (known.contains(key) && create.if_exists == sql::IfExists::kSkip) return;
  if (known.contains(key) && known.at(key).bound.parameters.size() != create.parameters.size())
    RequireUnused(context, key, "take another number of columns");
  RequireUnreserved(context, name.name);
  const governance::Formula typed{create.parameters, create.body};
  Function function{name.space, name.name, typed, typed};
  Try(context, function, create.types);
  function.is_pure = Binds(context, function, create.types, "TRY");
  if (!function.is_pure) {
    function.bound = WithOwnNames(function, [&](const governance::Formula& formula) {
      return Binds(context, {name.space, name.name, typed, formula}, create.types);
    });
    Try(context, function, create.types);
  }
  context.gate.Edit([&](Rulebook& rules) {
    if (rules.functions.contains(key) && create.if_exists == sql::IfExists::kFail) {
      throw Error(ErrorCode::kAlreadyExists, {.what = fmt::format("function {} already exists", key),
                                              .next = "add OR REPLACE to replace it"});
    }
    rules.functions[key] = function;
  });
  context.sink.Outcome("created function " + key);
}

void Run(Context& context, const sql::DropFunction& drop) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin("dropping a function");
  const std::string key = KeyOf(context.resolver.Qualify(drop.name));
  if (!context.gate.Own().Rules().functions.contains(key)) {
    if (drop.if_exists) return;
    throw NoSuchFunction(key);
  }
  RequireUnused(context, key, "be dropped");
  context.gate.Edit([&](Rulebook& rules) { rules.functions.erase(key); });
  context.sink.Outcome("dropped function " + key);
}

void DropWithFunctions(Context& context, const sql::DropSchema& statement, const std::string& space,
                       const std::function<void()>& drop) {
  std::vector<std::string> keys;
  for (const auto& [key, function] : context.gate.Own().Rules().functions) {
    if (IsAtOrBelow(function.space, space)) keys.push_back(key);
  }
  if (keys.empty()) return drop();
  if (!statement.cascade) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("schema {} is not empty: it has the function {}",
                                                          DisplayName(space), keys.front()),
                                      .next = "drop its functions first, or add CASCADE"});
  }
  context.gate.Own().RequireAdmin("dropping a function");
  for (const std::string& key : keys) RequireUnused(context, key, "be dropped", space);
  drop();
  context.gate.Edit([&](Rulebook& rules) {
    for (const std::string& key : keys) rules.functions.erase(key);
  });
}

void Run(Context& context, const sql::SetPolicy& set) {
  const Secured secured = ResolveSecured(context, {.name = set.table}, Privilege::kOwn);
  const OpenTable table = context.resolver.ResolveTable(set.table, Privilege::kDescribe);
  std::optional<Policy> policy = set.function ? std::optional(Declare(context, set, table)) : std::nullopt;
  bool had_one = false;
  context.gate.Edit([&](Rulebook& rules) {
    Terms& terms = rules.terms[secured.securable];
    if (!set.is_mask) {
      had_one = std::exchange(terms.filter, policy).has_value();
      return;
    }
    had_one = 0 < std::erase_if(terms.masks, [&](const Policy& mask) {
                if (!IsMaskOf(mask, set.columns.front().parts.back(), *table.snapshot)) return false;
                if (!policy) return true;
                // The new one hides what the old one did in earlier versions.
                const Field& column = *policy->columns.front().FindIn(*table.snapshot);
                (policy->columns.front() = mask.columns.front()).PassTo(column);
                return true;
              });
    if (policy) terms.masks.push_back(*policy);
  });
  if (!policy && !had_one)
    context.sink.Warning(fmt::format("{} has no such {}", table.label, set.is_mask ? "mask" : "row filter"));
  context.sink.Outcome("altered " + table.label);
}

}  // namespace lochan::commands
