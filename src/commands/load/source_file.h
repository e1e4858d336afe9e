// One file of a load: where it is, how to open it, and what tells it from others.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

#include "base/cancellation.h"
#include "base/scratch_file.h"
#include "commands/load/byte_input.h"
#include "commands/load/options.h"
#include "storage/object_store.h"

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
  std::int64_t modified_ms = 0;
  std::string address = {};    // What a table knows a download by.
  std::string kept_name = {};  // For its raw copy, if `name` is no path.
  std::size_t number = 0;      // Among the files that are read together, from 1.

  // Its content: expanded, unless it IsOpaque.
  ByteInput Open(const Cancellation& cancellation) const;
  ByteInput Open(const Cancellation& cancellation, Bytes bytes) const;
  // Where it came from, for the user's queries.
  std::string Origin() const;
  // Of a workbook, which is read from the disk.
  std::string LocalPath() const { return copy ? copy->Finish() : path; }

  bool IsSheet() const { return format == FileFormat::kExcel; }
  // Then it is taken as it is, compressed or not, and gives a row even if it is empty.
  bool IsOpaque() const { return format == FileFormat::kBinary || format == FileFormat::kListed; }
  bool HasTypes() const { return format >= FileFormat::kParquet; }
  // What a table knows it by. A workbook's sheets are loaded each once.
  std::string Key() const { return (address.empty() ? path : address) + (IsSheet() ? "/" + sheet : ""); }

  // For messages.
  std::string SheetName() const { return name + ", sheet " + sheet; }
  std::string Line(std::int64_t line) const { return (IsSheet() ? "row " : "line ") + std::to_string(line); }
  std::string At(std::int64_t line) const { return (IsSheet() ? SheetName() : name) + ", " + Line(line); }
};

// Gives a file on the disk its stamp, size and time. False, with errno set, if they cannot be had.
bool NoteStatus(SourceFile& file);
Error CannotRead(const std::string& name, const std::error_code& why);

// Differs once the file has been written to, or touched. Costs no read.
std::string Stamp(const SourceFile& file);
Error ChangedWhileLoading(const SourceFile& file);
// Of the content, decompressed. It is there to catch accidents, not forgers.
std::string Checksum(const SourceFile& file, const Cancellation& cancellation);
// Of the bytes as stored, which also go to any `copy`.
std::string Sha256(const SourceFile& file, const Cancellation& cancellation, ObjectWriter* copy = nullptr);

// As it is if it is UTF-8, which a path need not be, and else percent-encoded.
std::string Printable(const std::string& path);
// A path as a SQL string that the engine's readers take for that one file, not for a pattern.
std::string PathLiteral(const std::string& path);

}  // namespace lochan::commands::load
