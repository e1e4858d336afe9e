// The lake's own catalog with others attached. The namespace `sales` of one that is attached as `prod` is
// `prod.sales` here. Credentials, rules and attachments are always the lake's own.
#pragma once

#include <memory>
#include <optional>

#include "catalog/catalog.h"
#include "catalog/formats.h"
#include "storage/stores.h"

namespace lochan {

// With a `main` one, that holds every namespace that no attachment does. It borrows the references.
std::unique_ptr<Catalog> RouteCatalogs(Catalog& own, std::optional<Attachment> main, const Formats& formats,
                                       Stores& stores, const Services& services);

}  // namespace lochan
