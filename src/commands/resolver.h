// The one place where a name becomes a table or view, and so where access is checked. One for each session.
#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/formats.h"
#include "catalog/open_tables.h"
#include "commands/access/gate.h"
#include "commands/inputs.h"
#include "commands/write_options.h"
#include "lochan/error.h"
#include "sql/statement.h"

namespace lochan {
class Transaction;
}

namespace lochan::commands {

class Recorder;

// Where a session sends its writes to the tables that allow it: spark.wap.branch and spark.wap.id.
struct Audit {
  std::optional<std::string> branch = {};
  std::optional<std::string> staged_id = {};
};

struct OpenTable {
  std::string label;              // For messages: silver.sales, or delta.`loc`.
  std::optional<TableName> name;  // Nullopt for a table that was named by its path.
  std::shared_ptr<Table> table;
  std::shared_ptr<const Snapshot> snapshot;  // The one that this statement sees.
  bool is_selected = false;                  // Whether its name picks a version, as t.branch_x does.
  // Only with kQuery and kWriteRows, and only if the user may not see all of it.
  std::shared_ptr<const Veil> veil = {};
};

struct OpenView {
  TableName name;  // A temporary view is in engine::kSessionNamespace.
  ViewDefinition definition;
  engine::Authority authority = {};
};

using Resolved = std::variant<OpenTable, OpenView>;

// A table that a statement has committed to.
struct WrittenTable {
  sql::Name name;
  Properties properties;
  std::optional<std::int64_t> smallest_file_bytes;  // Of those that it added.
};

// One that stands for the whole table in any session.
sql::Name FullName(const OpenTable& table);
sql::Name FullName(const TableName& name);

// delta.`loc`.
std::string PathLabel(const Format& format, const std::string& location);

// For a write to a table that is Standing::kBorrowed.
Error NotAdopted(const TableName& name);

class Resolver {
 public:
  // `locate` puts an offset in the running script into words. `warn` tells the user something.
  Resolver(Catalog& catalog, const Formats& formats, Gate& gate, const Cancellation& cancellation,
           std::function<std::string(std::size_t)> locate, std::function<void(const std::string&)> warn);
  ~Resolver();

  // Throws kReadOnly if the session may not do this at all.
  void Require(Privilege privilege) const;

  Gate& GetGate() { return gate_; }
  Catalog& GetCatalog() { return catalog_; }

  // Nullopt if there is no such table or view, or the user may not see it. Throws kDenied for one that may be
  // seen, but not used so.
  std::optional<Resolved> Find(const sql::Name& name, Privilege privilege);
  // These throw kNotFound, and ResolveTable throws kInvalid for a view.
  Resolved Resolve(const sql::Name& name, Privilege privilege);
  OpenTable ResolveTable(const sql::Name& name, Privilege privilege);
  // Starts to open those of these tables that lie on a remote store, side by side. Whatever is wrong with one
  // is reported when it is resolved.
  void OpenAhead(const std::vector<sql::Name>& names);
  // The catalog's entry alone, so that a table can be dropped or renamed even if it no longer opens.
  std::optional<CatalogEntry> FindEntry(const sql::Name& name, Privilege privilege);
  CatalogEntry ResolveEntry(const sql::Name& name, Privilege privilege);
  // Sorted by name. `space` is spelled as stored.
  std::vector<CatalogEntry> List(const std::string& space);
  Error NotFound(const sql::Name& name);

  // With the current namespace filled in. Neither need exist.
  TableName Qualify(const sql::Name& name) const;
  std::string QualifyNamespace(const sql::Name& name) const;
  // For something that is about to be made. Throws kDenied, or kNotFound if its namespace does not exist.
  TableName QualifyNew(const sql::Name& name);
  // As stored, if the user may see it.
  std::optional<std::string> FindNamespace(const std::string& space);
  // The same, but it throws kNotFound.
  std::string ResolveNamespace(const sql::Name& name);
  // The format, if the name is one such as delta.`loc`.
  const Format* PathFormat(const sql::Name& name);

  // The place of a name in the script, for an error's `where`.
  std::string Locate(const sql::Name& name) const { return locate_(name.offset); }

  // Until this call, a table keeps the snapshot that it first resolved to.
  void EndStatement();
  // From the first of these to the second, tables are as the transaction has them.
  void BeginTransaction(std::unique_ptr<Transaction> transaction);
  std::unique_ptr<Transaction> EndTransaction();
  // Null outside a transaction.
  Transaction* GetTransaction() { return transaction_.get(); }

  // Throws kConflict if `failure` may be due to the expiry of a version that this statement reads, and
  // kNotFound if it is due to a vacuum of one that NoteTimeTravel was told of.
  void BlameExpiry(const Error& failure) const;
  void NoteTimeTravel(OpenTable past) { travelled_.push_back(std::move(past)); }

  // For upkeep, so it passes over writes to branches and audited ones.
  void NoteWritten(const OpenTable& table, const Change& change);
  std::vector<WrittenTable> TakeWritten() { return std::exchange(written_, {}); }
  // Of the session's lineage.
  Recorder& GetRecorder() { return *recorder_; }

  // The tables that this statement has resolved, by label.
  const std::map<std::string, OpenTable>& Pinned() const { return pinned_; }
  // The views that this statement has resolved for reading.
  const std::vector<TableName>& ViewsRead() const { return views_read_; }

  const std::string& CurrentNamespace() const { return current_namespace_; }
  void UseNamespace(std::string space) { current_namespace_ = std::move(space); }
  // Returns false if the setting is not one of Audit's.
  bool SetAudit(const std::string& setting, const std::optional<std::string>& value);
  bool IsAuditing() const { return audit_.branch || audit_.staged_id; }
  WriteOptions& Options() { return options_; }
  // The mirrors that the session has written to.
  OpenTables& OpenMirrors() { return open_mirrors_; }

  bool IsTemporaryView(const sql::Name& name) const;
  // By name in lower case.
  std::map<std::string, OpenView>& TemporaryViews() { return temporary_views_; }
  Inputs& GetInputs() { return inputs_; }
  // The input that this bare name stands for, unless a temporary view or a table goes first.
  const Input* FindInput(const std::string& name);

 private:
  Error NoSuchNamespace(const sql::Name& name) const;
  std::optional<Resolved> Look(const sql::Name& name, Privilege privilege);
  std::optional<Resolved> LookWithSelector(const sql::Name& name, Privilege privilege);
  std::optional<CatalogEntry> FindAnyEntry(const sql::Name& name);
  // Nullopt if it is to look absent.
  std::optional<Subject> Admit(const CatalogEntry& entry, Privilege privilege);
  std::optional<Resolved> OpenAdmitted(const CatalogEntry& entry, Privilege privilege);
  std::optional<OpenTable> OpenByPath(const Format& format, const std::string& path, Privilege privilege);
  void MakeWritable(const TableName& name);
  OpenTable Open(const CatalogEntry& entry);
  std::optional<OpenTable> FindPinned(const std::string& label) const;
  OpenTable Pin(OpenTable table);
  // The tables that the transaction has used, whatever the catalog says of them by now.
  std::vector<CatalogEntry> TransactionEntries() const;

  Catalog& catalog_;
  const Formats& formats_;
  Gate& gate_;
  const Cancellation& cancellation_;
  Audit audit_;
  WriteOptions options_;
  OpenTables open_mirrors_;
  std::function<std::string(std::size_t)> locate_;
  std::function<void(const std::string&)> warn_;
  std::string current_namespace_{kDefaultNamespace};
  std::map<std::string, OpenView> temporary_views_;
  Inputs inputs_;
  std::map<std::string, OpenTable> pinned_;
  std::optional<CatalogMoment> moment_;  // When the statement, or the transaction, opened its first table.
  std::map<std::string, std::future<SeenTable>> opening_;  // By label.
  std::unique_ptr<Transaction> transaction_;
  std::set<std::string> found_current_;  // By this statement.
  std::vector<TableName> views_read_;
  std::vector<OpenTable> travelled_;
  std::vector<WrittenTable> written_;
  std::unique_ptr<Recorder> recorder_;
};

}  // namespace lochan::commands
