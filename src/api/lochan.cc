#include "lochan/lochan.h"

#include <mutex>
#include <utility>

#include "api/open_lake.h"
#include "api/runner.h"

namespace lochan {

Lake::Lake(const LakeOptions& options) : lake_(std::make_shared<api::OpenLake>(options)) {}

struct Result::State {
  const std::shared_ptr<ArrowReplay>& Rows() const {
    if (answer.rows) return answer.rows;
    throw Error(ErrorCode::kInvalid, {.what = "the statement gives no rows"});
  }

  std::shared_ptr<api::OpenLake> lake;
  api::Answer answer;
  std::size_t next_batch = 0;
  std::vector<Row> texts = {};
  std::size_t next_text = 0;
};

Result::Result(std::unique_ptr<State> state) : state_(std::move(state)) {}
Result::Result(Result&& other) noexcept = default;
Result& Result::operator=(Result&& other) noexcept = default;
Result::~Result() = default;

std::vector<std::string> Result::ColumnNames() const {
  std::vector<std::string> names;
  names.reserve(state_->answer.columns.size());
  for (const ResultColumn& column : state_->answer.columns) names.push_back(column.name);
  return names;
}

std::optional<Result::Row> Result::NextRow() {
  State& state = *state_;
  if (state.next_text == state.texts.size()) {
    const ArrowBatch batch = state.Rows()->At(state.next_batch);
    if (!batch) return std::nullopt;
    state.texts = state.lake->engine.AsText(*state.Rows()->GetSchema(), batch);
    ++state.next_batch;
    state.next_text = 0;
  }
  return std::move(state.texts[state.next_text++]);
}

void Result::Export(ArrowArrayStream* stream) const { *stream = ExportStream(Read(state_->Rows())); }

std::optional<std::int64_t> Result::ChangedRows() const {
  const std::optional<RowCounts>& counts = state_->answer.counts;
  return counts ? std::optional(counts->Total()) : std::nullopt;
}

const std::vector<std::string>& Result::Warnings() const { return state_->answer.warnings; }

struct Session::State {
  explicit State(const std::shared_ptr<api::OpenLake>& shared) : lake(shared), runner(shared) {}

  void Watch(std::shared_ptr<api::Monitor> monitor) {
    const std::scoped_lock lock(mutex);
    running = std::move(monitor);
  }

  std::unique_ptr<Result::State> Ask(std::string_view script, const std::vector<Parameter>& parameters,
                                     std::vector<commands::Input> inputs) {
    const auto monitor = std::make_shared<api::Monitor>();
    Watch(monitor);
    api::Answer answer = runner.Ask(script, {.positional = parameters}, std::move(inputs), monitor);
    Watch(nullptr);
    return std::make_unique<Result::State>(lake, std::move(answer));
  }

  std::shared_ptr<api::OpenLake> lake;
  api::Runner runner;
  std::mutex mutex;
  std::shared_ptr<api::Monitor> running;
};

Session::Session(const Lake& lake) : state_(std::make_unique<State>(lake.lake_)) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

Result Session::Execute(std::string_view script, const std::vector<Parameter>& parameters) {
  return Result(state_->Ask(script, parameters, {}));
}

Result Session::Execute(std::string_view script, const std::vector<Parameter>& parameters,
                        const std::string& name, ArrowArrayStream* rows) {
  auto replay = std::make_shared<ArrowReplay>(ImportStream(*rows));
  const commands::Input input{.name = name, .hides_tables = true, .open = [&] { return replay; }};
  return Result(state_->Ask(script, parameters, {input}));
}

void Session::Cancel() {
  const std::scoped_lock lock(state_->mutex);
  if (!state_->running) return;
  state_->running->cancellation.Request();
  state_->runner.Cancel();
}

}  // namespace lochan
