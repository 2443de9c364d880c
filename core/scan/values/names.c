#include "scan/values/names.h"

#include "notebook/references.h"

#define SCHEME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static char *lower_case(ScanWalk *walk, const char *text, gsize length)
{
    g_autofree char *lower = g_utf8_validate_len(text, length, NULL) ? g_utf8_strdown(text, (gssize)length)
                                                                     : g_ascii_strdown(text, (gssize)length);
    return (char *)walk_text(walk, lower, strlen(lower));
}

// Whether the part in backticks is a path, as in delta.`/mnt/orders`.
static bool is_path(const DottedName *before, const char *part, size_t length)
{
    return before->count == 1 && strcspn(part, text_in(before->parts[0], FILE_FORMATS) ? "/." HOLES : "/") < length;
}

DottedName name_split(ScanWalk *walk, const char *text)
{
    DottedName name = {0};
    for (const char *at = text + strspn(text, " \t\n");; at++) {
        bool quoted = *at == '`';
        const char *start = at + quoted;
        size_t length = strcspn(start, quoted ? "`" : ".@ \t\n(){}$,;'\"`");
        at = start + length + (quoted && start[length]);
        if (quoted && is_path(&name, start, length))
            return (DottedName){.path = walk_text(walk, start, length)};

        char *part = lower_case(walk, start, length);
        if (!quoted && strchr(part, *ANY_TEXT))
            name = (DottedName){.count = 3};
        else if (strpbrk(part, HOLES) || !length || streq(part, "spark_catalog"))
            name = (DottedName){.count = name.count + 1};
        else
            name = (DottedName){{part, name.parts[0], name.parts[1]}, name.count + 1};
        if (*at != '.') // "@" starts a version
            return *at == '@' || !at[strspn(at, " \t\n")] ? name : (DottedName){.count = 3};
    }
}

static size_t scheme_length(const char *path)
{
    size_t length = strspn(path, SCHEME_LETTERS);
    return path[length] == ':' ? length : 0;
}

// A path with a hole in its first part may turn out to be anything.
bool name_is_relative(const char *path)
{
    return *path != '/' && *path != '~' && strcspn(path, HOLES ":") >= strcspn(path, "/");
}

// Only a host with a public name counts, and none through which a workspace's data can be reached.
bool name_is_on_the_web(const char *url)
{
    static const char *const data_hosts[] = {"databricks", "amazonaws", "azure", "windows.net", "googleapis", "local"};
    if (!g_str_has_prefix(url, "https://") && !g_str_has_prefix(url, "http://"))
        return false;
    const char *start = strstr(url, "//") + 2;
    g_autofree char *host = g_ascii_strdown(start, (gssize)strcspn(start, "/?"));
    for (gsize i = 0; i < G_N_ELEMENTS(data_hosts); i++)
        if (strstr(host, data_hosts[i]))
            return false;
    return strchr(host, '.') && !strpbrk(host, HOLES ":@") && !g_hostname_is_ip_address(host);
}

static char *without_folder(char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) && (!path[length] || path[length] == '/') ? path + length : path;
}

// The names of a volume, its schema and its catalog ignore case.
static void qualify_volume(ScanWalk *walk, Access *access)
{
    char *at = without_folder(access->name, "/Volumes"), *parts[3] = {0};
    for (gsize i = 0; at != access->name && *at && i < G_N_ELEMENTS(parts); i++) {
        size_t length = strcspn(++at, "/");
        parts[i] = lower_case(walk, at, length);
        for (; length--; at++)
            *at = g_ascii_tolower(*at);
    }
    access->catalog = parts[0];
    access->schema = parts[1];
}

bool name_path(ScanWalk *walk, const char *path, Access *access)
{
    size_t length = scheme_length(path);
    const char *scheme = lower_case(walk, path, length), *rest = path + length + (length > 0), *host = "";
    if (length && !text_in(scheme, "dbfs file")) {
        rest += strspn(rest, "/");
        length = strcspn(rest, "/");
        scheme = text_in(scheme, "s3a s3n") ? "s3" : text_in(scheme, "abfs wasb wasbs") ? "abfss" : scheme;
        host = walk_join(walk, scheme, "://", lower_case(walk, rest, length));
        rest += length;
        const char *blob = strstr(host, ".blob.core."); // the other endpoint of one Azure account
        if (blob)
            host = walk_join(walk, walk_text(walk, host, (gsize)(blob - host)), ".dfs", blob + strlen(".blob"));
    } else if (*rest != '/') {
        return false;
    }
    if (strpbrk(host, WILDCARDS) || g_str_has_prefix(host, "http"))
        return false;

    length = strcspn(rest, WILDCARDS);
    access->partial = strpbrk(rest, HOLES);
    if (strstr(rest + length, "/.."))
        return false;
    while (rest[length] && rest[length] != '/')
        length--;
    size_t slashes = MIN(length, strspn(rest, "/"));
    g_autofree char *tidy = g_canonicalize_filename(walk_text(walk, rest + slashes, length - slashes), "/");
    char *local =
        *host ? tidy : without_folder(without_folder(without_folder(tidy, "/dbfs"), "/Workspace"), UNNAMED_ROOT);
    access->name = (char *)walk_join(walk, host, "", streq(local, "/") ? "" : local);
    qualify_volume(walk, access);
    return true;
}
