// Opens the record of a run: the history, and a new journal or the one that is to be resumed.
// Outside a project there is neither, and a dry run has no journal.
#pragma once

#include "run/earlier/recall.h"
#include "run/sharing/sharing.h"

bool begin_new(Execution *execution, const RunOptions *options, GError **error);
// Gives a new invocation another id and journal, as of the time `now`.
bool begin_again(Execution *execution, Millis now, GError **error);
// Reads the earlier invocation into the execution's, and sets the values to go on with. After a signal or an outage the
// execution may have that invocation although this fails, so that its runs can be cancelled or reported.
bool begin_resumed(Execution *execution, Sharing *sharing, const RunOptions *options, ResumedValues *values,
                   GError **error);
