// Thousands of notebooks may import one large package, so it is not walked for each. A module is first tried in a walk
// of its own. If importing it only defines things, its values are shared by all the notebooks, which must then not
// change them: one that would is scanned again without sharing. Any other module is walked by each of its importers.
#include "scan/evaluation/modules.h"

#include "scan/evaluation/functions.h"
#include "scan/evaluation/module_search.h"
#include "scan/libraries/library.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

struct ScanModule {
    const char *key;    // in ScanWalk.modules
    const char *folder; // the one on sys.path in which it was found
    const char *path;   // below that, as in "pkg/io"
    const char *file;   // NULL for a package without __init__.py
    ScanValue *value;
    // These are set for a module of a trial.
    GPtrArray *imports;  // ScanModule
    GPtrArray *files;    // char *: its own and those of all that it imports; empty until they are needed
    GHashTable *methods; // as in ScanWalk
};

static const PythonNode *parse_file(ScanWalk *walk, const char *file)
{
    Scanner *scanner = walk->scanner;
    const char *text = scanner->project.read(scanner->project.data, file);
    if (!text)
        return NULL;
    walk->budget += STEPS_PER_BYTE * strlen(text);
    PythonNode *block = g_hash_table_lookup(scanner->parsed, file);
    if (!block) {
        block = python_parse(scanner->python, &scanner->pool, &scanner->pool, text, 1);
        g_hash_table_insert(scanner->parsed, (char *)file, block);
    }
    return block;
}

static void define(ScanWalk *walk, const char *name, const char *text)
{
    scope_variable(walk, walk->frame.scope, name, value_substring(walk, text, strlen(text)));
}

static void walk_file(ScanWalk *walk, const ScanModule *module, bool is_reload)
{
    const PythonNode *block = parse_file(walk, module->file);
    if (!block) {
        note_lost_track(walk, "imports %s, which could not be read", module->file);
        return;
    }
    Frame importer = walk->frame;
    int helper_line = walk->helper_line;
    walk->frame = (Frame){.scope = module->value->scope, .helper = module->file};
    g_autofree char *name = g_strdelimit(g_strdup(module->path), "/", '.');
    g_autofree char *path = project_path(walk->scanner->index, module->file);
    define(walk, "__name__", name);
    define(walk, "__file__", path);
    // Python runs it once, at the first import that is reached. So it stays when the importer's branch is undone.
    Mark start = {walk->assignments->len, module->value->scope->born};
    guint callbacks = walk->callbacks->len;
    walk->execute(walk, block->a);
    callbacks_walk_again(walk, callbacks, start);
    if (is_reload) // which may be skipped
        variables_blur(walk, start);
    variables_keep(walk, start);
    if (block->line) {
        walk_to_line(walk, block->line);
        note_lost_track(walk, "has Python that is not understood");
    }
    walk->frame = importer;
    walk->helper_line = helper_line;
}

// Whether a trial has so far done nothing that depends on the importer, or that the importer would have to know of.
static bool only_defines(const ScanWalk *trial)
{
    const Scan *scan = trial->scan;
    return !scan->barrier && !scan->any_widget && !scan->has_unseen_code && !scan->any_file && !scan->pipeline_line &&
           !trial->needs_own_modules && !trial->working_folder && g_hash_table_size(trial->noted) == 0 &&
           scan->schemas->len == 0 && g_hash_table_size(trial->session->variables) == 0 &&
           trial->module_folders->len == trial->folders_given;
}

static char *shared_key(const char *search_key, const char *key)
{
    return g_strconcat(search_key, "\n\n", key, NULL);
}

static ScanModule *walk_module(ScanWalk *walk, const ScanModule *wanted)
{
    ScanModule *module = pool_take(&walk->pool, sizeof *module), *importer = walk->owner;
    *module = (ScanModule){walk_join(walk, wanted->key, "", ""), wanted->folder, walk_join(walk, wanted->path, "", ""),
                           wanted->file};
    if (walk->search_key) {
        walk->owner = module;
        module->imports = walk_array(walk);
        module->files = walk_array(walk);
        module->methods = walk->methods;
    }
    module->value = value_new(walk, VALUE_MODULE, module->path);
    module->value->scope = scope_new(walk, NULL);
    module->value->scope->module = module->value->module = module;
    g_hash_table_insert(walk->modules, (char *)module->key, module);
    if (module->file)
        walk_file(walk, module, false);
    walk->owner = importer;
    if (walk->search_key && !only_defines(walk)) {
        g_hash_table_insert(walk->scanner->shared_modules, shared_key(walk->search_key, module->key), NULL);
        walk->budget = 0;
    }
    return module;
}

void module_trial_free(void *trial)
{
    scan_free(((ScanWalk *)trial)->scan);
    walk_clear(trial);
    g_free(trial);
}

// Shares the module and all that it imports, and gives it, if they only define things. Else gives NULL.
static ScanModule *try_module(ScanWalk *walk, const ScanModule *wanted, const char *search_key)
{
    ScanWalk *trial = g_new(ScanWalk, 1);
    *trial = (ScanWalk){walk->scanner,       walk->context, walk->notebook,  walk->name,
                        scan_new(),          walk->execute, walk->hand_over, .budget = STEPS_FOR_ANY_NOTEBOOK,
                        .depth = walk->depth};
    variables_start(trial);
    trial->search_key = search_key;
    g_ptr_array_extend(trial->module_folders, walk->module_folders, NULL, NULL);
    trial->folders_given = trial->module_folders->len;
    trial->line = 1;
    ScanModule *module = walk_module(trial, wanted);
    if (!only_defines(trial)) {
        module_trial_free(trial);
        return NULL;
    }
    GHashTableIter each;
    void *key, *imported;
    for (g_hash_table_iter_init(&each, trial->modules); g_hash_table_iter_next(&each, &key, &imported);)
        g_hash_table_insert(walk->scanner->shared_modules, shared_key(search_key, key), imported);
    g_ptr_array_add(walk->scanner->trials, trial);
    return module;
}

// Adds to some modules (ScanModule) all that the shared ones among them import, directly or not.
static void add_imported(GPtrArray *modules)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH (ScanModule, module, modules)
        g_hash_table_add(seen, module);
    for (guint i = 0; i < modules->len; i++) {
        const ScanModule *next = modules->pdata[i];
        for (guint k = 0; next->imports && k < next->imports->len; k++)
            if (g_hash_table_add(seen, next->imports->pdata[k]))
                g_ptr_array_add(modules, next->imports->pdata[k]);
    }
}

static const GPtrArray *files_of_shared(ScanModule *module)
{
    if (module->files->len > 0)
        return module->files;
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, module);
    add_imported(all);
    FOR_EACH (const ScanModule, each, all)
        if (each->file)
            g_ptr_array_add(module->files, (char *)each->file);
    return module->files;
}

static void adopt_methods(ScanWalk *walk, GHashTable *methods)
{
    if (g_hash_table_size(methods) == 0 || methods == walk->methods || !g_hash_table_add(walk->seen, methods))
        return;
    if (!walk->search_key) {
        g_ptr_array_add(walk->shared_methods, methods);
        return;
    }
    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, methods); g_hash_table_iter_next(&each, &name, NULL);)
        g_hash_table_add(walk->methods, name);
}

static ScanModule *find_or_walk(ScanWalk *walk, const ScanModule *wanted)
{
    ScanModule *module = g_hash_table_lookup(walk->modules, wanted->key);
    if (module)
        return module;
    if (walk->shares_nothing)
        return walk_module(walk, wanted);
    const char *search_key = walk->search_key ? walk->search_key : module_search_key(walk);
    g_autofree char *key = shared_key(search_key, wanted->key);
    bool was_tried = g_hash_table_lookup_extended(walk->scanner->shared_modules, key, NULL, (void **)&module);
    if (!was_tried && !walk->search_key)
        module = try_module(walk, wanted, search_key);
    if (!module)
        return walk_module(walk, wanted);
    g_hash_table_insert(walk->modules, (char *)module->key, module);
    return module;
}

// NULL if there is no such module.
static ScanValue *load(ScanWalk *walk, const char *folder, const char *path)
{
    const ProjectIndex *index = walk->scanner->index;
    g_autofree char *name = project_join(folder, path), *key = g_strconcat(folder, "\n", path, NULL);
    if (!project_has_module(index, name))
        return NULL;
    if (!walk_descend(walk))
        return walk->unknown;
    ScanModule *module = find_or_walk(walk, &(ScanModule){key, folder, path, project_module_file(index, name)});
    walk->depth--;
    if (module->imports)
        adopt_methods(walk, module->methods);
    if (walk->owner)
        g_ptr_array_add(walk->owner->imports, module);
    else if (module->imports)
        note_files(walk, files_of_shared(module));
    else if (module->file)
        note_file(walk, module->file);
    return module->value;
}

// Imports the packages above it first, from the byte `start` of its path on. Gives the first module or the last.
static ScanValue *load_with_packages(ScanWalk *walk, const char *folder, const char *path, size_t start, bool first)
{
    ScanValue *top = NULL;
    for (const char *slash = strchr(path + start, '/'); slash; slash = strchr(slash + 1, '/')) {
        ScanValue *package = load(walk, folder, walk_text(walk, path, (gsize)(slash - path)));
        top = top ? top : package;
    }
    ScanValue *module = load(walk, folder, path);
    return first && top ? top : module;
}

static char *path_of_name(ScanWalk *walk, const char *dotted)
{
    return g_strdelimit((char *)walk_text(walk, dotted, strlen(dotted)), ".", '/');
}

static bool is_package(const ScanModule *module)
{
    return !module->file || g_str_has_suffix(module->file, "/__init__.py");
}

static ScanValue *import_relative(ScanWalk *walk, const char *dotted)
{
    const ScanModule *importer = scope_globals(walk->frame.scope)->module;
    size_t dots = strspn(dotted, ".");
    ScanValue *module = NULL;
    if (importer) {
        char *package = (char *)walk_join(walk, importer->path, "", "");
        for (size_t up = is_package(importer) ? 1 : 0; up < dots; up++)
            *(strchr(package, '/') ? strrchr(package, '/') : package) = '\0';
        g_autofree char *path = project_join(package, path_of_name(walk, dotted + dots));
        size_t start = MIN(strlen(package) + 1, strlen(path));
        module = *package ? load_with_packages(walk, importer->folder, path, start, false) : NULL;
    }
    if (!module)
        note_barrier(walk, "imports %s, which was not found", dotted);
    return module ? module : walk->unknown;
}

ScanValue *module_import(ScanWalk *walk, const PythonNode *node)
{
    if (*node->text == '.')
        return import_relative(walk, node->text);
    const char *path = path_of_name(walk, node->text), *top = walk_text(walk, path, strcspn(path, "/"));
    bool is_library = library_has_package(walk, top), gives_top = node->a != NULL;
    ModuleSearch found = module_search(walk, path, is_library);
    walk->scan->any_file |= found.is_doubtful;
    if (!found.folder && found.is_doubtful && !is_library) {
        note_barrier(walk, "imports %s, which may come from more than one place", node->text);
        return walk->unknown;
    }
    ScanValue *own = found.folder ? load_with_packages(walk, found.folder, path, 0, gives_top) : NULL;
    if (own && !is_library)
        return own;
    // Python may have loaded the library before it got to a module that hides it.
    return value_either(walk, own, library_import(walk, gives_top ? top : node->text));
}

void module_reload(ScanWalk *walk, ScanValue *module)
{
    if (module->module->file && walk_may_change(walk, module->scope->owner))
        walk_file(walk, module->module, true);
}

ScanValue *module_attribute(ScanWalk *walk, ScanValue *module, const char *name)
{
    const ScanModule *self = module->module;
    ScanValue *value = scope_find(module->scope, name);
    if (!value)
        value = load(walk, self->folder, walk_join(walk, self->path, "/", name));
    if (!value && module->scope->imported_all)
        value = library_global(walk, name);
    if (!value)
        note_barrier(walk, "uses %s, which %s was not seen to define", name, self->file ? self->file : self->path);
    return value ? value : walk->unknown;
}

ScanValue *module_unbound_name(ScanWalk *walk, const char *name)
{
    const ScanModule *self = scope_globals(walk->frame.scope)->module;
    ScanValue *submodule = NULL;
    if (self && is_package(self) && !library_has_global(walk, name))
        submodule = load(walk, self->folder, walk_join(walk, self->path, "/", name));
    return submodule ? submodule : library_global(walk, name);
}

static void bind(ScanWalk *walk, const char *name, ScanValue *value, bool is_certain)
{
    Variable *variable = scope_variable(walk, walk->frame.scope, name, NULL);
    ScanValue *hidden = variable->value;
    if (!hidden && !is_certain && library_has_global(walk, name))
        hidden = library_global(walk, name);
    variable_set(walk, variable, is_certain ? value : value_either(walk, value, hidden));
}

// Once a module has been imported, by anyone, it is one of the names in its package.
static void bind_submodules(ScanWalk *walk, const ScanModule *package)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    GHashTableIter each;
    void *imported;
    for (g_hash_table_iter_init(&each, walk->modules); g_hash_table_iter_next(&each, NULL, &imported);)
        g_ptr_array_add(all, imported);
    add_imported(all);
    walk_spend(walk, all->len);
    const char *prefix = walk_join(walk, package->key, "/", "");
    FOR_EACH (const ScanModule, module, all) {
        const char *name = g_str_has_prefix(module->key, prefix) ? module->key + strlen(prefix) : NULL;
        if (name && *name != '_' && !strchr(name, '/'))
            bind(walk, name, module->value, false);
    }
}

void module_import_all(ScanWalk *walk, ScanValue *module)
{
    scope_globals(walk->frame.scope)->imported_all |= module->scope->imported_all;
    ScanValue *all = scope_find(module->scope, "__all__");
    if (all) {
        ScanValue *names = value_elements(walk, all);
        FOR_EACH_VALUE (name, names->items) {
            if (value_known(name))
                bind(walk, name->text, module_attribute(walk, module, name->text), names->exact);
            else
                note_lost_track(walk, "imports * from %s, whose __all__ is not known", module->text);
        }
        return;
    }
    if (is_package(module->module))
        bind_submodules(walk, module->module);
    g_autoptr(GList) names = g_hash_table_get_keys(module->scope->variables);
    for (const GList *link = names; link && walk_spend(walk, 1); link = link->next) {
        const char *name = link->data;
        ScanValue *value = scope_find(module->scope, name);
        if (value && *name != '_')
            bind(walk, name, value, true);
    }
}
