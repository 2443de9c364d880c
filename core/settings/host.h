// A workspace's address, from however someone typed or pasted it.
#pragma once

#include <glib.h>
#include <stdbool.h>

// "https://name[:port]" in lower case; plain http is for loopback only. If the URL names a workspace (?o=123 or ?w=ID)
// and `workspace_id` is not NULL, it is set. Errors do not quote the text, which could hold a password.
char *host_parse(const char *typed, char **workspace_id, GError **error);
// The account that the URL names (?a=ID), or NULL.
char *host_account_id(const char *typed);
// The key under which a URL's query names that workspace.
const char *host_id_key(const char *workspace_id);
// The URL from which host_parse() gives both again. `workspace_id` may be NULL.
char *host_with_id(const char *host, const char *workspace_id);
// Both take what host_parse() gave.
bool host_is_azure(const char *host);
bool host_serves(const char *host, const char *url);
