#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"
#include "commands/access/access.h"
#include "commands/ddl/ddl.h"
#include "commands/lineage/lineage.h"
#include "commands/new_table.h"

namespace lochan::commands {
namespace {

constexpr const char* kCommentKey = "comment";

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

// Other engines go by these.
std::vector<Field> Columns(Context& context, const sql::CreateView& create) {
  std::vector<Field> columns = context.engine.DescribeAsFields("SELECT * FROM (" + create.query + ")");
  Schema schema;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!create.column_names.empty()) {
      columns[i].name = create.column_names[i];
      columns[i].comment = create.column_comments[i];
    }
    AddStoredColumn(schema, std::move(columns[i]), context.formats.Default());
  }
  return schema.columns;
}

void SetProperties(ViewDefinition& view, const Properties& properties) {
  for (const auto& [key, value] : properties)
    (key == kCommentKey ? view.comment : view.properties[key]) = value;
}

ViewDefinition Define(Context& context, const sql::CreateView& create, const TableName& name) {
  CheckQuery(context, create, name);
  ViewDefinition view{.sql = create.source,
                      .default_namespace = context.resolver.CurrentNamespace(),
                      .column_names = create.column_names,
                      .query_columns = QueryColumns(context, create)};
  // A temporary view may have types that no table can.
  if (!create.temporary || !std::ranges::all_of(create.column_comments, &std::string::empty))
    view.columns = Columns(context, create);
  SetProperties(view, create.properties);
  return view;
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

void Edit(Context& context, const sql::Name& name, const std::function<void(ViewDefinition&)>& edit) {
  if (context.resolver.IsTemporaryView(name)) {
    throw Error(ErrorCode::kUnsupported, {.what = "a temporary view cannot be altered",
                                          .next = "use CREATE OR REPLACE TEMPORARY VIEW"});
  }
  const TableName stored = context.resolver.ResolveEntry(name, Privilege::kOwn).name;
  context.catalog.AlterView(stored, edit);
  context.sink.Outcome("altered " + stored.ToString());
}

void TakeOver(Context& context, const sql::Name& name) {
  if (context.gate.Own().IsAdmin()) return;
  const Secured view = ResolveSecured(context, {.name = name}, Privilege::kOwn);
  if (view.kind != "view") return;
  context.gate.Keep([&](const governance::Steward& steward) { steward.TakeOverView(view.subject.value()); });
}

void ChangeQuery(Context& context, const sql::CreateView& create) {
  const ViewDefinition changed = Define(context, create, context.resolver.QualifyNew(create.name));
  if (!context.resolver.IsTemporaryView(create.name)) TakeOver(context, create.name);
  Edit(context, create.name, [&](ViewDefinition& view) {
    const ViewDefinition old = std::exchange(view, changed);
    view.comment = old.comment;
    view.properties = old.properties;
  });
  RecordView(context, context.resolver.ResolveEntry(create.name, Privilege::kOwn).name);
}

}  // namespace

void Run(Context& context, const sql::AlterView& alter) {
  Edit(context, alter.view, [&](ViewDefinition& view) {
    SetProperties(view, alter.set);
    for (const std::string& key : alter.unset) {
      if (key == kCommentKey) view.comment.clear();
      view.properties.erase(key);
    }
  });
}

bool CommentOnViewColumn(Context& context, const sql::AlterTable& alter) {
  const auto* change =
      alter.alterations.size() == 1 ? std::get_if<sql::AlterColumn>(alter.alterations.data()) : nullptr;
  if (change == nullptr || !change->comment || change->type || change->not_null || change->default_value ||
      change->place || change->sync_identity)
    return false;
  const std::optional<CatalogEntry> entry = context.resolver.FindEntry(alter.table, Privilege::kDescribe);
  if (!entry || !entry->IsView()) return false;
  const std::string& name = change->column.parts.back();
  Edit(context, alter.table, [&](ViewDefinition& view) {
    const auto column = std::ranges::find_if(
        view.columns, [&](const Field& field) { return EqualsIgnoreCase(field.name, name); });
    if (column == view.columns.end()) {
      throw Error(ErrorCode::kNotFound,
                  {.what = fmt::format("{} has no column {}", entry->name.ToString(), DisplayName(name))});
    }
    column->comment = *change->comment;
  });
  return true;
}

void Run(Context& context, const sql::CreateView& create) {
  if (create.must_exist) return ChangeQuery(context, create);
  if (create.temporary) return CreateTemporary(context, create);
  const bool exists = context.resolver.FindEntry(create.name, Privilege::kCreate).has_value();
  if (exists && create.if_exists == sql::IfExists::kSkip) return;
  const TableName name = context.resolver.QualifyNew(create.name);
  const ViewDefinition view = Define(context, create, name);
  // One that has appeared meanwhile may be somebody else's.
  const bool replaces =
      create.if_exists == sql::IfExists::kReplace && (exists || context.gate.Own().IsAdmin());
  if (exists && replaces) TakeOver(context, create.name);
  const std::string uuid = context.services.ids.NewUuid();
  if (!exists || replaces)
    context.gate.Keep([&](const governance::Steward& steward) { steward.Claim(uuid); });
  context.catalog.CreateView(name, uuid, view, replaces ? OnExisting::kReplace : OnExisting::kFail);
  RecordView(context, name);
  context.sink.Outcome(fmt::format("created view {}", name.ToString()));
}

}  // namespace lochan::commands
