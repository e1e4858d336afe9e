#include "commands/execute.h"

#include "commands/access/access.h"
#include "commands/contracts/statements.h"
#include "commands/ddl/attachments.h"
#include "commands/ddl/credentials.h"
#include "commands/ddl/ddl.h"
#include "commands/discovery/discovery.h"
#include "commands/folders/folders.h"
#include "commands/history/branches.h"
#include "commands/history/merge_branch.h"
#include "commands/history/restore.h"
#include "commands/lineage/lineage.h"
#include "commands/load/load.h"
#include "commands/lost_races.h"
#include "commands/mirrors/alter_mirrors.h"
#include "commands/pipelines/statements.h"
#include "commands/procedures/analyze.h"
#include "commands/procedures/call.h"
#include "commands/rows/rows.h"
#include "commands/sharing/sharing.h"
#include "commands/show/show.h"
#include "commands/table_write.h"
#include "commands/transactions.h"
#include "commands/upkeep/erase.h"
#include "commands/upkeep/optimize.h"
#include "commands/upkeep/vacuum.h"

namespace lochan::commands {
namespace {

// Some of a query's rows may have been shown already.
constexpr int kOnce = 1;
// Appends that take identity values all conflict, and each lost race is another writer's progress.
constexpr int kInsertRuns = 200;

class Dispatcher {
 public:
  explicit Dispatcher(Context& context) : context_(context) {}

  void operator()(const sql::Query& query) const {
    RetryLostRaces(context_, [&] { context_.engine.Query(query.text, context_.sink); }, kOnce);
  }

  void operator()(const sql::Set& set) const {
    if (context_.resolver.SetAudit(set.name, set.value) ||
        context_.resolver.Options().Set(set.name, set.value))
      return;
    context_.engine.Set(set.name, set.value);
  }

  void operator()(const sql::Explain& explain) const {
    context_.sink.Plan(context_.engine.Explain(explain.query, explain.analyze));
  }

  void operator()(const sql::Use& use) const {
    context_.resolver.UseNamespace(context_.resolver.ResolveNamespace(use.space));
  }

  void operator()(const sql::Show& show) const {
    context_.engine.Query("SELECT * FROM " + context_.engine.Lend(ListingOf(context_, show)), context_.sink);
  }

  // A load retries only the part that it can repeat: standard input can be read once.
  void operator()(const sql::CopyInto& copy) const { Run(context_, copy); }

  // These retry each batch by itself.
  void operator()(const sql::DefineStep& define) const { Run(context_, define); }
  void operator()(const sql::Refresh& refresh) const { Run(context_, refresh); }

  void operator()(const sql::Insert& insert) const {
    RetryLostRaces(context_, [&] { Run(context_, insert); }, kInsertRuns);
  }

  void operator()(const sql::AccessStatement& statement) const {
    std::visit([&](const auto& one) { Run(context_, one); }, statement);
  }

  // A transaction that lost a race is never run again.
  void operator()(const sql::TransactionControl& control) const { Run(context_, control); }

  void operator()(const sql::Boxed<sql::ContractStatement>& statement) const {
    RetryLostRaces(context_, [&] { Run(context_, statement); });
  }

  template <typename Kind>
  void operator()(const sql::Boxed<Kind>& statement) const {
    Run(context_, *statement);
  }

  template <typename Statement>
  void operator()(const Statement& statement) const {
    RetryLostRaces(context_, [&] { Run(context_, statement); });
  }

 private:
  Context& context_;
};

}  // namespace

void Execute(Context& context, const sql::Statement& statement) {
  std::visit(Dispatcher(context), statement);
}

}  // namespace lochan::commands
