// The routes of Delta Sharing, by the names that its protocol has for them.
#pragma once

#include "server/sharing/share_call.h"

namespace lochan::server {

HttpResponse ListShares(ShareCall& call);
HttpResponse GetShare(ShareCall& call);
HttpResponse ListSharedSchemas(ShareCall& call);
HttpResponse ListSharedTables(ShareCall& call);

HttpResponse GetTableVersion(ShareCall& call);
HttpResponse GetTableMetadata(ShareCall& call);
HttpResponse QueryTable(ShareCall& call);
HttpResponse QueryTableChanges(ShareCall& call);
// What QueryTable does for a reader that follows the table from a version on.
HttpResponse QueryNewFiles(ShareCall& call);

// By a URL that we have signed, in place of a token.
HttpResponse ReadSharedFile(ShareCall& call);

}  // namespace lochan::server
