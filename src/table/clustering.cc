#include "table/clustering.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "base/amounts.h"
#include "base/text.h"
#include "storage/location.h"
#include "table/partition_evolution.h"
#include "table/table.h"

namespace lochan {
namespace {

constexpr std::string_view kMark = "-by";

// NULL comes first.
bool Precedes(const Value& a, const Value& b) {
  return IsNull(a) || IsNull(b) ? !IsNull(b) : Compare(a, b) < 0;
}

// One column of the sample. Equal values have one rank: the number of rows that precede them.
struct Ranks {
  Ranks(const std::vector<std::vector<Value>>& sample, std::size_t column)
      : of_row(sample.size()), end_of(sample.size()), values(sample.size()) {
    std::vector<std::size_t> order(sample.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, Precedes, [&](std::size_t row) -> const Value& { return sample[row][column]; });
    for (std::size_t place = 0, rank = 0; place < order.size(); ++place) {
      values[place] = &sample[order[place]][column];
      if (Precedes(*values[rank], *values[place])) rank = place;
      of_row[order[place]] = rank;
      end_of[rank] = place + 1;
    }
  }

  std::vector<std::size_t> of_row;
  // These two are by rank.
  std::vector<std::size_t> end_of;
  std::vector<const Value*> values;
};

// The share of all rows whose value lies within a box's range: how often an equality filter will meet it.
struct Side {
  double width = 0;
  std::size_t column = 0;
};

// Of cubes that would fill the box. A side that is shorter already stays as it is. `sides` is widest first.
double IdealWidth(std::span<const Side> sides, std::int64_t boxes) {
  double volume = 1 / static_cast<double>(boxes);
  double ideal = 0;
  for (std::size_t used = 0; used < sides.size() && sides[used].width > ideal; ++used) {
    volume *= sides[used].width;
    ideal = std::pow(volume, 1 / static_cast<double>(used + 1));
  }
  return ideal;
}

}  // namespace

class Cells::Builder {
 public:
  Builder(Cells& cells, const std::vector<std::vector<Value>>& sample, std::int64_t cells_per_file)
      : nodes_(cells.nodes_), cells_per_file_(cells_per_file) {
    for (std::size_t i = 0; i < cells.columns_.size(); ++i) columns_.emplace_back(sample, i);
  }

  enum class Level : std::uint8_t { kFiles, kCells };

  void Divide(std::span<std::size_t> rows, std::int64_t boxes, Level level) {
    const std::optional<Cut> cut = boxes > 1 && !rows.empty() ? ChooseCut(rows, boxes) : std::nullopt;
    if (!cut && level == Level::kFiles) {
      Divide(rows, cells_per_file_, Level::kCells);
      ++next_.file;
      return;
    }
    const std::size_t node = nodes_.size();
    nodes_.push_back({.place = next_});
    if (!cut) {
      ++next_.cell;
      return;
    }
    const Ranks& ranks = columns_[cut->column];
    const auto upper =
        std::ranges::partition(rows, [&](std::size_t row) { return ranks.of_row[row] < cut->rank; });
    const std::span<std::size_t> lower = rows.first(rows.size() - upper.size());
    const std::int64_t lower_boxes =
        std::clamp<std::int64_t>(((2 * boxes * std::ssize(lower) / std::ssize(rows)) + 1) / 2, 1, boxes - 1);
    Divide(lower, lower_boxes, level);
    nodes_[node] = {.column = cut->column, .bound = *ranks.values[cut->rank], .upper = nodes_.size()};
    Divide(upper, boxes - lower_boxes, level);
  }

 private:
  struct Cut {
    std::size_t column = 0;
    std::size_t rank = 0;  // The least of the upper part.
  };

  // Always halving would leave sides of 1/2 and 1/4, where 1/3 each skips more.
  std::optional<Cut> ChooseCut(std::span<std::size_t> rows, std::int64_t boxes) const {
    const std::vector<Side> sides = SidesOf(rows);
    if (const std::optional<Cut> cut = CutOffCommonValue(rows, sides, boxes)) return cut;
    const double ideal = IdealWidth(sides, boxes);
    for (const auto& [width, column] : sides) {
      const std::int64_t slabs = std::clamp<std::int64_t>(std::llround(width / ideal), 2, boxes);
      const std::int64_t lower_boxes = ((boxes * (slabs / 2)) + (slabs / 2)) / slabs;
      const std::int64_t wanted = std::ssize(rows) * lower_boxes / boxes;
      if (const auto rank = RankNear(rows, columns_[column], wanted, std::ssize(rows) / boxes / 2))
        return Cut{column, *rank};
    }
    return std::nullopt;
  }

  // In a column that is mostly NULL, or one value, the other rows are too few to be cut off any later.
  std::optional<Cut> CutOffCommonValue(std::span<std::size_t> rows, std::span<const Side> sides,
                                       std::int64_t boxes) const {
    const std::int64_t count = std::ssize(rows);
    for (const Side& side : sides) {
      const Ranks& ranks = columns_[side.column];
      const auto rank = RankNear(rows, ranks, count / 2, count / boxes / 8);
      if (!rank) continue;
      const auto is_common = [&, common = ranks.of_row[rows[count / 2]]](std::size_t row) {
        return ranks.of_row[row] == common;
      };
      if (std::ranges::count_if(rows, is_common) * 4 > count * 3) return Cut{side.column, *rank};
    }
    return std::nullopt;
  }

  // Those with more than one value, widest first.
  std::vector<Side> SidesOf(std::span<const std::size_t> rows) const {
    std::vector<Side> sides;
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      const Ranks& ranks = columns_[column];
      const auto [least, greatest] =
          std::ranges::minmax(rows, {}, [&](std::size_t row) { return ranks.of_row[row]; });
      if (ranks.of_row[least] == ranks.of_row[greatest]) continue;
      const std::size_t spanned = ranks.end_of[ranks.of_row[greatest]] - ranks.of_row[least];
      sides.push_back({static_cast<double>(spanned) / static_cast<double>(ranks.of_row.size()), column});
    }
    std::ranges::stable_sort(sides, std::greater(), &Side::width);
    return sides;
  }

  // Between two values, with about `wanted` rows below it. Nullopt if that leaves `few` or fewer on a side.
  // The row at `wanted` is then the one that sorting would put there.
  static std::optional<std::size_t> RankNear(std::span<std::size_t> rows, const Ranks& ranks,
                                             std::int64_t wanted, std::int64_t few) {
    const auto rank_of = [&](std::size_t row) { return ranks.of_row[row]; };
    std::ranges::nth_element(rows, rows.begin() + wanted, {}, rank_of);
    const std::size_t middle = rank_of(rows[wanted]);
    std::optional<std::size_t> best;
    std::int64_t least_miss = std::ssize(rows);
    for (const std::size_t rank : {middle, ranks.end_of[middle]}) {
      const std::int64_t below =
          std::ranges::count_if(rows, [&](std::size_t row) { return rank_of(row) < rank; });
      if (std::min(below, std::ssize(rows) - below) <= few || std::abs(below - wanted) >= least_miss)
        continue;
      least_miss = std::abs(below - wanted);
      best = rank;
    }
    return best;
  }

  std::vector<Node>& nodes_;
  const std::int64_t cells_per_file_;
  std::vector<Ranks> columns_;
  Place next_;
};

Cells::Cells(std::vector<FieldId> columns, const std::vector<std::vector<Value>>& sample, std::int64_t files,
             std::int64_t cells_per_file)
    : columns_(std::move(columns)) {
  std::vector<std::size_t> rows(sample.size());
  std::iota(rows.begin(), rows.end(), 0);
  Builder(*this, sample, cells_per_file).Divide(rows, files, Builder::Level::kFiles);
}

Cells::Place Cells::Locate(std::span<const Value> row) const {
  std::size_t at = 0;
  while (nodes_[at].upper != 0)
    at = Precedes(row[nodes_[at].column], nodes_[at].bound) ? at + 1 : nodes_[at].upper;
  return nodes_[at].place;
}

// All rows take each step down together, so that none waits for its own last comparison.
std::vector<Cells::Place> Cells::LocateIntegers(std::span<const std::vector<std::int64_t>> columns) const {
  std::vector<std::size_t> at(columns.front().size());
  for (std::size_t moved = 1; std::exchange(moved, 0) != 0;) {
    for (std::size_t row = 0; row < at.size(); ++row) {
      const Node& node = nodes_[at[row]];
      const auto* bound = std::get_if<std::int64_t>(&node.bound);
      const std::size_t is_lower = columns[node.column][row] < (bound != nullptr ? *bound : 0) ? 1 : 0;
      const std::size_t next = node.upper + (is_lower * (at[row] + 1 - node.upper));
      at[row] += (node.upper != 0 ? 1 : 0) * (next - at[row]);
      moved |= node.upper;
    }
  }
  std::vector<Place> places(at.size());
  std::ranges::transform(at, places.begin(), [&](std::size_t leaf) { return nodes_[leaf].place; });
  return places;
}

std::vector<FieldId> Clusterable(std::vector<FieldId> columns, const TableDefinition& definition) {
  std::erase_if(columns, [&](FieldId id) {
    bool has_bounds = false;
    ForEachLeaf(definition.schema.columns,
                [&](const Field& leaf) { has_bounds |= leaf.id == id && leaf.type.IsOrdered(); });
    return !has_bounds || FindPartitionField(definition.partitioning, id, {}) != nullptr;
  });
  return columns;
}

void MarkAsClustered(WriteLayout& layout, const std::vector<FieldId>& columns) {
  std::string mark;
  for (const FieldId id : columns)
    mark += std::string(mark.empty() ? kMark : "x") + std::to_string(static_cast<std::int32_t>(id));
  layout.new_location = [mark, plain = layout.new_location,
                         marked = layout.marked_location](const PartitionValues& partition) {
    if (marked) return marked(partition, mark);
    std::string location = plain(partition);
    return location.insert(location.rfind('.'), mark);
  };
}

std::vector<FieldId> ClusteredBy(const DataFile& file) {
  std::string_view name = FileName(file.location);
  const std::size_t mark = name.rfind(kMark);
  if (mark == std::string_view::npos) return {};
  name.remove_prefix(mark + kMark.size());
  std::vector<FieldId> columns;
  for (const std::string& digits : SplitAt(name.substr(0, name.find_first_of(".-")), 'x')) {
    const std::optional<std::int64_t> id = ParseInteger(digits);
    if (!id) return {};
    columns.push_back(static_cast<FieldId>(*id));
  }
  return columns;
}

}  // namespace lochan
