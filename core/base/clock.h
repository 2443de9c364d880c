// Time: a monotonic clock for waiting, and the wall clock for the record.
#pragma once

#include <glib.h>
#include <stdbool.h>

// A duration, or a moment on the monotonic clock or since the epoch.
typedef gint64 Millis;
#define SECOND ((Millis)1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define NEVER G_MAXINT64
// In the year 5138. What is read from outside is kept below it, so that sums can't overflow.
#define LAST_MOMENT ((Millis)100000000000000)

Millis clock_now(void);
Millis clock_epoch(void);
// A span of wall time, such as one between two timestamps, as clock_now() counts it; and the reverse, rounded up.
Millis clock_from_wall(Millis span);
Millis clock_to_wall(Millis span);

// "2027-01-02T09:30:00Z", or "2027-01-02T09:30:00.250Z".
char *format_time(Millis epoch, bool with_millis);
// "0.4s", "12s", "3m 05s", "2h 10m".
char *format_duration(Millis duration);
// "90", "90s", "30m", "2h" or "7d".
bool parse_duration(const char *text, Millis *duration);
// An ISO 8601 date or time; UTC unless it says otherwise.
bool parse_time(const char *text, Millis *epoch);
