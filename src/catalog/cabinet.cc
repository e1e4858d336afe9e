#include "catalog/cabinet.h"

#include <future>
#include <utility>

#include "catalog/catalog_transaction.h"

namespace lochan {
namespace {

constexpr std::size_t kPageCards = 500;

std::vector<Card> SelectCards(SqlTransaction& sql, const std::string& condition, SqlArguments arguments) {
  std::vector<Card> cards;
  sql.Visit("SELECT * FROM lochan_cards WHERE " + condition, arguments, [&](SqlRow& row) {
    cards.push_back({std::move(row[0]), std::move(row[1]), std::move(row[2]), std::move(row[3])});
  });
  return cards;
}

void ReadPage(Database& database, std::string_view drawer, std::string_view after_key,
              std::vector<Card>& page) {
  std::size_t count = 0;
  if (SqlTransaction sql(database, Access::kRead); sql.HasColumn("lochan_cards", "drawer")) {
    sql.Visit(
        "SELECT card_key, body FROM lochan_cards WHERE drawer = ? AND card_key > ? ORDER BY card_key LIMIT " +
            std::to_string(kPageCards),
        {drawer, after_key}, [&](SqlRow& row) {
          if (count == page.size()) page.push_back({std::string(drawer), ""});
          page[count].key.swap(row[0]);
          page[count++].body.swap(row[1]);
        });
  }
  page.resize(count);
}

}  // namespace

Drawers::Drawers(SqlTransaction& sql) : sql_(sql), exists_(sql.HasColumn("lochan_cards", "drawer")) {}

std::optional<std::string> Drawers::Find(std::string_view drawer, std::string_view key,
                                         std::string_view name) const {
  if (!exists_) return std::nullopt;
  std::vector<Card> found =
      SelectCards(sql_, "drawer = ? AND card_key = ? AND name = ?", {drawer, key, name});
  return found.empty() ? std::nullopt : std::optional(std::move(found[0].body));
}

std::vector<Card> Drawers::Under(std::string_view drawer, std::string_view key) const {
  return exists_ ? SelectCards(sql_, "drawer = ? AND card_key = ?", {drawer, key}) : std::vector<Card>();
}

std::vector<Card> Drawers::All(std::string_view drawer) const {
  return exists_ ? SelectCards(sql_, "drawer = ?", {drawer}) : std::vector<Card>();
}

std::vector<Card> Drawers::ForBackup() const {
  return exists_ ? SelectCards(sql_, "drawer NOT LIKE ?", {std::string(kLocalDrawer) + '%'})
                 : std::vector<Card>();
}

void Drawers::Put(const Card& card) {
  sql_.Execute(
      "INSERT INTO lochan_cards VALUES (?, ?, ?, ?) "
      "ON CONFLICT (drawer, card_key, name) DO UPDATE SET body = excluded.body",
      {card.drawer, card.key, card.name, card.body});
}

bool Drawers::Remove(std::string_view drawer, std::string_view key, std::string_view name) {
  return sql_.Execute("DELETE FROM lochan_cards WHERE drawer = ? AND card_key = ? AND name = ?",
                      {drawer, key, name}) > 0;
}

void Drawers::RemoveUnder(std::string_view drawer, std::string_view key) {
  sql_.Execute("DELETE FROM lochan_cards WHERE drawer = ? AND card_key = ?", {drawer, key});
}

void Cabinet::Read(const std::function<void(const Drawers&)>& read) const {
  SqlTransaction sql(database_, Access::kRead);
  read(Drawers(sql));
}

void Cabinet::Edit(const std::function<void(Drawers&)>& edit) {
  CatalogTransaction catalog(database_, Access::kWrite);
  Drawers drawers(catalog.Sql());
  edit(drawers);
  catalog.Commit();
}

std::optional<std::string> Cabinet::Find(std::string_view drawer, std::string_view key,
                                         std::string_view name) const {
  SqlTransaction sql(database_, Access::kRead);
  return Drawers(sql).Find(drawer, key, name);
}

std::vector<Card> Cabinet::Under(std::string_view drawer, std::string_view key) const {
  SqlTransaction sql(database_, Access::kRead);
  return Drawers(sql).Under(drawer, key);
}

std::vector<Card> Cabinet::All(std::string_view drawer) const {
  SqlTransaction sql(database_, Access::kRead);
  return Drawers(sql).All(drawer);
}

// The next page is read while one is visited, into the memory of the one before.
void Cabinet::VisitPages(std::string_view drawer, const std::function<void(std::span<Card>)>& visit) const {
  std::vector<Card> page;
  std::vector<Card> next;
  ReadPage(database_, drawer, "", page);
  while (page.size() == kPageCards) {
    std::future<void> reading = std::async(
        std::launch::async, [&, last_key = page.back().key] { ReadPage(database_, drawer, last_key, next); });
    visit(page);
    reading.get();
    page.swap(next);
  }
  visit(page);
}

}  // namespace lochan
