// `files`: files in Unity Catalog volumes, or with --local in those on this machine.
#include "api/files.h"
#include "base/text.h"
#include "engine/local/local_files.h"
#include "services/service.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
    bool overwrite;
} args;

static char *name_of(const cJSON *entry)
{
    return g_strconcat(json_text_or(entry, "name", ""), json_true(entry, "is_directory") ? "/" : "", NULL);
}

static const TableColumn columns[] = {
    {"NAME", NULL, name_of}, {"BYTES", "file_size"}, {"MODIFIED", "last_modified", column_time}, {0}};

static void show_done(const char *verb, const char *path)
{
    g_autoptr(cJSON) done = cJSON_CreateObject();
    json_set_text(done, "path", path);
    show_object((TableColumn[]){{verb, "path"}, {0}}, done);
}

static char *read_path(const char *typed, GError **error)
{
    return common_args.local ? local_files_path(typed, error) : files_path(typed, error);
}

static bool reach_files(Cli *cli, GError **error)
{
    return common_args.local ? cli_settings(cli, error) != NULL : cli_api(cli, error) != NULL;
}

static bool show_folder(Cli *cli, const char *folder, GError **error)
{
    if (!common_args.local) {
        g_autoptr(Pager) pager = files_list(cli->api, folder);
        return show_list(columns, pager, error);
    }
    g_autofree char *real = local_files_find(cli->settings, folder, error);
    g_autoptr(cJSON) entries = real ? local_files_list(real, service_args.limit, error) : NULL;
    if (entries)
        show_items(columns, entries);
    return entries != NULL;
}

static bool read_file(Cli *cli, const char *path, FILE *to, GError **error)
{
    if (!common_args.local)
        return files_get(cli->api, path, to, error);
    g_autofree char *real = local_files_find(cli->settings, path, error);
    return real && local_files_get(real, to, error);
}

static bool write_file(Cli *cli, const char *path, FILE *from, GError **error)
{
    if (!common_args.local)
        return files_put(cli->api, path, from, args.overwrite, error);
    g_autofree char *real = local_files_find(cli->settings, path, error);
    return real && local_files_put(real, from, args.overwrite, error);
}

static bool remove_path(Cli *cli, const char *path, bool is_folder, GError **error)
{
    if (!common_args.local)
        return is_folder ? files_delete_folder(cli->api, path, error) : files_delete(cli->api, path, error);
    g_autofree char *real = local_files_find(cli->settings, path, error);
    return real && local_files_delete(real, error);
}

// ops.log is for what is done to an environment's workspace.
static bool log_change(Cli *cli, const GError *failure, const char *action, const char *path)
{
    return common_args.local ? !failure : log_outcome(cli, failure, action, "%s", path);
}

static bool list(Cli *cli, GError **error)
{
    g_autofree char *folder = read_path(cli_operand(cli, 0), error);
    if (!folder || !reach_files(cli, error))
        return false;
    if (show_folder(cli, folder, error))
        return true;
    g_prefix_error(error, "cannot list the folder %s: ", folder);
    return false;
}

static bool download_to_output(Cli *cli, const char *path, GError **error)
{
    g_autoptr(FILE) file = file_temporary(error);
    if (!file || !read_file(cli, path, file, error))
        return false;
    return show_file(cli, file, error);
}

// The download grows under a hidden name beside the target, and takes its place only once it is whole.
static bool download_to_file(Cli *cli, const char *path, const char *target, GError **error)
{
    struct stat old;
    bool replaces = stat(target, &old) == 0;
    if (replaces && !S_ISREG(old.st_mode))
        return fail(error, ERROR_USAGE, "%s is not a regular file. For standard output, give - as the target.", target);
    g_autofree char *real = replaces ? realpath(target, NULL) : NULL; // a link stays a link
    target = real ? real : target;
    g_autofree char *folder = g_path_get_dirname(target);
    g_autofree char *partial = g_build_filename(folder, ".download-XXXXXX", NULL);
    Fd fd = g_mkstemp_full(partial, O_RDWR | O_CLOEXEC, replaces ? (int)(old.st_mode & 0777) : 0666);
    if (fd < 0)
        return file_fail(error, "write in", folder);
    g_autoptr(FILE) file = fdopen(fd, "w+");
    bool ok = read_file(cli, path, file, error);
    if (ok && (fsync(fd) != 0 || rename(partial, target) != 0))
        ok = file_fail(error, "write", target);
    if (!ok)
        unlink(partial);
    return ok;
}

static bool get(Cli *cli, GError **error)
{
    g_autofree char *path = read_path(cli_operand(cli, 0), error);
    if (!path || !reach_files(cli, error))
        return false;
    const char *typed = cli_operand(cli, 1) ? cli_operand(cli, 1) : ".";
    if (streq(typed, "-"))
        return download_to_output(cli, path, error);
    bool into_folder = g_file_test(typed, G_FILE_TEST_IS_DIR) || g_str_has_suffix(typed, "/");
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *target = into_folder ? g_build_filename(typed, name, NULL) : g_strdup(typed);
    if (into_folder && !args.overwrite && g_file_test(target, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_CONFLICT, "%s exists already. To replace it, add --overwrite.", target);
    if (!download_to_file(cli, path, target, error))
        return false;
    show_done("Downloaded", target);
    return true;
}

static FILE *open_source(const char *source, GError **error)
{
    if (g_file_test(source, G_FILE_TEST_EXISTS) && !g_file_test(source, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, ERROR_USAGE, "%s is not a regular file, and only those can be uploaded", source);
    FILE *file = fopen(source, "r");
    return file ? file : fail_null(error, ERROR_USAGE, "cannot read %s: %s", source, g_strerror(errno));
}

static bool put(Cli *cli, GError **error)
{
    const char *source = cli_operand(cli, 0), *typed = cli_operand(cli, 1);
    g_autofree char *target = read_path(typed, error);
    g_autoptr(FILE) file = target ? open_source(source, error) : NULL;
    if (!file || !reach_files(cli, error))
        return false;
    bool into_folder =
        g_str_has_suffix(typed, "/") || (g_str_has_prefix(target, "/Volumes/") && files_is_volume(target));
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *path = g_build_path("/", target, into_folder ? name : NULL, NULL);
    if (write_file(cli, path, file, error))
        show_done("Uploaded", path);
    else if (error_is(*error, ERROR_CONFLICT))
        error_append(error, "To replace a file, add --overwrite. To upload into a folder, end its path with a slash.");
    return log_change(cli, *error, "PUT", path);
}

static bool delete_path(Cli *cli, GError **error)
{
    g_autofree char *path = read_path(cli_operand(cli, 0), error);
    if (!path || !reach_files(cli, error))
        return false;
    g_autofree char *question = g_strdup_printf("Delete %s?", path);
    if (!confirm(cli, question, error))
        return false;
    bool is_folder = g_str_has_suffix(cli_operand(cli, 0), "/");
    if (remove_path(cli, path, is_folder, error))
        show_done("Deleted", path);
    return log_change(cli, *error, "DELETE", path);
}

static const Option where_options[] = {{.shared = &local_option}, {0}};

static const Option get_options[] = {
    {"overwrite", 0, NULL, "when the target is a folder, replace a file of that name in it", .flag = &args.overwrite},
    {0},
};

static const Option put_options[] = {
    {"overwrite", 0, NULL, "replace the file if it exists", .flag = &args.overwrite},
    {.shared = &role_option},
    {0},
};

static const Option delete_options[] = {
    {"yes", 'y', NULL, "do not ask", .flag = &service_args.yes},
    {.shared = &role_option},
    {0},
};

static const Command verbs[] = {
    {"list", "list a volume, or a folder in one", "PATH", {list_options, where_options}, .run = list},
    {"get",
     "download a file to a local file or folder (default: this one), or to - for standard output",
     "PATH [TARGET]",
     {get_options, where_options},
     .run = get},
    {"put",
     "upload a file; a PATH that ends in a slash is a folder",
     "FILE PATH",
     {put_options, where_options},
     .run = put},
    {"delete",
     "delete a file, or an empty folder if PATH ends in a slash",
     "PATH",
     {delete_options, where_options},
     .run = delete_path},
    {0},
};

const Command files_command = {
    "files",
    "list, download, upload and delete files in volumes",
    .examples = "databricks-run files put orders.csv /Volumes/shop/raw/inbox/\n"
                "databricks-run files get /Volumes/shop/gold/reports/revenue.pdf\n",
    .verbs = verbs,
};
