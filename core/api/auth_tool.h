// Asks another program for a token, while the loop keeps turning and can be interrupted.
#pragma once

#include "net/http.h"

// The JSON that it prints. Only its standard error is ever shown, since its output holds the token.
cJSON *auth_tool_run(Http *http, const char *const *argv, GStrv environment, GError **error);
