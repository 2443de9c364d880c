// How an attempt or an invocation stands, in the words of the reports.
#pragma once

#include <stdbool.h>

typedef enum {
    STATUS_PLANNED,
    STATUS_SUBMITTED,
    STATUS_SUCCEEDED,
    STATUS_FAILED,
    STATUS_TIMED_OUT,
    STATUS_CANCELED,
    STATUS_SKIPPED,
    STATUS_REUSED,
    STATUS_UNKNOWN,
    STATUS_EXCLUDED, // a declared job has ruled it out, which is no failure
} Status;

const char *status_name(Status status);
bool status_from_name(const char *name, Status *status);
// Nothing is left to do for it.
bool status_is_success(Status status);
bool status_is_failure(Status status);
// It may be running, for all we know.
bool status_is_open(Status status);
// Open, and not merely for lack of news.
bool status_is_running(Status status);
