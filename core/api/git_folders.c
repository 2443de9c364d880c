#include "api/git_folders.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"

#include <string.h>

// An older Git folder has a type of its own. A newer one looks like any other unless it is asked about in this way.
static Call *start_status(Api *api, const char *path)
{
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/get-status");
    url_add(url, "path", path);
    url_add(url, "return_git_info", "true");
    return api_start(api, &(Request){.url = url->str});
}

static bool is_in_git(const cJSON *status)
{
    return json_is(status, "object_type", "REPO") || json_get(status, "git_info") ||
           json_true(status, "directory_info.is_git_folder");
}

bool git_folder_around(Api *api, const char *path, char **found, GError **error)
{
    *found = NULL;
    // Outermost first. A folder at the top, such as /Users, is never one.
    g_autoptr(GPtrArray) calls = g_ptr_array_new_with_free_func((GDestroyNotify)call_free);
    g_autofree char *folder = g_strdup(workspace_plain_path(path));
    for (char *slash = strrchr(folder, '/'); slash != folder; slash = strrchr(folder, '/')) {
        g_ptr_array_insert(calls, 0, start_status(api, folder));
        *slash = '\0';
    }
    FOR_EACH (Call, call, calls) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(cJSON) status = call_json(call, &cause);
        if (error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_INTERRUPTED))
            return fail_with(error, &cause);
        if (is_in_git(status)) {
            *found = g_strdup(json_text_or(status, "path", path));
            break;
        }
    }
    return true;
}
