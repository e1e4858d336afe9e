// A veil is a stack of views, one for each function, so that each has its own parameters and schema. Inside
// the stack the columns go by numbers.
#include "commands/access/veil.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "engine/row_writer.h"
#include "governance/warden.h"
#include "sql/parser.h"

namespace lochan::commands {
namespace {

using governance::ColumnKey;
using governance::Denied;

bool IsGranted(const Veil& veil, const Field& column, const Snapshot& version) {
  return !veil.granted || std::ranges::any_of(*veil.granted, [&](const ColumnKey& key) {
    return key.FindIn(version) == &column;
  });
}

const Veil::Call* FindMask(const Veil& veil, const Field& column, const Snapshot& version) {
  const auto found = std::ranges::find_if(veil.masks, [&](const Veil::Call& mask) {
    return mask.columns.front().FindHeirIn(version) == &column;
  });
  return found == veil.masks.end() ? nullptr : &*found;
}

class Stack {
 public:
  Stack(const Veil& veil, const Snapshot& version, engine::Relation rows,
        const std::vector<std::string>& names)
      : veil_(veil), version_(version), top_(std::move(rows)) {
    std::vector<std::string> items;
    items.reserve(names.size());
    for (const std::string& name : names) items.push_back(sql::QuoteName(name) + " AS " + NewColumn());
    Push(fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), Source()), {});
  }

  const std::string& Column(std::size_t number) const { return columns_[number]; }

  void Filter(const Veil::Call& call) {
    Push(fmt::format("SELECT {} FROM {} WHERE {}", fmt::join(columns_, ", "), WithArguments(call),
                     Result(call, "BOOLEAN")),
         call.function.space);
  }

  // Returns the column that has the result.
  std::string Mask(const Veil::Call& call, const Type& type) {
    const std::string kept = fmt::to_string(fmt::join(columns_, ", "));
    Push(fmt::format("SELECT {}, {} AS {} FROM {}", kept, Result(call, engine::EngineTypeName(type)),
                     NewColumn(), WithArguments(call)),
         call.function.space);
    return columns_.back();
  }

  engine::ViewRelation Finish(const std::vector<std::string>& items) && {
    Push(fmt::format("SELECT {} FROM {}", fmt::join(items, ", "), Source()), {});
    auto view = std::get<engine::ViewRelation>(std::move(top_));
    view.is_barrier = true;
    view.hides_errors = hides_errors_;
    return view;
  }

 private:
  static std::string Source() { return sql::QuoteName(engine::kSourceTable); }

  // An error in a function could quote a hidden value, so it gives NULL instead, where the engine can.
  std::string Result(const Veil::Call& call, const std::string& type) {
    hides_errors_ |= !call.function.is_pure;
    return fmt::format("{}(CAST(({}) AS {}))", call.function.is_pure ? "TRY" : "",
                       sql::ParseExpression(call.function.bound.body), type);
  }

  std::string NewColumn() { return columns_.emplace_back(fmt::format("\"#{}\"", columns_.size())); }

  std::string WithArguments(const Veil::Call& call) const {
    const std::vector<Field>& columns = version_.Definition().schema.columns;
    std::string items = "*";
    for (std::size_t i = 0; i < call.columns.size(); ++i) {
      const Field* column = call.columns[i].FindHeirIn(version_);
      if (column == nullptr) {
        throw Denied(fmt::format("a policy of {} needs the column {}, which this version lacks", veil_.table,
                                 DisplayName(call.columns[i].name)));
      }
      items += fmt::format(", {} AS {}", columns_[column - columns.data()],
                           sql::QuoteName(call.function.bound.parameters.at(i)));
    }
    return fmt::format("(SELECT {} FROM {})", items, Source());
  }

  void Push(const std::string& query, const std::string& space) {
    top_ = engine::ViewRelation{.query = query,
                                .default_namespace = space.empty() ? std::string(kDefaultNamespace) : space,
                                .authority = veil_.of_policies,
                                .source = std::make_shared<engine::ViewSource>(std::move(top_))};
  }

  const Veil& veil_;
  const Snapshot& version_;
  engine::Relation top_;
  std::vector<std::string> columns_;
  bool hides_errors_ = false;
};

std::string Forbidden(const Veil& veil, const Field& column) {
  const std::string grant = fmt::format("SELECT ({}) ON TABLE {}", DisplayName(column.name), veil.table);
  return fmt::format("CASE WHEN lochan_denied({}, {}) IS NULL THEN CAST(NULL AS {}) END",
                     sql::QuoteString(fmt::format("denied: {} lacks {}", veil.grantee, grant)),
                     sql::QuoteString("list only the columns that SHOW GRANTS names"),
                     engine::EngineTypeName(column.type));
}

}  // namespace

bool Veil::Hides(const Field& column, const Snapshot& version) const {
  return !IsGranted(*this, column, version) || FindMask(*this, column, version) != nullptr;
}

bool Veil::Masks(const Field& column, const Snapshot& version) const {
  return IsGranted(*this, column, version) && Hides(column, version);
}

Error Veil::Refusal() const {
  if (granted) {
    return Denied(
        fmt::format("this needs SELECT ON TABLE {}, on all its columns, which {} lacks", table, grantee));
  }
  return Denied(fmt::format("this needs the whole of {}, which a mask or a row filter restricts", table),
                "query its rows in SQL, or ask its owner");
}

engine::ViewRelation Veil::Over(engine::Relation rows, const Snapshot& version,
                                const std::vector<std::string>& others) const {
  const std::vector<Field>& columns = version.Definition().schema.columns;
  std::vector<std::string> names;
  names.reserve(columns.size() + others.size());
  for (const Field& column : columns) names.push_back(column.name);
  names.insert(names.end(), others.begin(), others.end());

  Stack stack(*this, version, std::move(rows), names);
  if (filter) stack.Filter(*filter);
  std::vector<std::string> items;
  items.reserve(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    std::string value = stack.Column(i);
    if (i < columns.size() && !IsGranted(*this, columns[i], version)) {
      value = Forbidden(*this, columns[i]);
    } else if (const Call* mask = i < columns.size() ? FindMask(*this, columns[i], version) : nullptr) {
      value = stack.Mask(*mask, columns[i].type);
    }
    items.push_back(value + " AS " + sql::QuoteName(names[i]));
  }
  return std::move(stack).Finish(items);
}

std::string TrialOf(const governance::Function& function, const std::vector<std::string>& types,
                    std::string_view wrapper) {
  std::string items;
  for (std::size_t i = 0; i < types.size(); ++i)
    items +=
        fmt::format("CAST(NULL AS {}) AS {}, ", types[i], sql::QuoteName(function.bound.parameters.at(i)));
  return fmt::format(R"(SELECT {}({}) FROM (SELECT {}0 AS "#"))", wrapper,
                     sql::ParseExpression(function.bound.body), items);
}

}  // namespace lochan::commands
