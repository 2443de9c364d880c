#include "base/error.h"

enum { EXIT_WORK_FAILED = 1, EXIT_USAGE = 2, EXIT_NOTHING_RAN = 3, EXIT_OUTCOME_UNKNOWN = 4, EXIT_SIGNAL_BASE = 128 };

G_DEFINE_QUARK(databricks_run_error, error_domain)

bool error_is(const GError *error, ErrorCode code)
{
    if (code == ERROR_USAGE && g_error_matches(error, ERROR_DOMAIN, ERROR_CONFIG))
        return true;
    return g_error_matches(error, ERROR_DOMAIN, (int)code);
}

void error_append(GError **error, const char *format, ...)
{
    if (!error || !*error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *before = (*error)->message;
    (*error)->message = g_strconcat(before, "\n", line, NULL);
}

int error_exit_code(const GError *error, int signal)
{
    if (!error)
        return 0;
    if (error_is(error, ERROR_FAILED))
        return EXIT_WORK_FAILED;
    if (error_is(error, ERROR_USAGE))
        return EXIT_USAGE;
    if (error_is(error, ERROR_UNKNOWN))
        return EXIT_OUTCOME_UNKNOWN;
    return error_is(error, ERROR_INTERRUPTED) ? EXIT_SIGNAL_BASE + signal : EXIT_NOTHING_RAN;
}
