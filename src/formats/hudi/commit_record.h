// A change in Hudi's own terms. Pure.
#pragma once

#include "formats/hudi/hudi_snapshot.h"
#include "table/change.h"

namespace lochan::hudi {

// A group that loses its file and gets no other is replaced, which makes the commit a replace commit.
CommitRecord RecordOf(const HudiSnapshot& base, const Change& change);

// The group of a file in the table's folder.
GroupId GroupOf(const Place& place, const std::string& location);

VersionInfo DescribeCommit(const Moment& moment, Rank rank);

}  // namespace lochan::hudi
