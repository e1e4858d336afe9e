// Statements that make, change and remove schemas, tables and views.
#pragma once

#include <functional>

#include "commands/context.h"

namespace lochan::commands {

void Run(Context& context, const sql::CreateSchema& create);
void Run(Context& context, const sql::DropSchema& drop);
void Run(Context& context, const sql::CreateTable& create);
void Run(Context& context, const sql::CreateView& create);
void Run(Context& context, const sql::AlterView& alter);
void Run(Context& context, const sql::Adopt& adopt);
void Run(Context& context, const sql::Drop& drop);
void Run(Context& context, const sql::Rename& rename);
void Run(Context& context, const sql::AlterTable& alter);
void Run(Context& context, const sql::SetProperties& set);
void Run(Context& context, const sql::UnsetProperties& unset);

// Returns false, and does nothing, unless the statement only sets the comment of a column of a view.
bool CommentOnViewColumn(Context& context, const sql::AlterTable& alter);

// Throws kInvalid for one that is reserved.
void CheckNamespaceName(const std::string& name);
// Returns false, and does nothing, if the namespace exists.
bool CreateNamespaceIfAbsent(Context& context, const std::string& name, const Properties& properties = {});

// Names a table that was opened by path.
void RegisterAs(Context& context, const sql::Name& name, Table& table);

// Commits the definition that `edit` makes of the table's, if it differs.
void Alter(Context& context, const sql::Name& name,
           const std::function<void(TableDefinition&, const OpenTable&)>& edit);

// The key "comment" sets the table's comment.
void ApplyProperties(TableDefinition& definition, const Properties& properties);

}  // namespace lochan::commands
