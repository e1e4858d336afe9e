// Reads the standard's quality rules and service levels. Pure.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "governance/contracts/contract.h"
#include "governance/contracts/yaml.h"

namespace lochan::governance {

// Finds a column by a name such as "orders.id" or "id". Nullopt if it is one of another object.
using ColumnFinder = std::function<std::optional<ValuePath>(const Yaml& place, const std::string& name)>;

// Each adds to the contract's clauses, or else to what is not enforced. `path` is empty for an object's rule.
void ReadQualityRule(const Yaml& rule, const ValuePath& path, const ColumnFinder& find, Contract& contract);
void ReadServiceLevels(const Yaml& document, const ColumnFinder& find, Contract& contract);

// Sorted, each once. An item may be a mapping with a `value`.
std::vector<std::optional<std::string>> ReadValues(const Yaml& list);

// The words, quoted texts and signs of a rule's SQL, without what only spells them: white space, comments,
// the letter case of words, and the `$` before a placeholder.
std::vector<std::string> QueryWords(std::string_view query);

// `place` holds the terms of that promise, and no more.
void NoteUnenforced(const Yaml& place, const ValuePath& path, std::string_view what, Contract& contract);
// Notes the keys of `map` that are not among the words of `known`.
void NoteUnknownKeys(const Yaml& map, std::string_view known, const ValuePath& path, Contract& contract);
// Throws kLimit. Those that are not enforced count too.
void RequireFewRules(const Contract& contract);
bool IsAmong(std::string_view word, std::string_view words);

}  // namespace lochan::governance
