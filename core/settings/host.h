// A workspace's address, from however someone typed or pasted it.
#pragma once

#include <glib.h>
#include <stdbool.h>

// "https://name[:port]" in lower case; plain http is for loopback only. If the URL names a workspace (?o=123) and
// `workspace_id` is not NULL, it is set. Errors do not quote the text, which could hold a password.
char *host_parse(const char *typed, char **workspace_id, GError **error);
// Both take what host_parse() gave.
bool host_is_azure(const char *host);
bool host_serves(const char *host, const char *url);
