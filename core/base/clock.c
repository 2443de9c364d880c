#include "base/clock.h"

#include <string.h>

// These keep the arithmetic on durations from overflowing.
#define LONGEST_SHOWN (100000 * HOUR)
#define MOST_DIGITS 8

// How many times faster than wall time clock_now() goes. Only a build for tests or benchmarks makes it more than 1.
static int clock_speed(void)
{
#ifdef ADJUSTABLE_CLOCK
    const char *speed = g_getenv("DATABRICKS_RUN_CLOCK_SPEED");
    if (speed)
        return (int)MAX(1, g_ascii_strtoll(speed, NULL, 10));
#endif
    return 1;
}

Millis clock_from_wall(Millis span)
{
    return span * clock_speed();
}

Millis clock_to_wall(Millis span)
{
    int speed = clock_speed();
    Millis whole = span / speed;
    return span % speed > 0 ? whole + 1 : whole;
}

Millis clock_now(void)
{
    return g_get_monotonic_time() * clock_speed() / 1000;
}

Millis clock_epoch(void)
{
#ifdef ADJUSTABLE_CLOCK
    const char *seconds_ahead = g_getenv("DATABRICKS_RUN_CLOCK_AHEAD");
    if (seconds_ahead)
        return g_get_real_time() / 1000 + g_ascii_strtoll(seconds_ahead, NULL, 10) * SECOND;
#endif
    return g_get_real_time() / 1000;
}

char *format_time(Millis epoch, bool with_millis)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(epoch / SECOND);
    if (!time)
        return g_strdup("");
    g_autofree char *seconds = g_date_time_format(time, "%Y-%m-%dT%H:%M:%S");
    return with_millis ? g_strdup_printf("%s.%03dZ", seconds, (int)(epoch % SECOND)) : g_strconcat(seconds, "Z", NULL);
}

char *format_duration(Millis duration)
{
    if (duration <= 0)
        return g_strdup("0.0s");
    if (duration < SECOND) {
        int tenths = (int)((duration * 10 + SECOND / 2) / SECOND);
        return g_strdup_printf("0.%ds", CLAMP(tenths, 1, 9));
    }
    int seconds = (int)((MIN(duration, LONGEST_SHOWN) + SECOND / 2) / SECOND);
    if (seconds < 60)
        return g_strdup_printf("%ds", seconds);
    if (seconds < 3600)
        return g_strdup_printf("%dm %02ds", seconds / 60, seconds % 60);
    return g_strdup_printf("%dh %02dm", seconds / 3600, seconds / 60 % 60);
}

bool parse_duration(const char *text, Millis *duration)
{
    static const char units[] = "smhd";
    static const Millis lengths[] = {SECOND, MINUTE, HOUR, 24 * HOUR};
    size_t digits = strspn(text, "0123456789");
    const char *suffix = text + digits + strspn(text + digits, " ");
    const char *unit = *suffix ? strchr(units, g_ascii_tolower(*suffix)) : units;
    if (digits == 0 || digits > MOST_DIGITS || !unit || strlen(suffix) > 1)
        return false;
    *duration = g_ascii_strtoll(text, NULL, 10) * lengths[unit - units];
    return true;
}

bool parse_time(const char *text, Millis *epoch)
{
    g_autofree char *full = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(full, utc);
    if (!time)
        return false;
    *epoch = g_date_time_to_unix(time) * SECOND + g_date_time_get_microsecond(time) / 1000;
    return true;
}
