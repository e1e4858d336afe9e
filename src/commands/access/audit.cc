#include "commands/access/audit.h"

#include "base/text.h"
#include "commands/listing.h"

namespace lochan::commands {

bool IsAuditTable(const std::string& space, const std::string& name) {
  return EqualsIgnoreCase(space, "system") && EqualsIgnoreCase(name, "audit");
}

engine::ListedRelation AuditTable(Gate& gate, Ledger& ledger) {
  using enum TypeKind;
  gate.NoteObject("system.audit");
  gate.Acting().RequireAdmin("reading system.audit");
  gate.GetGovernor().Flush();
  const auto produce = [&ledger](const RowVisitor& visit) {
    ledger.VisitEvents([&](const AuditEvent& event) {
      visit({InstantCell(event.time_ms), NullIfEmpty(event.user), Cell{event.source}, Cell{event.action},
             NullIfEmpty(event.objects), Cell{event.allowed}, NullIfEmpty(event.statement)});
    });
  };
  return {{Column("event_time", kTimestampTz), Column("user_name", kString), Column("source", kString),
           Column("action", kString), Column("objects", kString), Column("allowed", kBoolean),
           Column("statement", kString)},
          produce};
}

engine::ListedRelation ExpireAudit(Context& context, const Arguments& arguments) {
  context.resolver.Require(Privilege::kModify);
  context.gate.Own().RequireAdmin("expiring the audit log");
  const std::int64_t before_ms = arguments.TimeMs("older_than").value();
  return CountsListing({{"deleted_events_count", context.catalog.GetLedger().DeleteEventsBefore(before_ms)}});
}

}  // namespace lochan::commands
