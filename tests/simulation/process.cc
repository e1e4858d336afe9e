#include "process.h"

#include <utility>

namespace lochan::simulation {

constexpr const char* kCatalog = "the catalog";

class Process::Link final : public iceberg::CatalogLink {
 public:
  explicit Link(Process& process) : process_(process) {}

  const TableName& Name() const override { return name_; }
  std::optional<std::string> MetadataLocation() override { return process_.ReadPointer(); }
  Publisher& GetPublisher() override { return process_; }

 private:
  Process& process_;
  const TableName name_{"default", "t"};
};

Process::Process(World& world, std::string name, bool is_exposed)
    : world_(world),
      name_(std::move(name)),
      is_exposed_(is_exposed),
      store_(MakeRemoteStore(
          std::make_unique<testing::MemoryBucket>(world.bucket, static_cast<Network&>(*this), world.clock),
          world.clock, world.ids)) {}

std::shared_ptr<Table> Process::Stage(const TableDefinition& definition) {
  return is_iceberg_ ? iceberg_.Stage(std::make_shared<Link>(*this), kTable, definition)
                     : by_path_.StageByPath(kTable, definition);
}

Table& Process::Open() {
  if (!table_)
    table_ = is_iceberg_ ? iceberg_.Open(std::make_shared<Link>(*this)) : by_path_.OpenByPath(kTable);
  if (!table_) throw Error(ErrorCode::kInternal, {.what = "the table is gone"});
  return *table_;
}

void Process::Carry(Call call, const std::string& key, const std::function<void()>& effect) {
  if (!is_exposed_) return effect();
  if (is_dead_) throw Error(ErrorCode::kIo, {.what = "the process has crashed"});
  Dice& dice = world_.dice;
  world_.scheduler.Yield();
  world_.clock.SleepMs(1);
  ++world_.totals.calls;
  if (!world_.in_flight.empty() && dice.Percent(15)) {
    const auto late = world_.in_flight.begin() + dice.Below(world_.in_flight.size());
    const std::function<void()> arrive = std::move(*late);
    world_.in_flight.erase(late);
    arrive();
  }
  constexpr std::array kNames = {"read", "stat", "list", "part", "put", "delete"};
  if (world_.options.traces)
    world_.Trace(fmt::format("{}: {} {}", name_, kNames.at(static_cast<std::size_t>(call)), key));

  const bool is_full = world_.calls_while_full-- > 0 && call == Call::kPut;
  const bool is_cut_off = calls_while_cut_off_-- > 0;
  // The calls that publish matter most, so they fail more often.
  if (!is_full && !is_cut_off && !dice.Percent(world_.fault_percent * (call == Call::kPut ? 2 : 1)))
    return effect();
  has_met_fault_ = true;
  ++world_.totals.faults;
  try {
    if (is_full) throw Error(ErrorCode::kIo, {.what = "the disk is full"});
    if (is_cut_off) throw NoAnswer("the network is down");
    Strike(effect, key != kCatalog);
  } catch (const Error& error) {
    world_.Trace(fmt::format("{}:   {}", name_, error.Text().what));
    throw;
  }
}

void Process::Strike(const std::function<void()>& effect, bool is_http) {
  Dice& dice = world_.dice;
  const int kind = dice.Below(20);
  if (is_http && dice.Percent(25)) {
    world_.Trace(name_ + ":   it took effect, and the library sends it again");
    effect();
    if (dice.Percent(50)) return effect();
  }
  if (kind == 0) throw RefusalOf(403, "");
  if (kind == 1) world_.calls_while_full = dice.Below(30);
  if (kind < 6) throw RefusalOf(429, "");
  const int fate = dice.Below(3);
  if (fate == 0) effect();
  if (fate == 1) world_.in_flight.push_back(effect);
  if (kind < 9) calls_while_cut_off_ = dice.Below(100);
  is_dead_ = kind == 9 || kind == 10;
  world_.totals.crashes += is_dead_ ? 1 : 0;
  throw NoAnswer(std::array{"it took effect", "it is still on its way", "it was lost"}.at(fate));
}

std::size_t Process::Arriving(std::size_t size) {
  if (!is_exposed_ || !world_.dice.Percent(world_.fault_percent)) return size;
  has_met_fault_ = true;
  ++world_.totals.faults;
  return world_.dice.Below(size + 1);
}

std::function<void()> Process::OnLanding(const std::string& key) {
  const bool commits =
      (key.starts_with("t/_delta_log/") && key.ends_with(".json")) ||
      (key.starts_with("t/.hoodie/timeline/") && (key.ends_with("commit") || key.ends_with(".clean")));
  if (statement_ == nullptr || !commits) return nullptr;
  return [&world = world_, statement = statement_] { world.on_commit(*statement); };
}

std::optional<std::string> Process::ReadPointer() {
  Carry(Call::kRead, kCatalog, [] {});
  return world_.pointer;
}

PublishResult Process::Publish(std::span<PreparedCommit* const> commits) {
  const std::optional<std::string> from = ReadPointer();
  const auto to = dynamic_cast<iceberg::CatalogCommit&>(*commits.front()).WriteNextMetadata(from);
  if (!to) return PublishResult::kConflict;
  const auto result = std::make_shared<PublishResult>(PublishResult::kConflict);
  const auto swap = [&world = world_, statement = statement_, from, to, result] {
    if (world.pointer != from && world.options.bug != Bug::kNoConditions) return;
    world.pointer = to;
    *result = PublishResult::kPublished;
    if (statement != nullptr) world.on_commit(*statement);
  };
  try {
    Carry(Call::kPut, kCatalog, swap);
  } catch (const Error& error) {
    throw Error(ErrorCode::kCommitUnknown, error.Text());
  }
  return *result;
}

}  // namespace lochan::simulation
