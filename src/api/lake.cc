#include "api/lake.h"

#include "catalog/sql_catalog.h"
#include "commands/backup/backup.h"
#include "commands/execute.h"
#include "commands/folders/text_files.h"
#include "commands/history/table_changes.h"
#include "commands/load/load.h"
#include "commands/relations.h"
#include "commands/show/show.h"
#include "commands/transactions.h"
#include "commands/upkeep/automatic.h"
#include "commands/upkeep/doctor.h"
#include "commands/verify/verify.h"
#include "engine/engine.h"
#include "sql/parser.h"
#include "storage/location.h"
#include "storage/stores.h"
#include "table/transaction.h"

namespace lochan {
namespace {

std::string LakeFolder(const std::string& folder) {
  if (!IsRemote(folder)) return NormalizeLocation(folder);
  throw Error(ErrorCode::kInvalid,
              {.what = "a lake's folder holds its catalog, so it must be on the local disk",
               .where = folder,
               .next = "give this place as --warehouse"});
}

bool HasMore(sql::ScriptParser& parser) {
  try {
    return parser.Next().has_value();
  } catch (const Error&) {
    return true;
  }
}

}  // namespace

struct Lake::State {
  explicit State(const LakeOptions& options)
      : folder(LakeFolder(options.folder)),
        principal{.read_only = options.read_only},
        catalog(OpenSqlCatalog(
            {.database = options.catalog.empty() ? JoinLocation(folder, "catalog.db") : options.catalog,
             .warehouse = options.warehouse.empty() ? folder : NormalizeLocation(options.warehouse),
             .read_only = options.read_only},
            formats, services)) {}

  const std::string folder;
  const commands::Principal principal;
  SystemClock clock;
  Stores stores{clock};
  IdSource ids;
  engine::Engine engine{stores};
  const Services services{stores, engine.Parquet(), clock, ids};
  const commands::TextFiles text_files{stores};
  const Formats formats{services, &text_files};
  const std::unique_ptr<Catalog> catalog;
};

Lake::Lake(const LakeOptions& options) : state_(std::make_unique<State>(options)) {}
Lake::~Lake() = default;

struct Session::State final : engine::Host {
  explicit State(Lake::State& shared)
      : lake(shared),
        resolver(
            *lake.catalog, lake.formats, lake.principal, cancellation,
            [this](std::size_t offset) { return Locate(offset); },
            [this](const std::string& text) { sink->Warning(text); }),
        connection(lake.engine.Connect(*this)) {}

  engine::Relation Resolve(const std::string& space, const std::string& name,
                           const engine::AsOf& as_of) override {
    return commands::ResolveRelation(resolver, space, name, as_of);
  }

  // The session's own connection is busy binding the query that holds this SHOW.
  engine::ListedRelation Show(const std::string& statement) override {
    const sql::Parameters none;
    const std::optional<sql::Statement> parsed = sql::ScriptParser(statement, none).Next();
    const auto* show = parsed ? std::get_if<sql::Show>(&*parsed) : nullptr;
    if (show == nullptr) throw Error(ErrorCode::kSyntax, {.what = "only SHOW and DESCRIBE can stand here"});
    const auto aside = lake.engine.Connect(*this);
    commands::Context context = ContextOn(*aside);
    return commands::ListingOf(context, *show);
  }

  engine::ViewRelation Changes(const std::string& table, const engine::AsOf& first,
                               const engine::AsOf& last) override {
    commands::Context context = ContextOn(*connection);
    return commands::TableChanges(context, table, first, last);
  }

  std::string Locate(std::size_t offset) const override {
    return script.empty() ? "" : sql::DescribePosition(script, offset);
  }
  void ReportProgress(double fraction) override { sink->Progress(fraction); }
  const Cancellation& GetCancellation() const override { return cancellation; }

  commands::Context ContextOn(engine::Connection& engine) {
    engine.UseNamespace(resolver.CurrentNamespace(), !resolver.TemporaryViews().empty());
    return {lake.services, lake.formats, *lake.catalog, resolver, engine, *sink, cancellation, lake.folder};
  }

  void Begin(std::string_view text, ResultSink& results) {
    script = text;
    sink = &results;
    cancellation.Reset();
    LoadCredentials();
  }

  // Not when a store first needs them: that may be while the catalog is locked.
  void LoadCredentials() {
    lake.stores.UseCredentials([&] { return lake.catalog->Credentials(); });
  }

  void RunStatement(const std::function<void(commands::Context&)>& statement) {
    cancellation.ThrowIfRequested();
    // What the last statement pinned is let go here, so that one that failed needs no clean-up of its own.
    connection->EndStatement();
    resolver.EndStatement();
    commands::Context context = ContextOn(*connection);
    statement(context);
    commands::RunDueUpkeep(context);
  }

  void RunInScript(const sql::Statement& statement, std::size_t offset) {
    try {
      RunStatement([&](commands::Context& context) {
        commands::AdmitToTransaction(context, statement);
        commands::Execute(context, statement);
        commands::NoteReadsOfTransaction(context);
      });
      if (std::holds_alternative<sql::CreateCredential>(statement) ||
          std::holds_alternative<sql::DropCredential>(statement))
        LoadCredentials();
    } catch (const Error& error) {
      throw error.At(Locate(offset));
    }
  }

  Lake::State& lake;
  Cancellation cancellation;
  std::string_view script;
  ResultSink* sink = nullptr;
  commands::Resolver resolver;
  const std::unique_ptr<engine::Connection> connection;
};

Session::Session(Lake& lake) : state_(std::make_unique<State>(*lake.state_)) {}
Session::~Session() = default;

void Session::Execute(std::string_view script, ResultSink& sink,
                      const std::map<std::string, std::string>& parameters) {
  state_->Begin(script, sink);
  sql::ScriptParser parser(script, parameters);
  bool is_reading = false;
  try {
    while (const std::optional<sql::Statement> statement = parser.Next()) {
      is_reading = commands::OnlyReads(*statement);
      state_->RunInScript(*statement, parser.StatementOffset());
      is_reading = false;
    }
  } catch (...) {
    // A later COMMIT must not land a transaction that lacks one of its writes.
    Transaction* transaction = state_->resolver.GetTransaction();
    if (transaction != nullptr && (!is_reading || HasMore(parser))) transaction->Fail();
    throw;
  }
}

void Session::Load(const LoadRequest& request, ResultSink& sink) {
  state_->Begin({}, sink);
  state_->RunStatement([&](commands::Context& context) { commands::Load(context, request); });
}

void Session::Verify(const std::string& table, bool is_deep, ResultSink& sink) {
  state_->Begin({}, sink);
  state_->RunStatement(
      [&](commands::Context& context) { commands::Verify(context, sql::ParseName(table), is_deep); });
}

void Session::Doctor(const std::string& table, bool fixes, ResultSink& sink) {
  state_->Begin({}, sink);
  state_->RunStatement([&](commands::Context& context) {
    commands::Doctor(context, table.empty() ? std::nullopt : std::optional(sql::ParseName(table)), fixes);
  });
}

void Session::Backup(const std::string& destination, ResultSink& sink) {
  state_->Begin({}, sink);
  state_->RunStatement([&](commands::Context& context) { commands::Backup(context, destination); });
}

void Session::Restore(const std::string& source, ResultSink& sink) {
  state_->Begin({}, sink);
  state_->RunStatement([&](commands::Context& context) { commands::RestoreBackup(context, source); });
}

void Session::Cancel() {
  state_->cancellation.Request();
  state_->connection->Interrupt();
}

const std::string& Session::CurrentNamespace() const { return state_->resolver.CurrentNamespace(); }

bool Session::InTransaction() const { return state_->resolver.GetTransaction() != nullptr; }

bool Session::Abandon() {
  const std::unique_ptr<Transaction> transaction = state_->resolver.EndTransaction();
  return transaction && transaction->ChangedTables() > 0;
}

}  // namespace lochan
