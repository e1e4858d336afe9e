#include "commands/resolver.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "commands/history/ref_names.h"
#include "commands/lineage/recorder.h"
#include "commands/mirrors/mirrors.h"
#include "commands/system_logs.h"
#include "engine/relation.h"
#include "sql/parser.h"
#include "storage/location.h"
#include "table/expiry.h"
#include "table/served_table.h"
#include "table/transaction.h"

namespace lochan::commands {
namespace {

constexpr std::size_t kMaxOpening = 16;

bool IsLakeCatalog(const std::string& part) { return EqualsIgnoreCase(part, sql::kCatalogName); }

sql::Name Qualifier(const sql::Name& name) {
  return {{name.parts.begin(), name.parts.end() - 1}, name.offset};
}

// What was admitted is not what has been opened.
Error NoLongerNamed(const TableName& name) {
  return {ErrorCode::kConflict, {.what = "conflict: another has taken the name " + name.ToString()}};
}

void CheckKept(const std::string& label, Table& table, const Snapshot& snapshot) {
  const std::optional<VersionId> version = snapshot.Version();
  if (!version || ExpiryOf(table) == nullptr || table.Latest()->Version() == version) return;
  const auto is_it = [&](const VersionInfo& kept) { return kept.id == version && !kept.is_vacuumed; };
  if (std::ranges::any_of(table.History(), is_it)) return;
  throw Error(
      ErrorCode::kConflict,
      {.what = fmt::format("conflict: another writer expired version {} of {} while it was being read",
                           fmt::underlying(*version), label),
       .next = "run the statement, or its transaction, again"});
}

void CheckNotVacuumed(const OpenTable& past) {
  const CanExpire* versions = ExpiryOf(*past.table);
  const auto oldest = versions != nullptr ? versions->OldestWhole(*past.table->Latest()) : std::nullopt;
  if (past.snapshot->Version() < oldest)
    throw Vacuumed(past.snapshot->Version().value(), *oldest, past.label);
}

}  // namespace

sql::Name FullName(const TableName& name) {
  return {{std::string(sql::kCatalogName), name.space, name.name}};
}

sql::Name FullName(const OpenTable& table) {
  if (table.name) return FullName(*table.name);
  return {{std::string(table.table->GetFormat().Name()), table.table->Location()}};
}

std::string PathLabel(const Format& format, const std::string& location) {
  return fmt::format("{}.`{}`", format.Name(), location);
}

Error NotAdopted(const TableName& name) {
  return {ErrorCode::kReadOnly,
          {.what = fmt::format("{} was registered, and may still belong to another catalog", name.ToString()),
           .next = fmt::format("once nothing else writes to it, adopt it with ALTER TABLE {} ADOPT",
                               name.ToString())}};
}

Resolver::Resolver(Catalog& catalog, const Formats& formats, Gate& gate, const Cancellation& cancellation,
                   std::function<std::string(std::size_t)> locate,
                   std::function<void(const std::string&)> warn)
    : catalog_(catalog),
      formats_(formats),
      gate_(gate),
      cancellation_(cancellation),
      locate_(std::move(locate)),
      warn_(std::move(warn)),
      recorder_(std::make_unique<Recorder>()) {}

Resolver::~Resolver() = default;

void Resolver::Require(Privilege privilege) const {
  if (OnlyReads(privilege) || !gate_.GetPrincipal().read_only) return;
  throw Error(ErrorCode::kReadOnly,
              {.what = "the lake was opened read-only", .next = "run without --read-only"});
}

std::optional<Resolved> Resolver::Find(const sql::Name& name, Privilege privilege) {
  std::optional<Resolved> found = LookWithSelector(name, privilege);
  const auto* view = found ? std::get_if<OpenView>(&*found) : nullptr;
  if (view != nullptr && OnlyReads(privilege)) views_read_.push_back(view->name);
  const auto* table = found ? std::get_if<OpenTable>(&*found) : nullptr;
  if (table == nullptr || OnlyReads(privilege)) return found;
  RequireNoMirror(table->label, *table->table, *table->snapshot);
  if (transaction_) transaction_->Admit(table->label, *table->table);
  return found;
}

std::optional<Resolved> Resolver::Look(const sql::Name& name, Privilege privilege) {
  Require(privilege);
  if (privilege != Privilege::kCreate && IsTemporaryView(name))
    return temporary_views_.at(ToLower(name.parts[0]));
  const bool may_be_input = privilege != Privilege::kCreate && name.parts.size() == 1;
  if (const Input* input = may_be_input ? FindInput(name.parts[0]) : nullptr) {
    return OpenView{TableName{engine::kSessionNamespace, input->name},
                    ViewDefinition{.sql = input->Query(), .default_namespace = current_namespace_}};
  }
  if (const Format* format = PathFormat(name)) return OpenByPath(*format, name.parts[1], privilege);
  const std::optional<CatalogEntry> entry = FindAnyEntry(name);
  return entry ? OpenAdmitted(*entry, privilege) : std::nullopt;
}

std::optional<Subject> Resolver::Admit(const CatalogEntry& entry, Privilege privilege) {
  if (gate_.IsOpen()) {
    gate_.NoteObject(entry.name.ToString());
    return Subject{entry};
  }
  std::optional<Subject> subject = catalog_.Examine(entry.name);
  // One that the transaction has made is not in the catalog yet.
  if (const auto own = subject ? std::nullopt : FindPinned(entry.name.ToString()))
    subject = Subject{entry, own->table->Uuid(), own->table->Location()};
  return subject && gate_.Admit(*subject, privilege) ? subject : std::nullopt;
}

std::optional<Resolved> Resolver::OpenAdmitted(const CatalogEntry& entry, Privilege privilege) {
  const std::optional<Subject> subject = Admit(entry, privilege);
  if (!subject) return std::nullopt;
  if (entry.IsView()) {
    OpenView view{entry.name, catalog_.OpenView(entry.name), gate_.InForce()};
    if (gate_.IsOpen()) return view;
    if (const auto now = catalog_.Examine(entry.name); !now || now->uuid != subject->uuid)
      throw NoLongerNamed(entry.name);
    view.authority = gate_.AuthorityOf(*subject);
    return view;
  }
  if (!OnlyReads(privilege)) MakeWritable(entry.name);
  OpenTable table = Open(entry);
  const bool is_served = dynamic_cast<const ServedTable*>(table.table.get()) != nullptr;
  gate_.NoteFolder(table.label, is_served ? table.table->Location() : subject->folder, subject->uuid);
  if (gate_.IsOpen()) return table;
  if (!subject->is_attached && table.table->Uuid() != subject->uuid &&
      !IsWithin(table.table->Location(), subject->folder))
    throw NoLongerNamed(entry.name);
  table.veil = gate_.VeilOf(*subject, *table.table, *table.snapshot, privilege);
  return table;
}

// A table or view that has the very name goes first.
std::optional<Resolved> Resolver::LookWithSelector(const sql::Name& name, Privilege privilege) {
  const std::optional<sql::SelectedName> split = sql::SplitSelector(name);
  if (!split || privilege == Privilege::kCreate) return Look(name, privilege);
  const bool may_be_plain = name.parts.size() <= (IsLakeCatalog(name.parts[0]) ? 3U : 2U);
  if (auto plain = may_be_plain ? Look(name, privilege) : std::nullopt) return plain;

  const std::optional<Resolved> owner = Look(split->table, privilege);
  const auto* whole = owner ? std::get_if<OpenTable>(&*owner) : nullptr;
  if (whole == nullptr && may_be_plain && split->table.parts.size() < name.parts.size()) return std::nullopt;
  if (!owner) throw NotFound(split->table);
  if (whole == nullptr) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("{} is a view, and has no branches, tags or versions",
                                     DisplayName(split->table.parts.back())),
                 .next = "name the table that it reads"});
  }
  OpenTable selected = Selected(*whole, split->selector, privilege, audit_);
  if (auto known = FindPinned(selected.label)) {
    selected = *std::move(known);
  } else {
    Pin(selected);
  }
  selected.is_selected = true;
  selected.veil = whole->veil;
  gate_.NoteAlias(selected.label, whole->label);
  return selected;
}

Resolved Resolver::Resolve(const sql::Name& name, Privilege privilege) {
  if (auto found = Find(name, privilege)) return *std::move(found);
  throw NotFound(name).At(Locate(name));
}

OpenTable Resolver::ResolveTable(const sql::Name& name, Privilege privilege) {
  Resolved resolved = Resolve(name, privilege);
  if (auto* table = std::get_if<OpenTable>(&resolved)) return std::move(*table);
  throw Error(ErrorCode::kInvalid,
              {.what = fmt::format("{} is a view, not a table", DisplayName(name.parts.back())),
               .where = Locate(name),
               .next = "name the table that it reads"});
}

std::optional<CatalogEntry> Resolver::FindEntry(const sql::Name& name, Privilege privilege) {
  Require(privilege);
  std::optional<CatalogEntry> entry = FindAnyEntry(name);
  if (privilege != Privilege::kCreate) return entry && Admit(*entry, privilege) ? entry : std::nullopt;
  if (!entry || gate_.IsOpen() || gate_.Own().Sees(*entry)) return entry;
  // Only one who may make such a table learns that the name is taken.
  QualifyNew(name);
  return entry;
}

std::optional<CatalogEntry> Resolver::FindAnyEntry(const sql::Name& name) {
  const TableName wanted = Qualify(name);
  std::optional<CatalogEntry> entry = catalog_.Find(wanted);
  for (const CatalogEntry& own : TransactionEntries()) {
    const bool is_alike =
        EqualsIgnoreCase(own.name.space, wanted.space) && EqualsIgnoreCase(own.name.name, wanted.name);
    if (entry ? own.name == entry->name : is_alike) return own;
  }
  return entry;
}

std::vector<CatalogEntry> Resolver::List(const std::string& space) {
  std::vector<CatalogEntry> entries = catalog_.List(space);
  std::erase_if(entries, [&](const CatalogEntry& entry) { return !gate_.Own().Sees(entry); });
  for (const CatalogEntry& own : TransactionEntries()) {
    const auto place = std::ranges::lower_bound(entries, own.name.name, {},
                                                [](const CatalogEntry& entry) { return entry.name.name; });
    if (own.name.space == space && (place == entries.end() || place->name != own.name))
      entries.insert(place, own);
  }
  return entries;
}

CatalogEntry Resolver::ResolveEntry(const sql::Name& name, Privilege privilege) {
  if (auto entry = FindEntry(name, privilege)) return *std::move(entry);
  if (PathFormat(name) == nullptr) throw NotFound(name).At(Locate(name));
  throw Error(ErrorCode::kInvalid,
              {.what = "a path is not a name in the catalog, so it cannot be dropped or renamed",
               .where = Locate(name)});
}

Error Resolver::NotFound(const sql::Name& name) {
  if (const Format* format = PathFormat(name)) {
    return {ErrorCode::kNotFound,
            {.what = fmt::format("there is no {} table at {}", format->Name(),
                                 NormalizeLocation(name.parts[1]))}};
  }
  const TableName table = Qualify(name);
  const bool has_namespace = FindNamespace(table.space) || EqualsIgnoreCase(table.space, "system");
  if (!has_namespace && table.space.find('.') != std::string::npos) return NoSuchNamespace(Qualifier(name));
  // Outside a step, FROM STREAM t is a table and its alias.
  if (has_namespace && EqualsIgnoreCase(table.name, "stream")) {
    return {ErrorCode::kNotFound,
            {.what = fmt::format("table or view {} does not exist", table.ToString()),
             .next = "FROM STREAM works only in a pipeline step: leave out STREAM, or write CREATE OR "
                     "REFRESH STREAMING TABLE"}};
  }
  return {
      ErrorCode::kNotFound,
      {.what = fmt::format("table or view {} does not exist", table.ToString()),
       .next = has_namespace ? fmt::format("SHOW TABLES IN {} lists those that do", DisplayName(table.space))
                             : fmt::format("there is no schema {}; SHOW SCHEMAS lists them",
                                           DisplayName(table.space))}};
}

TableName Resolver::Qualify(const sql::Name& name) const {
  return {QualifyNamespace(Qualifier(name)), name.parts.back()};
}

TableName Resolver::QualifyNew(const sql::Name& name) {
  const TableName given = Qualify(name);
  if (IsSystemLog(given.space, given.name)) {
    throw Error(ErrorCode::kInvalid,
                {.what = fmt::format("the name {} is reserved for a built-in table", given.ToString()),
                 .where = Locate(name),
                 .next = "choose another"});
  }
  gate_.NoteObject(given.ToString());
  if (!gate_.Own().IsAdmin()) gate_.Own().RequireCreate(FindNamespace(given.space).value_or(given.space));
  return {ResolveNamespace(Qualifier(name)), given.name};
}

std::string Resolver::QualifyNamespace(const sql::Name& name) const {
  const std::size_t first = !name.parts.empty() && IsLakeCatalog(name.parts[0]) ? 1 : 0;
  if (name.parts.size() == first) return current_namespace_;
  return fmt::to_string(fmt::join(std::span(name.parts).subspan(first), "."));
}

std::optional<std::string> Resolver::FindNamespace(const std::string& space) {
  std::optional<std::string> stored = catalog_.FindNamespace(space);
  if (!stored || gate_.Own().SeesNamespace(*stored)) return stored;
  gate_.NoteHidden(DisplayName(*stored));
  return std::nullopt;
}

std::string Resolver::ResolveNamespace(const sql::Name& name) {
  const std::string space = QualifyNamespace(name);
  if (auto stored = FindNamespace(space)) return *std::move(stored);
  throw NoSuchNamespace(name);
}

Error Resolver::NoSuchNamespace(const sql::Name& name) const {
  const std::string space = QualifyNamespace(name);
  if (space.find('.') != std::string::npos) {
    return {ErrorCode::kNotFound,
            {.what = fmt::format("{} is not a schema of this lake, nor of an attached catalog", space),
             .where = Locate(name),
             .next = "SHOW CATALOGS and SHOW SCHEMAS list them; a table's metadata tables are read-only"}};
  }
  return {ErrorCode::kNotFound,
          {.what = fmt::format("schema {} does not exist", DisplayName(space)),
           .where = Locate(name),
           .next = fmt::format("CREATE SCHEMA {} makes it", DisplayName(space))}};
}

const Format* Resolver::PathFormat(const sql::Name& name) {
  if (name.parts.size() != 2) return nullptr;
  const Format* format = formats_.Find(name.parts[0]);
  if (format == nullptr) format = formats_.FindFolder(name.parts[0]);
  // A schema may be named after a format. It then has the names that do not look like paths.
  if (format == nullptr || name.parts[1].find('/') != std::string::npos) return format;
  return catalog_.FindNamespace(name.parts[0]) ? nullptr : format;
}

bool Resolver::SetAudit(const std::string& setting, const std::optional<std::string>& value) {
  const bool is_branch = setting == "spark.wap.branch";
  if (!is_branch && setting != "spark.wap.id") return false;
  if (transaction_) {
    throw Error(ErrorCode::kInvalid, {.what = fmt::format("{} cannot change inside a transaction", setting),
                                      .next = "set it before BEGIN"});
  }
  (is_branch ? audit_.branch : audit_.staged_id) = value == "" ? std::nullopt : value;
  return true;
}

const Input* Resolver::FindInput(const std::string& name) {
  const Input* input = inputs_.Find(name);
  return input != nullptr && (input->hides_tables || !FindEntry({{name}}, Privilege::kDescribe)) ? input
                                                                                                 : nullptr;
}

bool Resolver::IsTemporaryView(const sql::Name& name) const {
  return name.parts.size() == 1 && temporary_views_.contains(ToLower(name.parts[0]));
}

void Resolver::EndStatement() {
  opening_.clear();
  pinned_.clear();
  found_current_.clear();
  views_read_.clear();
  travelled_.clear();
  if (!transaction_) moment_.reset();
}

void Resolver::BlameExpiry(const Error& failure) const {
  if (failure.Code() != ErrorCode::kCorrupt && failure.Code() != ErrorCode::kNotFound) return;
  std::ranges::for_each(travelled_, CheckNotVacuumed);
  for (const auto& [label, open] : pinned_) CheckKept(label, *open.table, *open.snapshot);
  if (!transaction_) return;
  for (const auto& [label, member] : transaction_->Members()) CheckKept(label, *member.table, *member.base);
}

void Resolver::NoteWritten(const OpenTable& table, const Change& change) {
  const bool is_main = !table.name || table.label == table.name->ToString();
  if (!is_main || audit_.branch || audit_.staged_id) return;
  WrittenTable& written = written_.emplace_back(
      FullName(table), (change.definition ? *change.definition : table.snapshot->Definition()).properties);
  if (!change.added.empty())
    written.smallest_file_bytes =
        std::ranges::min_element(change.added, {}, &DataFile::size_bytes)->size_bytes;
}

void Resolver::BeginTransaction(std::unique_ptr<Transaction> transaction) {
  transaction_ = std::move(transaction);
}

std::unique_ptr<Transaction> Resolver::EndTransaction() { return std::move(transaction_); }

std::optional<OpenTable> Resolver::OpenByPath(const Format& format, const std::string& path,
                                              Privilege privilege) {
  const std::string location = NormalizeLocation(path);
  const std::string label = PathLabel(format, location);
  gate_.NoteObject(label);
  // A view does not lend its owner's locations, which could hold the files of a table with a policy.
  if (!gate_.IsInPolicy()) gate_.Own().RequireFiles(governance::Right::kReadFiles, path);
  if (!OnlyReads(privilege)) gate_.Own().RequireFiles(governance::Right::kWriteFiles, path);
  gate_.NoteFolder(label, location);
  if (auto known = FindPinned(label)) return known;
  const std::shared_ptr<Table> table = format.OpenByPath(location);
  if (!table) return std::nullopt;
  return Pin({label, std::nullopt, table, table->Latest()});
}

// Nobody else has a claim to a table that moved with its lake, so its first write adopts it.
void Resolver::MakeWritable(const TableName& name) {
  const Standing standing = catalog_.StandingOf(name);
  if (standing == Standing::kOwn) {
    if (found_current_.insert(name.ToString()).second) catalog_.RequireCurrent(name, Intent::kWrite);
    return;
  }
  if (standing == Standing::kBorrowed) throw NotAdopted(name);
  if (FindPinned(name.ToString())) {
    throw Error(ErrorCode::kReadOnly,
                {.what = fmt::format("this lake was copied or moved, and {} was read before it was adopted",
                                     name.ToString()),
                 .next = fmt::format("run ALTER TABLE {} ADOPT first", name.ToString())});
  }
  std::ranges::for_each(catalog_.Adopt(name, cancellation_), warn_);
}

OpenTable Resolver::Open(const CatalogEntry& entry) {
  const std::string label = entry.name.ToString();
  if (auto known = FindPinned(label)) return *std::move(known);
  if (!moment_) moment_ = catalog_.Now();
  auto opening = opening_.extract(label);
  const auto [table, snapshot] = opening ? opening.mapped().get() : catalog_.OpenAt(*moment_, entry);
  return Pin({label, entry.name, table, UnderAudit(*table, snapshot, audit_)});
}

void Resolver::OpenAhead(const std::vector<sql::Name>& names) {
  const auto open = [this](const CatalogEntry& entry) {
    SeenTable seen = catalog_.OpenAt(*moment_, entry);
    try {
      seen.snapshot->FetchAhead();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the statement may not need what is at fault.
    }
    return seen;
  };
  if (names.size() < 2 || transaction_) return;
  for (const sql::Name& name : names) {
    if (opening_.size() == kMaxOpening) return;
    const std::optional<CatalogEntry> entry =
        IsTemporaryView(name) || PathFormat(name) != nullptr ? std::nullopt : catalog_.Find(Qualify(name));
    if (!entry || entry->IsView() || !IsRemote(entry->pointer)) continue;
    const std::string label = entry->name.ToString();
    if (pinned_.contains(label) || opening_.contains(label)) continue;
    if (!moment_) moment_ = catalog_.Now();
    opening_[label] = std::async(std::launch::async, open, *entry);
  }
}

std::optional<OpenTable> Resolver::FindPinned(const std::string& label) const {
  if (const auto known = pinned_.find(label); known != pinned_.end()) return known->second;
  if (!transaction_ || !transaction_->Members().contains(label)) return std::nullopt;
  const Transaction::Member& member = transaction_->Members().at(label);
  return OpenTable{label, member.name, member.table, member.present};
}

OpenTable Resolver::Pin(OpenTable table) {
  if (transaction_) {
    transaction_->Join(table.label, table.name, table.table, table.snapshot);
  } else {
    pinned_.emplace(table.label, table);
  }
  return table;
}

std::vector<CatalogEntry> Resolver::TransactionEntries() const {
  std::vector<CatalogEntry> entries;
  if (!transaction_) return entries;
  for (const auto& [label, member] : transaction_->Members()) {
    if (member.name) entries.push_back({.name = *member.name, .format = &member.table->GetFormat()});
  }
  return entries;
}

}  // namespace lochan::commands
