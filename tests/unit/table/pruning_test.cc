#include "table/pruning.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include "table/calendar.h"

namespace lochan {
namespace {

using Op = Predicate::Op;
using enum Match;
using enum TypeKind;

constexpr FieldId kX{1};
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

Predicate Is(Op op, std::vector<Value> values = {}) {
  return {.op = op, .field = kX, .values = std::move(values)};
}

Value Time(std::string_view text) { return ParseTimestamp(text, Zone::kNone).value(); }

// A file of a table whose one column is x.
struct Sample {
  explicit Sample(const Type& type) { schema.AddColumn({.name = "x", .type = type}); }

  Sample& WithStats(ColumnStats stats) {
    stats.field = kX;
    file.stats = {std::move(stats)};
    return *this;
  }

  Sample& WithPartition(Transform transform, Value value) {
    spec->push_back({.source = kX, .transform = transform});
    file.partition.push_back(std::move(value));
    return *this;
  }

  Match Judge(const Predicate& filter) const { return MatchFile(filter, schema, file); }
  Match Judge(Op op, std::vector<Value> values = {}) const { return Judge(Is(op, std::move(values))); }

  Schema schema;
  std::shared_ptr<PartitionSpec> spec = std::make_shared<PartitionSpec>();
  DataFile file{.record_count = 2, .spec = spec};
};

TEST(Pruning, BoundsProveBothWays) {
  const Sample sample = Sample({kInt}).WithStats({.lower = 10L, .upper = 20L, .null_count = 0});
  EXPECT_EQ(sample.Judge(Op::kLess, {10L}), kNone);
  EXPECT_EQ(sample.Judge(Op::kLessOrEqual, {10L}), kMaybe);
  EXPECT_EQ(sample.Judge(Op::kLessOrEqual, {20L}), kAll);
  EXPECT_EQ(sample.Judge(Op::kGreater, {20L}), kNone);
  EXPECT_EQ(sample.Judge(Op::kGreaterOrEqual, {10L}), kAll);
  EXPECT_EQ(sample.Judge(Op::kIn, {9L, 21L}), kNone);
  EXPECT_EQ(sample.Judge(Op::kNotIn, {9L, 21L}), kAll);
  EXPECT_EQ(sample.Judge(Op::kIsNull), kNone);
}

TEST(Pruning, StatisticsThatAreAbsentOrSenselessProveNothing) {
  const std::vector<ColumnStats> senseless = {{},
                                              {.lower = 9L, .upper = 1L},
                                              {.lower = "a", .upper = "b"},
                                              {.null_count = 3},
                                              {.null_count = -1},
                                              {.value_count = 0, .null_count = 0}};
  for (const ColumnStats& stats : senseless) {
    const Sample sample = Sample({kInt}).WithStats(stats);
    EXPECT_EQ(sample.Judge(Op::kIn, {5L}), kMaybe);
    EXPECT_EQ(sample.Judge(Op::kIsNull), kMaybe);
  }
  const Sample contradictory = Sample({kInt})
                                   .WithPartition({TransformKind::kTruncate, 10}, 0L)
                                   .WithStats({.lower = 50L, .upper = 60L});
  EXPECT_EQ(contradictory.Judge(Op::kIn, {55L}), kMaybe);
  EXPECT_EQ(Sample({kInt}).WithStats({.lower = 1L, .upper = 1L}).Judge(Op::kIn, {"1"}), kMaybe);
}

TEST(Pruning, ANullPassesNoComparison) {
  const Sample mixed = Sample({kInt}).WithStats({.lower = 5L, .upper = 5L, .null_count = 1});
  EXPECT_EQ(mixed.Judge(Op::kNotIn, {5L}), kNone);
  EXPECT_EQ(mixed.Judge(Op::kNotIn, {6L}), kMaybe);
  const Sample only_nulls = Sample({kInt}).WithStats({.null_count = 2});
  EXPECT_EQ(only_nulls.Judge(Op::kIsNull), kAll);
  EXPECT_EQ(only_nulls.Judge(Op::kNotIn, {6L}), kNone);
}

TEST(Pruning, NanIsAboveTheBoundsUnlessCountedOut) {
  Sample sample = Sample({kDouble}).WithStats({.lower = 1.0, .upper = 1.0, .null_count = 0});
  EXPECT_EQ(sample.Judge(Op::kGreater, {5.0}), kMaybe);
  EXPECT_EQ(sample.Judge(Op::kLess, {5.0}), kMaybe);
  EXPECT_EQ(sample.Judge(Op::kLess, {0.5}), kNone);
  sample.file.stats[0].nan_count = 0;
  EXPECT_EQ(sample.Judge(Op::kGreater, {5.0}), kNone);
  EXPECT_EQ(sample.Judge(Op::kIn, {kNan}), kNone);
  EXPECT_EQ(Sample({kDouble}).WithStats({.lower = 3.0, .upper = kNan}).Judge(Op::kLess, {2.0}), kMaybe);
}

TEST(Pruning, TheTwoZerosAreEqual) {
  const Sample sample =
      Sample({kDouble}).WithStats({.lower = -0.0, .upper = -0.0, .null_count = 0, .nan_count = 0});
  EXPECT_EQ(sample.Judge(Op::kIn, {0.0}), kAll);
  EXPECT_EQ(sample.Judge(Op::kLess, {0.0}), kNone);
}

TEST(Pruning, AnUnknownTermIsNeitherTrueNorFalse) {
  const Sample sample = Sample({kInt}).WithPartition({}, 2L);
  EXPECT_EQ(sample.Judge(Predicate::Or({Is(Op::kIn, {1L}), {Op::kUnknown}})), kMaybe);
  EXPECT_EQ(sample.Judge(Predicate::Or({Is(Op::kIn, {2L}), {Op::kUnknown}})), kAll);
  EXPECT_EQ(sample.Judge(Predicate::And({Is(Op::kIn, {1L}), {Op::kUnknown}})), kNone);
  EXPECT_EQ(sample.Judge(Predicate::And({Is(Op::kIn, {2L}), {Op::kUnknown}})), kMaybe);
}

TEST(Pruning, AFileWithNoRecordsMatchesNothing) {
  Sample sample({kInt});
  sample.file.record_count = 0;
  EXPECT_EQ(sample.Judge(Predicate{}), kNone);
}

TEST(Pruning, AnIdentityPartitionOverridesTheFile) {
  EXPECT_EQ(Sample({kInt}).WithPartition({}, 7L).WithStats({.null_count = 2}).Judge(Op::kIn, {7L}), kAll);
}

TEST(Pruning, AMonthSpansItsDays) {
  const Sample february = Sample({kTimestamp}).WithPartition({TransformKind::kMonth}, 673L);
  EXPECT_EQ(february.Judge(Op::kLess, {Time("2026-02-10 00:00:00")}), kMaybe);
  EXPECT_EQ(february.Judge(Op::kLess, {Time("2026-02-01 00:00:00")}), kNone);
  EXPECT_EQ(february.Judge(Op::kLess, {Time("2026-03-01 00:00:00")}), kAll);
  EXPECT_EQ(february.Judge(Op::kGreater, {Time("2026-02-28 23:59:59.999999")}), kNone);
}

TEST(Pruning, FindsRowsThatOldWritersFiledOnePeriodLate) {
  const Sample epoch = Sample({kTimestamp}).WithPartition({TransformKind::kYear}, 0L);
  EXPECT_EQ(epoch.Judge(Op::kIn, {Time("1969-06-01 00:00:00")}), kMaybe);
  EXPECT_EQ(epoch.Judge(Op::kIn, {Time("1968-06-01 00:00:00")}), kNone);
}

TEST(Pruning, ATruncatedStringIsAPrefix) {
  const Sample cut = Sample({kString}).WithPartition({TransformKind::kTruncate, 2}, "éb");
  EXPECT_EQ(cut.Judge(Op::kIn, {"ébz"}), kMaybe);
  EXPECT_EQ(cut.Judge(Op::kNotIn, {"éb"}), kMaybe);
  EXPECT_EQ(cut.Judge(Op::kGreaterOrEqual, {"éc"}), kNone);
  EXPECT_EQ(Sample({kString}).WithPartition({TransformKind::kTruncate, 2}, "é").Judge(Op::kIn, {"é"}), kAll);
}

TEST(Pruning, OneValueOfALongListMustFitBothBucketAndBounds) {
  const Transform bucket{TransformKind::kBucket, 16};
  const Value home = bucket.Apply(34L, {kLong});
  const Sample sample = Sample({kLong}).WithPartition(bucket, home).WithStats({.lower = 0L, .upper = 99L});
  std::vector<Value> others;
  for (std::int64_t id = 0; id < 5000; ++id) {
    if (id > 99 || bucket.Apply(id, {kLong}) != home) others.emplace_back(id);
  }
  EXPECT_EQ(sample.Judge(Op::kIn, others), kNone);
  EXPECT_EQ(sample.Judge(Op::kNotIn, others), kAll);
  others.emplace_back(34L);
  EXPECT_EQ(sample.Judge(Op::kIn, others), kMaybe);
}

TEST(Pruning, VoidAndUnknownTransformsSayNothing) {
  EXPECT_EQ(Sample({kInt}).WithPartition({TransformKind::kVoid}, {}).Judge(Op::kNotNull), kMaybe);
  EXPECT_EQ(Sample({kInt}).WithPartition({TransformKind::kUnknown}, 1L).Judge(Op::kIn, {2L}), kMaybe);
}

TEST(Pruning, ARangeWithNoBoundsHoldsNoValue) {
  const Sample sample = Sample({kInt}).WithPartition({}, {});
  EXPECT_EQ(MatchPartitions(Is(Op::kIn, {1L}), sample.schema, *sample.spec, {{}}), kNone);
  EXPECT_EQ(MatchPartitions(Is(Op::kIn, {1L}), sample.schema, *sample.spec, {}), kMaybe);
}

// Makes up rows, describes them as a writer might, and compares the verdict with the rows themselves.
class RandomCase {
 public:
  explicit RandomCase(std::uint64_t seed) : random_(seed), type_(Pick(kTypes)), sample_(type_) {
    for (std::size_t count = Below(3); count > 0; --count) {
      const Transform transform{.kind = static_cast<TransformKind>(Below(8)), .argument = Pick(kArguments)};
      if (transform.Accepts(type_)) sample_.spec->push_back({.source = kX, .transform = transform});
    }
    for (int i = 0; i < 4; ++i) rows_.push_back(Below(6) == 0 ? Value{} : AnyValue());
  }

  Predicate Filter(int depth = 0) {
    if (depth < 2 && Below(4) == 0) {
      return {.op = Below(2) == 0 ? Op::kAnd : Op::kOr, .operands = {Filter(depth + 1), Filter(depth + 1)}};
    }
    Predicate test = Is(static_cast<Op>(static_cast<std::size_t>(Op::kIsNull) + Below(8)));
    const std::size_t count = test.op < Op::kIn ? 0 : test.op < Op::kLess ? 1 + Below(3) : 1;
    while (test.values.size() < count) {
      const Value value = Below(2) == 0 ? Pick(rows_) : AnyValue();
      if (!IsNull(value)) test.values.push_back(value);
    }
    return test;
  }

  Match JudgeAsManifest(const Predicate& filter) const {
    std::vector<PartitionRange> ranges;
    for (const PartitionField& field : *sample_.spec) {
      std::vector<Value> values;
      values.reserve(rows_.size());
      for (const Value& row : rows_) values.push_back(field.transform.Apply(row, type_));
      const ColumnStats stats = Describe(values);
      ranges.push_back({stats.lower, stats.upper, stats.null_count != 0, stats.nan_count != 0});
    }
    return MatchPartitions(filter, sample_.schema, *sample_.spec, ranges);
  }

  // Keeps only the rows that share the first one's partition.
  Match JudgeAsFile(const Predicate& filter) {
    for (const PartitionField& field : *sample_.spec) {
      const Value partition = field.transform.Apply(rows_.front(), type_);
      std::erase_if(rows_, [&](const Value& row) {
        return Compare(field.transform.Apply(row, type_), partition) != 0;
      });
      sample_.file.partition.push_back(partition);
    }
    ColumnStats stats = Describe(rows_);
    for (auto* bound : {&stats.lower, &stats.upper}) SometimesForget(*bound);
    for (auto* count : {&stats.value_count, &stats.null_count, &stats.nan_count}) SometimesForget(*count);
    sample_.file.record_count = std::ssize(rows_);
    SometimesForget(sample_.file.record_count);
    return sample_.WithStats(stats).Judge(filter);
  }

  bool Contradicts(Match verdict, const Predicate& filter) const {
    return verdict != kMaybe && std::ranges::any_of(rows_, [&](const Value& row) {
             return Passes(filter, row) != (verdict == kAll);
           });
  }

 private:
  static inline const std::vector<Type> kTypes = {
      {kBoolean}, {kInt}, {kLong}, {kDouble}, {kDecimal, 38, 2}, {kDate}, {kTimestamp}, {kString}, {kBinary}};
  static inline const std::vector<std::int32_t> kArguments = {1, 2, 3, 7, 10, 2'000'000'000};

  static bool Passes(const Predicate& filter, const Value& row) {
    const auto passes = [&](const Predicate& operand) { return Passes(operand, row); };
    const auto equals = [&](const Value& value) { return Compare(row, value) == 0; };
    if (filter.op == Op::kAnd) return std::ranges::all_of(filter.operands, passes);
    if (filter.op == Op::kOr) return std::ranges::any_of(filter.operands, passes);
    if (IsNull(row)) return filter.op == Op::kIsNull;
    switch (filter.op) {
      case Op::kIn: return std::ranges::any_of(filter.values, equals);
      case Op::kNotIn: return std::ranges::none_of(filter.values, equals);
      case Op::kLess: return Compare(row, filter.values[0]) < 0;
      case Op::kLessOrEqual: return Compare(row, filter.values[0]) <= 0;
      case Op::kGreater: return Compare(row, filter.values[0]) > 0;
      case Op::kGreaterOrEqual: return Compare(row, filter.values[0]) >= 0;
      default: return filter.op == Op::kNotNull;
    }
  }

  static ColumnStats Describe(const std::vector<Value>& values) {
    ColumnStats stats{.value_count = std::ssize(values),
                      .null_count = std::ranges::count_if(values, IsNull),
                      .nan_count = std::ranges::count_if(values, IsNan)};
    for (const Value& value : values) {
      if (IsNull(value) || IsNan(value)) continue;
      if (!stats.lower || Compare(value, *stats.lower) < 0) stats.lower = value;
      if (!stats.upper || Compare(value, *stats.upper) > 0) stats.upper = value;
    }
    return stats;
  }

  std::size_t Below(std::size_t limit) { return random_() % limit; }

  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Below(choices.size())];
  }

  template <typename T>
  void SometimesForget(std::optional<T>& part) {
    if (Below(3) == 0) part.reset();
  }

  std::int64_t Near(const std::vector<std::int64_t>& edges) {
    return Pick(edges) + (static_cast<std::int64_t>(Below(7)) - 3);
  }

  std::string Word(const std::vector<std::string>& letters) {
    std::string word;
    for (std::size_t length = Below(4); length > 0; --length) word += Pick(letters);
    return word;
  }

  // Close to where transforms step, round or overflow.
  Value AnyValue() {
    using Int = std::numeric_limits<std::int32_t>;
    using Long = std::numeric_limits<std::int64_t>;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    switch (type_.kind) {
      case kBoolean: return Below(2) == 0;
      case kInt: return Near({Int::min() + 3, -10, 0, 10, Int::max() - 3});
      case kLong: return Near({Long::min() + 3, Int::min(), 0, Int::max(), Long::max() - 3});
      case kDouble: return Pick<double>({-kInfinity, -1, -0.0, 0.0, 1, kInfinity, kNan});
      case kDecimal: return Int128{Near({-10, 0, 10})} + (Int128{Pick<int>({-1, 0, 1})} << 100);
      case kDate: return Near({Int::min() + 3, -365, -31, 0, 59, 365, Int::max() - 3});
      case kTimestamp:
        return Near({-365 * kMicrosPerDay, -kMicrosPerDay, -kMicrosPerHour, 0, kMicrosPerHour,
                     31 * kMicrosPerDay, 365 * kMicrosPerDay});
      case kString: return Word({"a", "b", "é", "\U0010FFFF"});
      default: return Word({std::string(1, '\0'), "\x80", "\xff"});
    }
  }

  std::mt19937_64 random_;
  Type type_;
  Sample sample_;
  std::vector<Value> rows_;
};

TEST(Pruning, NeverContradictsTheRows) {
  constexpr int kCases = 30'000;
  std::map<Match, int> verdicts;
  for (int seed = 0; seed < kCases; ++seed) {
    RandomCase made_up(seed);
    const Predicate filter = made_up.Filter();
    ASSERT_FALSE(made_up.Contradicts(made_up.JudgeAsManifest(filter), filter)) << "seed " << seed;
    const Match verdict = made_up.JudgeAsFile(filter);
    ASSERT_FALSE(made_up.Contradicts(verdict, filter)) << "seed " << seed;
    ++verdicts[verdict];
  }
  // Always answering "maybe" would contradict nothing either.
  EXPECT_GT(verdicts[kNone], kCases / 10);
  EXPECT_GT(verdicts[kAll], kCases / 10);
}

}  // namespace
}  // namespace lochan
