// The Iceberg REST catalog, at /iceberg. Thread-safe.
#pragma once

#include "server/rest/table_answers.h"

namespace lochan::server {

class RestCatalog {
 public:
  explicit RestCatalog(Site& site) : site_(site) {}

  // It may throw what AnswerOrRefuse takes.
  HttpResponse Answer(const HttpRequest& request, Visit& visit);

 private:
  Site& site_;
  TableAnswers answers_;
};

}  // namespace lochan::server
