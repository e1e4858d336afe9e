#include "governance/readers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/bad_setting.h"
#include "base/text.h"
#include "governance/engines.h"
#include "lochan/error.h"

namespace lochan::governance {
namespace {

// An entry of the property: `dremio+v3` is a Dremio that reads version 3 as well.
struct Reader {
  std::string engine;
  std::set<std::string> extras = {};

  bool operator==(const Reader&) const = default;
};

std::string ListIn(const Properties& properties) {
  const auto list = properties.find(kReadersKey);
  return list != properties.end() ? list->second : "";
}

// In lower case.
std::vector<Reader> ParseReaders(const std::string& list) {
  std::string text = ToLower(list);
  std::erase(text, ' ');
  std::vector<Reader> readers;
  for (const std::string& entry : SplitList(text)) {
    const std::vector<std::string> words = SplitAt(entry, '+');
    readers.push_back({words.front(), {words.begin() + 1, words.end()}});
  }
  return readers;
}

bool IsKnown(const Reader& reader) { return std::ranges::count(EngineNames(), reader.engine) > 0; }

// Another engine, or a later release, may have stored any name.
std::vector<Reader> KnownReaders(const Properties& properties) {
  std::vector<Reader> readers = ParseReaders(ListIn(properties));
  std::erase_if(readers, [](const Reader& reader) { return !IsKnown(reader); });
  return readers;
}

// Nullopt if it does not read the format at all.
std::optional<Demands> Lacks(const Reader& reader, const Rendering& rendering) {
  const std::optional<Demands> met = DemandsMetBy(reader.engine, rendering.format);
  if (!met) return std::nullopt;
  Demands lacks = rendering.demands;
  std::erase_if(lacks, [&](const std::string& demand) {
    return met->contains(demand) || reader.extras.contains(ToLower(demand));
  });
  return lacks;
}

bool Reads(const Reader& reader, const Audience& audience) {
  return std::ranges::any_of(
      audience.renderings, [&](const Rendering& rendering) { return Lacks(reader, rendering) == Demands(); });
}

// "iceberg tables, nor delta tables with deletionVectors".
std::string WhatIsNotRead(const Reader& reader, const Audience& audience) {
  std::vector<std::string> kinds;
  kinds.reserve(audience.renderings.size());
  for (const Rendering& rendering : audience.renderings) {
    const std::optional<Demands> lacks = Lacks(reader, rendering);
    kinds.push_back(rendering.format + " tables" +
                    (lacks ? fmt::format(" with {}", fmt::join(*lacks, " or ")) : ""));
  }
  return fmt::format("{}", fmt::join(kinds, ", nor "));
}

std::string WaysRound(const Reader& reader, const Audience& audience) {
  std::string ways;
  for (const std::string_view format : {"iceberg", "delta"}) {
    if (DemandsMetBy(reader.engine, format) &&
        std::ranges::count(audience.renderings, format, &Rendering::format) == 0) {
      ways +=
          fmt::format("a mirror in {} format may serve it ('mirror.formats' = '{}'); or ", format, format);
      break;
    }
  }
  for (const Rendering& rendering : audience.renderings) {
    const std::optional<Demands> lacks = Lacks(reader, rendering);
    if (!lacks) continue;
    ways += fmt::format("if your {0} does read that, name it {0}+{1}; or ", reader.engine,
                        fmt::join(*lacks, "+"));
    break;
  }
  return fmt::format("{}take {} out of the table property '{}'", ways, reader.engine, kReadersKey);
}

bool WasAsBad(const Reader& reader, const Audience& before, const Audience& after) {
  if (std::ranges::count(KnownReaders(before.properties), reader) == 0 || Reads(reader, before)) return false;
  return std::ranges::includes(Lacks(reader, before.renderings.front()).value_or(Demands()),
                               Lacks(reader, after.renderings.front()).value_or(Demands()));
}

}  // namespace

std::vector<std::string> LockOuts(const Audience& audience) {
  std::vector<std::string> phrases;
  for (const Reader& reader : KnownReaders(audience.properties)) {
    if (!Reads(reader, audience))
      phrases.push_back(fmt::format("{} does not read {}", reader.engine, WhatIsNotRead(reader, audience)));
  }
  return phrases;
}

void CheckReaderNames(const Properties& before, const Properties& after) {
  const std::string list = ListIn(after);
  if (list == ListIn(before)) return;
  const Demands known = KnownDemands();
  for (const Reader& reader : ParseReaders(list)) {
    if (!IsKnown(reader)) {
      throw BadProperty(kReadersKey, list,
                        fmt::format("some of these, with commas: {}", fmt::join(EngineNames(), ", ")));
    }
    for (const std::string& extra : reader.extras) {
      if (std::ranges::count(known, extra, ToLower) > 0) continue;
      throw BadProperty(
          kReadersKey, list,
          fmt::format("engines, each with a + before any of these: {}", fmt::join(known, ", ")));
    }
  }
}

void RequireReadersKept(const std::string& label, const Audience& before, const Audience& after) {
  for (const Reader& reader : KnownReaders(after.properties)) {
    if (Reads(reader, after) || WasAsBad(reader, before, after)) continue;
    throw Error(ErrorCode::kViolation,
                {.what = fmt::format("{} would be locked out of {}: it does not read {}", reader.engine,
                                     label, WhatIsNotRead(reader, after)),
                 .next = WaysRound(reader, after)});
  }
}

}  // namespace lochan::governance
