#include <fmt/format.h>

#include "base/text.h"
#include "commands/ddl/ddl.h"

namespace lochan::commands {
namespace {

// Binds the query, so that a view that could never be read is refused now.
void CheckQuery(Context& context, const sql::CreateView& create, const TableName& name) {
  const std::vector<ResultColumn> columns = context.engine.Describe(create.query);
  if (!create.column_names.empty() && create.column_names.size() != columns.size()) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("the view names {} columns, but its query gives {}",
                                                          create.column_names.size(), columns.size())});
  }
  for (const TableName& read : context.resolver.ViewsRead()) {
    if (read.space == name.space && EqualsIgnoreCase(read.name, name.name)) {
      throw Error(ErrorCode::kInvalid,
                  {.what = fmt::format("the view {} would read itself", DisplayName(name.name))});
    }
    if (read.space == engine::kSessionNamespace && !create.temporary) {
      throw Error(ErrorCode::kInvalid, {.what = fmt::format("a stored view cannot read the temporary view {}",
                                                            DisplayName(read.name))});
    }
  }
}

// Empty if one is named after an expression, whose spelling a later release might change.
std::vector<std::string> QueryColumns(Context& context, const sql::CreateView& create) {
  std::vector<std::string> names;
  for (const ResultColumn& column : context.engine.Describe("SELECT * FROM (" + create.query + ")")) {
    if (column.name.find_first_of("('") != std::string::npos) return {};
    names.push_back(column.name);
  }
  return names;
}

ViewDefinition Define(Context& context, const sql::CreateView& create, const TableName& name) {
  CheckQuery(context, create, name);
  return {.sql = create.source,
          .default_namespace = context.resolver.CurrentNamespace(),
          .column_names = create.column_names,
          .comment = create.comment,
          .query_columns = QueryColumns(context, create)};
}

void CreateTemporary(Context& context, const sql::CreateView& create) {
  if (create.name.parts.size() > 1) {
    throw Error(ErrorCode::kInvalid, {.what = "a temporary view belongs to no schema",
                                      .where = context.resolver.Locate(create.name)});
  }
  const TableName name{engine::kSessionNamespace, create.name.parts[0]};
  auto& views = context.resolver.TemporaryViews();
  if (views.contains(ToLower(name.name)) && create.if_exists != sql::IfExists::kReplace) {
    if (create.if_exists == sql::IfExists::kSkip) return;
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("temporary view {} already exists", DisplayName(name.name)),
                 .next = "add OR REPLACE to replace it"});
  }
  views.insert_or_assign(ToLower(name.name), OpenView{name, Define(context, create, name)});
  context.sink.Outcome(fmt::format("created temporary view {}", DisplayName(name.name)));
}

}  // namespace

void Run(Context& context, const sql::CreateView& create) {
  if (create.temporary) return CreateTemporary(context, create);
  if (context.resolver.FindEntry(create.name, Privilege::kCreate) && create.if_exists == sql::IfExists::kSkip)
    return;
  const TableName name = context.resolver.QualifyNew(create.name);
  context.catalog.CreateView(
      name, Define(context, create, name),
      create.if_exists == sql::IfExists::kReplace ? OnExisting::kReplace : OnExisting::kFail);
  context.sink.Outcome(fmt::format("created view {}", name.ToString()));
}

}  // namespace lochan::commands
