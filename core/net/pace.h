// Keeps requests of one kind under a rate limit, and slows them further when the server asks.
#pragma once

#include "base/clock.h"

typedef struct Pace Pace;

Pace *pace_new(guint per_second);
void pace_free(Pace *pace);
// When the next request may leave.
Millis pace_next(const Pace *pace);
void pace_count(Pace *pace);
// After a 429: nothing leaves before `until`, and if it happens again, only half as much for a while.
void pace_back_off(Pace *pace, Millis until);
// Whether there was a 429 lately.
bool pace_is_slowed(const Pace *pace);
