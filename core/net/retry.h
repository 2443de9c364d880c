// When a request that has failed is tried again, and for how long. These rules do no I/O.
#pragma once

#include "base/clock.h"

// How long a request is worth trying, if it keeps failing for reasons that may pass.
typedef enum {
    // For a few seconds, or a minute if the server says "too many requests". It suits whatever can simply be reported,
    // since no work is under way.
    RETRY_BRIEFLY,
    // The request is sent once at most, and its caller decides about another.
    RETRY_NEVER,
    RETRY_FOR_A_MINUTE,
    // Briefly while nothing reaches the server, but as RETRY_LONG once the request may have arrived or has met
    // "too many requests". It suits a request that starts work.
    RETRY_LONG_ONCE_REACHED,
    // For RETRY_LONG_LIMIT, whatever happens. It suits requests about work that is under way.
    RETRY_LONG,
} Retry;

#define RETRY_BRIEF_LIMIT (6 * SECOND)
#define RETRY_LONG_LIMIT (10 * MINUTE)
// How long a healthy server may take to answer.
#define SLOWEST_ANSWER MINUTE

// The failed attempts at one request.
typedef struct {
    int count;
    int silences;    // the attempts that were given up because nothing came, or too slowly
    Millis first_at; // when the first of them ended
    bool throttled;  // the latest was answered with "too many requests"
    bool reached;    // one of them was throttled, or may have taken effect
} Failures;

// How long after the first failure the request may still be tried.
Millis retry_limit(Retry retry, const Failures *failures);
// The pause before the next attempt. `retry_after` is the latest reply's header of that name, or NULL.
Millis retry_delay(const Failures *failures, const char *retry_after);
// Whether to make another attempt after `delay`. `server_known` says that it has answered other requests.
bool retry_is_worthwhile(Retry retry, const Failures *failures, Millis delay, bool server_known);
// How long an attempt may stay silent before it is given up. `slowest_seen` is the longest that the server has taken
// over an answer so far.
Millis retry_silence_limit(const Failures *failures, bool resend_safe, Millis slowest_seen);
// How long it may take in all, so that a reply which drips in is given up too.
Millis retry_attempt_limit(bool resend_safe, gint64 bytes_moved);
