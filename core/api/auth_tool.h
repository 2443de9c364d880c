// Another program that is asked for a token, such as the Databricks CLI. Nothing here blocks.
#pragma once

#include "net/http.h"

typedef struct LoginTool LoginTool;

LoginTool *login_tool_start(Http *http, const char *const *argv, GStrv environment, GError **error);
// Kills the program if it is still running.
void login_tool_free(LoginTool *tool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoginTool, login_tool_free)

// Whether it has ended or has run out of time. If not, the loop's next turn ends in time to ask again.
bool login_tool_done(LoginTool *tool);
// Once it is done, the JSON that it printed. An error shows only its standard error, since its output holds the token.
cJSON *login_tool_json(const LoginTool *tool, GError **error);
