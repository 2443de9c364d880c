#include "api/catalog.h"

#include "base/text.h"

Pager *catalog_list(Api *api, const char *kind, const char *catalog, const char *schema)
{
    g_autoptr(GString) url = g_string_append(g_string_new("/api/2.1/unity-catalog/"), kind);
    url_add(url, "max_results", "0"); // pages of the size that the server likes
    url_add(url, "catalog_name", catalog);
    url_add(url, "schema_name", schema);
    url_add(url, "omit_columns", streq(kind, "tables") ? "true" : NULL);
    return pager_new(api, url->str, kind, NULL);
}
