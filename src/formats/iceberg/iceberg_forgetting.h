// Where an Iceberg table tells of a file: in manifest entries, deleted ones too, in delete files, and in
// earlier metadata files. Holds no state.
#pragma once

#include "table/forgetting.h"

namespace lochan::iceberg {

class IcebergForgetting : public CanForget {
 public:
  void VisitMentions(const std::shared_ptr<const Snapshot>& state,
                     const std::function<void(Mention)>& visit) const final;
  Locations EarlierForms(const Snapshot& state, const Locations& files) const final;
  Traces TracesOf(const Snapshot& state, const Locations& files) const final;
  void Forget(const Snapshot& state) const final;
};

}  // namespace lochan::iceberg
