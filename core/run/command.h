// The command that an invocation came from: how it is recorded. earlier/recall.h gets it back.
#pragma once

#include "history/invocation.h"
#include "run/options.h"

// Tells commands apart that ask for other work, whatever the order of their flags. Parameters don't count.
char *command_selection_digest(const Selection *selection, const Settings *settings, const char *host);
// The selection and the flags, for Invocation.command.
cJSON *command_describe(const RunOptions *options, const Settings *settings);
// Fills in what a new invocation records of its command. The values in `secrets` (char *) are not recorded.
void command_record(Invocation *invocation, const RunOptions *options, const Settings *settings, const char *host,
                    const GPtrArray *secrets);
// The options' parameters as they are recorded and shown: a backfill is one more, with its values as they were typed.
cJSON *command_given_parameters(const RunOptions *options);
