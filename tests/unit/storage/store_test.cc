// What every store promises. LOCHAN_TEST_STORE, a folder on a server, takes the place of the usual stores.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "base/parallel.h"
#include "storage/local_store.h"
#include "storage/location.h"
#include "storage/remote_store.h"
#include "storage/stores.h"
#include "support/error_code.h"
#include "support/memory_bucket.h"
#include "support/memory_store.h"
#include "support/temporary_folder.h"

namespace lochan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

struct Root {
  std::string path;

  const std::string& Path() const { return path; }
  std::string operator/(std::string_view name) const { return path + '/' + std::string(name); }
};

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

  TemporaryFolder folder_;
  Root root_{folder_.Path()};
  SystemClock clock_;
  IdSource ids_;
  BucketContents contents_;
  Network network_;
  std::unique_ptr<ObjectStore> store_ = MakeLocalStore();
};

class StoreContract : public StoreTest, public ::testing::WithParamInterface<std::string> {
 protected:
  StoreContract() {
    if (GetParam() == "memory") store_ = std::make_unique<MemoryStore>(clock_);
    if (GetParam() == "bucket") {
      store_ = MakeRemoteStore(std::make_unique<MemoryBucket>(contents_, network_, clock_), clock_, ids_);
      root_.path = "s3://bucket/root";
    }
    if (const char* server = std::getenv("LOCHAN_TEST_STORE")) {
      store_ = std::make_unique<Stores>(clock_);
      root_.path = JoinLocation(server, ids_.NewUuid());
    }
  }
};

std::vector<std::string> StoreNames() {
  if (std::getenv("LOCHAN_TEST_STORE") != nullptr) return {"server"};
  return {"local", "memory", "bucket"};
}

INSTANTIATE_TEST_SUITE_P(Stores, StoreContract, ::testing::ValuesIn(StoreNames()),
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

TEST_P(StoreContract, RacingSwapsHaveOneWinner) {
  constexpr std::size_t kRacers = 8;
  const std::string lock = root_ / "lock";
  EXPECT_FALSE(store_->Swap(lock, "", "absent"));
  Create("lock", "free");
  EXPECT_FALSE(store_->Swap(lock, "other", "stale"));
  for (int round = 0; round < 10; ++round) {
    const std::string before = store_->Read(lock);
    const auto text_of = [&](std::size_t racer) {
      return std::to_string(racer) + " in " + std::to_string(round);
    };
    std::array<bool, kRacers> has_won{};
    ParallelFor(
        kRacers, [&](std::size_t racer) { has_won[racer] = store_->Swap(lock, before, text_of(racer)); },
        kRacers);
    ASSERT_EQ(std::ranges::count(has_won, true), 1);
    EXPECT_TRUE(has_won.at(std::stoul(store_->Read(lock))));
  }
}

TEST_P(StoreContract, AnObjectIsInvisibleUntilFinished) {
  auto writer = store_->OpenWriter(root_ / "big", PutMode::kCreate);
  std::string written;
  for (char c = 'a'; c < 'g'; ++c) {
    const std::string block(3 << 20, c);
    writer->Append(block);
    written += block;
  }
  EXPECT_THAT(List(root_.Path()), IsEmpty());
  EXPECT_FALSE(store_->Stat(root_ / "big"));
  EXPECT_EQ(writer->Finish(), PutResult::kWritten);
  EXPECT_EQ(store_->Stat(root_ / "big")->size_bytes, 18 << 20);
  std::string most(written.size() - 2, ' ');
  store_->OpenReader(root_ / "big")->ReadAt(1, most);
  EXPECT_TRUE(most == written.substr(1, most.size()));
}

TEST_P(StoreContract, OfTwoLargeWritesOneIsKeptWhole) {
  const std::array writers = {store_->OpenWriter(root_ / "big", PutMode::kCreate),
                              store_->OpenWriter(root_ / "big", PutMode::kCreate)};
  writers[0]->Append(std::string(16 << 20, 'a'));
  writers[1]->Append(std::string(16 << 20, 'b'));
  EXPECT_EQ(writers[0]->Finish(), PutResult::kWritten);
  EXPECT_EQ(writers[1]->Finish(), PutResult::kAlreadyExists);
  EXPECT_TRUE(store_->Read(root_ / "big") == std::string(16 << 20, 'a'));
}

TEST_P(StoreContract, ListsAndDeletesMoreThanAPage) {
  std::vector<std::string> all;
  for (int i = 10'000; i < 11'005; ++i) all.push_back(root_ / ("log/" + std::to_string(i) + ".json"));
  ParallelFor(all.size(), [&](std::size_t i) { store_->Put(all[i], "", PutMode::kOverwrite); }, 8);
  EXPECT_EQ(List(root_ / "log", ListDepth::kChildren).size(), all.size());
  std::vector<std::string> last;
  store_->ListFrom(root_ / "log", "11003.json",
                   [&](const ObjectInfo& object) { last.push_back(object.location); });
  EXPECT_THAT(last, UnorderedElementsAre(all[1003], all[1004]));
  last.clear();
  store_->ListStartingWith(root_ / "log", "10002.",
                           [&](const ObjectInfo& object) { last.push_back(object.location); });
  EXPECT_THAT(last, ElementsAre(all[2]));
  last.clear();
  store_->ListNamed(
      root_ / "log", [](std::string_view name) { return name.starts_with("10001"); },
      [&](const ObjectInfo& object) { last.push_back(object.location); });
  EXPECT_THAT(last, ElementsAre(all[1]));
  all.front() = root_ / "log/absent";
  store_->DeleteAll(all);
  store_->RemoveEmptyFolders(root_.Path());
  EXPECT_THAT(List(root_.Path()), ElementsAre(root_ / "log/10000.json"));
}

TEST_P(StoreContract, AnObjectIsStampedWithTheTimeOfItsWrite) {
  for (int i = 0; i < 10; ++i) {
    const std::int64_t before_ms = clock_.NowMs();
    store_->Put(root_ / "a", "x", PutMode::kOverwrite);
    const std::int64_t modified_ms = store_->Stat(root_ / "a")->modified_ms;
    EXPECT_GE(modified_ms, GetParam() == "server" ? before_ms / 1000 * 1000 : before_ms);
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
  std::vector<std::string> folders;
  store_->ListFolders(root_.Path(), [&](const std::string& folder) { folders.push_back(folder); });
  EXPECT_THAT(folders, UnorderedElementsAre(root_ / "t", root_ / "t2"));
}

TEST_P(StoreContract, LocationsAreNeitherDecodedNorPatterns) {
  const std::vector<std::string> names = {"p=a%2Fb/g[1] é+.parquet", "p=a/b/g1 é+.parquet", "a b+c%é",
                                          "a?b#c&d=<e>'"};
  std::vector<std::string> locations;
  for (const std::string& name : names) {
    Create(name, name);
    locations.push_back(root_ / name);
  }
  for (const std::string& name : names) EXPECT_EQ(store_->Read(root_ / name), name);
  EXPECT_THAT(List(root_.Path()), ::testing::UnorderedElementsAreArray(locations));
  store_->DeleteAll(locations);
  EXPECT_THAT(List(root_.Path()), IsEmpty());
}

using LocalStoreTest = StoreTest;

TEST_F(LocalStoreTest, TakesFileUrisAndNoOthers) {
  Create("t/c");
  EXPECT_EQ(store_->Read("file:" + (root_ / "t/c")), "x");
  EXPECT_THAT(List("file://" + (root_ / "t")), ElementsAre("file://" + (root_ / "t/c")));
  EXPECT_EQ(CodeOf([&] { store_->Get("s3://bucket/key"); }), ErrorCode::kUnsupported);
}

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

}  // namespace
}  // namespace lochan::testing
