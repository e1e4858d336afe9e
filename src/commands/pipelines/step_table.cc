#include "commands/pipelines/step_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "commands/ddl/create_table.h"
#include "commands/ddl/ddl.h"
#include "commands/history/recent_changes.h"
#include "commands/lineage/derivation.h"
#include "commands/new_table.h"
#include "commands/pipelines/expectations.h"
#include "commands/progress/quarantine.h"
#include "commands/rows/columns.h"
#include "commands/upkeep/settings.h"
#include "engine/outline.h"

namespace lochan {

// NOLINTBEGIN(misc-use-internal-linkage): the JSON library finds these by the types' namespace.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepKey, run_id, user, table)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RuleRecord, key, started_ms, name, action, passed_rows, failed_rows)
// NOLINTEND(misc-use-internal-linkage)

namespace commands {
namespace {

constexpr const char* kKindNote = "kind";
constexpr const char* kRunNote = "run";
constexpr const char* kRestartNote = "restarted-by";
// The run log gets them after the commit or, after a crash, from the next run.
constexpr const char* kRulesNote = "rules";
constexpr const char* kResetProperty = "pipelines.reset.allowed";

std::string PartitionsOf(const TableDefinition& definition) {
  std::string names;
  for (const PartitionField& field : definition.partitioning) names += DisplayName(field.name) + ' ';
  return names;
}

// Whether rows that the table has already would be against what the statement declares.
bool Contradicts(const TableDefinition& declared, const TableDefinition& table) {
  return (!declared.partitioning.empty() && PartitionsOf(declared) != PartitionsOf(table)) ||
         std::ranges::any_of(declared.schema.columns, [&](const Field& column) {
           const Field* own = table.schema.FindColumn(column.name);
           return column.required && (own == nullptr || !own->required);
         });
}

bool Holds(Context& context, const Type& column, const Type& given) {
  const auto null_of = [](const Type& type) { return "SELECT NULL::" + engine::EngineTypeName(type); };
  return context.engine.DescribeAsFields(null_of(column) + " UNION ALL " + null_of(given)).at(0).type ==
         column;
}

}  // namespace

std::string ColumnsOf(const Schema& schema) {
  std::string columns;
  for (const Field& column : schema.columns)
    columns +=
        fmt::format("{} {}{}, ", DisplayName(column.name), TypeName(column.type), column.required ? "!" : "");
  return columns;
}

const char* KindName(const sql::Step& step) {
  if (step.changes) return "apply changes";
  return step.kind == sql::Step::Kind::kMaterializedView ? "materialized view" : "streaming table";
}

std::vector<RuleRecord> RuleRecords(Context& context, const StepRun& run,
                                    const std::vector<RuleCount>& rules) {
  const StepKey key{run.id, context.gate.GetPrincipal().user,
                    context.resolver.Qualify(run.step.table.name).ToString()};
  std::vector<RuleRecord> records;
  records.reserve(rules.size());
  for (const RuleCount& rule : rules)
    records.push_back({key, run.started_ms, rule.name, rule.action, rule.passed_rows, rule.failed_rows});
  return records;
}

StepTable::StepTable(Context& context, StepRun& run, StepReport& report)
    : context_(context), run_(run), report_(report) {
  const sql::Name& name = step_.table.name;
  if (context.resolver.PathFormat(name) != nullptr) {
    throw Error(ErrorCode::kInvalid, {.what = "a step's table needs a name in the catalog",
                                      .next = "give it one, and its place with LOCATION"});
  }
  if (context.resolver.IsAuditing()) {
    throw Error(ErrorCode::kUnsupported,
                {.what = "a step cannot stage its writes for an audit",
                 .next = "RESET spark.wap.branch and spark.wap.id, and use expectations"});
  }
  if (context.resolver.Find(name, Privilege::kDescribe)) Open(name);
  run.makes_table = !table_;
  const bool is_asked = run.request.is_full ||
                        (is_redefined_ && step_.replaces && step_.kind == sql::Step::Kind::kStreamingTable);
  if (!table_) {
    starts_over_ = "the table is new";
  } else if (is_asked && run.is_first_round && run.own_notes.empty() && Note(kRestartNote) != run.id &&
             MayStartOver()) {
    starts_over_ = "as asked";
    const std::string author = Note(kAuthorNote);
    progress_.Restart();
    progress_.Notes()[kAuthorNote] = author;
  }
}

void StepTable::Open(const sql::Name& name) {
  table_ = context_.resolver.ResolveTable(name, run_.request.is_dry ? Privilege::kSelect : Privilege::kOwn);
  // Its position would move for all branches.
  if (table_->is_selected) throw Error(ErrorCode::kUnsupported, {.what = "a step cannot write to a branch"});
  RequireSamePlace(context_, step_.table, *table_);
  const std::int64_t sequence = table_->snapshot->WriterSequence(kStepWriter).value_or(0);
  const std::string& uuid = table_->table->Uuid();
  if (!run_.known || run_.known->first != uuid || run_.known->second.Sequence() != sequence) {
    Progress committed(kStepWriter, context_.services.store, *table_);
    if (!run_.request.is_dry) {
      committed.Deliver(context_, *table_);
      if (!run_.known) LogRules(committed);
    }
    run_.known.emplace(uuid, std::move(committed));
  }
  progress_ = run_.known->second;
  CheckIsThisKindOfStep();
  is_redefined_ =
      Note(kStatementNote) != step_.source || Note(kSchemaNote) != context_.resolver.CurrentNamespace();
  if (is_redefined_ && run_.was_in_force && !Note(kStatementNote).empty()) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("another run has given {} a new definition", table_->label),
                 .next = "start again with the same file and parameters as that run"});
  }
  run_.was_in_force |= !is_redefined_;
}

void StepTable::CheckIsThisKindOfStep() const {
  const std::string kind = Note(kKindNote);
  if (kind == KindName(step_) ||
      (kind.empty() ? table_->snapshot->Totals().files == 0 : run_.request.is_full))
    return;
  if (kind.empty()) {
    throw Error(ErrorCode::kAlreadyExists,
                {.what = fmt::format("{} exists, with rows that no pipeline put there", table_->label),
                 .next = "choose another name, or DROP or TRUNCATE the table"});
  }
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("the step of {} was of the kind '{}', and is now '{}'", table_->label,
                                   kind, KindName(step_)),
               .next = "build it again with --full-refresh, or DROP it"});
}

// A queue may no longer have what the table holds.
bool StepTable::MayStartOver() const {
  Properties properties = step_.table.properties;
  const Properties& stored = table_->snapshot->Definition().properties;
  properties.insert(stored.begin(), stored.end());
  const bool reads_queue = std::ranges::any_of(step_.streams, &sql::StreamSource::IsQueue);
  const auto given = properties.find(kResetProperty);
  if (given == properties.end() ? !reads_queue : EqualsIgnoreCase(given->second, "true")) return true;
  if (Note(kKindNote) != KindName(step_) && !Note(kKindNote).empty())
    throw Error(ErrorCode::kInvalid, {.what = table_->label + " may not start over as another kind of step"});
  if (!IsOfThisRun()) {
    context_.sink.Warning(fmt::format(
        "{} keeps its rows, since {}; to build it again, set '{}' = 'true'", table_->label,
        given == properties.end() ? "a queue may no longer have them" : "it says so", kResetProperty));
  }
  return false;
}

bool StepTable::IsOfThisRun() const { return Note(kRunNote) == run_.id; }

bool StepTable::HasCommitted(const std::string& key, const std::string& value) const {
  const auto found = run_.own_notes.find(key);
  return found != run_.own_notes.end() && found->second == value;
}

std::string StepTable::Note(const std::string& key) const {
  const auto found = progress_.Notes().find(key);
  return found == progress_.Notes().end() ? "" : found->second;
}

sql::SqlText StepTable::State(const std::string& name, std::vector<Field> columns) const {
  return progress_.State(context_, table_.value_or(OpenTable{.label = name}), name, std::move(columns));
}

sql::SqlText StepTable::Screen(const sql::SqlText& query) {
  Screened screened = ScreenRows(context_, step_, query, report_.rules);
  if (!screened.rejects.Empty()) Reject(std::move(screened.rejects));
  return screened.rows;
}

sql::SqlText StepTable::Passing(const sql::SqlText& query) const { return PassingRows(step_, query); }

TableWrite& StepTable::Begin(const sql::SqlText& query, Operation operation) {
  sql::CreateTable create = step_.table;
  create.query = query;
  if (starts_over_ || operation == Operation::kOverwrite) {
    BeginAnew(std::move(create));
  } else {
    BeginOnTop(create, operation);
  }
  Sources().SetTie(governance::Tie::kStep);
  Sources().NoteText(step_.source);
  const std::vector<Field> given = context_.engine.DescribeAsFields(query);
  MatchColumns(given);
  if (step_.table.columns.empty()) CheckTypesFit("", given, write_->GetSchema().columns);
  return *write_;
}

void StepTable::BeginAnew(sql::CreateTable create) {
  if (!table_) {
    create.properties.try_emplace(std::string(kCompactKey), "true");
    CreateNamespaceIfAbsent(context_, context_.resolver.Qualify(create.name).space);
    if (create.location) context_.gate.Own().RequireFiles(governance::Right::kReadFiles, *create.location);
    const Format& format = ChooseFormat(context_, create.format);
    write_.emplace(
        context_,
        StageTable(context_, create.name, format, Define(context_, create, format), create.location),
        Operation::kCreate);
    return;
  }
  const TableDefinition& old = table_->snapshot->Definition();
  TableDefinition definition = Redefine(context_, create, *table_);
  // Under the same statement, the partitioning stays as ALTER TABLE left it.
  if (ColumnsOf(definition.schema) == ColumnsOf(old.schema) &&
      (!is_redefined_ || PartitionsOf(definition) == PartitionsOf(old))) {
    BeginOnTop(create, Operation::kOverwrite);
  } else {
    definition.properties.insert(old.properties.begin(), old.properties.end());
    write_.emplace(context_, *table_, Operation::kReplace, std::move(definition));
  }
  write_->RemoveAll();
}

void StepTable::BeginOnTop(const sql::CreateTable& create, Operation operation) {
  const TableDefinition& old = table_->snapshot->Definition();
  const TableDefinition declared = Define(context_, create, table_->table->GetFormat());
  if (is_redefined_ && operation != Operation::kOverwrite && Contradicts(declared, old)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} was made with another partitioning, or without that NOT NULL",
                                     table_->label),
                 .next = "ALTER it, or build it again with --full-refresh"});
  }
  TableDefinition definition = Evolve(*table_, declared.schema.columns).value_or(old);
  if (is_redefined_) {
    ApplyProperties(definition, create.properties);
    if (!create.comment.empty()) definition.comment = create.comment;
  }
  write_.emplace(context_, *table_, operation,
                 definition == old ? std::nullopt : std::optional(std::move(definition)));
}

// A column whose type has changed since the last commit must not be rounded to the old one.
void StepTable::CheckTypesFit(const std::string& path, const std::vector<Field>& given,
                              const std::vector<Field>& own) {
  for (const Field& column : given) {
    const Field* match = FindPath(own, {&column.name, 1});
    if (match == nullptr) continue;
    const Type& type = match->type;
    const std::string name = path + DisplayName(column.name);
    if (type.IsNested()) {
      CheckTypesFit(name + '.', column.type.children, type.children);
      continue;
    }
    const std::string now = TypeName(column.type);
    const std::string before = std::exchange(progress_.Notes()["type of " + name], now);
    const Type stored = StoredField(column, Target().table->GetFormat()).type;
    if (before.empty() || before == now || stored == type || Holds(context_, type, stored)) continue;
    throw Error(
        ErrorCode::kInvalid,
        {.what = fmt::format("column {} is {} in {}, and now comes as {}", name, TypeName(type),
                             Target().label, now),
         .next = "widen it with ALTER TABLE ... ALTER COLUMN ... TYPE, CAST it, or use --full-refresh"});
  }
}

// By name. If the statement lists columns under other names, then by position.
void StepTable::MatchColumns(const std::vector<Field>& given) {
  const Schema& schema = write_->GetSchema();
  columns_ = ColumnNames(given);
  const auto unlisted =
      std::ranges::find_if_not(columns_, [&](const std::string& name) { return schema.FindColumn(name); });
  if (step_.table.columns.empty() || unlisted == columns_.end()) return;
  if (step_.changes) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} has no column {}", Target().label, DisplayName(*unlisted)),
                 .next = "list it among the table's columns, or leave it out with COLUMNS * EXCEPT"});
  }
  const std::size_t count = columns_.size();
  columns_.clear();
  for (const sql::ColumnDefinition& column : step_.table.columns)
    columns_.push_back(column.name.parts.back());
  RequireCount(count, columns_, write_->Target());
}

void StepTable::Count(const RowTally& rows) {
  report_.inserted += rows.inserted;
  report_.updated += rows.updated;
  report_.deleted += rows.deleted;
}

void StepTable::Commit() {
  const OpenTable table = write_->Target();
  for (const sql::SqlText& rejects : rejects_)
    report_.quarantined += progress_.Reject(context_, table, rejects);
  Properties& notes = progress_.Notes();
  if (starts_over_) notes[kRestartNote] = run_.id;
  if (is_redefined_) notes[kAuthorNote] = context_.gate.GetPrincipal().user;
  notes[kKindNote] = KindName(step_);
  notes[kStatementNote] = step_.source;
  notes[kSchemaNote] = context_.resolver.CurrentNamespace();
  notes[kZoneNote] = context_.engine.OutlineOf("SELECT 1").time_zone;
  notes[kRunNote] = run_.id;
  notes[kRulesNote] = nlohmann::json(RuleRecords(context_, run_, report_.rules)).dump();
  // Those of another run's commit, which may have crashed right after it.
  if (run_.known && run_.known->second.Sequence() != run_.logged_sequence) LogRules(run_.known->second);
  progress_.Commit(context_, *write_);
  run_.own_notes = notes;
  run_.was_in_force = true;
  report_.status = StepStatus::kRefreshed;
  if (starts_over_) report_.full_because = starts_over_;
  LogRules(progress_);
  if (is_redefined_ && step_.DropsRows()) MakeQuarantine(context_, table);
  WarnOfVersions(table);
}

void StepTable::WarnOfVersions(const OpenTable& table) {
  constexpr std::int64_t kManyVersions = 2000;
  constexpr std::int64_t kAskEvery = 100;
  if (run_.has_warned_of_versions || progress_.Sequence() % kAskEvery != 0) return;
  const std::int64_t versions = table.snapshot->Debt().versions;
  if (versions < kManyVersions) return;
  run_.has_warned_of_versions = true;
  context_.sink.Warning(
      fmt::format("{} keeps {} versions, and each commit goes through them all; set "
                  "'upkeep.vacuum.enabled' = 'true' and a shorter retention",
                  table.label, versions));
}

void StepTable::LogRules(const Progress& committed) const {
  const auto rules = committed.Notes().find(kRulesNote);
  if (rules != committed.Notes().end()) {
    context_.catalog.GetLedger().Runs().AddRules(
        nlohmann::json::parse(rules->second).get<std::vector<RuleRecord>>(), committed.Sequence());
  }
  run_.logged_sequence = committed.Sequence();
}

}  // namespace commands
}  // namespace lochan
