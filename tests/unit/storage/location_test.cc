#include "storage/location.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "support/error_code.h"

namespace lochan::testing {
namespace {

TEST(Location, HasOneSpellingForEachPlace) {
  for (const char* spelling :
       {"/a/b", "//a//b/", "/a/./c/../b", "/../a/b/.", "file:/a/b", "file:///a/b", "FILE://localhost/a/b/"}) {
    EXPECT_EQ(NormalizeLocation(spelling), "/a/b") << spelling;
  }
  EXPECT_EQ(NormalizeLocation("file:///"), "/");
  EXPECT_EQ(NormalizeLocation("/a/x://b%20"), "/a/x:/b%20");
  EXPECT_EQ(NormalizeLocation("a:b"), (std::filesystem::current_path() / "a:b").string());
}

TEST(Location, KeepsItsSchemeButComparesAcrossThem) {
  EXPECT_EQ(NormalizeLocation("S3A://b/a//c%20/"), "s3a://b/a//c%20");
  EXPECT_EQ(CanonicalLocation("s3a://b/"), "s3://b");
  EXPECT_EQ(CanonicalLocation("wasbs://c@a.blob.core.windows.net/t"), "abfss://c@a.dfs.core.windows.net/t");
  EXPECT_TRUE(IsWithin("s3a://b/t/f", "s3://b/t"));
  EXPECT_FALSE(IsWithin("gs://b/t/f", "s3://b/t"));
  EXPECT_EQ(ParentFolder("s3://b/t"), "s3://b");
  EXPECT_EQ(ParentFolder("s3://b"), "s3://b");
}

TEST(Location, RefusesWhatNoStoreServes) {
  EXPECT_EQ(CodeOf([] { NormalizeLocation("ftp://host/sales"); }), ErrorCode::kUnsupported);
  for (const char* location :
       {"s3://", "s3:///a", "s3://key:secret@b/a", "s3://b/a/../c", "gs://b/.", "az://c?sig=x"})
    EXPECT_EQ(CodeOf([&] { NormalizeLocation(location); }), ErrorCode::kInvalid) << location;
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
