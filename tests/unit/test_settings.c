// The text rules of the settings: hosts, variables, and which notebooks a pattern means.
#include "settings/credentials.h"
#include "settings/host.h"
#include "settings/logins.h"
#include "settings/values.h"

#include <string.h>

static void test_hosts(void)
{
    static const char *const cases[][3] = {
        {"dbc-1.example.com", "https://dbc-1.example.com"},
        {" HTTPS://DBC-1.Example.com:443/ ", "https://dbc-1.example.com"},
        {"https://a.example.com/editor/notebooks/1?x=2&o=33#command/4", "https://a.example.com", "33"},
        {"a.example.com?w=5", "https://a.example.com", "5"},
        {"a.example.com/?o=5%0d", "https://a.example.com"},
        {"a.example.com/login?next=https://b.example.com", "https://a.example.com"},
        {"a.example.com:8443", "https://a.example.com:8443"},
        {"http://localhost:80", "http://localhost"},
        {"http://127.0.0.2:5000", "http://127.0.0.2:5000"},
        {"http://[::1]:5000/", "http://[::1]:5000"},
        {"http://a.example.com"},
        {"http://localhost.example.com"},
        {"http://127.0.0.1@a.example.com"},
        {"https://a.example.com\\@b.example.com"},
        {"https://https://a.example.com"},
        {"ftp://a.example.com"},
        {"a.example.com:99999"},
        {"a b"},
        {""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *id = NULL, *host = host_parse(cases[i][0], &id, NULL);
        g_assert_cmpstr(host, ==, cases[i][1]);
        g_assert_cmpstr(id, ==, cases[i][2]);
    }
}

static void test_variables(void)
{
    static const char *const cases[][2] = {
        {"a${SET}b${SET}", "a${EMPTY}b${EMPTY}"},
        {"${EMPTY:-x}", "x"},
        {"${UNSET:-}", ""},
        {"${UNSET:-{\"a\": 1}}!", "{\"a\": 1}!"},
        {"${SET:-${UNSET}}", "${EMPTY}"},
        {"$${UNSET} $SET $$ $", "${UNSET} $SET $$ $"},
        {"${UNSET}"},
        {"${EMPTY}"},
        {"${SET"},
        {"${}"},
        {"${SET-x}"},
    };
    g_setenv("SET", "${EMPTY}", true);
    g_setenv("EMPTY", "", true);
    g_unsetenv("UNSET");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = node_expand(&(YamlNode){.file = "file", .key = "key", .text = cases[i][0]}, NULL);
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

static void test_patterns(void)
{
    static const char *const matching[] = {
        "bronze/sub/a [1]", "Bronze\\Sub", "bronze/", "./bronze", "bronze/sub/a [1].PY",
        "bronze/*",         "*",           "br?nze",  "*/sub/",   "bronze/*.sql"};
    static const char *const others[] = {"",         "bron",   "sub", "bronze/sub/a", "bronze/sub/a [1].csv",
                                         "silver/*", "*/other"};
    for (size_t i = 0; i < G_N_ELEMENTS(matching); i++)
        g_assert_true(notebook_matches(matching[i], "bronze/sub/a [1]"));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(notebook_matches(others[i], "bronze/sub/a [1]"));
}

static void test_azure_secret(void)
{
    const Credentials offer = {.azure_client_secret = "secret"};
    g_assert_true(login_is_offered(&offer, "https://adb-1.2.azuredatabricks.net"));
    g_assert_false(login_is_offered(&offer, "https://azuredatabricks.net.example.com"));
}

static void test_children_get_no_secret(void)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL), *config = g_build_filename(root, "config", NULL);
    g_autofree char *file = g_build_filename(root, CREDENTIALS_FILE, NULL);
    g_autofree char *project = g_build_filename(root, PROJECT_FILE, NULL);
    const char *text = "databricks: {host: '${MY_HOST}', token: '${MY_TOKEN}'}";
    g_assert_true(file_replace(file, text, strlen(text), 0600, NULL) && file_replace(project, "", 0, 0600, NULL));
    static const char *const secrets[] = {"MY_TOKEN", "MY_JWT", "DATABRICKS_TOKEN", "ARM_CLIENT_SECRET"};
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        g_setenv(secrets[i], "secret", true);
    g_setenv("DATABRICKS_OIDC_TOKEN_ENV", "MY_JWT", true);
    g_setenv("MY_HOST", "kept", true);

    g_autoptr(Settings) settings = settings_load(root, NULL, NULL);
    g_auto(GStrv) environment = credentials_child_environment(settings);
    for (size_t i = 0; i < G_N_ELEMENTS(secrets); i++)
        g_assert_null(g_environ_getenv(environment, secrets[i]));
    g_assert_cmpstr(g_environ_getenv(environment, "MY_HOST"), ==, "kept");
    g_assert_true(remove(file) == 0 && remove(project) == 0 && remove(config) == 0 && remove(root) == 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/hosts", test_hosts);
    g_test_add_func("/settings/variables", test_variables);
    g_test_add_func("/settings/patterns", test_patterns);
    g_test_add_func("/settings/azure-secret-is-for-azure", test_azure_secret);
    g_test_add_func("/settings/children-get-no-secret", test_children_get_no_secret);
    return g_test_run();
}
