// The passing status of a run: what is running, for how long, and how much time is left.
#pragma once

#include "base/user.h"
#include "history/invocation.h"

void progress_show(User *user, const Invocation *invocation, int jobs);
