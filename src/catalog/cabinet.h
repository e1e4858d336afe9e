// Cards that the catalog keeps for the layers above it, such as tags, lineage and shares. Unlike the ledger's
// records, they are read one at a time, so there may be many. The cabinet does not look into them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace lochan {

class Database;
class SqlTransaction;

// Starts the names of the drawers that a backup leaves out: those of secrets, and of what can be made again.
inline constexpr std::string_view kLocalDrawer = "local/";

// All of it is UTF-8 with no NUL. The first three find it, and may have 2,000 bytes together.
struct Card {
  std::string drawer;
  std::string key;
  std::string name = {};
  std::string body = {};

  bool operator==(const Card&) const = default;
};

// One state of the cabinet. For one thread.
class Drawers {
 public:
  explicit Drawers(SqlTransaction& sql);

  std::optional<std::string> Find(std::string_view drawer, std::string_view key,
                                  std::string_view name = "") const;
  // These are in no order.
  std::vector<Card> Under(std::string_view drawer, std::string_view key) const;
  std::vector<Card> All(std::string_view drawer) const;
  std::vector<Card> ForBackup() const;

  void Put(const Card& card);
  // Returns whether there was one.
  bool Remove(std::string_view drawer, std::string_view key, std::string_view name = "");
  void RemoveUnder(std::string_view drawer, std::string_view key);

 private:
  SqlTransaction& sql_;
  const bool exists_;
};

// Thread-safe. The functions that it is given may not use the catalog.
class Cabinet {
 public:
  explicit Cabinet(Database& database) : database_(database) {}

  void Read(const std::function<void(const Drawers&)>& read) const;
  // `edit` runs alone among all processes. Its changes are atomic and durable.
  void Edit(const std::function<void(Drawers&)>& edit);

  // As those of Drawers.
  std::optional<std::string> Find(std::string_view drawer, std::string_view key,
                                  std::string_view name = "") const;
  std::vector<Card> Under(std::string_view drawer, std::string_view key) const;
  std::vector<Card> All(std::string_view drawer) const;
  // Of a drawer with one card under each key: some hundreds at a time, each as of another moment, so that no
  // writer waits long. `visit` may use the catalog.
  void VisitPages(std::string_view drawer, const std::function<void(std::span<Card>)>& visit) const;

 private:
  Database& database_;
};

}  // namespace lochan
