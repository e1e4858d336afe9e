// The public C++ interface, through the shared library.
#include <gmock/gmock.h>
#include <lochan/lochan.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <thread>

namespace lochan {
namespace {

using testing::ElementsAre;
using testing::Optional;
using testing::Property;
using testing::Throws;

auto Fails(ErrorCode code) { return Throws<Error>(Property(&Error::Code, code)); }

class Library : public testing::Test {
 protected:
  ~Library() override { std::filesystem::remove_all(folder_); }

  const std::string folder_ = testing::TempDir() + "lochan-library-" + std::to_string(getpid());
  Session session_{Lake({.folder = folder_})};
};

TEST_F(Library, BindsValuesAndGivesRowsAsText) {
  session_.Execute("CREATE TABLE t (id INT, name STRING, ok BOOLEAN, share DOUBLE, day DATE)");
  const Parameter day = Parameter::Of(Parameter::Kind::kDate, "2026-02-01");
  EXPECT_EQ(
      session_.Execute("INSERT INTO t VALUES (?, ?, ?, ?, ?)", {7, "it's", true, 0.1, day}).ChangedRows(), 1);
  Result result = session_.Execute("SELECT *, ? AS nothing FROM t", {nullptr});
  EXPECT_THAT(result.ColumnNames(), ElementsAre("id", "name", "ok", "share", "day", "nothing"));
  EXPECT_THAT(result.NextRow(),
              Optional(ElementsAre("7", "it's", "true", "0.1", "2026-02-01", std::nullopt)));
  EXPECT_EQ(result.NextRow(), std::nullopt);
  EXPECT_EQ(result.ChangedRows(), std::nullopt);
}

TEST_F(Library, ThrowsErrorsWithCodes) {
  EXPECT_THAT([&] { session_.Execute("SELECT * FROM absent"); }, Fails(ErrorCode::kNotFound));
  EXPECT_THAT([&] { session_.Execute("CREATE SCHEMA s").NextRow(); }, Fails(ErrorCode::kInvalid));
  const Parameter hostile = Parameter::Of(Parameter::Kind::kExact, "1) UNION (SELECT 2");
  EXPECT_THAT([&] { session_.Execute("SELECT ?", {hostile}); }, Fails(ErrorCode::kBadValue));
}

TEST_F(Library, PassesRowsAsArrowStreams) {
  ArrowArrayStream stream = {};
  session_.Execute("SELECT * FROM range(1000000) r(id)").Export(&stream);
  EXPECT_EQ(session_.Execute("CREATE TABLE t AS FROM given", {}, "given", &stream).ChangedRows(), 1'000'000);
  EXPECT_EQ(stream.release, nullptr);
  EXPECT_THAT([&] { session_.Execute("FROM given"); }, Fails(ErrorCode::kNotFound));
}

TEST_F(Library, AResultOutlivesItsSessionAndLake) {
  session_.Execute("CREATE TABLE t AS SELECT * FROM range(6000000) r(id)");
  Result result = Session(Lake({.folder = folder_})).Execute("SELECT id FROM t");
  ArrowArrayStream stream = {};
  result.Export(&stream);
  EXPECT_THAT(session_.Execute("SELECT count(DISTINCT id) FROM s", {}, "s", &stream).NextRow(),
              Optional(ElementsAre("6000000")));
}

TEST_F(Library, AnotherThreadCancels) {
  const std::jthread canceller([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20)))
      session_.Cancel();
  });
  EXPECT_THAT([&] { session_.Execute("SELECT max(hash(i)) FROM range(1000000000000) r(i)"); },
              Fails(ErrorCode::kCancelled));
}

TEST_F(Library, FindsItsModules) {
  EXPECT_THAT(
      session_.Execute("SELECT ST_Distance('POINT (0 0)'::GEOMETRY, 'POINT (3 4)'::GEOMETRY)").NextRow(),
      Optional(ElementsAre("5.0")));
}

}  // namespace
}  // namespace lochan
