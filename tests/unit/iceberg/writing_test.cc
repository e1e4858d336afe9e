// What other writers can do to sorted files and to sketches before they land.
#include <gtest/gtest.h>

#include "iceberg/table_fixture.h"
#include "support/error_code.h"
#include "table/sketches.h"

namespace lochan::iceberg {
namespace {

class Writing : public TableFixture {
 protected:
  std::optional<ErrorCode> LandOn(const std::shared_ptr<const Snapshot>& base, Change change) {
    change.commit_id = ids_.NewUuid();
    return testing::CodeOf([&] { Commit(*table_, base, change, services_, Cancellation()); });
  }

  void OrderBy(FieldId column) {
    TableDefinition definition = table_->Latest()->Definition();
    definition.sort_order = {{.source = column}};
    Land({.operation = Operation::kAlter, .definition = definition});
  }

  Change Counting(const Snapshot& snapshot) {
    Sketches sketches;
    sketches[kId].Add("one");
    return {.operation = Operation::kEdit,
            .edit = dynamic_cast<KeepsSketches&>(*table_).StoreSketches(snapshot, sketches).edit};
  }
};

TEST_F(Writing, AFileCannotPassForSortedByALaterOrder) {
  Create();
  OrderBy(kId);
  const auto base = table_->Latest();
  DataFile sorted = File(1, "north");
  sorted.is_sorted = true;
  OrderBy(kRegion);
  EXPECT_EQ(LandOn(base, {.added = {sorted}}), ErrorCode::kConflict);
  EXPECT_EQ(LandOn(base, {.added = {File(2, "north")}}), std::nullopt);
}

TEST_F(Writing, SketchesLandAfterAnAppendButNotAfterTheirVersionExpired) {
  Create();
  const VersionId first = Append({File(1, "north")});
  const auto base = table_->Latest();
  const Change early = Counting(*base);
  const Change late = Counting(*base);
  Append({File(2, "north")});
  EXPECT_EQ(LandOn(base, early), std::nullopt);
  EXPECT_EQ(table_->Latest()->DistinctCount(kId), 1);
  EXPECT_EQ(table_->Latest()->DistinctCount(kRegion), std::nullopt);

  CommitForeign({RemoveSnapshots{{static_cast<std::int64_t>(first)}}});
  EXPECT_EQ(LandOn(base, late), ErrorCode::kConflict);
}

}  // namespace
}  // namespace lochan::iceberg
