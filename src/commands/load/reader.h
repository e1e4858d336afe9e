// Makes queries out of a load's files of one format. One thread at a time.
//
// The engine's readers are fast, but in places silently wrong, and they do not know lines. So a reader first
// surveys its files itself. A file that is tidy goes to the engine as it is, in a query that fails on
// anything that the survey did not see. Any other is rewritten, value by value, into a tidy temporary file;
// that is also how a bad row is found.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "commands/context.h"
#include "commands/load/convert.h"
#include "commands/load/csv_layout.h"
#include "commands/load/scratch_rows.h"
#include "commands/load/shape.h"
#include "commands/load/source_file.h"

namespace lochan::commands::load {

// A load that fails is tried again with the next of these, which is slower and knows more.
enum class Care : std::uint8_t {
  kSample,   // A survey may stop after a file's first rows.
  kSurvey,   // It reads every row.
  kRewrite,  // No file is taken to be tidy.
};

// A name for a row's SourceFile::number.
inline constexpr const char* kFileNumber = "__lochan_number";
// The engine's readers have this hidden column, unless a file's own hides it: the place in their list, from
// 0.
inline constexpr const char* kFileIndex = "file_index";
// The engine builds a list in a query anew for each chunk of rows, so one with an item for each file is kept
// short.
inline constexpr std::size_t kMaxListedFiles = 500;

// The table as it will be after the load.
struct Destination {
  std::vector<Field> columns;
  std::map<std::string, Origin> origins = {};  // By column name.
  bool numbers_files = false;                  // Each query ends with one more column: SourceFile::number.
  Rejects* rejects = nullptr;
  bool is_in_utc = true;  // Whether that is the session's zone.
};

struct Rows {
  std::string query;
  std::vector<std::string> columns;             // Those of the table that the query's go to.
  std::string source;                           // For an error that has no place of its own.
  std::shared_ptr<ScratchFile> rewritten = {};  // What the query reads, unless it reads the user's files.
  // No row has a SourceFile::number outside these.
  std::size_t first_number = 1;
  std::size_t last_number = SIZE_MAX;
};

class Reader {
 public:
  virtual ~Reader() = default;

  // Adds the files' columns to `row`. May be called again, with more care.
  virtual void Survey(Care care, Shape& row) = 0;
  // Whether the file at that index has no such column. False for a file with nothing in it.
  virtual bool Lacks(std::size_t file, std::string_view column) const = 0;
  // Throws, with the file and line, for a column or a value that the table cannot take.
  virtual std::vector<Rows> Read(Care care, const Destination& destination) = 0;
  // What the user should know of how the files were taken.
  virtual std::vector<std::string> Warnings() const { return {}; }
};

// Each borrows all but the files. `existing` has the columns that the table has so far. The CSV reader
// takes sheets too, and the typed one takes Parquet, ORC or Avro.
std::unique_ptr<Reader> MakeCsvReader(const Cancellation& cancellation, std::vector<SourceFile> files,
                                      const Options& options, const std::vector<Field>& existing);
std::unique_ptr<Reader> MakeJsonReader(const Cancellation& cancellation, std::vector<SourceFile> files,
                                       const Options& options, const std::vector<Field>& existing);
std::unique_ptr<Reader> MakeUnstructuredReader(const Cancellation& cancellation,
                                               std::vector<SourceFile> files, const Options& options);
std::unique_ptr<Reader> MakeTypedReader(Context& context, std::vector<SourceFile> files);

// Whether the engine's readers can be given its path.
bool EngineCanName(const SourceFile& file);
// A name by which this statement's queries read an ORC or Avro file, with the types that it declares.
std::string ScanTypedFile(Context& context, const SourceFile& file);

// What the start of a CSV file shows, for a reader that takes the file by itself.
struct CsvSample {
  CsvLayout layout;
  std::vector<Readings> readings = {};  // For each of its names that one of the columns has.
};

CsvSample SampleCsv(const Cancellation& cancellation, const SourceFile& file, const Options& options,
                    const std::vector<Field>& columns);

// As SQL: a list of the files' paths.
std::string PathList(const std::vector<const SourceFile*>& files);
// Of a query that reads these files, in their order. With `numbers_files`, it ends with a value such as
// kFileIndex.
Rows RowsOf(const std::vector<const SourceFile*>& files, std::string query, std::vector<std::string> columns,
            bool numbers_files);
// For Rows::source.
std::string OneOf(const std::vector<const SourceFile*>& files);

// Gathers the files that one query can read, so that thousands of files are not thousands of queries.
class RowsBuilder {
 public:
  explicit RowsBuilder(const Destination& destination) : numbers_files_(destination.numbers_files) {}

  // The query is `before`, a list of paths, and `after`. If files are numbered, it ends with kFileIndex.
  void Add(const SourceFile& file, const std::string& before, const std::string& after,
           std::vector<std::string> columns);
  std::vector<Rows> Finish() const;

 private:
  struct Group {
    std::string before;
    std::string after;
    std::vector<std::string> columns;
    std::vector<const SourceFile*> files = {};
  };

  bool numbers_files_;
  std::vector<Group> groups_;
};

}  // namespace lochan::commands::load
