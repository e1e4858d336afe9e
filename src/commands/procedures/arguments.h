// The arguments of one CALL, matched to a procedure's parameters and evaluated.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "commands/context.h"

namespace lochan::commands {

struct Parameter {
  enum class Kind : std::uint8_t { kTable, kString, kLong, kBoolean, kTimestamp, kStrings, kLongs, kMap };
  enum class Need : std::uint8_t { kRequired, kOptional };

  std::string_view name;
  Kind kind = Kind::kString;
  Need need = Need::kRequired;
};

// Each getter takes the name of a parameter of its kind. Only an optional one, if it was left out or NULL,
// gives nullopt or an empty collection.
class Arguments {
 public:
  // Throws kInvalid for an argument that is missing, not expected or of the wrong type.
  Arguments(Context& context, const sql::CallProcedure& call, const std::vector<Parameter>& parameters);

  // For a required parameter. Resolves nothing.
  sql::Name TableName(std::string_view name = "table") const { return Get<sql::Name>(name).value(); }
  std::optional<std::string> String(std::string_view name) const { return Get<std::string>(name); }
  std::optional<std::int64_t> Long(std::string_view name) const { return Get<std::int64_t>(name); }
  std::optional<bool> Boolean(std::string_view name) const { return Get<bool>(name); }
  std::optional<std::int64_t> TimeMs(std::string_view name) const { return Get<std::int64_t>(name); }
  std::vector<std::string> Strings(std::string_view name) const;
  std::vector<std::int64_t> Longs(std::string_view name) const;
  Properties Map(std::string_view name) const { return Get<Properties>(name).value_or(Properties()); }

  bool Has(std::string_view name) const { return values_.contains(name); }

  using Evaluated = std::variant<sql::Name, std::string, std::int64_t, bool, std::vector<std::string>,
                                 std::vector<std::int64_t>, Properties>;

 private:
  template <typename T>
  std::optional<T> Get(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::nullopt : std::optional(std::get<T>(found->second));
  }

  std::map<std::string_view, Evaluated> values_;
};

}  // namespace lochan::commands
