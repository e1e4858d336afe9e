// Lays out the fields of each action once, for commit files and checkpoints alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/delta/actions.h"

namespace lochan::delta {

// Takes nested records, field by field. A field that is not given is null.
class RecordWriter {
 public:
  virtual ~RecordWriter() = default;

  virtual void Begin(std::string_view name) = 0;
  virtual void End() = 0;
  virtual void Flag(std::string_view name, bool value) = 0;
  virtual void Integer(std::string_view name, std::int64_t value) = 0;
  virtual void Text(std::string_view name, std::string_view value) = 0;
  virtual void List(std::string_view name, const std::vector<std::string>& values) = 0;
  virtual void Map(std::string_view name, const TextMap& entries) = 0;
};

// Each writes one field, named for the action.
void WriteAction(const Protocol& protocol, RecordWriter& out);
void WriteAction(const Metadata& metadata, RecordWriter& out);
void WriteAction(const Transaction& transaction, RecordWriter& out);
void WriteAction(const DomainMetadata& domain, RecordWriter& out);
void WriteAction(const AddFile& add, RecordWriter& out);
void WriteAction(const RemoveFile& remove, RecordWriter& out);

// The same without the enclosing field, for a caller that names it otherwise or adds to it.
void WriteFields(const Metadata& metadata, RecordWriter& out);
void WriteFields(const AddFile& add, RecordWriter& out);

// The text of a commit file. Throws kBadValue for text that is not UTF-8.
std::string CommitText(const Actions& actions);

}  // namespace lochan::delta
