// The operations of the Iceberg REST protocol, named as its OpenAPI document names them.
#pragma once

#include "server/rest/call.h"

namespace lochan::server {

HttpResponse ListNamespaces(Call& call);
HttpResponse CreateNamespace(Call& call);
HttpResponse LoadNamespace(Call& call);
HttpResponse NamespaceExists(Call& call);
HttpResponse DropNamespace(Call& call);
HttpResponse UpdateProperties(Call& call);

HttpResponse ListTables(Call& call);
HttpResponse LoadTable(Call& call);
HttpResponse TableExists(Call& call);
HttpResponse LoadCredentials(Call& call);
HttpResponse RegisterTable(Call& call);
HttpResponse DropTable(Call& call);
HttpResponse RenameTable(Call& call);

HttpResponse CreateTable(Call& call);
HttpResponse UpdateTable(Call& call);
HttpResponse CommitTransaction(Call& call);

HttpResponse ListViews(Call& call);
HttpResponse CreateView(Call& call);
HttpResponse LoadView(Call& call);
HttpResponse ViewExists(Call& call);
HttpResponse ReplaceView(Call& call);
HttpResponse RegisterView(Call& call);
HttpResponse DropView(Call& call);
HttpResponse RenameView(Call& call);

// For a request that has come before: the table or view that its body names, as it is now.
HttpResponse LoadNamedTable(Call& call);
HttpResponse LoadNamedView(Call& call);

// It needs no token.
HttpResponse GetToken(Site& site, const HttpRequest& request, Visit& visit);

// What tables and views have in common.
HttpResponse ListEntries(Call& call, const std::function<bool(const CatalogEntry&)>& counts);
HttpResponse RenameEntry(Call& call, EntryKind kind);
// In the path's namespace.
TableName NameInBody(Call& call);
// Of a stored namespace.
Levels LevelsOf(Catalog& catalog, const std::string& space);

}  // namespace lochan::server
