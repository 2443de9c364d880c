#include "run/verdict.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "history/describe.h"

#define MOST_OPEN_NAMED 20
#define MOST_FAILED_NAMED 5

char *verdict_describe_open(const Invocation *invocation)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        const char *id = attempt->step->id, *url = attempt->url ? attempt->url : "";
        if (!status_is_open(attempt->outcome.status))
            continue;
        if (attempt->run_id)
            g_ptr_array_add(lines, g_strdup_printf("%s: run %" G_GINT64_FORMAT " %s", id, attempt->run_id, url));
        else
            g_ptr_array_add(lines, g_strdup_printf("%s: %s", id, *url ? url : "its submit may have arrived"));
    }
    if (lines->len == 0)
        return NULL;
    g_autofree char *list = text_join(lines, "\n  ", MOST_OPEN_NAMED);
    return g_strconcat("this may still be running:\n  ", list, NULL);
}

// For an invocation that has nothing running. NULL if all of it has succeeded.
static char *describe_failure(const Invocation *invocation)
{
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    FOR_EACH (const Attempt, attempt, invocation->attempts)
        if (status_is_failure(attempt->outcome.status))
            g_ptr_array_add(failed, attempt->step->id);
    if (failed->len > 0) {
        g_autofree char *names = text_join(failed, ", ", MOST_FAILED_NAMED);
        return g_strconcat(names, " did not succeed", NULL);
    }
    if (invocation->run_error)
        return g_strdup(invocation->run_error);
    guint left = invocation->attempts->len - invocation_count(invocation, status_is_success);
    if (left > 0)
        return g_strdup_printf("%u %s%s never ran", left, invocation_step_noun(invocation), plural(left));
    if (!invocation_has_plan(invocation))
        return g_strdup("it ended before anything ran");
    if (invocation->has_ended && invocation->status == STATUS_FAILED && invocation->error)
        return g_strdup(invocation->error);
    return invocation->deploy_is_due ? g_strdup("its deploy was not completed") : NULL;
}

static bool is_handed_over(Status status)
{
    return status == STATUS_SUBMITTED || status_is_success(status);
}

static GError *verdict_by_attempts(const Invocation *invocation, const Circumstances *circumstances)
{
    if (circumstances->dry_run)
        return NULL;
    g_autofree char *open = verdict_describe_open(invocation);
    if (open && circumstances->no_wait && invocation_count(invocation, is_handed_over) == invocation->attempts->len)
        return NULL;
    if (open)
        return g_error_new_literal(ERROR_DOMAIN, ERROR_UNKNOWN, open);
    g_autofree char *failure = describe_failure(invocation);
    return failure ? g_error_new_literal(ERROR_DOMAIN, ERROR_FAILED, failure) : NULL;
}

// Exit codes 2 and 3 promise that nothing ran, so a cause keeps its own code only while that is so.
static ErrorCode code_for_cause(const Circumstances *circumstances, bool something_is_open)
{
    const GError *cause = circumstances->cause;
    bool is_interruption = error_is(cause, ERROR_INTERRUPTED);
    if (is_interruption && !circumstances->cancel_was_requested)
        return ERROR_INTERRUPTED;
    // A refused resume keeps its exit code. If the workspace was out of reach and runs are open, it is exit 4.
    bool is_refusal =
        circumstances->resume_stopped_before_plan && !is_interruption && !error_is(cause, ERROR_UNREACHABLE);
    if (something_is_open && !is_refusal)
        return ERROR_UNKNOWN;
    if (is_interruption || circumstances->has_run)
        return ERROR_FAILED;
    return (ErrorCode)cause->code;
}

GError *verdict_of(const Invocation *invocation, const Circumstances *circumstances)
{
    const GError *cause = circumstances->cause;
    g_autoptr(GError) by_attempts = verdict_by_attempts(invocation, circumstances);
    // A problem that came too late to keep anything from running, such as a full disk, does not undo the work.
    bool is_harmless = circumstances->has_run && !by_attempts && !error_is(cause, ERROR_INTERRUPTED);
    if (!cause || is_harmless)
        return g_steal_pointer(&by_attempts);

    g_autofree char *open = verdict_describe_open(invocation);
    bool is_cancel = circumstances->cancel_was_requested && error_is(cause, ERROR_INTERRUPTED);
    GError *verdict = g_error_new_literal(ERROR_DOMAIN, (int)code_for_cause(circumstances, open != NULL),
                                          is_cancel ? "stopped by `databricks-run cancel`" : cause->message);
    if (open)
        error_append(&verdict, "%s", open);
    return verdict;
}

Status verdict_status(const Invocation *invocation, const GError *verdict)
{
    if (error_is(verdict, ERROR_UNKNOWN))
        return STATUS_UNKNOWN;
    if (error_is(verdict, ERROR_INTERRUPTED))
        return STATUS_CANCELED;
    if (verdict)
        return STATUS_FAILED;
    if (invocation_count(invocation, status_is_success) == invocation->attempts->len)
        return STATUS_SUCCEEDED;
    return invocation_count(invocation, status_is_open) > 0 ? STATUS_SUBMITTED : STATUS_PLANNED;
}
