#include "net/pace.h"

// A little over a second, since requests arrive less evenly than they leave.
#define WINDOW ((Millis)1025)
// How long the pace counts as slowed after a pause.
#define SLOWED_FOR (10 * SECOND)
// A refusal this soon after a pause halves the rate.
#define SOON_AFTER_PAUSE (2 * WINDOW)

struct Pace {
    guint per_second, oldest;
    Millis hold_until, slow_until;
    bool halved;
    Millis sent[]; // a ring of the latest departures
};

Pace *pace_new(guint per_second)
{
    Pace *pace = g_malloc0(sizeof(Pace) + per_second * sizeof(Millis));
    pace->per_second = per_second;
    return pace;
}

void pace_free(Pace *pace)
{
    g_free(pace);
}

Millis pace_next(const Pace *pace)
{
    guint withheld = pace->halved && pace_is_slowed(pace) ? pace->per_second / 2 : 0;
    // The next request may leave once this earlier one is out of the window.
    Millis earlier = pace->sent[(pace->oldest + withheld) % pace->per_second];
    return MAX(pace->hold_until, earlier + WINDOW);
}

void pace_count(Pace *pace)
{
    pace->sent[pace->oldest] = clock_now();
    pace->oldest = (pace->oldest + 1) % pace->per_second;
}

void pace_back_off(Pace *pace, Millis until)
{
    // One refusal may only mean that our requests arrived unevenly. Another soon after the pause means that others are
    // using the limit too.
    Millis since_pause = clock_now() - pace->hold_until;
    if (!pace_is_slowed(pace))
        pace->halved = false;
    else if (since_pause > 0 && since_pause < SOON_AFTER_PAUSE)
        pace->halved = true;
    pace->hold_until = MAX(pace->hold_until, until);
    pace->slow_until = pace->hold_until + SLOWED_FOR;
}

bool pace_is_slowed(const Pace *pace)
{
    return clock_now() < pace->slow_until;
}
