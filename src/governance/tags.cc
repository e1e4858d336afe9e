#include "governance/tags.h"

#include <algorithm>
#include <utility>

#include "governance/packed.h"

namespace lochan::governance {
namespace {

constexpr std::string_view kOfSchema = "schema/";
constexpr std::string_view kOfTable = "table/";

std::string PackTags(const Tags& tags) {
  std::string card;
  for (const auto& [name, value, column] : tags) {
    Pack(card, name);
    Pack(card, value);
    PackNumber(card, column ? std::optional(static_cast<std::int64_t>(column->id)) : std::nullopt);
    Pack(card, column ? column->stored_name : "");
    Pack(card, column ? column->name : "");
  }
  return card;
}

// Each with the column that `heir_of` gives for its own, and without those for which that is null.
Tags Passed(Tags tags, const std::function<const Field*(const ColumnKey&)>& heir_of) {
  Tags passed;
  for (Tag& tag : tags) {
    const Field* heir = tag.column ? heir_of(*tag.column) : nullptr;
    if (heir != nullptr) tag.column = ColumnKey::Of(*heir);
    if (heir != nullptr || !tag.column) passed.push_back(std::move(tag));
  }
  return passed;
}

const Field* Namesake(const ColumnKey& key, const Snapshot& table, const Snapshot& other) {
  const Field* column = key.FindHeirIn(table);
  return column != nullptr ? other.Definition().schema.FindColumn(column->name) : nullptr;
}

}  // namespace

std::string TagKey(const Securable& tagged) {
  return std::string(tagged.kind == Securable::Kind::kSchema ? kOfSchema : kOfTable) + tagged.key;
}

Tags UnpackTags(std::string_view card) {
  Tags tags;
  while (!card.empty()) {
    Tag tag{std::string(Unpack(card)), std::string(Unpack(card))};
    const std::optional<std::int64_t> id = UnpackNumber(card);
    ColumnKey column{static_cast<FieldId>(id.value_or(0)), std::string(Unpack(card)),
                     std::string(Unpack(card))};
    if (id) tag.column = std::move(column);
    tags.push_back(std::move(tag));
  }
  return tags;
}

AllTags::AllTags(const Cabinet& cabinet) : cards_(cabinet.All(kTagDrawer)) {
  for (const Card& card : cards_) {
    const std::string_view key = card.key;
    (key.starts_with(kOfSchema) ? by_space_ : by_uuid_).emplace(key.substr(key.find('/') + 1), card.body);
  }
}

std::string_view AllTags::OfTable(std::string_view uuid) const {
  const auto found = by_uuid_.find(uuid);
  return found == by_uuid_.end() ? "" : found->second;
}

std::string_view AllTags::OfSchema(std::string_view space) const {
  return by_space_.contains(space) ? by_space_.at(space) : "";
}

Tags TagsOf(const Cabinet& cabinet, const Securable& tagged) {
  return UnpackTags(cabinet.Find(kTagDrawer, TagKey(tagged)).value_or(""));
}

void EditTags(Cabinet& cabinet, const Securable& tagged, const std::function<void(Tags&)>& edit) {
  const std::string key = TagKey(tagged);
  cabinet.Edit([&](Drawers& drawers) {
    Tags tags = UnpackTags(drawers.Find(kTagDrawer, key).value_or(""));
    edit(tags);
    std::ranges::stable_sort(tags, {}, &Tag::name);
    if (tags.empty()) return drawers.RemoveUnder(kTagDrawer, key);
    drawers.Put({.drawer = std::string(kTagDrawer), .key = key, .body = PackTags(tags)});
  });
}

void ForgetTags(Cabinet& cabinet, const Securable& tagged) {
  if (!TagsOf(cabinet, tagged).empty()) EditTags(cabinet, tagged, [](Tags& tags) { tags.clear(); });
}

void FollowTags(Cabinet& cabinet, const std::string& uuid, const Snapshot& before, const Snapshot& after,
                bool was_replaced) {
  const auto heir_of = [&](const ColumnKey& key) {
    if (was_replaced) return Namesake(key, before, after);
    const Field* column = key.FindHeirIn(before);
    return (column != nullptr ? ColumnKey::Of(*column) : key).FindIn(after);
  };
  const Tags known = TagsOf(cabinet, TableWith(uuid));
  if (PackTags(Passed(known, heir_of)) != PackTags(known))
    EditTags(cabinet, TableWith(uuid), [&](Tags& tags) { tags = Passed(std::move(tags), heir_of); });
}

void CopyTags(Cabinet& cabinet, const std::string& source_uuid, const Snapshot& source,
              const std::string& uuid, const Snapshot& table) {
  const Tags copies = Passed(TagsOf(cabinet, TableWith(source_uuid)),
                             [&](const ColumnKey& key) { return Namesake(key, source, table); });
  if (copies.empty()) return;
  EditTags(cabinet, TableWith(uuid), [&](Tags& tags) {
    // A table that is converted keeps its UUID at times, and then its tags are those copies.
    if (source_uuid == uuid) tags.clear();
    const auto place = [&](const Tag& tag) { return tag.column ? tag.column->FindHeirIn(table) : nullptr; };
    for (const Tag& copy : copies) {
      const auto is_like = [&](const Tag& own) { return own.name == copy.name && place(own) == place(copy); };
      if (std::ranges::none_of(tags, is_like)) tags.push_back(copy);
    }
  });
}

}  // namespace lochan::governance
