// Child processes.
#pragma once

// A child setup function for g_spawn_*(). In a session of its own, the child and all that it starts can be ended
// together, and none of it can wait on our terminal.
void leave_session(void *unused);
