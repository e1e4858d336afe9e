#include "api/runner.h"

#include "api/answer_sink.h"
#include "api/open_lake.h"
#include "commands/backup/backup.h"
#include "commands/execute.h"
#include "commands/history/table_changes.h"
#include "commands/lineage/recorder.h"
#include "commands/load/load.h"
#include "commands/load/raw_files.h"
#include "commands/mirrors/mirrors.h"
#include "commands/pipelines/run.h"
#include "commands/placeholders.h"
#include "commands/relations.h"
#include "commands/show/show.h"
#include "commands/transactions.h"
#include "commands/upkeep/automatic.h"
#include "commands/upkeep/doctor.h"
#include "commands/verify/verify.h"
#include "sql/parser.h"
#include "table/transaction.h"

namespace lochan::api {

using Work = std::function<void(commands::Context&)>;

struct Runner::State final : engine::Host {
  State(std::shared_ptr<OpenLake> shared, commands::Principal principal)
      : lake(std::move(shared)),
        gate(lake->governor, *lake->catalog, std::move(principal),
             [this](const std::string& space, const std::string& query) { return Reduce(space, query); }),
        resolver(
            *lake->catalog, lake->formats, gate, cancellation,
            [this](std::size_t offset) { return Locate(offset); },
            [this](const std::string& text) { sink->Warning(text); }),
        connection(lake->engine.Connect(*this)) {
    if (gate.GetPrincipal().user != governance::kLakeOwner) lake->engine.PrepareToConfine();
  }

  void Expect(const std::vector<engine::RelationName>& names) override {
    commands::ExpectRelations(resolver, names);
  }

  // The engine hands a table's AS OF down to what its policies read, but those must go by today's rows.
  engine::Relation Resolve(const engine::RelationName& name, const engine::AsOf& as_of,
                           const engine::Authority& authority) override {
    return gate.Under(authority, [&]() -> engine::Relation {
      if (auto listed = commands::load::FindRawFiles(resolver, lake->stores, name)) return *std::move(listed);
      return commands::ResolveRelation(resolver, name.space, name.name,
                                       gate.IsInPolicy() ? engine::AsOf() : as_of);
    });
  }

  engine::Gate& GetGate() override { return gate; }

  engine::Reduced Reduce(const std::string& space, const std::string& query) {
    const auto aside = connection->Fork(*this);
    aside->UseNamespace(space, false);
    return aside->Reduce(query);
  }

  // The session's own connection is busy binding the query that holds this SHOW.
  engine::ListedRelation Show(const std::string& statement) override {
    const sql::Parameters none;
    const std::optional<sql::Statement> parsed = sql::ScriptParser(statement, none).Next();
    const auto* show = parsed ? std::get_if<sql::Show>(&*parsed) : nullptr;
    if (show == nullptr) throw Error(ErrorCode::kSyntax, {.what = "only SHOW and DESCRIBE can stand here"});
    const auto aside = connection->Fork(*this);
    commands::Context context = ContextOn(*aside);
    return commands::ListingOf(context, *show);
  }

  engine::ViewRelation Changes(const std::string& table, const engine::AsOf& first,
                               const engine::AsOf& last) override {
    commands::Context context = ContextOn(*running);
    return commands::TableChanges(context, table, first, last);
  }

  std::string Locate(std::size_t offset) const override {
    return script.empty() ? "" : sql::DescribePosition(script, offset);
  }
  void ReportProgress(double fraction) override { sink->Progress(fraction); }
  const Cancellation& GetCancellation() const override { return cancellation; }

  commands::Context ContextOn(engine::Connection& engine) {
    engine.UseNamespace(resolver.CurrentNamespace(),
                        !resolver.TemporaryViews().empty() || !resolver.GetInputs().Empty());
    return {lake->services, lake->formats, *lake->catalog, gate,        resolver,
            engine,         *sink,         cancellation,   lake->folder};
  }

  void Begin(std::string_view text, ResultSink& results) {
    script = text;
    sink = &results;
    cancellation.Reset();
    lake->LoadCredentials();
  }

  // One that is not SQL.
  void RunJob(std::string_view name, ResultSink& results, const Work& job) {
    Begin({}, results);
    ThenWritingAudit([&] { RunAudited(*connection, name, job); });
  }

  // One that shows nothing, and leaves no record in the audit log. Returns its warnings.
  std::vector<std::string> RunUnseen(std::string_view text, const Work& work) {
    Monitor monitor;
    AnswerSink results(monitor);
    Begin(text, results);
    RunStatement(*connection, work);
    return std::move(results).Finish().warnings;
  }

  void ThenWritingAudit(const std::function<void()>& work) {
    try {
      work();
    } catch (...) {
      WriteAudit();
      throw;
    }
    WriteAudit();
  }

  void WriteAudit() {
    try {
      if (gate.GetPrincipal().source == lake->principal.source) lake->governor.Flush();
    } catch (const Error& error) {
      sink->Warning("the audit log could not be written: " + error.Text().what);
    }
  }

  void RunAudited(engine::Connection& engine, std::string_view text, const Work& statement) {
    resolver.GetRecorder().BeginStatement(text);
    try {
      RunStatement(engine, statement);
    } catch (const Error& error) {
      gate.EndStatement(text, &error);
      throw;
    }
    gate.EndStatement(text, nullptr);
  }

  void RunStatement(engine::Connection& engine, const Work& statement) {
    cancellation.ThrowIfRequested();
    // What the last statement pinned is let go here, so that one that failed needs no clean-up of its own.
    connection->EndStatement();
    resolver.EndStatement();
    gate.BeginStatement();
    running = &engine;
    commands::Context context = ContextOn(engine);
    statement(context);
    commands::RunDueUpkeep(context);
  }

  void RunInScript(engine::Connection& engine, const sql::Statement& statement,
                   const sql::ScriptParser& parser) {
    try {
      RunAudited(engine, parser.StatementText(), [&](commands::Context& context) {
        commands::AdmitToTransaction(context, statement);
        commands::Execute(context, statement);
        commands::NoteReadsOfTransaction(context);
      });
      if (std::holds_alternative<sql::CreateCredential>(statement) ||
          std::holds_alternative<sql::DropCredential>(statement))
        lake->LoadCredentials();
    } catch (const Error& error) {
      throw error.At(Locate(parser.StatementOffset()));
    }
  }

  // `choose` gives the connection for a statement, and is told whether that is the last.
  void RunScript(const sql::Parameters& parameters,
                 const std::function<engine::Connection&(const sql::Statement&, bool)>& choose) {
    bool harms_nothing = false;
    try {
      sql::ScriptParser parser(script, parameters);
      ThenWritingAudit([&] {
        while (const std::optional<sql::Statement> statement = parser.Next()) {
          harms_nothing = commands::OnlyReads(*statement) && parser.AtEnd();
          RunInScript(choose(*statement, parser.AtEnd()), *statement, parser);
        }
      });
    } catch (...) {
      // A later COMMIT must not land a transaction that lacks one of its writes.
      if (!harms_nothing) FailTransaction();
      throw;
    }
  }

  void FailTransaction() {
    if (Transaction* transaction = resolver.GetTransaction()) transaction->Fail();
  }

  // The caller's rows may be large, so they are not held until the next statement.
  void DropInputs() {
    connection->EndStatement();
    resolver.GetInputs() = {};
  }

  const std::shared_ptr<OpenLake> lake;
  Cancellation cancellation;
  std::string_view script;
  ResultSink* sink = nullptr;
  commands::Gate gate;
  commands::Resolver resolver;
  const std::unique_ptr<engine::Connection> connection;
  engine::Connection* running = nullptr;  // That, or an open query's. Valid during a statement.
};

Runner::Runner(std::shared_ptr<OpenLake> lake, commands::Principal principal)
    : state_(std::make_unique<State>(std::move(lake), std::move(principal))) {}
Runner::Runner(const std::shared_ptr<OpenLake>& lake) : Runner(lake, lake->principal) {}
Runner::Runner(const LakeOptions& options) : Runner(std::make_shared<OpenLake>(options)) {}
Runner::~Runner() = default;

void Runner::Execute(std::string_view script, ResultSink& sink, const sql::Parameters& parameters,
                     const std::function<void()>& before_last) {
  state_->Begin(script, sink);
  state_->RunScript(parameters, [&](const sql::Statement&, bool is_last) -> engine::Connection& {
    if (is_last && before_last) before_last();
    return *state_->connection;
  });
}

Answer Runner::Ask(std::string_view script, const sql::Parameters& parameters,
                   std::vector<commands::Input> inputs, const std::shared_ptr<Monitor>& monitor) {
  State& state = *state_;
  AnswerSink sink(*monitor);
  const auto choose = [&](const sql::Statement& statement, bool is_last) -> engine::Connection& {
    monitor->cancellation.ThrowIfRequested();
    std::unique_ptr<OpenQuery> query;
    if (is_last && std::holds_alternative<sql::Query>(statement))
      query = std::make_unique<OpenQuery>(state.lake, state, *state.connection, script, monitor);
    engine::Connection& engine = query ? query->GetConnection() : *state.connection;
    if (is_last) sink.StartLastStatement(std::move(query));
    return engine;
  };
  state.Begin(script, sink);
  state.resolver.GetInputs() = commands::Inputs(std::move(inputs));
  try {
    state.RunScript(parameters, choose);
    if (!sink.PlanQuery().empty()) state.connection->Query(sink.PlanQuery(), sink);
  } catch (...) {
    state.DropInputs();
    throw;
  }
  state.DropInputs();
  return std::move(sink).Finish();
}

void Runner::Load(const LoadRequest& request, ResultSink& sink) {
  state_->RunJob("INGEST", sink, [&](commands::Context& context) { commands::Load(context, request); });
}

void Runner::RunPipeline(const RunRequest& request, RunReport& report, ResultSink& sink) {
  State& state = *state_;
  state.Begin(request.script, sink);
  commands::RunPipeline(request, report, [&](std::string_view text, const Work& work) {
    // The request to stop is met once, so that the run can still record what it did.
    try {
      state.ThenWritingAudit([&] { state.RunAudited(*state.connection, text, work); });
    } catch (const Error& error) {
      if (error.Code() == ErrorCode::kCancelled) state.cancellation.Reset();
      throw;
    }
  });
}

void Runner::Verify(const std::string& table, bool is_deep, ResultSink& sink) {
  state_->RunJob("VERIFY", sink, [&](commands::Context& context) {
    commands::Verify(context, sql::ParseName(table), is_deep);
  });
}

void Runner::Doctor(const DoctorRequest& request, ResultSink& sink) {
  state_->RunJob("DOCTOR", sink, [&](commands::Context& context) { commands::Doctor(context, request); });
}

void Runner::Backup(const std::string& destination, ResultSink& sink) {
  state_->RunJob("BACKUP", sink, [&](commands::Context& context) { commands::Backup(context, destination); });
}

void Runner::Restore(const std::string& source, ResultSink& sink) {
  state_->RunJob("RESTORE", sink,
                 [&](commands::Context& context) { commands::RestoreBackup(context, source); });
}

void Runner::RequireWhole(const TableName& table) {
  state_->RunUnseen({}, [&](commands::Context& context) {
    context.resolver.Resolve(commands::FullName(table), commands::Privilege::kSelect);
  });
}

std::vector<Type> Runner::PlaceholderTypes(std::string_view script) {
  std::vector<Type> types;
  state_->RunUnseen(script,
                    [&](commands::Context& context) { types = commands::PlaceholderTypes(context, script); });
  return types;
}

std::vector<std::string> Runner::UpdateMirrors(const TableName& table) {
  return state_->RunUnseen({}, [&](commands::Context& context) {
    const commands::OpenTable open =
        context.resolver.ResolveTable(commands::FullName(table), commands::Privilege::kModify);
    commands::UpdateMirrors(context, open, {.operation = Operation::kAlter, .commit_id = {}}, {});
  });
}

void Runner::Cancel() {
  state_->cancellation.Request();
  state_->connection->Interrupt();
}

const std::string& Runner::CurrentNamespace() const { return state_->resolver.CurrentNamespace(); }

bool Runner::InTransaction() const { return state_->resolver.GetTransaction() != nullptr; }

void Runner::FailTransaction() { state_->FailTransaction(); }

bool Runner::Abandon() {
  const std::unique_ptr<Transaction> transaction = state_->resolver.EndTransaction();
  return transaction && transaction->ChangedTables() > 0;
}

}  // namespace lochan::api
