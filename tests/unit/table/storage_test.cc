#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "base/parallel.h"
#include "storage/local_store.h"
#include "storage/location.h"
#include "support/error_code.h"
#include "support/memory_store.h"
#include "support/temporary_folder.h"

namespace lochan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class StoreTest : public ::testing::Test {
 protected:
  std::vector<std::string> List(const std::string& folder, ListDepth depth = ListDepth::kDescendants) {
    std::vector<std::string> locations;
    store_->List(folder, depth, [&](const ObjectInfo& object) { locations.push_back(object.location); });
    return locations;
  }

  PutResult Create(std::string_view name, std::string_view bytes = "x") {
    return store_->Put(root_ / name, bytes, PutMode::kCreate);
  }

  TemporaryFolder root_;
  SystemClock clock_;
  std::unique_ptr<ObjectStore> store_ = MakeLocalStore();
};

class StoreContract : public StoreTest, public ::testing::WithParamInterface<std::string> {
 protected:
  StoreContract() {
    if (GetParam() == "memory") store_ = std::make_unique<MemoryStore>(clock_);
  }
};

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, ::testing::Values("local", "memory"),
                         [](const auto& test) { return test.param; });

TEST_P(StoreContract, WhatIsAbsentIsNoError) {
  Create("folder/file");
  for (const char* name : {"none", "no/such/file", "folder", "folder/file/below"}) {
    EXPECT_EQ(store_->Get(root_ / name), std::nullopt) << name;
    EXPECT_FALSE(store_->Stat(root_ / name)) << name;
    EXPECT_EQ(CodeOf([&] { store_->Read(root_ / name); }), ErrorCode::kNotFound) << name;
  }
  EXPECT_THAT(List(root_ / "none"), IsEmpty());
  store_->Delete(root_ / "none");
  store_->RemoveEmptyFolders(root_ / "none");
}

TEST_P(StoreContract, CreateKeepsAndOverwriteReplaces) {
  EXPECT_EQ(Create("a/b", "first"), PutResult::kWritten);
  EXPECT_EQ(Create("a/b", "second"), PutResult::kAlreadyExists);
  EXPECT_EQ(store_->Read(root_ / "a/b"), "first");
  EXPECT_EQ(store_->Put(root_ / "a/b", "", PutMode::kOverwrite), PutResult::kWritten);
  EXPECT_EQ(store_->Get(root_ / "a/b"), "");
  store_->Delete(root_ / "a/b");
  EXPECT_THAT(List(root_.Path()), IsEmpty());
}

TEST_P(StoreContract, RacingCreatorsHaveOneWinner) {
  constexpr std::size_t kRacers = 8;
  for (int round = 0; round < 10; ++round) {
    const std::string name = std::to_string(round) + "/log/0.json";
    std::array<PutResult, kRacers> results{};
    ParallelFor(
        kRacers, [&](std::size_t racer) { results[racer] = Create(name, std::to_string(racer)); }, kRacers);
    ASSERT_EQ(std::ranges::count(results, PutResult::kWritten), 1);
    EXPECT_EQ(results.at(std::stoul(store_->Read(root_ / name))), PutResult::kWritten);
  }
}

TEST_P(StoreContract, AnObjectIsInvisibleUntilFinished) {
  auto writer = store_->OpenWriter(root_ / "big", PutMode::kCreate);
  const std::string block(3 << 20, 'b');
  for (int i = 0; i < 3; ++i) writer->Append(block);
  EXPECT_THAT(List(root_.Path()), IsEmpty());
  EXPECT_FALSE(store_->Stat(root_ / "big"));
  EXPECT_EQ(writer->Finish(), PutResult::kWritten);
  EXPECT_EQ(store_->Stat(root_ / "big")->size_bytes, 9 << 20);
}

TEST_P(StoreContract, AnObjectIsStampedWithTheTimeOfItsWrite) {
  for (int i = 0; i < 10; ++i) {
    const std::int64_t before_ms = clock_.NowMs();
    store_->Put(root_ / "a", "x", PutMode::kOverwrite);
    const std::int64_t modified_ms = store_->Stat(root_ / "a")->modified_ms;
    EXPECT_GE(modified_ms, before_ms);
    EXPECT_LE(modified_ms, clock_.NowMs());
  }
}

TEST_P(StoreContract, ReadersOpenLateAndReadRangesFromManyThreads) {
  const auto reader = store_->OpenReader(root_ / "digits");
  std::string two(2, ' ');
  EXPECT_EQ(CodeOf([&] { reader->ReadAt(0, two); }), ErrorCode::kNotFound);
  Create("digits", "0123456789");
  std::string all(10, ' ');
  ParallelFor(10, [&](std::size_t i) { reader->ReadAt(static_cast<std::int64_t>(i), {&all[i], 1}); }, 4);
  EXPECT_EQ(all, "0123456789");
  EXPECT_EQ(CodeOf([&] { reader->ReadAt(9, two); }), ErrorCode::kCorrupt);
  EXPECT_EQ(CodeOf([&] { reader->ReadAt(-1, two); }), ErrorCode::kCorrupt);
}

TEST_P(StoreContract, ListsAFolderButNotItsNamesakes) {
  for (const char* name : {"t/a", "t/.hidden", "t/p=1/b", "t2/c"}) Create(name);
  EXPECT_THAT(List(root_ / "t", ListDepth::kChildren),
              UnorderedElementsAre(root_ / "t/a", root_ / "t/.hidden"));
  EXPECT_THAT(List(root_ / "t/"),
              UnorderedElementsAre(root_ / "t/a", root_ / "t/.hidden", root_ / "t/p=1/b"));
  EXPECT_THAT(List("file://" + (root_ / "t2")), ElementsAre("file://" + (root_ / "t2/c")));
}

TEST_P(StoreContract, LocationsAreNeitherDecodedNorPatterns) {
  Create("p=a%2Fb/g[1] é+.parquet", "odd");
  Create("p=a/b/g1 é+.parquet", "plain");
  for (const std::string scheme : {"", "file:", "file://"}) {
    EXPECT_EQ(store_->Read(scheme + (root_ / "p=a%2Fb/g[1] é+.parquet")), "odd");
  }
  EXPECT_EQ(CodeOf([&] { store_->Get("s3://bucket/key"); }), ErrorCode::kUnsupported);
}

using LocalStoreTest = StoreTest;

TEST_F(LocalStoreTest, WritersThatLoseOrGiveUpLeaveNothing) {
  store_->OpenWriter(root_ / "a", PutMode::kCreate)->Append("half");
  Create("b");
  Create("b");
  store_->Delete(root_ / "b");
  EXPECT_TRUE(std::filesystem::is_empty(root_.Path()));
}

TEST_F(LocalStoreTest, AFailureIsNotTakenForAbsence) {
  std::filesystem::create_symlink("loop", root_ / "loop");
  EXPECT_EQ(CodeOf([&] { store_->Get(root_ / "loop"); }), ErrorCode::kIo);
  EXPECT_EQ(CodeOf([&] { store_->Stat(root_ / "loop"); }), ErrorCode::kIo);
  EXPECT_EQ(CodeOf([&] { List(root_ / "loop"); }), ErrorCode::kIo);
}

TEST_F(LocalStoreTest, SomethingInTheWayIsAnErrorAndNotALostRace) {
  Create("folder/file");
  std::filesystem::create_symlink("nowhere", root_ / "broken");
  for (const char* name : {"folder", "folder/file/below", "broken", "broken/below"}) {
    EXPECT_EQ(CodeOf([&] { Create(name); }), ErrorCode::kIo) << name;
  }
}

TEST_F(LocalStoreTest, LinksToFoldersAreNotFollowed) {
  Create("elsewhere/file");
  Create("t/own");
  std::filesystem::create_directory_symlink(root_ / "elsewhere", root_ / "t/link");
  EXPECT_THAT(List(root_ / "t"), ElementsAre(root_ / "t/own"));
}

TEST_F(LocalStoreTest, RemovesOnlyEmptyFolders) {
  Create("t/kept/file");
  Create("t/gone/deep/file");
  store_->Delete(root_ / "t/gone/deep/file");
  store_->RemoveEmptyFolders(root_ / "t");
  EXPECT_FALSE(std::filesystem::exists(root_ / "t/gone"));
  EXPECT_THAT(List(root_ / "t"), ElementsAre(root_ / "t/kept/file"));
}

TEST_F(LocalStoreTest, CreatesFilesWhileTheirFoldersAreBeingRemoved) {
  const std::jthread sweeper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) store_->RemoveEmptyFolders(root_ / "t");
  });
  for (int i = 0; i < 50; ++i) {
    ASSERT_EQ(Create("t/a/b/file"), PutResult::kWritten);
    store_->Delete(root_ / "t/a/b/file");
  }
}

TEST(Location, HasOneSpellingForEachPlace) {
  for (const char* spelling :
       {"/a/b", "//a//b/", "/a/./c/../b", "/../a/b/.", "file:/a/b", "file:///a/b", "FILE://localhost/a/b/"}) {
    EXPECT_EQ(NormalizeLocation(spelling), "/a/b") << spelling;
  }
  EXPECT_EQ(NormalizeLocation("file:///"), "/");
  EXPECT_EQ(NormalizeLocation("/a/x://b%20"), "/a/x:/b%20");
  EXPECT_EQ(NormalizeLocation("a:b"), (std::filesystem::current_path() / "a:b").string());
}

TEST(Location, RefusesWhatNoStoreServes) {
  EXPECT_EQ(CodeOf([] { NormalizeLocation("abfss://silver@account/sales"); }), ErrorCode::kUnsupported);
  EXPECT_EQ(CodeOf([] { NormalizeLocation("file://host/a"); }), ErrorCode::kUnsupported);
  EXPECT_EQ(CodeOf([] { NormalizeLocation(""); }), ErrorCode::kInvalid);
  EXPECT_EQ(CodeOf([] { NormalizeLocation(std::string_view("/a\0b", 4)); }), ErrorCode::kInvalid);
}

TEST(Location, SplitsAndJoins) {
  EXPECT_EQ(JoinLocation("/a/", "/b"), "/a/b");
  EXPECT_EQ(JoinLocation("/", "b"), "/b");
  EXPECT_EQ(FileName("/a/b.json"), "b.json");
  EXPECT_EQ(FileName("b.json"), "b.json");
  EXPECT_EQ(ParentFolder("/a/b"), "/a");
  EXPECT_EQ(ParentFolder("/a"), "/");
}

TEST(Location, IsWithinGoesByWholeFolders) {
  EXPECT_TRUE(IsWithin("file:///lake/t/data/f", "/lake/t/"));
  EXPECT_TRUE(IsWithin("/lake/t", "/lake/t"));
  EXPECT_TRUE(IsWithin("/lake", "/"));
  EXPECT_TRUE(IsWithin("s3://bucket/t/f", "s3://bucket/t"));
  EXPECT_FALSE(IsWithin("/lake/t2", "/lake/t"));
  EXPECT_FALSE(IsWithin("/lake/t/../u", "/lake/t"));
  EXPECT_FALSE(IsWithin("s3://lake/t/f", "/lake/t"));
}

TEST(Location, PercentCodingIsAppliedOnce) {
  EXPECT_EQ(PercentEncode("a/b +%é~"), "a%2Fb%20%2B%25%C3%A9~");
  EXPECT_EQ(PercentEncode("p=a%2Fb/f", "/="), "p=a%252Fb/f");
  EXPECT_EQ(PercentDecode("a%252Fb+%c3%A9"), "a%2Fb+é");
  EXPECT_EQ(PercentDecode("50% %zz %-1 %4"), "50% %zz %-1 %4");
}

TEST(Location, AnyTextMakesOneSafeFolderName) {
  EXPECT_EQ(FolderName(".."), "%2E%2E");
  EXPECT_EQ(FolderName("."), "%2E");
  EXPECT_EQ(FolderName(""), "_");
  EXPECT_EQ(FolderName("../a"), "..%2Fa");
  const std::string cut = FolderName("a" + std::string(500, '/'));
  EXPECT_EQ(PercentDecode(cut), "a" + std::string(39, '/'));
}

}  // namespace
}  // namespace lochan::testing
