// Statements about shares and recipients. Admins make them, and each is then in the hands of its owner.
#pragma once

#include <functional>
#include <string>

#include "commands/context.h"
#include "governance/shares.h"
#include "sql/sharing_statement.h"

namespace lochan::commands {

void Run(Context& context, const sql::SharingStatement& statement);

void Run(Context& context, const sql::CreateRecipient& create);
void Run(Context& context, const sql::RotateToken& rotate);
void Run(Context& context, const sql::ShareTable& add);
void Run(Context& context, const sql::UnshareTable& remove);

// SHOW SHARES, RECIPIENTS, ALL IN SHARE and GRANTS. `matches` tells whether a name fits its pattern.
engine::ListedRelation ListSharing(Context& context, const sql::Show& show,
                                   const std::function<bool(const std::string&)>& matches);

// Whether the user may see and change what this party owns.
bool ActsFor(const Context& context, const std::string& owner);
// These throw kNotFound also if it is another's.
governance::Share RequireShare(const Context& context, const Drawers& drawers, const std::string& name);
governance::Recipient RequireRecipient(const Context& context, const Drawers& drawers,
                                       const std::string& name);

// Throws kReadOnly if the session may not write.
void EditSharing(Context& context, const std::function<void(Drawers&)>& edit);
// Throws kInvalid unless the protocol allows the name. `kind` says what it is of.
void CheckSharingName(const std::string& name, std::string_view kind);
// With no slash at its end. Throws kInvalid.
std::string CheckedEndpoint(std::string endpoint);

}  // namespace lochan::commands
