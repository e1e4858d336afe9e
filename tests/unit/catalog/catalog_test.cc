#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "base/parallel.h"
#include "catalog/database.h"
#include "catalog/lake_fixture.h"

namespace lochan::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using enum ErrorCode;

// As another program would.
void RunSql(const SqlCatalogOptions& options, const std::vector<std::string>& statements) {
  Database database(options);
  SqlTransaction transaction(database, Access::kWrite);
  for (const std::string& statement : statements) transaction.Execute(statement);
  transaction.Commit();
}

std::vector<std::string> Names(Catalog& catalog, const std::string& space) {
  std::vector<std::string> names;
  for (const CatalogEntry& entry : catalog.List(space)) names.push_back(entry.name.name);
  return names;
}

void AddView(Catalog& catalog, const TableName& name, OnExisting on_existing = OnExisting::kFail) {
  catalog.CreateView(name, "9c12d441-03fe-4693-9a96-a0705ddf69c1", {.sql = "SELECT 1"}, on_existing);
}

using CatalogTest = LakeTest;
// What only a catalog in a file can show.
using SqliteCatalogTest = LakeTest;

TEST_F(CatalogTest, ReadingALakeThatDoesNotExistCreatesNothing) {
  EXPECT_THAT(catalog_->ListNamespaces(), ElementsAre("default"));
  EXPECT_THAT(Names(*catalog_, "DEFAULT"), IsEmpty());
  EXPECT_FALSE(catalog_->Find(name_));
  EXPECT_EQ(CodeOf([&] { catalog_->List("silver"); }), kNotFound);
  EXPECT_FALSE(std::filesystem::exists(lake_));

  Connect()->CreateNamespace("silver", {});
  EXPECT_THAT(catalog_->ListNamespaces(), ElementsAre("default", "silver"));
}

TEST_F(CatalogTest, NamespacesMatchInAnyCaseAndGoOnlyWhenEmpty) {
  catalog_->CreateNamespace("Silver", {{"comment", ""}});
  EXPECT_EQ(catalog_->FindNamespace("SILVER"), "Silver");
  EXPECT_EQ(CodeOf([&] { catalog_->CreateNamespace("silver", {}); }), kAlreadyExists);
  EXPECT_EQ(CodeOf([&] { catalog_->CreateNamespace("Default", {}); }), kAlreadyExists);
  AddView(*catalog_, {"silver", "v"});
  EXPECT_EQ(CodeOf([&] { catalog_->DropNamespace("silver"); }), kInvalid);
  EXPECT_EQ(CodeOf([&] { catalog_->DropNamespace("default"); }), kInvalid);
  catalog_->Drop({"SILVER", "V"});
  catalog_->DropNamespace("silver");
  EXPECT_EQ(CodeOf([&] { catalog_->DropNamespace("silver"); }), kNotFound);
  EXPECT_EQ(CodeOf([&] { AddView(*catalog_, {"silver", "v"}); }), kNotFound);
}

TEST_F(CatalogTest, NamesAreBounded) {
  EXPECT_EQ(CodeOf([&] { catalog_->CreateNamespace("", {}); }), kInvalid);
  EXPECT_EQ(CodeOf([&] { AddView(*catalog_, {"default", std::string("a\0b", 3)}); }), kInvalid);
  EXPECT_EQ(CodeOf([&] { AddView(*catalog_, {"default", std::string(256, 'v')}); }), kLimit);
}

TEST_F(CatalogTest, AViewKeepsItsWords) {
  const TableName name{"default", "it's; --"};
  AddView(*catalog_, name);
  const ViewDefinition view{.sql = "SELECT 'é', ?",
                            .default_namespace = "silver",
                            .column_names = {"a,b", "", "%2C"},
                            .comment = "c",
                            .properties = {{"k", "v"}}};
  EXPECT_EQ(CodeOf([&] {
              catalog_->CreateView(name, "9c12d441-03fe-4693-9a96-a0705ddf69c1", view, OnExisting::kFail);
            }),
            kAlreadyExists);
  catalog_->CreateView(name, "9c12d441-03fe-4693-9a96-a0705ddf69c1", view, OnExisting::kReplace);

  EXPECT_TRUE(Connect()->Find(name)->IsView());
  EXPECT_EQ(Connect()->OpenView(name), view);
  catalog_->Drop(name);
  EXPECT_THAT(TableFiles(), IsEmpty());
}

TEST_F(CatalogTest, ReadsAndUpgradesSchemaVersion1) {
  catalog_->CreateNamespace("raw", {});
  RunSql(
      options_,
      {"DROP TABLE lochan_loans", "UPDATE lochan_schema SET version = 1",
       "INSERT INTO lochan_entries VALUES ('raw', 'v', 'view', '', 'SELECT 2', 'raw', 'a%2Cb,', 'c', '')"});
  const TableName name{"raw", "v"};
  EXPECT_EQ(catalog_->OpenView(name),
            (ViewDefinition{
                .sql = "SELECT 2", .default_namespace = "raw", .column_names = {"a,b"}, .comment = "c"}));
  AddView(*catalog_, name, OnExisting::kReplace);
  EXPECT_EQ(catalog_->OpenView(name).sql, "SELECT 1");
  EXPECT_THAT(Names(*catalog_, "raw"), ElementsAre("v"));
}

TEST_F(CatalogTest, KeepsCredentialsUntilTheyAreDropped) {
  const Credential first{"Other", "s3", "s3://b/x", {{"key_id", "k"}, {"secret", "it's ?"}}};
  EXPECT_THAT(catalog_->Credentials(), IsEmpty());
  catalog_->PutCredential(first, OnExisting::kFail);
  EXPECT_THAT(Connect()->Credentials(), ElementsAre(first));
  EXPECT_EQ(CodeOf([&] { catalog_->PutCredential({"other", "gcs"}, OnExisting::kFail); }), kAlreadyExists);
  EXPECT_EQ(CodeOf([&] { catalog_->PutCredential({"twin", "s3", "s3a://b/x/"}, OnExisting::kFail); }),
            kAlreadyExists);
  EXPECT_THAT(catalog_->Credentials(), ElementsAre(first));
  catalog_->PutCredential({"other", "gcs"}, OnExisting::kReplace);
  EXPECT_THAT(catalog_->Credentials(), ElementsAre(Credential{"other", "gcs"}));
  EXPECT_TRUE(catalog_->DropCredential("OTHER"));
  EXPECT_FALSE(catalog_->DropCredential("OTHER"));
}

TEST_F(SqliteCatalogTest, ReadOnlyNeverWrites) {
  options_.read_only = true;
  const std::unique_ptr<Catalog> reader = Connect();
  EXPECT_EQ(CodeOf([&] { reader->CreateNamespace("silver", {}); }), kReadOnly);
  EXPECT_EQ(CodeOf([&] { reader->StageTable(name_, formats_.delta, OneColumn(), std::nullopt); }), kReadOnly);
  EXPECT_FALSE(std::filesystem::exists(lake_));

  AddView(*catalog_, name_);
  const auto stamps = [&] {
    return std::array{std::filesystem::last_write_time(lake_),
                      std::filesystem::last_write_time(options_.database)};
  };
  const auto before = stamps();
  EXPECT_THAT(Names(*reader, "default"), ElementsAre("t"));
  EXPECT_EQ(CodeOf([&] { reader->Drop(name_); }), kReadOnly);
  EXPECT_TRUE(stamps() == before);
}

TEST_F(CatalogTest, RefusesALaterSchemaVersion) {
  AddView(*catalog_, name_);
  RunSql(options_, {"UPDATE lochan_schema SET version = 999"});
  EXPECT_EQ(CodeOf([&] { catalog_->Find(name_); }), kUnsupported);
  EXPECT_EQ(CodeOf([&] { catalog_->Drop(name_); }), kUnsupported);
}

TEST_F(SqliteCatalogTest, ADamagedFileIsAnErrorAndNotAnEmptyLake) {
  std::filesystem::create_directory(lake_);
  std::ofstream(options_.database) << std::string(5000, 'x');
  EXPECT_EQ(CodeOf([&] { catalog_->ListNamespaces(); }), kCorrupt);
  EXPECT_EQ(CodeOf([&] { catalog_->CreateNamespace("silver", {}); }), kCorrupt);
}

TEST_F(CatalogTest, ALockThatIsNeverReleasedEndsAsBusy) {
  options_.busy_timeout_ms = 20;
  const std::unique_ptr<Catalog> waiter = Connect();
  {
    Database database(options_);
    const SqlTransaction holder(database, Access::kWrite);
    EXPECT_EQ(CodeOf([&] { waiter->CreateNamespace("silver", {}); }), kBusy);
  }
  waiter->CreateNamespace("silver", {});
}

TEST_F(CatalogTest, ManyMayMakeTheFileAtOnce) {
  ParallelFor(8, [&](std::size_t i) { Connect()->CreateNamespace("s" + std::to_string(i), {}); }, 8);
  EXPECT_EQ(catalog_->ListNamespaces().size(), 9U);
}

TEST_F(CatalogTest, TakesUpAFileThatAnOlderEngineMade) {
  RunSql(options_,
         {"CREATE TABLE iceberg_tables (catalog_name TEXT, table_namespace TEXT, table_name TEXT, "
          "metadata_location TEXT, previous_metadata_location TEXT)",
          "CREATE TABLE iceberg_namespace_properties (catalog_name TEXT, namespace TEXT, property_key TEXT, "
          "property_value TEXT)",
          "INSERT INTO iceberg_tables VALUES ('lochan', 'raw', 'Ab', 's3://b/1/metadata/m.json', NULL), "
          "('lochan', 'raw', 'aB', 's3://b/2/metadata/m.json', NULL), ('other', 'theirs', 't', '/m.json', "
          "NULL)"});
  EXPECT_THAT(catalog_->ListNamespaces(), ElementsAre("default", "raw"));
  EXPECT_EQ(catalog_->Find({"RAW", "aB"})->name.name, "aB");
  EXPECT_EQ(CodeOf([&] { catalog_->Find({"raw", "ab"}); }), kInvalid);
  EXPECT_EQ(CodeOf([&] { catalog_->Rename({"raw", "Ab"}, {"raw", "aB"}); }), kAlreadyExists);

  Establish(*catalog_->StageTable(name_, formats_.iceberg, OneColumn(), std::nullopt));
  catalog_->Drop({"raw", "Ab"});
  catalog_->Drop({"raw", "ab"});
  EXPECT_EQ(catalog_->FindNamespace("raw"), "raw");
}

TEST_F(CatalogTest, AViewWhoseFileIsMissingCanStillBeDropped) {
  catalog_->CreateNamespace("raw", {});
  RunSql(options_,
         {"INSERT INTO iceberg_tables VALUES ('lochan', 'raw', 'v', '/v/metadata/m.json', NULL, 'VIEW')"});
  EXPECT_EQ(CodeOf([&] { catalog_->OpenView({"raw", "v"}); }), kCorrupt);
  catalog_->Drop({"raw", "v"});
  EXPECT_THAT(Names(*catalog_, "raw"), IsEmpty());
}

TEST_F(CatalogTest, SeveralIcebergCommitsLandTogetherOrNotAtAll) {
  std::vector<std::shared_ptr<Table>> tables;
  for (const char* name : {"a", "b"}) {
    tables.push_back(catalog_->StageTable({"default", name}, formats_.iceberg, OneColumn(), std::nullopt));
    Establish(*tables.back());
  }
  const auto commented = [&](Table& table, const std::string& comment) {
    Change change{.operation = Operation::kAlter,
                  .commit_id = ids_.NewUuid(),
                  .definition = table.Latest()->Definition()};
    change.definition->comment = comment;
    return change;
  };
  const auto publish_both = [&] {
    const auto first = tables[0]->Prepare(*tables[0]->Latest(), commented(*tables[0], "both"));
    const auto second = tables[1]->Prepare(*tables[1]->Latest(), commented(*tables[1], "both"));
    return tables[0]->GetPublisher().Publish(std::array{first.get(), second.get()});
  };

  store_.SetRule([&](const StoreCall& call) {
    if (call.kind == StoreCall::Kind::kPut && IsWithin(call.location, tables[1]->Location())) {
      store_.Heal();
      Land(*tables[1], tables[1]->Latest(), commented(*tables[1], "rival"));
    }
    return Fault::kNone;
  });
  EXPECT_EQ(publish_both(), PublishResult::kConflict);
  EXPECT_EQ(tables[0]->Latest()->Definition().comment, "");
  EXPECT_EQ(publish_both(), PublishResult::kPublished);
  for (const auto& table : tables) EXPECT_EQ(table->Latest()->Definition().comment, "both");
}

class CatalogContract : public EachFormatTest {
 protected:
  // Dies, as far as the lake can tell, between writing the table's first commit and naming it.
  void CrashWhileCreating(const std::optional<std::string>& location) {
    const std::shared_ptr<Table> table = Stage(name_, location);
    const std::shared_ptr<const Snapshot> base = table->Latest();
    const auto prepared = table->Prepare(
        *base,
        {.operation = Operation::kCreate, .commit_id = ids_.NewUuid(), .definition = base->Definition()});
    store_.SetRule([&](const StoreCall& call) {
      const bool commits = call.location.ends_with(GetParam() == "hudi" ? ".properties" : ".json");
      return call.kind == StoreCall::Kind::kPut && commits ? Fault::kLoseReply : Fault::kNone;
    });
    ASSERT_TRUE(CodeOf([&] { std::ignore = table->GetPublisher().Publish(std::array{prepared.get()}); }));
    store_.Heal();
    ASSERT_NE(format_.OpenByPath(table->Location()), nullptr);
    ASSERT_FALSE(catalog_->Find(name_));
  }
};

INSTANTIATE_TEST_SUITE_P(Formats, CatalogContract, EachFormat(), FormatLabel);

TEST_P(CatalogContract, ATableIsNamedByItsFirstCommit) {
  const std::shared_ptr<Table> staged = Stage({"DEFAULT", "Sales"});
  EXPECT_FALSE(catalog_->Find({"default", "sales"}));
  EXPECT_THAT(TableFiles(), IsEmpty());
  Establish(*staged);

  const std::unique_ptr<Catalog> other = Connect();
  const CatalogEntry entry = other->Find({"default", "sales"}).value();
  EXPECT_EQ(entry.name.ToString(), "default.Sales");
  EXPECT_EQ(entry.format, &format_);
  EXPECT_EQ(other->OpenTable(entry)->Uuid(), staged->Uuid());
  EXPECT_EQ(other->OpenTable(entry)->Location(), lake_ + "/default/Sales");
}

TEST_P(CatalogContract, TablesAndViewsShareOneSetOfNames) {
  Create(name_);
  AddView(*catalog_, {"default", "a_view"});
  for (const Format* format : formats_.All()) {
    for (const char* taken : {"T", "A_VIEW"}) {
      EXPECT_EQ(CodeOf([&] { catalog_->StageTable({"default", taken}, *format, OneColumn(), {}); }),
                kAlreadyExists);
    }
  }
  EXPECT_EQ(CodeOf([&] { AddView(*catalog_, name_, OnExisting::kReplace); }), kAlreadyExists);
  EXPECT_EQ(CodeOf([&] { catalog_->Rename(name_, {"default", "A_view"}); }), kAlreadyExists);
  EXPECT_THAT(Names(*catalog_, "default"), ElementsAre("a_view", "t"));
}

TEST_P(CatalogContract, RenamingAndDroppingTouchNoFiles) {
  const std::string uuid = Create(name_)->Uuid();
  const std::vector<std::string> files = memory_.Locations();
  EXPECT_EQ(CodeOf([&] { catalog_->Rename(name_, {"gold", "u"}); }), kNotFound);
  catalog_->CreateNamespace("Gold", {});
  catalog_->Rename(name_, {"gold", "u"});
  catalog_->Rename({"gold", "u"}, {"gold", "U"});
  EXPECT_FALSE(catalog_->Find(name_));
  EXPECT_EQ(catalog_->Find({"gold", "u"})->name.ToString(), "Gold.U");
  EXPECT_EQ(Open(*catalog_, {"gold", "u"})->Uuid(), uuid);
  catalog_->Drop({"gold", "u"});
  EXPECT_EQ(CodeOf([&] { catalog_->Drop({"gold", "u"}); }), kNotFound);
  EXPECT_EQ(memory_.Locations(), files);
}

TEST_P(CatalogContract, ANewTableGoesBesideTheFilesOfAnOldOne) {
  EXPECT_EQ(Create(name_)->Location(), lake_ + "/default/t");
  catalog_->Rename(name_, {"default", "u"});
  EXPECT_THAT(Stage(name_)->Location(), StartsWith(lake_ + "/default/t-"));
  catalog_->Drop({"default", "u"});
  EXPECT_THAT(Stage(name_)->Location(), StartsWith(lake_ + "/default/t-"));
}

TEST_P(CatalogContract, ATableMadeAgainInPlaceIsNotMistakenForTheOldOne) {
  Create(name_);
  const std::shared_ptr<Table> old = Open(*catalog_, name_);
  EXPECT_EQ(Open(*catalog_, name_)->Uuid(), old->Uuid());
  catalog_->Drop(name_);
  for (const std::string& file : memory_.Locations()) memory_.Delete(file);

  const std::shared_ptr<Table> again = Create(name_);
  EXPECT_EQ(again->Location(), old->Location());
  EXPECT_EQ(Open(*catalog_, name_)->Uuid(), again->Uuid());
  EXPECT_EQ(CodeOf([&] { old->Latest(); }), kConflict);
}

TEST_P(CatalogContract, AwkwardNamesGetPlainFoldersOfTheirOwn) {
  std::vector<TableName> names;
  for (const char* space : {"..", "catalog.db", "catalog.db-journal"}) {
    catalog_->CreateNamespace(space, {});
    names.push_back({space, "t"});
  }
  for (const char* name : {".", "..", "a/b", "a_2Fb", "é %20"}) names.push_back({"default", name});
  for (const char last : {'1', '2'}) names.push_back({"default", std::string(254, 'n') + last});

  std::set<std::string> places;
  for (const TableName& name : names) {
    const std::string place = Create(name)->Location();
    EXPECT_EQ(ParentFolder(ParentFolder(place)), lake_);
    EXPECT_EQ(place.find('%'), std::string::npos);
    EXPECT_FALSE(IsWithin(place, options_.database) || IsWithin(place, options_.database + "-journal"));
    places.insert(place);
  }
  EXPECT_EQ(places.size(), names.size());
}

TEST_P(CatalogContract, ANamespaceMayNameItsOwnFolder) {
  catalog_->CreateNamespace("far", {{"location", "file:///far/"}});
  EXPECT_EQ(Create({"far", "t"})->Location(), "/far/t");
}

TEST_P(CatalogContract, AChosenLocationMustBeTheTablesAlone) {
  Create(name_, "file:///data/sales/");
  const TableName other{"default", "other"};
  memory_.Put("/file", "", PutMode::kCreate);
  for (const std::string& taken : std::vector<std::string>{
           "/data/sales", "/data", "/data/x/../sales/data", lake_, root_.Path(),
           IsWithin(options_.database, lake_) ? options_.database + "/t" : lake_, "/file"}) {
    EXPECT_EQ(CodeOf([&] { Stage(other, taken); }), kInvalid) << taken;
  }
  EXPECT_EQ(Stage(other, "/data/sales2")->Location(), "/data/sales2");

  catalog_->Drop(name_);
  for (const Format* format : formats_.All()) {
    EXPECT_EQ(CodeOf([&] { catalog_->StageTable(other, *format, OneColumn(), "/data/sales"); }), kInvalid);
  }
}

TEST_P(CatalogContract, ANameThatHasPassedToAnotherTableIsNeitherDroppedNorWrittenThrough) {
  Create(name_);
  Create({"default", "successor"});
  const CatalogEntry entry = catalog_->Find(name_).value();
  const std::shared_ptr<Table> table = catalog_->OpenTable(entry);
  const std::shared_ptr<const Snapshot> base = table->Latest();
  catalog_->Rename(name_, {"default", "kept"});
  catalog_->Rename({"default", "successor"}, name_);

  EXPECT_EQ(CodeOf([&] { catalog_->DropUnchanged(entry); }), kConflict);
  TableDefinition altered = base->Definition();
  altered.comment = "late";
  EXPECT_EQ(CodeOf([&] { Land(*table, base, {.operation = Operation::kAlter, .definition = altered}); }),
            kConflict);
  catalog_->DropUnchanged(catalog_->Find(name_).value());
  EXPECT_THAT(Names(*catalog_, "default"), ElementsAre("kept"));
}

TEST_P(CatalogContract, OfTwoCreatorsOfOneNameTheSecondLeavesNothing) {
  for (const Format* rival_format : formats_.All()) {
    const std::string name = "by_" + std::string(rival_format->Name());
    const std::shared_ptr<Table> loser = Stage({"default", name});
    const std::shared_ptr<const Snapshot> base = loser->Latest();
    const std::shared_ptr<Table> winner =
        catalog_->StageTable({"default", name}, *rival_format, OneColumn(), {});
    Establish(*winner);
    const std::vector<std::string> files = memory_.Locations();

    EXPECT_EQ(CodeOf([&] {
                Land(*loser, base, {.operation = Operation::kCreate, .definition = base->Definition()});
              }),
              kAlreadyExists);
    EXPECT_EQ(Open(*catalog_, {"default", name})->Uuid(), winner->Uuid());
    EXPECT_EQ(memory_.Locations(), files);
  }
}

TEST_P(CatalogContract, OfTwoCreatorsOfNestedPlacesTheSecondFails) {
  const std::shared_ptr<Table> inner = Stage(name_, "/data/outer/inner");
  Create({"default", "outer"}, "/data/outer");
  EXPECT_EQ(CodeOf([&] { Establish(*inner); }), kConflict);
  EXPECT_FALSE(catalog_->Find(name_));
}

TEST_P(CatalogContract, ANamespaceDroppedMeanwhileTakesNoTable) {
  catalog_->CreateNamespace("brief", {});
  const std::shared_ptr<Table> staged = Stage({"brief", "t"});
  catalog_->DropNamespace("brief");
  EXPECT_EQ(CodeOf([&] { Establish(*staged); }), kNotFound);
  EXPECT_THAT(TableFiles(), IsEmpty());
}

TEST_P(CatalogContract, ACrashBeforeNamingDoesNotStopTheNextCreation) {
  for (const std::optional<std::string>& location : {std::optional<std::string>(), {"/data/sales"}}) {
    ASSERT_NO_FATAL_FAILURE(CrashWhileCreating(location));
    const std::string uuid = Create(name_, location)->Uuid();
    EXPECT_EQ(Open(*Connect(), name_)->Uuid(), uuid);
    catalog_->Drop(name_);
  }
}

TEST_P(CatalogContract, ARegisteredTableIsBorrowedIfItsCommitsNeedACatalog) {
  const std::shared_ptr<Table> by_path = format_.OpenByPath(Create(name_)->Location());
  const auto register_it = [&] { catalog_->RegisterTable({"default", "again"}, *by_path); };
  EXPECT_EQ(CodeOf(register_it), kInvalid);
  catalog_->Drop(name_);
  register_it();
  EXPECT_EQ(Open(*catalog_, {"default", "again"})->Uuid(), by_path->Uuid());
  catalog_->Rename({"default", "again"}, name_);
  EXPECT_EQ(catalog_->StandingOf(name_),
            &format_ == &formats_.iceberg ? Standing::kBorrowed : Standing::kOwn);
  catalog_->Adopt(name_, cancellation_);
  EXPECT_EQ(catalog_->StandingOf(name_), Standing::kOwn);
}

}  // namespace
}  // namespace lochan::testing
