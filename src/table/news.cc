#include "table/news.h"

namespace lochan {

// The making of an empty table, and in some formats a change of its definition, go for appends. A delete that
// copies rows goes for an overwrite.
bool WritesRows(Table& table, const VersionInfo& version) {
  if (version.operation != "append" && version.operation != "overwrite") return false;
  const auto own_word = version.summary.find("operation");
  if (version.summary.contains(kOnlyDeletesKey) ||
      (own_word != version.summary.end() && own_word->second == "DELETE"))
    return false;
  const auto added = version.summary.find("added-data-files");
  if (added != version.summary.end()) return added->second != "0";
  return version.parent || version.is_vacuumed || table.AtVersion(version.id)->Totals().files > 0;
}

}  // namespace lochan
