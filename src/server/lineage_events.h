// Takes the OpenLineage events of other engines' jobs. Thread-safe.
#pragma once

#include <string_view>

#include "server/http.h"
#include "server/site.h"

namespace lochan::server {

// Where the standard's clients send them, unless they are told otherwise.
inline constexpr std::string_view kLineagePath = "/api/v1/lineage";

// It may throw what AnswerOrRefuse takes.
HttpResponse TakeLineageEvent(Site& site, const HttpRequest& request, Visit& visit);

}  // namespace lochan::server
