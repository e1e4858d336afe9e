#include "commands/pipelines/graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "commands/pipelines/step_runner.h"
#include "commands/progress/quarantine.h"
#include "sql/metadata_tables.h"
#include "sql/parser.h"
#include "sql/spark_text.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kMaxNodes = 1000;

const sql::Name& NameOf(const Node& node) {
  const auto* step = std::get_if<sql::Step>(&node.definition);
  return step != nullptr ? step->table.name : std::get<sql::CreateView>(node.definition).name;
}

std::vector<sql::Name> NamesIn(const std::string& query) {
  std::vector<sql::Name> names;
  sql::ParseQueryReplacing(query, [&](const sql::Name& name) {
    names.push_back(name);
    return std::string();
  });
  return names;
}

std::string KeyOf(const TableName& name) { return ToLower(name.ToString()); }

bool OnlyDeclares(const Node& node) {
  const auto* step = std::get_if<sql::Step>(&node.definition);
  return step != nullptr && !step->table.query;
}

class GraphReader {
 public:
  explicit GraphReader(Context& context) : context_(context) {}

  Graph Read(std::string_view script, const sql::Parameters& parameters) && {
    sql::ScriptParser parser(script, parameters);
    while (std::optional<sql::Statement> statement = parser.Next()) Add(*std::move(statement), parser);
    for (Node& node : nodes_) {
      if (OnlyDeclares(node)) {
        Fail(NameOf(node), "nothing fills " + node.name.ToString(),
             "add AS and a query, or APPLY CHANGES INTO it");
      }
      const auto* step = std::get_if<sql::Step>(&node.definition);
      const auto namesake =
          numbers_.find(KeyOf({node.name.space, node.name.name + std::string(kQuarantineSuffix)}));
      if (step != nullptr && step->DropsRows() && namesake != numbers_.end()) {
        Fail(NameOf(nodes_[namesake->second]),
             "the rows that " + node.name.ToString() + " drops go to a table of this name",
             "read them there, or choose another name");
      }
      std::set<std::string> views_seen;
      AddInputs(node,
                step != nullptr ? step->reads : NamesIn(std::get<sql::CreateView>(node.definition).source),
                node.space, views_seen);
    }
    for (std::size_t i = 0; i < nodes_.size(); ++i) Place(i);
    return std::move(graph_);
  }

 private:
  [[noreturn]] void Fail(const sql::Name& at, std::string what, std::string next) const {
    throw Error(ErrorCode::kInvalid, {std::move(what), context_.resolver.Locate(at), std::move(next)});
  }

  void Add(sql::Statement statement, const sql::ScriptParser& parser) {
    std::string text(parser.StatementText());
    if (const auto* use = std::get_if<sql::Use>(&statement)) {
      space_ = context_.resolver.QualifyNamespace(use->space);
      statement = sql::CreateSchema{.name = use->space};
    }
    if (auto* schema = std::get_if<sql::CreateSchema>(&statement)) schema->if_not_exists = true;
    if (const auto* define = std::get_if<sql::DefineStep>(&statement)) {
      AddNode({*define->step, std::move(text), space_});
    } else if (auto* view = std::get_if<sql::CreateView>(&statement)) {
      view->if_exists = sql::IfExists::kReplace;
      AddNode({std::move(*view), std::move(text), space_});
    } else if (std::holds_alternative<sql::Set>(statement) ||
               std::holds_alternative<sql::CreateSchema>(statement)) {
      graph_.preparations.push_back({std::move(statement), std::move(text), parser.StatementOffset()});
    } else {
      Fail({.offset = parser.StatementOffset()},
           "a pipeline cannot hold this statement, since each run would repeat it",
           "it holds streaming tables, materialized views, APPLY CHANGES, views, CREATE SCHEMA, USE and SET; "
           "run "
           "others with `lochan sql`");
    }
  }

  void AddNode(Node node) {
    UseNamespace(context_, node.space);
    const auto* view = std::get_if<sql::CreateView>(&node.definition);
    node.name = view != nullptr && view->temporary
                    ? TableName{engine::kSessionNamespace, view->name.parts.back()}
                    : context_.resolver.Qualify(NameOf(node));
    if (nodes_.size() == kMaxNodes)
      throw Error(ErrorCode::kLimit,
                  {.what = fmt::format("a pipeline may have at most {} steps", kMaxNodes)});
    const auto [known, is_new] = numbers_.emplace(KeyOf(node.name), nodes_.size());
    if (is_new) return nodes_.push_back(std::move(node));
    Node& other = nodes_[known->second];
    const sql::Name at = NameOf(node);
    if (OnlyDeclares(other)) std::swap(node, other);
    auto* apply = std::get_if<sql::Step>(&other.definition);
    if (!OnlyDeclares(node) || apply == nullptr || !apply->changes || apply->is_declared_apart)
      Fail(at, node.name.ToString() + " is defined twice", "to fill it from several streams, use UNION ALL");
    Join(std::get<sql::Step>(std::move(node.definition)), *apply);
  }

  static void Join(sql::Step declaration, sql::Step& apply) {
    declaration.table.query = std::move(apply.table.query);
    declaration.table.name = apply.table.name;
    apply.table = std::move(declaration.table);
    std::ranges::move(declaration.expectations, std::back_inserter(apply.expectations));
    std::ranges::move(declaration.reads, std::back_inserter(apply.reads));
    apply.source = declaration.source + ";\n" + apply.source;
    apply.is_declared_apart = true;
  }

  std::optional<std::size_t> FindNode(const sql::Name& name) const {
    std::vector<TableName> meanings;
    if (name.parts.size() == 1) meanings.push_back({engine::kSessionNamespace, name.parts[0]});
    TableName table = context_.resolver.Qualify(sql::EngineName(name));
    meanings.push_back(table);
    // Its metadata tables and branches.
    meanings.push_back({table.space, table.name.substr(0, table.name.rfind('$'))});
    if (ToLower(table.name).ends_with(kQuarantineSuffix))
      meanings.push_back({table.space, table.name.substr(0, table.name.size() - kQuarantineSuffix.size())});
    if (name.parts.size() == 2) meanings.push_back(context_.resolver.Qualify({{name.parts[0]}}));
    for (const TableName& meaning : meanings) {
      const bool is_guess = &meaning == &meanings.back() && name.parts.size() == 2;
      if (is_guess && !sql::IsMetadataTable(ToLower(name.parts[1]))) continue;
      if (const auto found = numbers_.find(KeyOf(meaning)); found != numbers_.end()) return found->second;
    }
    return std::nullopt;
  }

  // Looks through the catalog's views.
  void AddInputs(Node& node, const std::vector<sql::Name>& names, const std::string& space,
                 std::set<std::string>& views_seen) {
    for (const sql::Name& name : names) {
      UseNamespace(context_, space);
      if (context_.resolver.PathFormat(name) != nullptr) continue;
      if (const std::optional<std::size_t> input = FindNode(name)) {
        node.inputs.push_back(*input);
        continue;
      }
      const std::optional<CatalogEntry> entry =
          context_.resolver.FindEntry(sql::EngineName(name), Privilege::kDescribe);
      if (!entry || !entry->IsView() || !views_seen.insert(KeyOf(entry->name)).second) continue;
      const ViewDefinition view =
          std::get<OpenView>(context_.resolver.Resolve(FullName(entry->name), Privilege::kDescribe))
              .definition;
      AddInputs(node, NamesIn(view.dialect == kSparkDialect ? sql::WithoutEscapedQuotes(view.sql) : view.sql),
                view.default_namespace.empty() ? entry->name.space : view.default_namespace, views_seen);
    }
  }

  // After its inputs, and otherwise as early as the file has it. Returns its place.
  std::size_t Place(std::size_t number) {
    if (const auto placed = places_.find(number); placed != places_.end()) return placed->second;
    if (const auto start = std::ranges::find(path_, number); start != path_.end()) {
      std::vector<std::string> names;
      for (auto node = start; node != path_.end(); ++node) names.push_back(nodes_[*node].name.ToString());
      Fail(NameOf(nodes_[number]),
           fmt::format("the steps form a cycle: {} reads {}", fmt::join(names, " reads "), names[0]),
           "let one of them read another table");
    }
    path_.push_back(number);
    Node node = nodes_[number];
    for (std::size_t& input : node.inputs) input = Place(input);
    path_.pop_back();
    graph_.nodes.push_back(std::move(node));
    return places_[number] = graph_.nodes.size() - 1;
  }

  Context& context_;
  std::string space_ = context_.resolver.CurrentNamespace();
  std::vector<Node> nodes_;  // As the file has them.
  std::map<std::string, std::size_t> numbers_;
  std::map<std::size_t, std::size_t> places_;
  std::vector<std::size_t> path_;
  Graph graph_;
};

}  // namespace

Graph ReadGraph(Context& context, std::string_view script, const sql::Parameters& parameters) {
  return GraphReader(context).Read(script, parameters);
}

}  // namespace lochan::commands
