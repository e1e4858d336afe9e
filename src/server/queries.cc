#include "server/queries.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/amounts.h"
#include "base/secrets.h"
#include "sql/parser.h"

namespace lochan::server {
namespace {

constexpr const char* kSource = "flight";
constexpr std::int64_t kFetchWithinMs = 60'000;
constexpr std::int64_t kWindDownMs = 30'000;

Error ErrorOf(const std::exception& failure) {
  const auto* ours = dynamic_cast<const Error*>(&failure);
  return ours != nullptr ? *ours : Error(ErrorCode::kInternal, {.what = failure.what()});
}

}  // namespace

// The mutex guards what is not const or atomic.
struct Queries::Query {
  const std::string handle;
  const std::string user;
  const std::int64_t deadline_ms;
  const std::shared_ptr<api::Monitor> monitor = std::make_shared<api::Monitor>();
  std::atomic<bool> is_late = false;

  std::function<bool()> has_left = {};  // Empty between two calls of the client.
  api::Runner* runner = nullptr;        // Until its statements have run.
  std::shared_ptr<ArrowReplay> rows = {};
  std::optional<std::int64_t> fetch_by_ms = {};  // While they wait.
};

class Queries::Rows final : public SqlRows {
 public:
  Rows(Queries& queries, std::shared_ptr<Query> query)
      : queries_(queries), query_(std::move(query)), source_(Read(query_->rows)) {}
  ~Rows() override { queries_.Stop(query_); }

  bool Next(ArrowArray* batch) override {
    try {
      query_->monitor->cancellation.ThrowIfRequested();
      const ArrowBatch next = source_->Next();
      if (next) *batch = Share(next);
      return next != nullptr;
    } catch (const Error& error) {
      throw queries_.Explained(*query_, error);
    }
  }

 private:
  Queries& queries_;
  const std::shared_ptr<Query> query_;
  const std::unique_ptr<ArrowSource> source_;
};

std::string Queries::SignIn(const std::string& token) { return site_.SignIn(token, kSource).User(); }

std::string Queries::NewHandle() { return RandomHex(16); }

std::vector<Type> Queries::PlaceholderTypes(const SqlClient& client, const std::string& script) {
  if (sql::CountPlaceholders(script) == 0) return {};
  return api::Runner(site_.lake, site_.PrincipalOf(client.user, kSource)).PlaceholderTypes(script);
}

std::shared_ptr<Queries::Query> Queries::Admit(const SqlClient& client) {
  const std::scoped_lock lock(mutex_);
  if (open_.size() >= site_.options.max_queries) {
    throw Error(ErrorCode::kBusy,
                {.what = fmt::format("the server runs {} statements, which is its limit", open_.size()),
                 .next = "try again, or raise --max-queries"});
  }
  const auto own =
      std::ranges::count(open_, client.user, [](const auto& entry) { return entry.second->user; });
  if (std::cmp_greater_equal(own, site_.options.max_queries - (site_.options.max_queries / 4))) {
    throw Error(ErrorCode::kBusy,
                {.what = fmt::format("{} runs {} statements, which is one user's limit", client.user, own),
                 .next = "read or close their results, and try again"});
  }
  const auto query = std::make_shared<Query>(NewHandle(), client.user,
                                             site_.lake->clock.NowMs() + site_.options.query_timeout_ms);
  query->has_left = client.has_left;
  return open_[query->handle] = query;
}

SqlOutcome Queries::Run(const SqlClient& client, const std::string& script,
                        const std::vector<std::vector<Parameter>>& values) {
  Visit visit{.route = "flight", .status = 200, .user = client.user};
  std::shared_ptr<Query> query;
  try {
    query = Admit(client);
    const SqlOutcome outcome = Execute(*query, script, values);
    if (outcome.handle.empty()) Stop(query);
    site_.telemetry.Finish(visit);
    return outcome;
  } catch (const std::exception& failure) {
    Error error = ErrorOf(failure);
    if (query) error = Explained(*query, error);
    if (query) Stop(query);
    visit.status = StatusOf(error.Code());
    if (visit.status == 500) visit.error = error.Text().what;
    site_.telemetry.Finish(visit);
    throw Error(error);
  }
}

void Queries::Lend(const SqlClient& client, const commands::Principal& principal, const Work& work) {
  const std::shared_ptr<Query> query = Admit(client);
  try {
    InSession(*query, principal, work);
  } catch (const std::exception& failure) {
    const Error error = Explained(*query, ErrorOf(failure));
    Stop(query);
    throw Error(error);
  }
  Stop(query);
}

void Queries::InSession(Query& query, const commands::Principal& principal, const Work& work) {
  api::Runner runner(site_.lake, principal);
  const auto lend = [&](api::Runner* lent) {
    const std::scoped_lock lock(mutex_);
    query.runner = lent;
  };
  const auto take_back = [&](api::Runner* /*lent*/) { lend(nullptr); };
  const std::unique_ptr<api::Runner, decltype(take_back)> loan(&runner, take_back);
  lend(&runner);
  work(runner);
  if (runner.InTransaction()) {
    throw Error(ErrorCode::kInvalid, {.what = "the call ended inside a transaction, which was rolled back",
                                      .next = "send BEGIN, the statements and COMMIT as one script"});
  }
}

SqlOutcome Queries::Execute(Query& query, const std::string& script,
                            const std::vector<std::vector<Parameter>>& values) {
  SqlOutcome outcome;
  api::Answer answer;
  InSession(query, site_.PrincipalOf(query.user, kSource), [&](api::Runner& runner) {
    const auto ask = [&](std::string_view text, const std::vector<Parameter>& parameters) {
      return runner.Ask(text, {.positional = parameters}, {}, query.monitor);
    };
    if (values.size() > 1) ask("BEGIN", {});
    for (const std::vector<Parameter>& parameters : values) {
      answer = ask(script, parameters);
      outcome.changed_rows += answer.counts ? answer.counts->Total() : 0;
    }
    if (values.size() > 1) ask("COMMIT", {});
  });
  if (!answer.rows) return outcome;
  outcome.handle = query.handle;
  const std::scoped_lock lock(mutex_);
  query.has_left = nullptr;
  query.rows = std::move(answer.rows);
  query.fetch_by_ms = site_.lake->clock.NowMs() + kFetchWithinMs;
  return outcome;
}

SqlOutcome Queries::Try(const SqlClient& client, const std::string& script) {
  const sql::Parameters nulls{.positional = std::vector<Parameter>(sql::CountPlaceholders(script))};
  try {
    sql::ScriptParser parser(script, nulls);
    const std::optional<sql::Statement> statement = parser.Next();
    if (!statement || !parser.AtEnd()) return {};
    if (std::holds_alternative<sql::Query>(*statement))
      return Run(client, fmt::format("SELECT * FROM ({}) LIMIT 0", parser.StatementText()),
                 {nulls.positional});
    if (std::holds_alternative<sql::Show>(*statement)) return Run(client, script, {nulls.positional});
    if (std::holds_alternative<sql::Explain>(*statement)) return Run(client, "SELECT '' AS plan", {{}});
  } catch (const Error& error) {
    // The real run tells of it at the right place, or has values for which it works.
    if (error.Code() == ErrorCode::kBusy || error.Code() == ErrorCode::kCancelled) throw;
    if (nulls.positional.empty() && error.Code() != ErrorCode::kSyntax)
      throw Error(error.Code(), {.what = error.Text().what, .next = error.Text().next});
  }
  return {};
}

std::shared_ptr<Queries::Query> Queries::Require(const std::string& user, const std::string& handle) {
  const auto found = open_.find(handle);
  if (found != open_.end() && found->second->user == user && found->second->rows) return found->second;
  throw Error(ErrorCode::kNotFound, {.what = "the result has been read, cancelled or left too long",
                                     .next = "run the statement again"});
}

void Queries::ExportSchema(const std::string& user, const std::string& handle, ArrowSchema* schema) {
  const std::scoped_lock lock(mutex_);
  ArrowArrayStream stream = ExportStream(Read(Require(user, handle)->rows));
  stream.get_schema(&stream, schema);
  stream.release(&stream);
}

std::unique_ptr<SqlRows> Queries::Fetch(const SqlClient& client, const std::string& handle) {
  const std::scoped_lock lock(mutex_);
  const std::shared_ptr<Query> query = Require(client.user, handle);
  if (!std::exchange(query->fetch_by_ms, std::nullopt))
    throw Error(ErrorCode::kNotFound, {.what = "the result is being read already"});
  query->has_left = client.has_left;
  return std::make_unique<Rows>(*this, query);
}

void Queries::Cancel(const std::string& user, const std::string& handle) {
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Query> query = Require(user, handle);
  lock.unlock();
  Stop(query);
}

// A statement that is running keeps its place until it has noticed.
void Queries::Stop(const std::shared_ptr<Query>& query) {
  std::unique_lock lock(mutex_);
  query->monitor->cancellation.Request();
  query->has_left = nullptr;
  if (query->runner != nullptr) return query->runner->Cancel();
  open_.erase(query->handle);
  const std::shared_ptr<ArrowReplay> rows = query->rows;
  lock.unlock();
  if (rows) rows->Close();
}

void Queries::Watch() {
  const std::int64_t now_ms = site_.lake->clock.NowMs();
  std::vector<std::shared_ptr<Query>> due;
  std::unique_lock lock(mutex_);
  for (const auto& [handle, query] : open_) {
    query->is_late = now_ms >= query->deadline_ms;
    if (query->is_late || now_ms >= closing_ms_ || now_ms >= query->fetch_by_ms.value_or(INT64_MAX) ||
        query->monitor->cancellation.Requested() || (query->has_left && query->has_left()))
      due.push_back(query);
  }
  lock.unlock();
  for (const std::shared_ptr<Query>& query : due) Stop(query);
}

void Queries::WindDown() { closing_ms_ = site_.lake->clock.NowMs() + kWindDownMs; }

std::size_t Queries::Count() {
  const std::scoped_lock lock(mutex_);
  return open_.size();
}

Error Queries::Explained(const Query& query, const Error& error) const {
  if (error.Code() == ErrorCode::kCommitUnknown || !query.monitor->cancellation.Requested()) return error;
  if (!query.is_late) return Cancellation::AsError();
  return {ErrorCode::kLimit,
          {.what = "the statement passed the server's time limit of " +
                   DurationText(site_.options.query_timeout_ms),
           .next = "ask for less, or raise --query-timeout"}};
}

}  // namespace lochan::server
