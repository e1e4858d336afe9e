// The files that a load's sources stand for.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/cancellation.h"
#include "commands/load/options.h"
#include "commands/load/scratch_file.h"

namespace lochan::commands {
struct Context;
}

namespace lochan::commands::load {

struct SourceFile {
  std::string name;  // As the user would spell it.
  std::string path;  // Absolute and free of links, so one file has one path.
  FileFormat format = FileFormat::kCsv;
  // What Stamp gave when the file was found. Empty for a stream, which cannot be known again.
  std::string stamp = {};
  std::shared_ptr<ScratchFile> copy = {};  // Of a stream, whose `path` leads to it, or a remote workbook.
  // `region` for region=north/a.csv. If the source is a folder, only the folders below it count.
  std::vector<std::string> folder_keys = {};
  std::string sheet = {};  // The one to load, of a workbook.
  // For a `path` in an object store.
  ObjectStore* store = nullptr;
  std::int64_t size_bytes = 0;

  ByteInput Open(const Cancellation& cancellation) const;
  // Of a workbook, which is read from the disk.
  std::string LocalPath() const { return copy ? copy->Finish() : path; }

  bool IsSheet() const { return format == FileFormat::kExcel; }
  bool HasTypes() const { return format >= FileFormat::kParquet; }
  // What a table knows it by. A workbook's sheets are loaded each once.
  std::string Key() const { return IsSheet() ? path + "/" + sheet : path; }

  // For messages.
  std::string SheetName() const { return name + ", sheet " + sheet; }
  std::string Line(std::int64_t line) const { return (IsSheet() ? "row " : "line ") + std::to_string(line); }
  std::string At(std::int64_t line) const { return (IsSheet() ? SheetName() : name) + ", " + Line(line); }
};

// Each file once: sources in their order, and a folder's files by name. Leaves out the lake's own files and
// those under `table_location`, and warns of files that it cannot load. Reads streams to their end.
std::vector<SourceFile> FindFiles(Context& context, const std::vector<std::string>& sources,
                                  const Options& options, const std::string& table_location);

// Differs once the file has been written to, or touched. Costs no read.
std::string Stamp(const SourceFile& file);
// Of the content, decompressed. It is there to catch accidents, not forgers.
std::string Checksum(const SourceFile& file, const Cancellation& cancellation);

// A path as a SQL string that the engine's readers take for that one file, not for a pattern.
std::string PathLiteral(const std::string& path);

}  // namespace lochan::commands::load
