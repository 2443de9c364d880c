#include "scan/libraries/library.h"

#include "scan/values/variables.h"

#define LONGEST_NAME 200
// Packages that read styles, fonts and a matplotlibrc from wherever they find them.
#define FIND_FILES_THEMSELVES "matplotlib seaborn"

static void add_row(GHashTable *library, const LibraryRow *row)
{
    g_auto(GStrv) owners = g_strsplit(row->owners ? row->owners : "", " ", -1);
    g_auto(GStrv) names = g_strsplit(row->names, " ", -1);
    for (char **name = names; *name; name++) {
        if (!*owners)
            g_hash_table_insert(library, g_strdup(*name), (LibraryRow *)row);
        for (char **owner = owners; *owner; owner++)
            g_hash_table_insert(library, g_strconcat(*owner, ".", *name, NULL), (LibraryRow *)row);
    }
}

// For the packages in the setting harmless_imports.
static const LibraryRow said_to_be_harmless = {NULL, "*", library_keep};

GHashTable *library_new(void)
{
    const LibraryRow *tables[] = {known_packages, harmless_calls, text_calls,   collection_calls,
                                  file_calls,     spark_calls,    service_calls};
    GHashTable *library = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const LibraryRow *row = tables[i]; row->names; row++)
            add_row(library, row);
    return library;
}

void library_trust(GHashTable *library, const char *package)
{
    g_autofree char *all = g_strconcat(package, ".*", NULL);
    if (g_hash_table_contains(library, all))
        return;
    char *import = g_strdup_printf("import.%.*s", (int)strcspn(package, "."), package);
    g_hash_table_insert(library, import, (LibraryRow *)&said_to_be_harmless);
    g_hash_table_insert(library, g_steal_pointer(&all), (LibraryRow *)&said_to_be_harmless);
}

static const LibraryRow *find(const ScanWalk *walk, const char *owner, const char *name)
{
    char key[2 * LONGEST_NAME + 2];
    if (strlen(owner) > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return NULL;
    g_stpcpy(g_stpcpy(g_stpcpy(key, owner), *owner ? "." : ""), name);
    return g_hash_table_lookup(walk->scanner->library, key);
}

static ScanValue *named(ScanWalk *walk, const char *name, const LibraryRow *known, ScanValue *subject)
{
    ScanValue *value = value_new(walk, VALUE_NAMED, name);
    value->known = known;
    value->subject = subject;
    return value;
}

// A property is called at once.
static ScanValue *resolve(ScanWalk *walk, ScanValue *value)
{
    bool property = value->known && value->known->flags & KNOWN_PROPERTY;
    return property ? library_call(walk, value, (PythonCall){walk->empty, walk->empty}) : value;
}

ScanValue *library_value(ScanWalk *walk, const char *name, ScanValue *subject)
{
    const LibraryRow *known = g_hash_table_lookup(walk->scanner->library, name);
    return resolve(walk, named(walk, name, known ? known : find(walk, name, "*"), subject));
}

bool library_has_global(const ScanWalk *walk, const char *name)
{
    return g_hash_table_contains(walk->scanner->library, name);
}

ScanValue *library_global(ScanWalk *walk, const char *name)
{
    if (library_has_global(walk, name))
        return library_value(walk, name, NULL);
    if (g_str_has_suffix(name, "Error") || g_str_has_suffix(name, "Warning"))
        return library_value(walk, "Exception", NULL);
    if (scope_globals(walk->frame.scope)->imported_all)
        return library_attribute(walk, library_value(walk, "pyspark.sql.functions", NULL), name);
    return named(walk, name, NULL, NULL);
}

bool library_has_package(const ScanWalk *walk, const char *name)
{
    return find(walk, name, "*") || find(walk, "import", name);
}

ScanValue *library_import(ScanWalk *walk, const char *module)
{
    g_auto(GStrv) parts = g_strsplit(module, ".", -1);
    const char *package = walk_join(walk, parts[0] ? parts[0] : "", "", "");
    if (!*package || !library_has_package(walk, package)) {
        note_unknown_import(walk, package);
        return walk->unknown;
    }
    walk->scan->any_file |= find(walk, "import", package) == &said_to_be_harmless; // that was not said of files
    walk->scan->any_file |= text_in(package, FIND_FILES_THEMSELVES);
    ScanValue *value = library_value(walk, package, NULL);
    for (char **part = parts + 1; *part && value; part++)
        value = library_attribute(walk, value, walk_join(walk, *part, "", ""));
    return value;
}

// What these hold that is not harmless, such as DeltaTable, has a row under its bare name.
void library_import_all(ScanWalk *walk, ScanValue *module)
{
    const char *name = module->kind == VALUE_NAMED ? module->text : "a module";
    if (text_in(name, "pyspark.sql pyspark.sql.functions pyspark.sql.types pyspark.sql.window delta delta.tables "
                      "databricks.sdk.runtime typing datetime decimal math"))
        scope_globals(walk->frame.scope)->imported_all = true;
    else
        note_barrier(walk, "imports * from %s", name);
}

static bool is_own_method(const ScanWalk *walk, const char *name)
{
    FOR_EACH (GHashTable, methods, walk->shared_methods)
        if (g_hash_table_contains(methods, name))
            return true;
    return g_hash_table_contains(walk->methods, name);
}

// A method that one of the notebook's classes defines may keep its arguments, as `apply` does.
static ScanValue *attribute_of_unknown(ScanWalk *walk, const char *name)
{
    const LibraryRow *known = find(walk, "any()", name);
    ScanValue *found = known ? resolve(walk, named(walk, walk_join(walk, "", ".", name), known, NULL)) : NULL;
    if (is_own_method(walk, name))
        found = value_either(walk, found,
                             named(walk, walk_join(walk, "self", ".", name), find(walk, "any()", "apply"), NULL));
    return found ? found : walk->unknown;
}

static ScanValue *attribute_of_named(ScanWalk *walk, const char *owner, const LibraryRow *owner_row, ScanValue *subject,
                                     const char *name)
{
    const char *dotted = strlen(owner) > LONGEST_NAME ? owner : walk_join(walk, owner, ".", name);
    if (find(walk, owner, name) || find(walk, dotted, "*"))
        return library_value(walk, dotted, subject);
    const LibraryRow *rest = owner_row && streq(owner_row->names, "*") ? owner_row : find(walk, owner, "*");
    if (rest && find(walk, "any()", name) && !streq(owner, "pyspark.sql.functions")) // whose names are SQL's
        return attribute_of_unknown(walk, name);
    return named(walk, dotted, rest, subject);
}

static ScanValue *attribute_of(ScanWalk *walk, ScanValue *owner, const char *name)
{
    static const char *const types[] = {
        [VALUE_TEXT] = "str()", [VALUE_PATH] = "Path()", [VALUE_LIST] = "list()", [VALUE_DICT] = "dict()"};
    if (owner->kind == VALUE_NAMED && g_str_has_prefix(owner->text, "self.")) // it may be no method at all
        return attribute_of_unknown(walk, name);
    if (owner->kind == VALUE_NAMED)
        return attribute_of_named(walk, owner->text, owner->known, owner->subject, name);
    if (owner->kind < G_N_ELEMENTS(types) && types[owner->kind])
        return attribute_of_named(walk, types[owner->kind], NULL, owner, name);
    if (value_is_none(owner))
        return NULL;
    if (owner->kind == VALUE_FUNCTION && streq(name, "__globals__") &&
        scope_globals(owner->scope) == scope_globals(walk->frame.scope))
        return library_value(walk, "globals()", NULL);
    if (!streq(name, "__name__"))
        value_lose(walk, owner);
    return attribute_of_unknown(walk, name);
}

ScanValue *library_attribute(ScanWalk *walk, ScanValue *owner, const char *name)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, owner)
        result = value_either(walk, result, attribute_of(walk, option, name));
    return result;
}

ScanValue *library_call(ScanWalk *walk, ScanValue *callee, PythonCall call)
{
    const LibraryRow *known = call.known = callee->known;
    call.subject = callee->subject;
    call.name = callee->text;
    if (!known)
        return library_refuse(walk, &call);
    if (!(known->flags & KNOWN_HOLDS))
        call_lend(walk, &call, streq(known->names, "*"));
    ScanValue *result = known->handler ? known->handler(walk, &call) : NULL;
    if (!result && call.subject && call.subject->kind == VALUE_TEXT)
        value_lend(walk, call.subject);
    return result ? result : known->result ? library_value(walk, known->result, call.subject) : walk->unknown;
}

bool library_may_go(const ScanValue *named, bool for_good)
{
    const LibraryRow *known = named->known;
    if (!known || known->flags & KNOWN_OBJECT)
        return known && !for_good;
    if (for_good && known->result && !g_str_has_prefix(known->result, "open()"))
        return false;
    return !known->handler || known->handler == library_keep || known->flags & (KNOWN_PURE | KNOWN_HOLDS);
}

ScanValue *call_first(ScanWalk *walk, const PythonCall *call)
{
    return call_argument(walk, call, 0, call->known->keywords);
}

ScanValue *library_keep(ScanWalk *walk, const PythonCall *call)
{
    value_lose(walk, call->positional);
    value_lose(walk, call->keywords);
    return walk->unknown;
}

ScanValue *library_refuse(ScanWalk *walk, const PythonCall *call)
{
    note_barrier(walk, "calls %s, whose effect is not known", call->name);
    return library_keep(walk, call);
}

ScanValue *library_number(ScanWalk *walk, G_GNUC_UNUSED const PythonCall *call)
{
    return value_new(walk, VALUE_CONSTANT, ANY_WORD);
}

ScanValue *library_subject(G_GNUC_UNUSED ScanWalk *walk, const PythonCall *call)
{
    return call->subject;
}
