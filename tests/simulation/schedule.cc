// One schedule: a few actors run random statements, and every commit and every read is held against the
// model.
#include <algorithm>

#include "statements.h"

namespace lochan::simulation {
namespace {

using Kind = Statement::Kind;
using Outcome = Statement::Outcome;

constexpr int kKeys = 4;

class Schedule {
 public:
  Schedule(const Options& options, std::uint64_t seed, Totals& totals) : world_(options, seed, totals) {}

  std::optional<std::string> Run() {
    CreateTable(world_, witness_);
    world_.bucket.honours_conditions = world_.options.bug != Bug::kNoConditions;
    world_.on_commit = [this](Statement& statement) { CheckCommit(statement); };
    std::vector<std::function<void()>> actors(2 + world_.dice.Below(3));
    for (std::size_t i = 0; i < actors.size(); ++i)
      actors[i] = [this, i] { Act(fmt::format("actor {}", i)); };
    world_.scheduler.Run(actors);
    for (const auto& arrive : std::exchange(world_.in_flight, {})) arrive();
    CheckEnd();
    return world_.violation;
  }

 private:
  void Act(const std::string& name) {
    std::unique_ptr<Process> process;
    for (int left = 2 + world_.dice.Below(5); left > 0 && !world_.violation; --left) {
      if (!process || process->IsDead() || world_.dice.Percent(20))
        process = std::make_unique<Process>(world_, name, true);
      Statement& statement = NewStatement();
      world_.Trace(fmt::format("{}: begins {}", name, statement.Text()));
      process->Begin(statement);
      const int expiries = world_.expiries - world_.forgetting;
      world_.forgetting += statement.kind == Kind::kForget ? 1 : 0;
      try {
        const bool has_committed =
            statement.kind == Kind::kRead ? CheckRead(*process) : Execute(world_, *process, statement);
        statement.outcome = has_committed ? Outcome::kCommitted : Outcome::kNotCommitted;
      } catch (const Error& error) {
        world_.Trace(fmt::format("{}: fails: {}", name, error.what()));
        if (error.Code() != ErrorCode::kCommitUnknown) statement.outcome = Outcome::kNotCommitted;
        if (!IsExcused(error, *process, world_.expiries > expiries))
          world_.Violate(statement.Text() + " failed: " + error.what());
      }
      world_.forgetting -= statement.kind == Kind::kForget ? 1 : 0;
      if (process->IsDead() || statement.IsUpkeep()) statement.outcome = Outcome::kUnknown;
      world_.totals.unknown += statement.outcome == Outcome::kUnknown && !statement.IsUpkeep() ? 1 : 0;
    }
  }

  Statement& NewStatement() {
    Dice& dice = world_.dice;
    auto kind = static_cast<Kind>(dice.Below(static_cast<std::size_t>(Kind::kRead) + 1));
    if (dice.Percent(25)) kind = dice.Percent(50) ? Kind::kTransfer : Kind::kInsertIfAbsent;
    const int key = dice.Below(kKeys);
    return world_.statements.emplace_back(static_cast<int>(world_.statements.size()) + 1, kind, key,
                                          (key + 1 + dice.Below(kKeys - 1)) % kKeys);
  }

  // A version that expires while it is read takes its files along.
  static bool IsExcused(const Error& error, const Process& process, bool has_seen_expiry) {
    switch (error.Code()) {
      case ErrorCode::kConflict: return true;
      case ErrorCode::kIo:
      case ErrorCode::kBusy:
      case ErrorCode::kCommitUnknown: return process.HasMetFault();
      case ErrorCode::kCorrupt:
      case ErrorCode::kNotFound: return has_seen_expiry;
      default: return false;
    }
  }

  void CheckCommit(Statement& statement) {
    world_.Trace("commit of " + statement.Text());
    ++world_.totals.commits;
    world_.expiries += statement.DeletesFiles() ? 1 : 0;
    if (++statement.landings > 1 && !statement.IsUpkeep()) world_.Violate(statement.Text() + " landed twice");
    world_.history.push_back(statement.Applied(world_.history.back()));
    CheckPresent(witness_, "after " + statement.Text());
  }

  void CheckPresent(Process& process, const std::string& when) {
    try {
      const State found = ReadState(process, *process.Open().Latest());
      if (found == world_.history.back()) return;
      world_.Violate(fmt::format("{} the table has {}, and should have {}", when, found.Text(),
                                 world_.history.back().Text()));
    } catch (const Error& error) {
      world_.Violate(fmt::format("{} the table cannot be read: {}", when, error.what()));
    }
  }

  bool CheckRead(Process& process) {
    const std::ptrdiff_t first = std::ssize(world_.history) - 1;
    const State found = ReadState(process, *process.Open().Latest());
    if (std::find(world_.history.begin() + first, world_.history.end(), found) == world_.history.end())
      world_.Violate("a reader saw a state that the table did not have while it read: " + found.Text());
    return false;
  }

  void CheckEnd() {
    for (const Statement& statement : world_.statements) {
      if (statement.outcome == Outcome::kCommitted && statement.landings == 0)
        world_.Violate(statement.Text() + " was lost");
      if (statement.outcome == Outcome::kNotCommitted && statement.landings > 0)
        world_.Violate(statement.Text() + " landed, but was told that it had not");
    }
    Process newcomer(world_, "newcomer", false);
    CheckPresent(newcomer, "at the end");
    if (world_.violation) return;
    Table& table = newcomer.Open();
    table.VisitFiles(*table.Latest(), [&](const KeptFile& file) {
      if (file.need <= KeptFile::Need::kForHistory && !newcomer.GetServices().store.Stat(file.location))
        world_.Violate("a kept version lacks " + file.location);
    });
    for (const VersionInfo& version : table.History()) {
      if (version.is_vacuumed) continue;
      const Rows rows = ReadState(newcomer, *table.AtVersion(version.id)).rows;
      if (std::ranges::count(world_.history, rows, &State::rows) == 0)
        world_.Violate("an earlier version has changed");
    }
  }

  World world_;
  Process witness_{world_, "witness", false};
};

}  // namespace

std::optional<std::string> RunSchedule(const Options& options, std::uint64_t seed, Totals& totals) {
  try {
    return Schedule(options, seed, totals).Run();
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace lochan::simulation
