// A rulebook as records: one JSON text for each party, token, function and securable, named KIND/KEY.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "governance/rulebook.h"
#include "lochan/error.h"

namespace lochan::governance {

using nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnKey, id, stored_name, name, forebears)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Policy, function, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Party, is_role, roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Token, user, digest, created_ms, expires_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Formula, parameters, body)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, space, name, typed, bound, is_pure)

namespace {

constexpr std::array<std::string_view, 4> kSecurableKinds = {"lake", "schema", "table", "location"};
constexpr std::array<std::string_view, 4> kOtherKinds = {"party", "token", "function", "served"};

std::string_view KindOf(std::string_view name) { return name.substr(0, name.find('/')); }

json TermsJson(const Terms& terms) {
  json stored = {{"owner", terms.owner}, {"grants", json::array()}, {"masks", terms.masks}};
  for (const Grant& grant : terms.grants) {
    json& item =
        stored["grants"].emplace_back(json{{"to", grant.grantee}, {"right", RightName(grant.right)}});
    if (grant.column) item["column"] = *grant.column;
  }
  if (terms.filter) stored["filter"] = *terms.filter;
  if (!terms.borrowed.empty()) stored["borrowed"] = terms.borrowed;
  if (!terms.place.empty()) stored["place"] = terms.place;
  return stored;
}

Terms ParseTerms(const json& stored) {
  Terms terms{.owner = stored.at("owner"), .masks = stored.at("masks"), .place = stored.value("place", "")};
  for (const json& item : stored.at("grants")) {
    Grant& grant =
        terms.grants.emplace_back(item.at("to"), RightNamed(item.at("right").get<std::string>()).value());
    if (item.contains("column")) grant.column = item.at("column").get<ColumnKey>();
  }
  if (stored.contains("borrowed")) terms.borrowed = stored.at("borrowed");
  if (stored.contains("filter")) terms.filter = stored.at("filter").get<Policy>();
  return terms;
}

void Add(Rulebook& rules, std::string_view kind, const std::string& key, const json& body) {
  if (kind == "party") rules.parties[key] = body;
  if (kind == "token") rules.tokens[key] = body;
  if (kind == "function") rules.functions[key] = body;
  if (kind == "served") rules.was_served = true;
  if (const auto* found = std::ranges::find(kSecurableKinds, kind); found != kSecurableKinds.end())
    rules.terms[{static_cast<Securable::Kind>(found - kSecurableKinds.begin()), key}] = ParseTerms(body);
}

}  // namespace

Rulebook FromRecords(const Records& records) {
  Rulebook rules;
  for (const auto& [name, body] : records) {
    rules.is_stored |= KindOf(name) != "table";
    try {
      Add(rules, KindOf(name), name.substr(KindOf(name).size() + 1), json::parse(body));
    } catch (const std::exception&) {
      throw Error(ErrorCode::kCorrupt, {.what = "one of the catalog's records of access is damaged",
                                        .where = name,
                                        .next = "mend or delete its row in lochan_records"});
    }
  }
  return rules;
}

void ToRecords(const Rulebook& rules, Records& records) {
  std::erase_if(records, [](const auto& record) {
    const std::string_view kind = KindOf(record.first);
    return std::ranges::count(kSecurableKinds, kind) + std::ranges::count(kOtherKinds, kind) > 0;
  });
  const auto put = [&](std::string_view kind, const std::string& key, const json& body) {
    records[fmt::format("{}/{}", kind, key)] = body.dump(-1, ' ', false, json::error_handler_t::replace);
  };
  for (const auto& [name, party] : rules.parties) {
    if (!IsBuiltIn(name)) put("party", name, party);
  }
  for (const auto& [id, token] : rules.tokens) put("token", id, token);
  for (const auto& [key, function] : rules.functions) put("function", key, function);
  if (rules.was_served) put("served", "", true);
  for (const auto& [securable, terms] : rules.terms) {
    if (!terms.owner.empty() || !terms.grants.empty() || !terms.borrowed.empty() || terms.HasPolicies())
      put(kSecurableKinds.at(static_cast<std::size_t>(securable.kind)), securable.key, TermsJson(terms));
  }
}

Records WithoutTokens(Records records) {
  std::erase_if(records, [](const auto& record) {
    return KindOf(record.first) == "token" || KindOf(record.first) == "served";
  });
  return records;
}

}  // namespace lochan::governance
