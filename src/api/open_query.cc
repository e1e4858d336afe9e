#include "api/open_query.h"

#include <utility>

#include "sql/parser.h"

namespace lochan::api {

OpenQuery::OpenQuery(std::shared_ptr<OpenLake> lake, engine::Host& session, engine::Connection& like,
                     std::string_view script, std::shared_ptr<Monitor> monitor)
    : lake_(std::move(lake)),
      monitor_(std::move(monitor)),
      script_(script),
      session_(&session),
      connection_(like.Fork(*this)) {}

engine::Host& OpenQuery::Session() const {
  if (session_ != nullptr) return *session_;
  throw Error(ErrorCode::kInternal, {.what = "a running query looked up a name"});
}

engine::ListedRelation OpenQuery::Show(const std::string& statement) { return Session().Show(statement); }

engine::ViewRelation OpenQuery::Changes(const std::string& table, const engine::AsOf& first,
                                        const engine::AsOf& last) {
  return Session().Changes(table, first, last);
}

std::string OpenQuery::Locate(std::size_t offset) const { return sql::DescribePosition(script_, offset); }

}  // namespace lochan::api
