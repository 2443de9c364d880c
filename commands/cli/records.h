// With --env, the commands that go by the history also know what other machines have run there.
#pragma once

#include "cli/cli.h"

// Brings a writable history up to date with the latest `most` records in the workspace, and with that of `id`, which
// may be NULL. It does nothing without --env. A workspace that is out of reach only gets a warning.
bool cli_fetch_records(Cli *cli, History *history, guint most, const char *id, GError **error);
// The same for all the records. An outage fails it, since a part of them would pass for the whole.
bool cli_fetch_all_records(Cli *cli, History *history, GError **error);

// Whether the invocation is one of the local engine's, of which no workspace knows.
bool cli_ran_locally(const History *history, const char *id);
