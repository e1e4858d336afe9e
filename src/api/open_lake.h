// What all sessions on one lake share. Thread-safe.
#pragma once

#include <memory>
#include <string>

#include "catalog/catalog.h"
#include "catalog/formats.h"
#include "commands/folders/text_files.h"
#include "commands/resolver.h"
#include "engine/engine.h"
#include "lochan/lochan.h"
#include "storage/stores.h"

namespace lochan::api {

struct OpenLake {
  explicit OpenLake(const LakeOptions& options);

  const std::string folder;
  const commands::Principal principal;
  SystemClock clock;
  Stores stores{clock};
  IdSource ids;
  engine::Engine engine{stores};
  const Services services{stores, engine.Parquet(), clock, ids};
  const commands::TextFiles text_files{stores};
  const Formats formats{services, &text_files};
  const std::unique_ptr<Catalog> own_catalog;
  const std::unique_ptr<Catalog> catalog;  // With those that are attached.
  governance::Governor governor{catalog->GetLedger(), clock, principal.read_only};

  // Not when a store first needs them: that may be while the catalog is locked.
  void LoadCredentials() {
    stores.UseCredentials([&] { return catalog->Credentials(); });
  }
};

}  // namespace lochan::api
