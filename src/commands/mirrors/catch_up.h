// Works out the change by which a mirror comes to show a snapshot of its source.
#pragma once

#include <optional>
#include <string>

#include "commands/mirrors/lag.h"
#include "commands/mirrors/mirror.h"
#include "commands/mirrors/reflection.h"

namespace lochan::commands {

// A mirror is marked with the source's version as a table is with a loader's progress. This is the loader's
// name.
std::string MirrorWriter(const Table& source);
bool IsMirrorWriter(std::string_view writer);
// The version of the source that one of a mirror shows. Nullopt if it left the rows as they were.
std::optional<VersionId> ShownBy(const VersionInfo& version);

class CatchUp {
 public:
  // Borrows its arguments. `latest` is a snapshot of `source`.
  CatchUp(Context& context, const MirrorFormat& format, Table& source, const Snapshot& latest)
      : context_(context),
        source_(source),
        latest_(latest),
        positions_(context.services),
        reflector_(context, format, source, latest, positions_) {}

  // These throw as Reflector does. The first gives a change with no operation but kAlter and no definition if
  // the mirror is current, and may give what the second does.
  Change From(const Snapshot& head, const Recent& recent);
  // A kCreate with no `head`, and else a kReplace.
  Change Afresh(const Snapshot* head);

 private:
  std::optional<Lag> LagSince(VersionId shown, const Snapshot& head, const Recent& recent);
  bool OnlyCompactedSince(VersionId shown) const;
  Change Marked(Operation operation, Reflection reflection) const;

  Context& context_;
  Table& source_;
  const Snapshot& latest_;
  DeletedPositions positions_;
  Reflector reflector_;
};

inline bool ChangesMirror(const Change& change) {
  return change.operation != Operation::kAlter || change.definition.has_value();
}

}  // namespace lochan::commands
