// The steps of CREATE TABLE that pipelines take too.
#pragma once

#include "commands/context.h"

namespace lochan::commands {

// Unless the columns are those that it replaces, they get new ids, so that old files can never be mistaken
// for theirs.
TableDefinition Define(Context& context, const sql::CreateTable& create, const Format& format,
                       const Schema& replaced = {});
// The same for Operation::kReplace, with what outlives that.
TableDefinition Redefine(Context& context, const sql::CreateTable& create, const OpenTable& target);
// Throws kInvalid if the statement names another format or location than the table has.
void RequireSamePlace(Context& context, const sql::CreateTable& create, const OpenTable& target);

}  // namespace lochan::commands
