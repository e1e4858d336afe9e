// How rows are gathered into boxes, and which files are chosen for a rewrite.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

#include "table/clustering.h"
#include "table/compaction_plan.h"
#include "table/table.h"

namespace lochan {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using Rows = std::vector<std::vector<Value>>;
using Scope = CompactionRules::Scope;

std::map<std::int32_t, Rows> IntoFiles(const Rows& rows, std::int64_t files) {
  const Cells cells(std::vector<FieldId>(rows.front().size()), rows, files, 3);
  std::map<std::int32_t, Rows> by_file;
  for (const auto& row : rows) by_file[cells.Locate(row).file].push_back(row);
  return by_file;
}

// By an equality filter on the value of some row.
double SkippedShare(const Rows& rows, const std::map<std::int32_t, Rows>& files, std::size_t column) {
  const auto less = [](const Value& a, const Value& b) { return Compare(a, b) < 0; };
  std::vector<Value> all;
  for (const auto& row : rows) {
    if (!IsNull(row[column])) all.push_back(row[column]);
  }
  std::ranges::sort(all, less);
  std::int64_t met = 0;
  for (const auto& [number, held] : files) {
    std::vector<Value> values;
    for (const auto& row : held) {
      if (!IsNull(row[column])) values.push_back(row[column]);
    }
    if (values.empty()) continue;
    const auto [least, greatest] = std::ranges::minmax(values, less);
    met += std::ranges::upper_bound(all, greatest, less) - std::ranges::lower_bound(all, least, less);
  }
  return 1 - (static_cast<double>(met) / static_cast<double>(all.size() * files.size()));
}

TEST(Cells, SkewPrefixesAndNullsClusterAsWellAsUniformValues) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed,cert-*): the same rows on every run.
  Rows rows;
  for (int i = 0; i < 10'000; ++i) {
    rows.push_back({static_cast<std::int64_t>(random() >> 1),
                    std::exp(static_cast<double>(random() % 60'000) / 100),
                    fmt::format("https://example.org/customers/{}", random()),
                    i % 3 == 0 ? Value() : static_cast<std::int64_t>(random() % 5000)});
  }
  const auto files = IntoFiles(rows, 100);
  ASSERT_EQ(files.size(), 100U);
  for (const auto& [number, held] : files) EXPECT_NEAR(static_cast<double>(held.size()), 100, 35);
  for (std::size_t column = 0; column < 4; ++column)
    EXPECT_GT(SkippedShare(rows, files, column), 0.64) << column;
}

TEST(Cells, EqualRowsStayTogetherAndNoFileIsTiny) {
  Rows rows(1000, {std::int64_t{1}});
  EXPECT_EQ(IntoFiles(rows, 10).size(), 1U);
  rows.push_back({std::int64_t{2}});
  EXPECT_EQ(IntoFiles(rows, 10).size(), 1U);
  rows.resize(1100, {std::int64_t{2}});
  EXPECT_EQ(IntoFiles(rows, 10).size(), 2U);
  EXPECT_EQ(Cells({FieldId{1}}, {}, 10, 10).Locate(rows.front()).file, 0);
}

TEST(Cells, IntegersInBulkGoWhereEachWouldAlone) {
  Rows rows;
  std::vector<std::vector<std::int64_t>> columns(2);
  for (std::int64_t i = 0; i < 5000; ++i) {
    columns[0].push_back(i % 3 == 0 ? Cells::kNullInteger : (i * 7919 % 1000) - 500);
    columns[1].push_back(i % 37);
    rows.push_back({i % 3 == 0 ? Value() : Value(columns[0].back()), columns[1].back()});
  }
  const Cells cells(std::vector<FieldId>(2), rows, 7, 5);
  const std::vector<Cells::Place> places = cells.LocateIntegers(columns);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    ASSERT_EQ(places[i].cell, cells.Locate(rows[i]).cell) << i;
    ASSERT_LT(places[i].file, cells.FileCount());
  }
}

TEST(Cells, ANameTellsTheColumns) {
  const std::vector columns = {FieldId{12}, FieldId{3}};
  WriteLayout layout{.new_location = [](const PartitionValues&) { return "/t-by1/p=1.5/a-b.parquet"; }};
  MarkAsClustered(layout, columns);
  EXPECT_EQ(ClusteredBy({.location = layout.new_location({})}), columns);
  EXPECT_EQ(ClusteredBy({.location = "/t/a-by12x3-0_0-0-0_20260201000000000.parquet"}), columns);
  for (const char* other :
       {"/t-by1/a.parquet", "/t/sales-by-day.parquet", "/t/a-by.parquet", "/t/a-by1x.parquet"})
    EXPECT_THAT(ClusteredBy({.location = other}), IsEmpty()) << other;
}

class Files final : public Snapshot {
 public:
  Files& Add(const std::string& name, std::int64_t bytes, std::int64_t partition = 0,
             std::size_t deletes = 0) {
    tasks_.push_back(
        {.file =
             DataFile{
                 .location = name + ".parquet", .size_bytes = bytes, .spec = spec_, .partition = {partition}},
         .deletes = {deletes, std::make_shared<const DeleteFile>()}});
    return *this;
  }

  // The first letters of each job's files.
  std::vector<std::string> Plan(Scope scope = Scope::kSmall) const {
    CompactionRules rules{.scope = scope, .target_bytes = 100};
    if (scope != Scope::kSmall) rules.clustering = {FieldId{1}};
    std::vector<std::string> jobs;
    for (const CompactionJob& job : PlanCompaction(*this, rules)) {
      jobs.emplace_back();
      for (const ScanTask& task : job.tasks) jobs.back() += task.file.location.front();
    }
    return jobs;
  }

  std::optional<VersionId> Version() const override { return {}; }
  const TableDefinition& Definition() const override { return definition_; }
  const ColumnMapping& Mapping() const override { return mapping_; }
  FileTotals Totals() const override { return {}; }
  std::optional<std::int64_t> WriterSequence(const std::string& /*writer*/) const override { return {}; }
  void Scan(const ScanRequest& /*request*/, const std::function<void(ScanTask)>& visit) const override {
    std::ranges::for_each(tasks_, visit);
  }

 private:
  TableDefinition definition_{.partitioning = {PartitionField()}};
  ColumnMapping mapping_;
  std::shared_ptr<const PartitionSpec> spec_ =
      std::make_shared<const PartitionSpec>(definition_.partitioning);
  std::vector<ScanTask> tasks_;
};

TEST(PlanCompaction, LeavesGoodAndLoneFilesAlone) {
  Files files;
  EXPECT_THAT(files.Add("a", 75).Add("b", 900).Add("c", 10).Add("d", 10, 1).Plan(), IsEmpty());
  EXPECT_THAT(files.Add("e", 74).Plan(), ElementsAre("ce"));
  EXPECT_THAT(files.Add("f", 200, 1, 1).Plan(), ElementsAre("fd", "ce"));
}

TEST(PlanCompaction, SmallPartitionsShareAJobUpToTheTarget) {
  Files files;
  for (int partition = 0; partition < 3; ++partition) files.Add("a", 20, partition).Add("b", 20, partition);
  EXPECT_THAT(files.Plan(), ElementsAre("abab", "ab"));
}

TEST(PlanCompaction, ClusteredFilesStayUntilManyAreTiny) {
  Files files;
  files.Add("a-by1", 60).Add("b-by1", 60).Add("c-by1", 60);
  for (const Scope scope : {Scope::kSmall, Scope::kNew, Scope::kChanged})
    EXPECT_THAT(files.Plan(scope), IsEmpty());
  files.Add("d-by2", 100);
  EXPECT_THAT(files.Plan(Scope::kNew), ElementsAre("d"));
  EXPECT_THAT(files.Plan(Scope::kChanged), ElementsAre("dabc"));
  for (int i = 0; i < 6; ++i) files.Add("t-by1", 1);
  EXPECT_THAT(files.Plan(Scope::kNew), ElementsAre("d"));
  EXPECT_THAT(files.Add("t-by1", 1).Plan(Scope::kNew), Not(ElementsAre("d")));
}

}  // namespace
}  // namespace lochan
