// What a remote store makes of a network that fails.
#include "storage/remote_store.h"

#include <gmock/gmock.h>

#include <deque>

#include "storage/credential.h"
#include "storage/pattern.h"
#include "support/error_code.h"
#include "support/fake_clock.h"
#include "support/memory_bucket.h"

namespace lochan::testing {
namespace {

using enum ErrorCode;
using ::testing::ElementsAre;
using Effect = std::function<void()>;
using Step = std::function<void(const Effect&)>;

// The next calls take these steps, and later ones go through.
class ScriptedNetwork final : public Network {
 public:
  void Carry(Call /*call*/, const std::string& /*key*/, const Effect& effect) override {
    ++calls;
    if (steps.empty()) return effect();
    const Step step = steps.front();
    steps.pop_front();
    step(effect);
  }
  std::size_t Arriving(std::size_t size) override { return std::min(size, most_bytes); }

  std::deque<Step> steps;
  std::size_t most_bytes = SIZE_MAX;
  int calls = 0;
};

void Pass(const Effect& effect) { effect(); }
void LoseRequest(const Effect& /*effect*/) { throw NoAnswer("timeout"); }
void LoseReply(const Effect& effect) {
  effect();
  LoseRequest(effect);
}
Step Answer(int status) {
  return [status](const Effect&) { throw RefusalOf(status, ""); };
}

class RemoteStoreTest : public ::testing::Test {
 protected:
  std::unique_ptr<ObjectStore> Connect(Network& network, bool is_clone = false) {
    return MakeRemoteStore(std::make_unique<MemoryBucket>(contents_, network, clock_, is_clone), clock_,
                           ids_);
  }
  PutResult Create(std::string_view bytes = "ours") {
    return store_->Put("s3://b/k", bytes, PutMode::kCreate);
  }

  BucketContents contents_;
  FakeClock clock_;
  IdSource ids_{1};
  ScriptedNetwork network_;
  Network sound_;
  std::unique_ptr<ObjectStore> store_ = Connect(network_);
  std::unique_ptr<ObjectStore> rival_ = Connect(sound_);
};

TEST_F(RemoteStoreTest, OnlyNotFoundMeansAbsent) {
  network_.steps = {Answer(403)};
  EXPECT_EQ(CodeOf([&] { store_->Get("s3://b/k"); }), kIo);
  EXPECT_EQ(network_.calls, 1);
  network_.steps.assign(100, Answer(503));
  EXPECT_EQ(CodeOf([&] { store_->Stat("s3://b/k"); }), kBusy);
  EXPECT_EQ(network_.calls, 9);
  EXPECT_LT(clock_.NowMs() - FakeClock::kStartMs, 10'000);
}

TEST_F(RemoteStoreTest, AWriteWhoseReplyIsLostIsKnownAsOurOwn) {
  network_.steps = {Answer(429), LoseReply, Answer(503)};
  EXPECT_EQ(Create(), PutResult::kWritten);
}

TEST_F(RemoteStoreTest, AWriteThatLandsJustBeforeItsResendIsKnownAsOurOwn) {
  Effect late;
  network_.steps = {[&](const Effect& effect) { LoseRequest(late = effect); }, Pass,
                    [&](const Effect& effect) { late(), effect(); }};
  EXPECT_EQ(Create(), PutResult::kWritten);
}

TEST_F(RemoteStoreTest, ARivalWithTheSameBytesIsNotTakenForOurselves) {
  rival_->Put("s3://b/k", "ours", PutMode::kCreate);
  network_.steps = {LoseReply};
  EXPECT_EQ(Create(), PutResult::kAlreadyExists);
}

TEST_F(RemoteStoreTest, DoubtOutlastsALaterRefusal) {
  network_.steps = {LoseRequest, Answer(403)};
  EXPECT_EQ(CodeOf([&] { Create(); }), kCommitUnknown);
}

TEST_F(RemoteStoreTest, AWriteThatTheLibrarySentTwiceIsKnownAsOurOwn) {
  network_.steps = {[](const Effect& effect) { effect(), effect(); }};
  EXPECT_EQ(Create(), PutResult::kWritten);
}

TEST_F(RemoteStoreTest, ARefusalIsBelievedOnlyIfTheObjectIsNotThere) {
  network_.steps = {Answer(403)};
  EXPECT_EQ(CodeOf([&] { Create(); }), kIo);
  network_.steps = {Answer(403), Answer(403)};
  EXPECT_EQ(CodeOf([&] { Create(); }), kCommitUnknown);
  network_.steps = {[](const Effect& effect) { effect(), Answer(403)(effect); }};
  EXPECT_EQ(Create(), PutResult::kWritten);
}

TEST_F(RemoteStoreTest, ACutDownloadGoesOnWhereItStopped) {
  Create("0123456789");
  network_.most_bytes = 3;
  EXPECT_EQ(store_->Read("s3://b/k"), "0123456789");
  network_.most_bytes = 1;
  EXPECT_EQ(CodeOf([&] { store_->Get("s3://b/k"); }), kBusy);
}

TEST_F(RemoteStoreTest, NoReadMixesTwoVersions) {
  Create("aaaaaa");
  const auto reader = store_->OpenReader("s3://b/k");
  std::string two(2, ' ');
  reader->ReadAt(0, two);
  network_.most_bytes = 3;
  network_.steps = {Pass, [&](const Effect&) { rival_->Put("s3://b/k", "bbbbbb", PutMode::kOverwrite); }};
  EXPECT_EQ(store_->Read("s3://b/k"), "bbbbbb");
  EXPECT_EQ(CodeOf([&] { reader->ReadAt(2, two); }), kIo);
}

TEST_F(RemoteStoreTest, AnUploadThatFailsOrLosesIsAborted) {
  const std::string large(9 << 20, 'x');
  store_->OpenWriter("s3://b/k", PutMode::kCreate)->Append(large);
  network_.steps = {Answer(500), Pass, Answer(403)};
  EXPECT_EQ(CodeOf([&] { Create(large); }), kIo);
  Create();
  EXPECT_EQ(Create(large), PutResult::kAlreadyExists);
  EXPECT_EQ(contents_.open_uploads, 0);
}

TEST_F(RemoteStoreTest, ACloneMustProveThatItHonoursConditions) {
  store_ = Connect(network_, true);
  contents_.honours_conditions = false;
  EXPECT_EQ(CodeOf([&] { Create(); }), kUnsupported);
  EXPECT_TRUE(contents_.objects.empty());
  contents_.honours_conditions = true;
  Create();
  const int calls = network_.calls;
  Create();
  EXPECT_EQ(network_.calls, calls + 2);  // The write, and a look at whose object is in the way.
}

TEST_F(RemoteStoreTest, PatternsMatchWithinNamesOrAcrossFolders) {
  for (const char* key : {"a.csv", "g[1].csv", "x/b.csv", "x/y/c.csv", "x/y/d.json"})
    store_->Put(std::string("s3://b/") + key, "", PutMode::kCreate);
  const auto match = [&](const std::string& pattern) {
    std::string names;
    for (const ObjectInfo& object : MatchObjects(*store_, "s3://b/" + pattern))
      names += object.location.substr(7) + ' ';
    return names;
  };
  EXPECT_EQ(match("*/*.csv"), "x/b.csv ");
  EXPECT_EQ(match("x/**/?.csv"), "x/b.csv x/y/c.csv ");
  EXPECT_EQ(match("x/y/**"), "x/y/c.csv x/y/d.json ");
  EXPECT_EQ(match("g[[]1].csv"), "g[1].csv ");
  EXPECT_EQ(match("x"), "");
}

TEST(Credential, TheLongestScopeWins) {
  const std::vector<Credential> all = {
      {"any", "s3"}, {"deep", "s3", "s3a://b/t/"}, {"bucket", "s3", "s3://b"}};
  std::vector<std::string> found;
  for (const char* location : {"s3://b/t/f", "s3://b/t2/f", "s3://b2/t", "gs://b/t"}) {
    const Credential* credential = FindCredential(all, location);
    found.push_back(credential != nullptr ? credential->name : "");
  }
  EXPECT_THAT(found, ElementsAre("deep", "bucket", "any", ""));
}

}  // namespace
}  // namespace lochan::testing
