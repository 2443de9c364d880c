// Turns SIGINT, SIGTERM, SIGQUIT and SIGHUP into interruptions of the loop.
#pragma once

#include "net/loop.h"

void signals_interrupt(Loop *loop);
// Before the loop is freed.
void signals_let_go(void);
// The first signal that arrived, or 0.
int signals_first(void);
// If DATABRICKS_RUN_CALLER has the id of our parent process, its death acts as a SIGTERM. The Python module sets it.
void signals_follow_caller(void);
