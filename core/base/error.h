// The error codes, each of which tells a caller what to do next.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define ERROR_DOMAIN (error_domain_quark())
GQuark error_domain_quark(void);

typedef enum {
    ERROR_USAGE,       // the command line, configuration or selection is wrong
    ERROR_CONFIG,      // the kind of ERROR_USAGE that comes from the settings or credentials
    ERROR_REFUSED,     // the workspace or one of our guards said no
    ERROR_DUPLICATE,   // the same work is under way already
    ERROR_NOT_FOUND,   // the workspace or the disk has no such object
    ERROR_DENIED,      // the credential is bad, or lacks a permission
    ERROR_CONFLICT,    // the object exists already, or is in the wrong state
    ERROR_UNREACHABLE, // no usable answer, and trying again is safe
    ERROR_SYSTEM,      // a local file or process failed us
    ERROR_UNKNOWN,     // contact was lost, so the work may have been done or may still be going
    ERROR_FAILED,      // the user's work ran and did not succeed
    ERROR_INTERRUPTED,
} ErrorCode;

// Sets *error, if error is not NULL. Always false, so that a caller can `return fail(...)`.
#define fail(error, code, ...) (g_set_error((error), ERROR_DOMAIN, (code), __VA_ARGS__), false)
// The same for a function that returns a pointer.
#define fail_null(error, code, ...) (g_set_error((error), ERROR_DOMAIN, (code), __VA_ARGS__), NULL)
// Hands a scope-bound error on to the caller. Always false.
#define fail_with(error, cause) (g_propagate_error((error), g_steal_pointer(cause)), false)

// ERROR_CONFIG counts as ERROR_USAGE too.
bool error_is(const GError *error, ErrorCode code);
// Adds a line, such as the fix, to an error that is set.
void error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
// The process's exit code for an error (0 for NULL); `signal` is the one that interrupted it.
int error_exit_code(const GError *error, int signal);
