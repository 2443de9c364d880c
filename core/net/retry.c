#include "net/retry.h"

// A server that says "too many requests" is there, and is worth waiting for.
#define THROTTLED_LIMIT MINUTE

// The pause doubles with each failure, from the first to the longest.
#define FIRST_DELAY ((Millis)100)
#define FIRST_THROTTLED_DELAY ((Millis)500)
#define LONGEST_DELAY (8 * SECOND)
// Up to this share is added at random, so that requests which failed together don't come back together.
#define JITTER_SHARE 0.25

// A first silence is most often a dead connection, so another is soon tried. After that the server may be only slow,
// and gets as long as the official SDKs give it. So does a request that can't be sent again, from the start.
#define FIRST_SILENCE_LIMIT (5 * SECOND)
// Once that longer time is over, a reply must have come at this many bytes a second, on average.
#define SLOWEST_PACE 2000

// A slow failure can use up the whole limit in one attempt. So a few attempts are made whatever the time, and more of
// them with a server that is known to be there.
typedef struct {
    int failures, silences;
} LeastAttempts;
static const LeastAttempts with_known_server = {.failures = 7, .silences = 3};
static const LeastAttempts with_unknown_server = {.failures = 3, .silences = 2};
// Not even those are made after a longer pause than this.
#define LONGEST_DELAY_PAST_LIMIT MINUTE

static Millis doubled(Millis first, int times, Millis longest)
{
    Millis span = first;
    for (int i = 0; i < times && span < longest; i++)
        span *= 2;
    return MIN(span, longest);
}

Millis retry_limit(Retry retry, const Failures *failures)
{
    if (retry == RETRY_LONG || (retry == RETRY_LONG_ONCE_REACHED && failures->reached))
        return RETRY_LONG_LIMIT;
    if (retry == RETRY_FOR_A_MINUTE)
        return MINUTE;
    return failures->throttled ? THROTTLED_LIMIT : RETRY_BRIEF_LIMIT;
}

Millis retry_delay(const Failures *failures, const char *retry_after)
{
    Millis first = failures->throttled ? FIRST_THROTTLED_DELAY : FIRST_DELAY;
    Millis backoff = doubled(first, failures->count - 1, LONGEST_DELAY);
    Millis jitter = (Millis)(g_random_double() * JITTER_SHARE * (double)backoff);
    Millis asked = 0;
    if (retry_after)
        parse_duration(retry_after, &asked);
    return MAX(asked, backoff + jitter);
}

bool retry_is_worthwhile(Retry retry, const Failures *failures, Millis delay, bool server_known)
{
    if (clock_now() + delay - failures->first_at <= retry_limit(retry, failures))
        return true;
    if (delay > LONGEST_DELAY_PAST_LIMIT)
        return false;
    // A throttled request has had its longer limit already.
    const LeastAttempts *least = server_known && !failures->throttled ? &with_known_server : &with_unknown_server;
    return failures->count < least->failures && failures->silences < least->silences;
}

// A test's fast clock shortens this only so far that a busy machine still answers in time.
static Millis patient_limit(bool resend_safe)
{
    if (!resend_safe)
        return clock_from_wall(SLOWEST_ANSWER);
    return MAX(SLOWEST_ANSWER, clock_from_wall(FIRST_SILENCE_LIMIT));
}

Millis retry_silence_limit(const Failures *failures, bool resend_safe, Millis slowest_seen)
{
    Millis patient = patient_limit(resend_safe);
    if (!resend_safe || failures->silences > 0)
        return patient;
    return CLAMP(2 * slowest_seen, clock_from_wall(FIRST_SILENCE_LIMIT), patient);
}

Millis retry_attempt_limit(bool resend_safe, gint64 bytes_moved)
{
    return patient_limit(resend_safe) + bytes_moved * SECOND / SLOWEST_PACE;
}
