#include "history/status.h"

#include "base/text.h"

static const char *const names[] = {
    [STATUS_PLANNED] = "planned",   [STATUS_SUBMITTED] = "submitted", [STATUS_SUCCEEDED] = "succeeded",
    [STATUS_FAILED] = "failed",     [STATUS_TIMED_OUT] = "timed_out", [STATUS_CANCELED] = "canceled",
    [STATUS_SKIPPED] = "skipped",   [STATUS_REUSED] = "reused",       [STATUS_UNKNOWN] = "unknown",
    [STATUS_EXCLUDED] = "excluded",
};

const char *status_name(Status status)
{
    return names[status];
}

bool status_from_name(const char *name, Status *status)
{
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (streq(name, names[i])) {
            *status = (Status)i;
            return true;
        }
    }
    return false;
}

bool status_is_success(Status status)
{
    return status == STATUS_SUCCEEDED || status == STATUS_REUSED || status == STATUS_EXCLUDED;
}

bool status_is_failure(Status status)
{
    return status == STATUS_FAILED || status == STATUS_TIMED_OUT || status == STATUS_CANCELED;
}

bool status_is_running(Status status)
{
    return status == STATUS_SUBMITTED;
}

bool status_is_open(Status status)
{
    return status == STATUS_SUBMITTED || status == STATUS_UNKNOWN;
}
