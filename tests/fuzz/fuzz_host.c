// A host that is accepted is in its final form, and if it is plain http, libcurl too takes it for loopback.
#include "settings/host.h"

#include <curl/curl.h>
#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *typed = g_strndup(size ? (const char *)data : "", size), *workspace_id = NULL;
    g_autofree char *host = host_parse(typed, &workspace_id, NULL);
    if (!host)
        return 0;
    g_autofree char *again = host_parse(host, NULL, NULL);
    g_assert_cmpstr(again, ==, host);
    g_assert_null(strpbrk(strstr(host, "://") + 3, "/\\@?#% \t\r\n"));
    g_assert_true(!workspace_id || !strpbrk(workspace_id, " \t\r\n&#"));
    CURLU *url = curl_url();
    char *name = NULL;
    if (g_str_has_prefix(host, "http:") && curl_url_set(url, CURLUPART_URL, host, 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &name, 0) == CURLUE_OK)
        g_assert_true(!strcmp(name, "localhost") || !strcmp(name, "[::1]") || g_str_has_prefix(name, "127."));
    curl_free(name);
    curl_url_cleanup(url);
    return 0;
}
