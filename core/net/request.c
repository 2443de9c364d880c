#include "net/request.h"

#include <string.h>

void url_add(GString *url, const char *key, const char *value)
{
    if (!value)
        return;
    g_string_append_c(url, strchr(url->str, '?') ? '&' : '?');
    g_string_append_uri_escaped(url, key, NULL, false);
    g_string_append_c(url, '=');
    g_string_append_uri_escaped(url, value, NULL, false);
}

void url_add_int(GString *url, const char *key, gint64 value)
{
    g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, value);
    url_add(url, key, digits);
}
