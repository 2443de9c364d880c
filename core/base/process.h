// Child processes.
#pragma once

#include <sys/types.h>

// A child setup function for g_spawn_*(). In a session of its own, the child and all that it starts can be ended
// together, and none of it can wait on our terminal.
void leave_session(void *unused);
// Kills such a child together with all that it started, and reaps it.
void kill_session(pid_t child);
