// What the names in one connection's running statement stand for. DuckDB's catalog asks here; this asks the
// host once for each name, and owns the answers until the statement ends. Used by the thread that runs the
// statement.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duckdb/catalog/catalog_entry/schema_catalog_entry.hpp"
#include "duckdb/main/client_context_state.hpp"
#include "engine/duck/file_use.h"
#include "engine/scan_plan.h"
#include "table/identity.h"

namespace lochan::engine {

class DeleteLoader;

// Holds the relations that no catalog does.
inline constexpr const char* kLentNamespace = "#lent";

// Text is read in the session's time zone. Throws kInvalid.
std::int64_t InstantMs(duckdb::ClientContext& context, const duckdb::Value& value);

class StatementScope final : public duckdb::ClientContextState {
 public:
  StatementScope(Host& host, duckdb::ClientContext& utc);
  ~StatementScope() override;

  static StatementScope& Install(duckdb::ClientContext& context, Host& host, duckdb::ClientContext& utc);
  // Null for a connection that serves no session.
  static duckdb::optional_ptr<StatementScope> Of(duckdb::ClientContext& context);

  Host& GetHost() const { return host_; }
  DeleteLoader& Deletes();
  void SetPruning(Pruning pruning) { pruning_ = pruning; }
  // Whether this statement has bound a view that is a barrier.
  bool HasBarriers() const { return has_barriers_; }
  bool HidesErrors() const { return hides_errors_; }
  // Forgets what the statement has bound. Until it ends, its scans are Pruning::kBlind.
  void GoBlind();

  // Every name has one: only the host knows whether it is a namespace, a table (`t.files`) or a format.
  duckdb::SchemaCatalogEntry& Namespace(duckdb::Catalog& catalog, const std::string& name);
  // Null if the name stands for nothing, so that DuckDB can go on to its own views and to files.
  duckdb::optional_ptr<duckdb::CatalogEntry> FindRelation(duckdb::ClientContext& context,
                                                          duckdb::SchemaCatalogEntry& space,
                                                          const duckdb::EntryLookupInfo& lookup);
  duckdb::optional_ptr<duckdb::CatalogEntry> FindMacro(duckdb::SchemaCatalogEntry& space,
                                                       const std::string& name);
  // Why FindRelation found nothing of this name in the running query.
  std::optional<Error> MissOf(const std::string& name) const;

  // Returns the relation's name in kLentNamespace.
  std::string Lend(Relation relation);
  // Returns its number.
  std::size_t AddCounter(std::shared_ptr<Counter> counter);
  // Null if there is none. For any thread of a running query.
  Counter* FindCounter(std::size_t number) const {
    return number < counters_.size() ? counters_[number].get() : nullptr;
  }
  duckdb::CatalogEntry& Entry(std::size_t number) const { return *entries_.at(number); }
  // Null if no query has named the snapshot.
  ScanSource* FindSource(const Snapshot& snapshot);

  // Before anything that may open a file.
  void UseFiles();
  void BeginQuery() { misses_.clear(); }
  // From the statement's first query whose rows go to a sink.
  void BeginWriting() { is_writing_ = true; }
  bool IsWriting() const { return is_writing_; }
  void EndStatement();

 private:
  void Unbind();
  duckdb::unique_ptr<duckdb::CatalogEntry> MakeEntry(duckdb::SchemaCatalogEntry& space,
                                                     const std::string& name, Relation relation);
  duckdb::unique_ptr<duckdb::CatalogEntry> MakeView(duckdb::SchemaCatalogEntry& space,
                                                    const std::string& name, ViewRelation view);
  duckdb::CatalogEntry& Keep(const std::string& key, duckdb::unique_ptr<duckdb::CatalogEntry> entry);

  // A namespace whose names are looked up with the rights of `authority`, and back.
  std::string Under(const Authority& authority, const std::string& space);
  std::pair<Authority, std::string> SplitAuthority(const std::string& space) const;
  const std::string& Secret();

  Host& host_;
  duckdb::ClientContext& utc_;
  std::optional<FileUse> file_use_;
  Pruning pruning_ = Pruning::kOn;
  bool is_writing_ = false;
  bool has_barriers_ = false;
  bool hides_errors_ = false;
  bool is_blind_ = false;
  // Part of each name that a confined caller must not be able to write. Another for each statement.
  std::string secret_;
  std::map<std::string, std::pair<Authority, std::string>> under_authority_;
  std::map<std::string, duckdb::unique_ptr<duckdb::SchemaCatalogEntry>> namespaces_;
  std::unique_ptr<DeleteLoader> deletes_;
  std::deque<ScanSource> sources_;
  std::vector<duckdb::unique_ptr<duckdb::CatalogEntry>> entries_;
  std::map<std::string, duckdb::CatalogEntry*> entries_by_key_;
  std::map<std::string, Relation> lent_;
  std::vector<std::shared_ptr<Counter>> counters_;
  std::map<std::string, Error> misses_;
};

}  // namespace lochan::engine
