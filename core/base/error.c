#include "base/error.h"

G_DEFINE_QUARK(databricks_run_error, error_domain)

bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, ERROR_DOMAIN, (int)code) || (code == ERROR_USAGE && error_is(error, ERROR_CONFIG));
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
        return 1;
    if (error_is(error, ERROR_USAGE))
        return 2;
    if (error_is(error, ERROR_UNKNOWN))
        return 4;
    return error_is(error, ERROR_INTERRUPTED) ? 128 + signal : 3;
}
