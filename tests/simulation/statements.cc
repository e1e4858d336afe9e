#include "statements.h"

#include <sstream>

#include "table/commit.h"
#include "table/expiry.h"

namespace lochan::simulation {
namespace {

using Kind = Statement::Kind;

constexpr const char* kLoader = "loader";
constexpr int kMaxRuns = 3;

Rows::value_type ReadRow(ObjectStore& store, const DataFile& file) {
  std::pair<std::int64_t, std::int64_t> row;
  std::istringstream(store.Read(file.location)) >> row.first >> row.second;
  return row;
}

State WithoutRows(const Snapshot& snapshot) {
  State state{.loads = snapshot.WriterSequence(kLoader).value_or(0)};
  for (const auto& [key, value] : snapshot.Definition().properties) {
    if (key.starts_with('p')) state.properties.insert(key);
  }
  return state;
}

class Write {
 public:
  Write(World& world, Process& process, const Statement& statement)
      : world_(world), services_(process.GetServices()), statement_(statement), table_(process.Open()) {}

  bool Run() {
    const State before = Read();
    const State after = statement_.Applied(before);
    if (after == before) return false;
    if (after.loads != before.loads) change_.progress = {kLoader, after.loads};
    if (after.properties != before.properties) {
      change_.operation = Operation::kAlter;
      change_.definition = base_->Definition();
      for (const std::string& key : after.properties) change_.definition->properties[key] = "set";
    }
    try {
      for (const auto& [key, amount] : after.rows) AddRow(key, amount);
      Commit(table_, base_, change_, services_, Cancellation());
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kCommitUnknown || world_.options.bug == Bug::kHastyCleanUp)
        DeleteNewFiles();
      throw;
    }
    return true;
  }

 private:
  State Read() {
    State state = WithoutRows(*base_);
    if (!statement_.ReadsRows()) return state;
    Predicate filter{.op = Predicate::Op::kIn, .field = key_field_, .values = {statement_.key}};
    if (statement_.kind == Kind::kTransfer) filter.values.emplace_back(statement_.other_key);
    base_->Scan({.filter = filter}, [&](ScanTask task) {
      state.rows.insert(ReadRow(services_.store, task.file));
      change_.removed.push_back(std::move(task.file));
    });
    change_.operation = Operation::kMerge;
    if (world_.options.bug != Bug::kNoConflicts) change_.read = filter;
    return state;
  }

  void AddRow(std::int64_t key, std::int64_t amount) {
    const std::string text = fmt::format("{} {}", key, amount);
    change_.added.push_back(
        {.location = table_.BeginWrite(*base_, base_->Definition()).new_location({}),
         .size_bytes = std::ssize(text),
         .record_count = 1,
         .spec = std::make_shared<PartitionSpec>(),
         .stats = {{.field = key_field_, .lower = key, .upper = key, .value_count = 1, .null_count = 0}}});
    try {
      services_.store.Put(change_.added.back().location, text, PutMode::kOverwrite);
    } catch (const Error& error) {
      throw WithoutDoubt(error);
    }
  }

  void DeleteNewFiles() const {
    try {
      for (const DataFile& file : change_.added) services_.store.Delete(file.location);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a stray file harms nobody.
    }
  }

  World& world_;
  const Services& services_;
  const Statement& statement_;
  Table& table_;
  const std::shared_ptr<const Snapshot> base_ = table_.Latest();
  const FieldId key_field_ = base_->Definition().schema.columns[0].id;
  Change change_{.commit_id = world_.ids.NewUuid()};
};

}  // namespace

// Upkeep comes early, so that a short schedule meets it.
void CreateTable(World& world, Process& process) {
  TableDefinition definition;
  definition.schema.AddColumn({.name = "key", .type = {TypeKind::kLong}});
  const std::string few = std::to_string(2 + world.dice.Below(4));
  if (world.options.is_iceberg) {
    definition.properties = {{"commit.manifest.min-count-to-merge", few},
                             {"format-version", std::to_string(2 + world.dice.Below(2))},
                             {"write.metadata.previous-versions-max", world.dice.Percent(50) ? few : "100"}};
  } else {
    definition.properties = {{"delta.checkpointInterval", few},
                             {"delta.enableInCommitTimestamps", world.dice.Percent(30) ? "true" : "false"},
                             {"delta.enableRowTracking", world.dice.Percent(30) ? "true" : "false"}};
  }
  const std::shared_ptr<Table> table = process.Stage(definition);
  Commit(*table, table->Latest(),
         {.operation = Operation::kCreate,
          .commit_id = world.ids.NewUuid(),
          .definition = table->Latest()->Definition()},
         process.GetServices(), Cancellation());
}

State ReadState(Process& process, const Snapshot& snapshot) {
  State state = WithoutRows(snapshot);
  snapshot.Scan(
      {}, [&](const ScanTask& task) { state.rows.insert(ReadRow(process.GetServices().store, task.file)); });
  return state;
}

bool Execute(World& world, Process& process, const Statement& statement) {
  if (statement.kind == Kind::kExpire) {
    Expire(process.Open(), process.Open().Latest(), {.older_than_ms = world.clock.NowMs(), .min_versions = 2},
           process.GetServices(), Cancellation());
    return false;
  }
  for (int run = 1;; ++run) {
    try {
      return Write(world, process, statement).Run();
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kConflict) throw;
      ++world.totals.conflicts;
      if (statement.kind == Kind::kAppend)
        world.Violate(statement.Text() + " met a conflict: " + error.what());
      if (run == kMaxRuns) throw;
    }
  }
}

}  // namespace lochan::simulation
