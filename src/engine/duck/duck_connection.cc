#include "engine/duck/duck_connection.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/bad_setting.h"
#include "base/text.h"
#include "duckdb/catalog/catalog_search_path.hpp"
#include "duckdb/execution/expression_executor.hpp"
#include "duckdb/main/client_context.hpp"
#include "duckdb/main/client_data.hpp"
#include "duckdb/optimizer/optimizer.hpp"
#include "duckdb/planner/binder.hpp"
#include "duckdb/planner/expression/bound_columnref_expression.hpp"
#include "duckdb/planner/expression/bound_constant_expression.hpp"
#include "duckdb/planner/operator/logical_get.hpp"
#include "engine/duck/arrow_query.h"
#include "engine/duck/chunk_batch.h"
#include "engine/duck/delete_loader.h"
#include "engine/duck/duck_row_writer.h"
#include "engine/duck/outline_query.h"
#include "engine/duck/partition_formula.h"
#include "engine/duck/plan_guards.h"
#include "engine/duck/query_runner.h"
#include "engine/duck/sketch_query.h"
#include "engine/duck/split_query.h"
#include "engine/duck/stats_collector.h"
#include "engine/duck/string_casts.h"
#include "engine/duck/table_scan.h"
#include "engine/duck/tracer.h"
#include "engine/duck/types.h"
#include "sql/parser.h"

namespace lochan::engine {
namespace {

constexpr std::string_view kOverwriteMode = "spark.sql.sources.partitionOverwriteMode";

// The others could load extensions, or change what stored values mean.
constexpr std::array kEngineSettings = {"memory_limit",
                                        "threads",
                                        "timezone",
                                        "temp_directory",
                                        "max_temp_directory_size",
                                        "preserve_insertion_order",
                                        "default_order",
                                        "default_null_order"};

std::vector<ResultColumn> ResultColumns(const QueryShape& shape) {
  std::vector<ResultColumn> columns;
  columns.reserve(shape.names.size());
  for (std::size_t i = 0; i < shape.names.size(); ++i) {
    columns.push_back({shape.names[i], shape.types[i].ToString(), shape.types[i].IsNumeric()});
  }
  return columns;
}

Pruning ReadPruning(const std::optional<std::string>& value) {
  const std::string word = ToLower(value.value_or("true"));
  if (word == "true" || word == "on") return Pruning::kOn;
  if (word == "false" || word == "off") return Pruning::kOff;
  throw BadSetting("pruning", word, "true or false");
}

bool IsDynamic(const std::optional<std::string>& value) {
  const std::string word = ToLower(value.value_or("static"));
  if (word == "static" || word == "dynamic") return word == "dynamic";
  throw BadSetting(kOverwriteMode, word, "static or dynamic");
}

std::string HeldName(int number) { return fmt::format("temp.main.__lochan_held_{}", number); }

class DuckConnection final : public Connection {
 public:
  DuckConnection(duckdb::ClientContext& utc, ObjectStore& store, Host& host)
      : utc_(utc), store_(store), runner_(*utc.db, host, utc) {}

  void EndStatement() override {
    runner_.Scope().EndStatement();
    while (held_ > 0) runner_.Context().Query("DROP TABLE IF EXISTS " + HeldName(--held_), false);
  }

  void Interrupt() override { runner_.Context().interrupted = true; }

  std::unique_ptr<Connection> Fork(Host& host) override {
    auto fork = std::make_unique<DuckConnection>(utc_, store_, host);
    for (const auto& [name, value] : own_settings_) fork->Set(name, value);
    return fork;
  }

  void Query(const sql::SqlText& query, ResultSink& sink) override {
    if (sink.TakesArrow()) {
      ArrowQuery started = StartArrowQuery(runner_, query);
      return sink.Arrow(ResultColumns(started.shape), std::move(started.rows));
    }
    runner_.Stream(
        query, [&](const QueryShape& shape) { sink.Begin(ResultColumns(shape)); },
        [&](duckdb::DataChunk& chunk) { sink.Rows(ChunkBatch(runner_.Context(), chunk)); });
    sink.End();
  }

  std::vector<TextRow> Fetch(const sql::SqlText& query) override {
    std::vector<TextRow> rows;
    runner_.Stream(
        query, [](const QueryShape& /*shape*/) {},
        [&](duckdb::DataChunk& chunk) { ChunkBatch(runner_.Context(), chunk).AppendTexts(rows); });
    return rows;
  }

  std::vector<std::vector<Value>> FetchValues(const sql::SqlText& query) override {
    std::vector<std::vector<Value>> rows;
    runner_.Stream(
        query, [](const QueryShape& /*shape*/) {},
        [&](duckdb::DataChunk& chunk) {
          chunk.Flatten();
          for (std::size_t row = 0; row < chunk.size(); ++row) {
            rows.emplace_back().reserve(chunk.ColumnCount());
            for (const duckdb::Vector& column : chunk.data) rows.back().push_back(ReadValue(column, row));
          }
        });
    return rows;
  }

  std::vector<ResultColumn> Describe(const sql::SqlText& query) override {
    std::vector<ResultColumn> columns;
    runner_.Inspect(query, [&](const QueryShape& shape, duckdb::LogicalOperator& /*plan*/) {
      columns = ResultColumns(shape);
    });
    return columns;
  }

  std::vector<Field> DescribeAsFields(const sql::SqlText& query) override {
    std::vector<Field> fields;
    runner_.Inspect(query, [&](const QueryShape& shape, duckdb::LogicalOperator& /*plan*/) {
      for (std::size_t i = 0; i < shape.names.size(); ++i)
        fields.push_back(ToField(shape.names[i], shape.types[i]));
    });
    return fields;
  }

  std::map<std::string, Type> CastsOfStrings(const sql::SqlText& query) override {
    std::map<std::string, Type> casts;
    runner_.Inspect(
        query, [&](const QueryShape& /*shape*/, duckdb::LogicalOperator& plan) { NoteCasts(plan, casts); });
    return casts;
  }

  std::optional<Value> Constant(const sql::SqlText& expression) override {
    std::optional<Value> value;
    runner_.Inspect("SELECT " + expression, [&](const QueryShape& /*shape*/, duckdb::LogicalOperator& plan) {
      if (plan.type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION) return;
      const duckdb::Expression& bound = *plan.expressions.front();
      if (bound.IsFoldable() && bound.IsConsistent())
        value = FromDuckValue(duckdb::ExpressionExecutor::EvaluateScalar(runner_.Context(), bound));
    });
    return value;
  }

  Reduced Reduce(const sql::SqlText& query) override {
    Reduced reduced = Reduced::kOther;
    runner_.Inspect(query, [&](const QueryShape& /*shape*/, duckdb::LogicalOperator& plan) {
      const auto binder = duckdb::Binder::CreateBinder(runner_.Context());
      duckdb::Optimizer(*binder, runner_.Context()).rewriter.VisitOperator(plan);
      const duckdb::Expression* result = plan.expressions.at(0).get();
      if (const auto* column = dynamic_cast<const duckdb::BoundColumnRefExpression*>(result);
          column != nullptr && column->binding.column_index == 0)
        reduced = Reduced::kFirstColumn;
      if (const auto* constant = dynamic_cast<const duckdb::BoundConstantExpression*>(result);
          constant != nullptr && constant->value.type().id() == duckdb::LogicalTypeId::BOOLEAN &&
          !constant->value.IsNull() && constant->value.GetValue<bool>())
        reduced = Reduced::kTrue;
    });
    return reduced;
  }

  // Estimates, skipped files and counts of rows would all tell of the rows behind a barrier.
  std::string Explain(const sql::SqlText& query, bool analyze) override {
    if (IsConfined()) Describe(query);
    if (runner_.Scope().HasBarriers()) {
      if (analyze) {
        throw Error(ErrorCode::kDenied,
                    {.what = "denied: EXPLAIN ANALYZE would count rows that a policy or a view hides",
                     .next = "leave out ANALYZE"});
      }
      runner_.Scope().GoBlind();
    }
    return Fetch((analyze ? "EXPLAIN ANALYZE " : "EXPLAIN ") + query).at(0).at(1).value_or("");
  }

  Outline OutlineOf(const sql::SqlText& query) override { return OutlineQuery(runner_, query); }

  std::optional<Aggregation> Split(const sql::SqlText& query) override { return SplitQuery(runner_, query); }

  Trace TraceOf(const sql::SqlText& query) override {
    Trace trace;
    runner_.Inspect(
        query, [&](const QueryShape& /*shape*/, duckdb::LogicalOperator& plan) { trace = tracer_.Of(plan); });
    return trace;
  }

  Trace Tracing(const std::function<void()>& work) override { return tracer_.During(work); }

  Predicate FilterOf(const sql::SqlText& query) override {
    Predicate predicate{.op = Predicate::Op::kUnknown};
    runner_.Inspect(query, [&](const QueryShape& /*shape*/, duckdb::LogicalOperator& plan) {
      GuardLiterals(runner_.Context(), plan);
      // A subquery or a WITH clause gives the plan another shape.
      if (plan.type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION) return;
      const duckdb::LogicalOperator& filter = *plan.children[0];
      if (filter.type != duckdb::LogicalOperatorType::LOGICAL_FILTER ||
          filter.children[0]->type != duckdb::LogicalOperatorType::LOGICAL_GET) {
        return;
      }
      const auto& get = filter.children[0]->Cast<duckdb::LogicalGet>();
      const auto* table = dynamic_cast<const StoredTableEntry*>(get.GetTable().get());
      if (table == nullptr || !table->Source().Prunes()) return;
      std::vector<Predicate> terms;
      const TableDefinition& definition = table->Source().Relation().snapshot->Definition();
      for (const auto& term : filter.expressions)
        terms.push_back(PruningTerm(runner_.Context(), definition, get, *term));
      predicate = Predicate::And(std::move(terms));
    });
    return predicate;
  }

  std::vector<ThetaSketch> Sketch(const sql::SqlText& query) override { return SketchQuery(runner_, query); }

  std::vector<ColumnStats> Measure(const sql::SqlText& query, const std::vector<Field>& columns) override {
    StatsCollector collector(columns);
    runner_.Stream(
        query, [](const QueryShape&) {},
        [&](duckdb::DataChunk& rows) {
          rows.Flatten();
          collector.Add(rows);
        });
    return collector.Finish();
  }

  std::optional<Predicate> ReadsOf(const Snapshot& snapshot) override {
    ScanSource* source = runner_.Scope().FindSource(snapshot);
    return source == nullptr ? std::nullopt : source->Reads();
  }

  const DataFile& FileOf(const Snapshot& snapshot, std::int64_t number) override {
    return runner_.Scope().FindSource(snapshot)->Task(number).file;
  }

  PositionSet DeletedRows(const ScanTask& task, const ColumnMapping& mapping) override {
    return runner_.Scope().Deletes().Deleted(task, mapping);
  }

  std::unique_ptr<RowWriter> NewWriter(const TableDefinition& definition, WriteLayout layout) override {
    return MakeRowWriter(runner_, store_, definition, std::move(layout));
  }

  sql::SqlText Lend(Relation relation) override {
    return sql::QuoteName(kLentNamespace) + "." + sql::QuoteName(runner_.Scope().Lend(std::move(relation)));
  }

  sql::SqlText Hold(const sql::SqlText& query) override {
    const std::string name = HeldName(held_++);
    tracer_.NoteHeld(name.substr(name.rfind('.') + 1),
                     Tracing([&] { Fetch("CREATE OR REPLACE TEMP TABLE " + name + " AS " + query); }));
    return name;
  }

  sql::SqlText NextOf(std::shared_ptr<Counter> counter) override {
    return fmt::format("lochan_count({})", runner_.Scope().AddCounter(std::move(counter)));
  }

  void Set(const std::string& name, const std::optional<std::string>& value) override {
    if (name == "pruning") {
      runner_.Scope().SetPruning(ReadPruning(value));
    } else if (EqualsIgnoreCase(name, kOverwriteMode)) {
      overwrites_dynamically_ = IsDynamic(value);
    } else if (name == "timezone") {
      const std::string zone = value.value_or("UTC");
      const bool bare_offset = zone.starts_with('+') || zone.starts_with('-');
      Fetch("SET timezone = " + sql::QuoteString(bare_offset ? "GMT" + zone : zone));
    } else if (std::ranges::find(kEngineSettings, name) != kEngineSettings.end()) {
      if (IsConfined()) {
        throw Error(
            ErrorCode::kDenied,
            {.what = fmt::format("denied: only an admin may set {}, which all sessions share", name)});
      }
      Fetch(value ? fmt::format("SET {} = {}", name, sql::QuoteString(*value)) : "RESET " + name);
    } else {
      throw Error(
          ErrorCode::kUnsupported,
          {.what = fmt::format("there is no setting {}", name),
           .next = fmt::format("the settings are pruning, {}, {}, spark.wap.branch, spark.wap.id, "
                               "hoodie.spark.sql.insert.into.operation, hoodie.datasource.query.type, "
                               "and some of spark.databricks.delta.*",
                               fmt::join(kEngineSettings, ", "), kOverwriteMode)});
    }
    if (name == "pruning" || name == "timezone") own_settings_[name] = value;
  }

  bool OverwritesDynamically() const override { return overwrites_dynamically_; }

  void UseNamespace(const std::string& space, bool has_session_views) override {
    const std::string catalog(sql::kCatalogName);
    duckdb::vector<duckdb::CatalogSearchEntry> path;
    if (has_session_views) path.emplace_back(catalog, kSessionNamespace);
    path.emplace_back(catalog, space);
    duckdb::ClientData::Get(runner_.Context())
        .catalog_search_path->Set(std::move(path), duckdb::CatalogSetPathType::SET_DIRECTLY);
  }

 private:
  bool IsConfined() const { return runner_.Scope().GetHost().GetGate().GetCaller().is_confined; }

  duckdb::ClientContext& utc_;
  ObjectStore& store_;
  QueryRunner runner_;
  Tracer& tracer_ = Tracer::Install(runner_.Context());
  // Those that bear on a query, and that DuckDB does not share among connections.
  std::map<std::string, std::optional<std::string>> own_settings_;
  int held_ = 0;
  bool overwrites_dynamically_ = false;
};

}  // namespace

std::unique_ptr<Connection> MakeConnection(duckdb::ClientContext& utc, ObjectStore& store, Host& host) {
  return std::make_unique<DuckConnection>(utc, store, host);
}

}  // namespace lochan::engine
