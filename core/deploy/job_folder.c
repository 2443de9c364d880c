#include "deploy/job_folder.h"

#include "api/workspace.h"
#include "base/each.h"
#include "deploy/object_request.h"
#include "project/content.h"

static bool produce_file(const void *path, Sink sink, void *data, GError **error)
{
    return content_stream(&(Item){.path = (char *)path, .format = FORMAT_FILE}, NULL, sink, data, error);
}

bool job_folder_upload_libraries(Api *api, const DeclaredJob *job, GError **error)
{
    if (job->uploads->len == 0)
        return true;
    g_autofree char *folder = g_path_get_dirname(((const LibraryUpload *)job->uploads->pdata[0])->remote);
    g_auto(ObjectRequest) request = {0};
    object_make_folder(&request, api, folder);
    if (!object_request_finish(&request, "create", folder, error))
        return false;
    FOR_EACH (const LibraryUpload, library, job->uploads) {
        Upload upload = {library->remote, FORMAT_FILE, .overwrite = true, .produce = produce_file,
                         .source = library->local};
        if (!object_upload(&request, api, &upload, error))
            return false;
        if (!object_request_finish(&request, "upload", library->remote, error))
            return false;
    }
    return true;
}

bool job_folder_share(Api *api, const DeclaredJob *job, GError **error)
{
    const cJSON *run_as = json_get(job->settings, "run_as");
    if (!run_as || declared_job_is_user(job, run_as))
        return true;
    g_autoptr(Call) call = workspace_start_status(api, job->root_path);
    g_autoptr(cJSON) folder = call_json(call, error);
    if (!folder)
        return false;
    g_autoptr(cJSON) body = cJSON_CreateObject();
    cJSON *access = json_append_object(json_set(body, "access_control_list", cJSON_CreateArray()));
    json_merge(access, run_as);
    json_set_text(access, "permission_level", "CAN_READ");
    g_autofree char *path =
        g_strdup_printf("/api/2.0/permissions/directories/%" G_GINT64_FORMAT, json_int(folder, "object_id"));
    g_autoptr(cJSON) reply = api_send(api, &(Request){"PATCH", path, .json = body, .resend_safe = true}, error);
    if (!reply)
        g_prefix_error(error, "cannot let the job's `run_as` read %s: ", job->root_path);
    return reply != NULL;
}
