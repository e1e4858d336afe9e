#include "statements.h"

#include <sstream>

#include "support/footer.h"
#include "table/clean_up.h"
#include "table/compaction.h"
#include "table/forgetting.h"

namespace lochan::simulation {
namespace {

using Kind = Statement::Kind;

constexpr const char* kLoader = "loader";
constexpr int kMaxRuns = 3;

Rows ReadRows(ObjectStore& store, const DataFile& file) {
  Rows rows;
  std::istringstream text(store.Read(file.location));
  for (std::pair<std::int64_t, std::int64_t> row; text >> row.first >> row.second;) rows.insert(row);
  return rows;
}

// Adds it to `files` first, so that whoever cleans up after a failure knows of it.
void WriteRows(Process& process, const Snapshot& base, const Rows& rows, std::vector<DataFile>& files) {
  std::string text;
  for (const auto& [key, amount] : rows) text += fmt::format("{} {}\n", key, amount);
  text += "#" + testing::FooterOf("key", std::ssize(rows), rows.begin()->first, rows.rbegin()->first);
  files.push_back({.location = process.Open().BeginWrite(base, base.Definition()).new_location({}),
                   .size_bytes = std::ssize(text),
                   .record_count = std::ssize(rows),
                   .spec = std::make_shared<PartitionSpec>(),
                   .stats = {{.field = base.Definition().schema.columns[0].id,
                              .lower = rows.begin()->first,
                              .upper = rows.rbegin()->first,
                              .value_count = std::ssize(rows),
                              .null_count = 0}}});
  try {
    process.GetServices().store.Put(files.back().location, text, PutMode::kOverwrite);
  } catch (const Error& error) {
    throw WithoutDoubt(error);
  }
}

// Jobs are small, so that one can lose a race while the others land.
void Optimize(World& world, Process& process) {
  const auto rewrite = [&](const Snapshot& base, const CompactionJob& job) {
    Rows rows;
    for (const ScanTask& task : job.tasks) rows.merge(ReadRows(process.GetServices().store, task.file));
    std::vector<DataFile> files;
    WriteRows(process, base, rows, files);
    return files;
  };
  const CompactionRules rules{
      .target_bytes = 100, .small_bytes = 1000, .max_job_bytes = 100 + world.dice.Below(400)};
  Compact(process.Open(), process.Open().Latest(), rules, {.merges_metadata = world.dice.Percent(30)},
          rewrite, process.GetServices(), Cancellation());
}

void Vacuum(World& world, Process& process) {
  testing::FakeClock ahead(world.clock.NowMs() + kInFlightMs + kDayMs);
  const Services& usual = process.GetServices();
  const Services services{usual.store, usual.parquet,
                          world.options.bug == Bug::kHastyVacuum ? ahead : usual.clock, usual.ids};
  const std::int64_t now_ms = services.clock.NowMs();
  CleanUp(process.Open(), process.Open().Latest(),
          {.expiry = {.age = ExpiryRules::Age::kSinceReplaced, .older_than_ms = now_ms},
           .sweep = SweepRules{.strays_before_ms = now_ms}},
          services, Cancellation());
}

void Forget(Process& process) {
  Table& table = process.Open();
  const std::shared_ptr<const Snapshot> base = table.Latest();
  CleanUpRules rules{.expiry = {.age = ExpiryRules::Age::kIgnored, .forgets = true},
                     .sweep = SweepRules(),
                     .leaves_list = true};
  for (const VersionInfo& version : table.History()) {
    if (version.id == base->Version()) break;
    rules.expiry.versions.insert(version.id);
  }
  if (!base->Version()) return;
  CleanUp(table, base, rules, process.GetServices(), Cancellation());
  dynamic_cast<const CanForget&>(table.GetFormat()).Forget(*table.Latest());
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
      : world_(world), process_(process), statement_(statement), table_(process.Open()) {}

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
      for (const auto& row : after.rows) WriteRows(process_, *base_, {row}, change_.added);
      Commit(table_, base_, change_, services_, Cancellation());
    } catch (const Error& error) {
      if (error.Code() != ErrorCode::kCommitUnknown || world_.options.bug == Bug::kHastyCleanUp)
        DiscardFiles(change_.added, services_.store);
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
      state.rows.merge(ReadRows(services_.store, task.file));
      change_.removed.push_back(std::move(task.file));
    });
    change_.operation = Operation::kMerge;
    if (world_.options.bug != Bug::kNoConflicts) change_.read = filter;
    return state;
  }

  World& world_;
  Process& process_;
  const Services& services_ = process_.GetServices();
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
  if (world.options.format == "iceberg") {
    definition.properties = {{"commit.manifest.min-count-to-merge", few},
                             {"format-version", std::to_string(2 + world.dice.Below(2))},
                             {"write.metadata.previous-versions-max", world.dice.Percent(50) ? few : "100"}};
  } else if (world.options.format == "hudi") {
    definition.properties = {{"type", world.dice.Percent(50) ? "cow" : "mor"}};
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
      {}, [&](const ScanTask& task) { state.rows.merge(ReadRows(process.GetServices().store, task.file)); });
  return state;
}

bool Execute(World& world, Process& process, const Statement& statement) {
  if (statement.kind == Kind::kOptimize) Optimize(world, process);
  if (statement.kind == Kind::kVacuum) Vacuum(world, process);
  if (statement.kind == Kind::kForget) Forget(process);
  if (statement.kind == Kind::kExpire) {
    CleanUp(process.Open(), process.Open().Latest(),
            {.expiry = {.older_than_ms = world.clock.NowMs(), .min_versions = 2}}, process.GetServices(),
            Cancellation());
  }
  if (statement.IsUpkeep()) return false;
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
