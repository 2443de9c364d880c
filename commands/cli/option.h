// An option, described once for parsing, help, completion and the man page.
#pragma once

#include "base/clock.h"
#include "base/json.h"

// The heading that --help and the man page show an option under, in their order.
typedef enum {
    TOPIC_EVERYDAY,
    TOPIC_CHOOSING,
    TOPIC_FAILURES,
    TOPIC_COMPUTE,
    TOPIC_REPORTS,
    TOPIC_GENERAL,
    TOPICS
} Topic;

// A row names exactly one destination, and that also says what kind of value the option takes:
//
//     {"limit", 0, "N", "show only the first N", .number = &args.limit, .least = 1, .most = 1000},
//
// An option that is not given leaves its destination alone, so the destination's initial value is the default.
// Arrays of options end with an empty element.
typedef struct Option Option;
struct Option { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that a row reads best
    const char *name;
    char letter;             // or 0
    const char *placeholder; // NULL for a flag. ENV, LAYER, NOTEBOOK, FILE and DIR are completed.
    const char *help;

    bool *flag;
    const char **text;
    GPtrArray **list; // char *; the option repeats. Never NULL in a command that has the option.
    cJSON **pairs;    // KEY=VALUE, as an object of strings; the option repeats. Likewise never NULL.
    gint64 *number;   // a whole number from `least` to `most`
    Millis *duration; // seconds, or "90s", "30m", "2h"
    Millis *time;     // since the epoch; from a date, a time, or "2h" for two hours ago
    gint64 least, most;

    Topic topic; // left out, it is an everyday option

    // The row {.shared = &role_option} stands for an option that is defined elsewhere.
    const Option *shared;
};

// Adds the options of an array (const Option), with each shared one in place of its row.
void options_collect(GPtrArray *options, const Option *rows);
const void *option_destination(const Option *option);
bool option_repeats(const Option *option);

// Makes the empty list or pairs that option_store() adds to, and frees them.
void option_prepare(const Option *option);
void option_release(const Option *option);
// Whether option_store() can fail, because the text has to be converted.
bool option_converts(const Option *option);
// Puts what was typed into the destination, which borrows it. A flag ignores it.
bool option_store(const Option *option, const char *typed, GError **error);
