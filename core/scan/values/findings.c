#include "scan/values/findings.h"

#include "notebook/references.h"
#include "scan/values/names.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

#define MOST_HELPERS 2
#define STEPS_PER_FINDING 10
#define FORMATS_OF_FILES \
    FILE_FORMATS " cloudfiles hive image com.databricks.spark.csv com.databricks.spark.xml com.crealytics.spark.excel"

// What a %run target does by itself is not the scanned notebook's own doing.
static void note_deed(ScanWalk *walk, bool acts, bool writes_data)
{
    if (walk->running->len > 1)
        return;
    // A master may end with a look at the results, whereas a check reads data after running a helper or two.
    walk->scan->only_runs &= !acts && walk->scan->runs->len > MOST_HELPERS;
    walk->scan->acts |= acts;
    walk->scan->writes_data |= writes_data;
}

static bool is_new(ScanWalk *walk, const char *kind, const char *name)
{
    g_autofree char *key = g_strconcat(kind, " ", name, NULL);
    return !g_hash_table_contains(walk->noted, key) &&
           g_hash_table_add(walk->noted, (char *)walk_text(walk, key, strlen(key)));
}

static Access *add_copy(GPtrArray *accesses, const Access *access)
{
    Access *copy = g_memdup2(access, sizeof *access);
    copy->name = g_strdup(access->name);
    copy->catalog = g_strdup(access->catalog);
    copy->schema = g_strdup(access->schema);
    copy->behind = access->behind && access->behind->len ? g_ptr_array_new_with_free_func(access_free) : NULL;
    if (copy->behind)
        FOR_EACH (const Access, hidden, access->behind)
            add_copy(copy->behind, hidden);
    g_ptr_array_add(accesses, copy);
    return copy;
}

// Each definition with something behind it is listed, since that may differ.
static void list_write(ScanWalk *walk, const Access *access, const char *key)
{
    Access *listed = g_hash_table_lookup(walk->noted, key);
    if (listed) {
        listed->empty = listed->removes ? access->empty : listed->empty && (access->empty || access->removes);
        listed->removes &= access->removes;
        listed->only_opens &= access->only_opens;
    }
    if (!listed || (access->behind && access->behind->len))
        g_hash_table_insert(walk->noted, (char *)walk_text(walk, key, strlen(key)),
                            add_copy(walk->scan->accesses, access));
}

static void note_access(ScanWalk *walk, Access access, Use use, GPtrArray *found)
{
    if (!walk_spend(walk, STEPS_PER_FINDING * (guint64)(1 + (access.behind ? access.behind->len : 0))))
        return;
    if (*access.name || access.is_path)
        note_deed(walk, use & (USE_WRITE | USE_REMOVE), use & USE_WRITE);
    access.line = walk->line;
    const char *kind = access.partial ? "part" : access.is_path ? "path" : "table";
    g_autofree char *key = g_strjoin("`", kind, access.catalog ? access.catalog : "?",
                                     access.schema ? access.schema : "?", access.name, NULL);
    walk->steps += strlen(key) / BYTES_PER_STEP;
    if (use & USE_READ && is_new(walk, "read", key))
        add_copy(walk->scan->accesses, &access);
    access.writes = use & (USE_WRITE | USE_REMOVE);
    access.removes = access.writes && !(use & USE_WRITE);
    access.empty = use & USE_EMPTY;
    access.only_opens = use & USE_OPEN;
    if (access.writes)
        list_write(walk, &access, key);
    if (found)
        add_copy(found, &access);
}

static void note_unknown(ScanWalk *walk, Use use, const char *what, const char *text)
{
    const char *verb = use == USE_READ ? "reads" : use & USE_REMOVE ? "removes" : "writes";
    note_deed(walk, use & (USE_WRITE | USE_REMOVE), use & USE_WRITE);
    note_data_barrier(walk, "%s %s is not known before it runs: %s", verb, what, text);
}

static void note_absolute_path(ScanWalk *walk, const char *path, Use use, GPtrArray *found)
{
    Access access = {.is_path = true};
    if (!name_path(walk, path, &access)) {
        walk->scan->any_file |= use & USE_READ;
        note_unknown(walk, use, "a path that", path);
    } else if (use != USE_MAKE_FOLDER || access.partial) {
        note_access(walk, access, use == USE_MAKE_FOLDER ? USE_WRITE : use, found);
    } else if (is_new(walk, "folder", access.name)) {
        g_ptr_array_add(walk->scan->folders, g_strdup(access.name));
    }
}

const char *note_working_folder(ScanWalk *walk)
{
    if (!walk->working_folder) {
        g_autofree char *path = notebook_absolute_path(walk->context->root, walk->name, ".");
        walk->working_folder = walk_join(walk, "/Workspace", "", streq(path, "/") ? "" : path);
    }
    return walk->working_folder;
}

// A path that was made from the working folder is as good as a relative one. Gives that, or else the path as it is.
static const char *without_working_folder(const ScanWalk *walk, const char *path)
{
    const char *folder = walk->working_folder;
    if (!folder || !g_str_has_prefix(path, folder) || path[strlen(folder)] != '/')
        return path;
    const char *relative = path + strlen(folder) + 1;
    return name_is_relative(relative) ? relative : path;
}

void note_path(ScanWalk *walk, ScanValue *path, Use use, GPtrArray *found)
{
    FOR_EACH_OPTION (option, path ? path : walk->unknown) {
        const char *text = without_working_folder(walk, value_spelling(option));
        if (value_is_none(option) || (option->kind == VALUE_NAMED && g_str_has_prefix(option->text, "open()")) ||
            (use == USE_READ && name_is_on_the_web(text)))
            continue;
        if ((use & USE_READ || found) && option->kind != VALUE_LIST) // a table may be defined over a file
            note_file_read(walk, text);
        if (option->kind == VALUE_LIST && walk_descend(walk)) {
            FOR_EACH_VALUE (item, option->items)
                note_path(walk, item, use, found);
            walk->depth--;
        } else if (name_is_relative(text)) { // to the root for Spark and the local engine, else to the notebook
            g_autofree char *folder = g_path_get_dirname(walk->name);
            if (*folder != '/')
                text_assign(&folder, walk_join(walk, walk->context->root ? walk->context->root : "", "/", folder));
            note_absolute_path(walk, walk_join(walk, "", "/", text), use, found);
            note_absolute_path(walk, walk_join(walk, folder, "/", text), use, found);
        } else {
            note_absolute_path(walk, text, use, found);
        }
    }
}

static char *current(ScanWalk *walk, const char *what)
{
    return (char *)value_known(session_get(walk, "current", what));
}

static void note_one_table(ScanWalk *walk, const char *text, Use use, const GPtrArray *behind, GPtrArray *found)
{
    DottedName name = name_split(walk, text);
    if (name.path) {
        note_path(walk, value_text(walk, name.path), use, found);
        return;
    }
    if (!name.parts[0]) {
        note_unknown(walk, use, "a table whose name", text);
        return;
    }
    ScanValue *view = name.count == 1 ? session_get(walk, "view", name.parts[0]) : NULL;
    Truth temporary = view ? value_truth(view) : TRUTH_NO;
    if (temporary & TRUTH_YES && use != USE_READ && !(use & USE_DROP))
        note_data_barrier(walk, "writes through the temporary view %s", text);
    if (streq(name.parts[1], "information_schema") || streq(name.parts[2], "system"))
        note_data_barrier(walk, "reads %s, which any notebook may change", text);
    Access access = {.name = name.parts[0], .behind = (GPtrArray *)behind};
    access.schema = name.count > 1 ? name.parts[1] : current(walk, "schema");
    access.catalog = name.count > 2 ? name.parts[2] : current(walk, "catalog");
    access.vague = (!access.schema && name.count > 1) || (!access.catalog && name.count > 2);
    if (temporary != TRUTH_YES)
        note_access(walk, access, use, found);
    if (temporary & TRUTH_YES && use & USE_DROP)
        session_set(walk, "view", name.parts[0], walk->unknown);
}

void note_table(ScanWalk *walk, ScanValue *name, Use use, const GPtrArray *behind)
{
    FOR_EACH_OPTION (option, name ? name : walk->unknown)
        if (!value_is_none(option))
            note_one_table(walk, value_spelling(option), use, behind, NULL);
}

void note_source(ScanWalk *walk, ScanValue *name, GPtrArray *found)
{
    FOR_EACH_OPTION (option, name)
        note_one_table(walk, value_spelling(option), USE_READ, NULL, found);
}

void note_volume(ScanWalk *walk, ScanValue *name, Use use)
{
    FOR_EACH_OPTION (option, name) {
        DottedName volume = name_split(walk, value_spelling(option));
        const char *parts[] = {volume.count > 2 ? volume.parts[2] : current(walk, "catalog"),
                               volume.count > 1 ? volume.parts[1] : current(walk, "schema"), volume.parts[0]};
        const char *path = "/Volumes";
        for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
            path = walk_join(walk, path, "/", parts[i] ? parts[i] : ANY_TEXT);
        note_path(walk, value_text(walk, path), use, NULL);
        note_access(walk, (Access){.name = "", .catalog = (char *)parts[0], .schema = (char *)parts[1]}, USE_READ,
                    NULL);
    }
    note_deed(walk, true, false);
}

void note_format(ScanWalk *walk, ScanValue *format)
{
    FOR_EACH_OPTION (option, format ? format : walk->unknown) {
        g_autofree char *name = g_ascii_strdown(value_spelling(option), -1);
        if (!text_in(name, FORMATS_OF_FILES))
            note_barrier(walk, "may reach another system through the format %s", name);
    }
}

static SchemaChange split_schema(ScanWalk *walk, const ScanValue *option, bool is_catalog)
{
    DottedName name = name_split(walk, value_spelling(option));
    if (is_catalog)
        return (SchemaChange){.is_catalog = true, .catalog = name.parts[0]};
    return (SchemaChange){.catalog = name.count > 1 ? name.parts[1] : current(walk, "catalog"),
                          .schema = name.parts[0]};
}

void note_schema_change(ScanWalk *walk, ScanValue *name, SchemaVerb verb, bool is_catalog, bool placed)
{
    note_deed(walk, true, false);
    FOR_EACH_OPTION (option, name) {
        SchemaChange change = split_schema(walk, option, is_catalog);
        change =
            (SchemaChange){verb, is_catalog, placed, g_strdup(change.catalog), g_strdup(change.schema), walk->line};
        g_ptr_array_add(walk->scan->schemas, g_memdup2(&change, sizeof change));
        walk->steps += STEPS_PER_FINDING;
        if (verb == SCHEMA_DROP)
            note_data_barrier(walk, "drops the %s %s", is_catalog ? "catalog" : "schema", value_spelling(option));
        else if (!(is_catalog ? change.catalog : change.schema))
            note_data_barrier(walk, "creates a %s whose name is not known before it runs",
                              is_catalog ? "catalog" : "schema");
    }
}

void note_schema_use(ScanWalk *walk, ScanValue *name, bool is_catalog)
{
    FOR_EACH_OPTION (option, name) {
        SchemaChange used = split_schema(walk, option, is_catalog);
        Access access = {.name = "", .catalog = used.catalog, .schema = is_catalog ? "" : used.schema};
        note_access(walk, access, USE_READ, NULL);
    }
}

void note_current_schema(ScanWalk *walk, ScanValue *name, bool is_catalog)
{
    note_schema_use(walk, name, is_catalog);
    SchemaChange used = split_schema(walk, name, is_catalog);
    session_set(walk, "current", "catalog", used.catalog ? value_text(walk, used.catalog) : walk->unknown);
    session_set(walk, "current", "schema", used.schema ? value_text(walk, used.schema) : walk->unknown);
}

void note_temporary_view(ScanWalk *walk, ScanValue *name, bool exists)
{
    FOR_EACH_OPTION (option, name) {
        const char *view = name_split(walk, value_spelling(option)).parts[0];
        if (view)
            session_set(walk, "view", view,
                        value_of_truth(walk, option != name ? TRUTH_MAYBE
                                             : exists       ? TRUTH_YES
                                                            : TRUTH_NO));
        else if (!exists)
            note_barrier(walk, "drops a temporary view whose name is not known before it runs");
    }
}

static char *launch_site(const char *notebook, int line)
{
    return g_strdup_printf("launched in %s, line %d", notebook, line);
}

bool launch_was_noted(const ScanWalk *walk, const char *notebook, int line)
{
    g_autofree char *site = launch_site(notebook, line);
    return g_hash_table_contains(walk->noted, site);
}

void note_launch(ScanWalk *walk, ScanValue *target, bool with_arguments)
{
    const char *helper = walk->frame.helper;
    g_autofree char *site = helper ? launch_site(helper, walk->helper_line) : launch_site(walk->name, walk->line);
    g_hash_table_add(walk->noted, (char *)walk_text(walk, site, strlen(site)));
    FOR_EACH_OPTION (option, target ? target : walk->unknown) {
        const char *path = value_known(option);
        if (!path && !is_new(walk, "launch", with_arguments ? "with arguments" : ""))
            continue;
        Launch launch = {path ? notebook_resolve(walk->context->root, walk->name, path) : NULL, with_arguments,
                         walk->line};
        g_ptr_array_add(walk->scan->launches, g_memdup2(&launch, sizeof launch));
        walk->steps += STEPS_PER_FINDING;
        note_data_barrier(walk, "launches %s with dbutils.notebook.run", launch.name ? launch.name : "a notebook");
    }
    note_deed(walk, true, false);
}

static void list_task_value_read(ScanWalk *walk, const char *task_key, const char *name)
{
    bool caught = walk->catching > 0;
    g_autofree char *both = g_strjoin("`", task_key ? task_key : ANY_TEXT, name ? name : ANY_TEXT, NULL);
    if (!walk_spend(walk, STEPS_PER_FINDING) || !is_new(walk, caught ? "caught value" : "value", both))
        return;
    TaskValueRead read = {g_strdup(task_key), g_strdup(name), caught, walk->line};
    g_ptr_array_add(walk->scan->values_read, g_memdup2(&read, sizeof read));
}

void note_task_value_read(ScanWalk *walk, ScanValue *task_key, ScanValue *name)
{
    note_deed(walk, false, false);
    FOR_EACH_OPTION (option, task_key ? task_key : walk->unknown) {
        const char *key = value_known(option);
        bool is_for_server_to_fill = key && strstr(key, "{{");
        if (!value_is_none(option))
            list_task_value_read(walk, is_for_server_to_fill ? NULL : key, value_known(name));
    }
}

void note_task_value_set(ScanWalk *walk, ScanValue *name)
{
    FOR_EACH_OPTION (option, name ? name : walk->unknown) {
        const char *text = value_known(option) ? option->text : "";
        if (is_new(walk, "sets value", text))
            g_ptr_array_add(walk->scan->values_set, g_strdup(text));
    }
}

void note_unknown_import(ScanWalk *walk, const char *package)
{
    if (is_new(walk, "import", package))
        g_ptr_array_add(walk->scan->unknown_imports, g_strdup(package));
    note_barrier(walk, "imports %s, whose code is not read", package);
}

void note_pipeline_definition(ScanWalk *walk)
{
    if (!walk->scan->pipeline_line)
        walk->scan->pipeline_line = walk->line;
}

static void list_widget(ScanWalk *walk, const char *name)
{
    if (is_new(walk, "widget", name))
        g_ptr_array_add(walk->scan->widgets, g_strdup(name));
}

// A widget that is defined twice may keep either default.
void note_widget(ScanWalk *walk, ScanValue *name, ScanValue *initial)
{
    FOR_EACH_OPTION (option, name) {
        walk->scan->any_widget |= !value_known(option);
        if (!value_known(option))
            continue;
        list_widget(walk, option->text);
        Variable *widget = scope_variable(walk, walk->session, walk_join(walk, "widget", " ", option->text), NULL);
        variable_set(walk, widget, value_either(walk, widget->value, initial ? initial : walk->unknown));
    }
}

ScanValue *read_widget(ScanWalk *walk, const char *name)
{
    list_widget(walk, name);
    if (walk->context->unknown_widgets)
        return walk->unknown;
    const char *parameter = walk->context->parameters ? g_hash_table_lookup(walk->context->parameters, name) : NULL;
    if (parameter && strstr(parameter, TASK_REFERENCE)) // the server puts something else in its place
        return walk->unknown;
    ScanValue *given =
        value_either(walk, session_get(walk, "argument", name), parameter ? value_text(walk, parameter) : NULL);
    return given ? given : session_get(walk, "widget", name);
}
