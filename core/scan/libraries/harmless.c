// The functions of Python and its packages that touch no data, and the exceptions in packages that are harmless.
#include "scan/libraries/library.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

// The variable may be bound on only some of the ways here, so the default always counts.
static ScanValue *get_global(ScanWalk *walk, const PythonCall *call)
{
    const char *name = value_known(call_first(walk, call));
    if (!name)
        return library_refuse(walk, call);
    ScanValue *value = scope_find(scope_globals(walk->frame.scope), name),
              *fallback = call_argument(walk, call, 1, NULL);
    if (!value && g_hash_table_contains(walk->scanner->library, name))
        value = library_value(walk, name, NULL);
    return value_either(walk, value, fallback ? fallback : walk->none);
}

// The default may come back as an unknown value.
static ScanValue *keep_default(ScanWalk *walk, const PythonCall *call)
{
    value_lose(walk, call_argument(walk, call, 1, "default"));
    return NULL;
}

static ScanValue *configure_logging(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *file = call_argument(walk, call, -1, "filename");
    if (file)
        note_path(walk, file, USE_WRITE, NULL);
    return NULL;
}

static ScanValue *add_module_folder(ScanWalk *walk, const PythonCall *call)
{
    int position = g_str_has_suffix(call->name, "insert") ? 1 : 0;
    note_module_folder(walk, call_argument(walk, call, position, "sitedir"));
    return library_keep(walk, call);
}

// It imports the modules of the objects that it makes.
static ScanValue *unpickle(ScanWalk *walk, G_GNUC_UNUSED const PythonCall *call)
{
    walk->scan->any_file = true;
    return NULL;
}

static ScanValue *give_back(ScanWalk *walk, const PythonCall *call)
{
    return call_first(walk, call);
}

// The class that has it as a member knows what to do with it.
static ScanValue *wrap_method(ScanWalk *walk, const PythonCall *call)
{
    if (call->positional->items->len != 1 || call->keywords->items->len > 0)
        return library_keep(walk, call);
    return library_value(walk, walk_join(walk, call->name, "", "()"), call_first(walk, call));
}

static ScanValue *keep_with_subject(ScanWalk *walk, const PythonCall *call)
{
    value_lose(walk, call->subject);
    return library_keep(walk, call);
}

const LibraryRow harmless_calls[] = {
    {"str open() .stat", "*"},
    {NULL, "print display displayHTML repr ascii type isinstance issubclass hasattr callable id bytes bytearray chr "
           "format object slice divmod complex bin hex oct dir help exit quit Exception BaseException StopIteration "
           "KeyboardInterrupt SystemExit NotImplemented Ellipsis __name__ __file__ __doc__"},
    {NULL, "len float bool round ord hash any all", library_number, .flags = KNOWN_PURE},
    {NULL, "abs pow"},
    {NULL, "min max sum next iter map filter super setattr", library_keep},
    {NULL, "staticmethod classmethod property", wrap_method, .flags = KNOWN_HOLDS},
    {NULL, "staticmethod() classmethod() property()", keep_with_subject, .flags = KNOWN_PURE},
    {"property()", "getter setter deleter", keep_with_subject},
    {"functools", "wraps", .result = "functools.wraps()", .flags = KNOWN_HOLDS},
    {NULL, "functools.wraps() abc.abstractmethod importlib.reload", give_back, .flags = KNOWN_HOLDS},
    {"nest_asyncio", "apply"},
    {"importlib", "invalidate_caches"},
    {NULL, "udf", library_keep},
    {"typing", "cast", library_keep},
    {"any()", "get pop", keep_default, .flags = KNOWN_PURE},
    {"dict", "fromkeys", library_keep},
    {"random", "shuffle choice choices sample", library_keep},
    {"threading", "Thread Lock RLock Event", library_keep},
    {"any()",
     "append extend insert add update setdefault put appendleft submit map apply applymap transform "
     "applyInPandas mapInPandas foreach foreachPartition",
     library_keep},
    {"os", "getenv getpid cpu_count urandom linesep name"},
    {"sys", "exit exc_info version platform executable maxsize getsizeof"},
    {"sys.path", "append insert extend", add_module_folder},
    {"site any()", "addsitedir", add_module_folder},
    {"io", "StringIO BytesIO TextIOWrapper", .result = "open()"},
    {"csv", "reader writer DictReader DictWriter Sniffer field_size_limit QUOTE_ALL QUOTE_MINIMAL QUOTE_NONE "
            "QUOTE_NONNUMERIC"},
    {"json yaml", "load loads dump dumps"},
    {"pickle", "dump dumps"},
    {"pickle", "load loads", unpickle},
    {"pandas", "Series Index Categorical Timedelta DateOffset NA NaT concat merge melt pivot_table crosstab cut qcut "
               "isna isnull notna notnull to_datetime to_numeric to_timedelta date_range get_dummies json_normalize "
               "set_option Grouper"},
    {"xgboost", "XGBClassifier XGBRegressor XGBRanker plot_importance"},
    {"pyspark.sql", "Row Column Observation"},
    {"IPython.display", "display HTML Markdown"},
    {"logging", "basicConfig", configure_logging},
    {"logging", "handlers config", library_refuse, .flags = KNOWN_PROPERTY},

    {NULL, "globals", .result = "globals()"},
    {NULL, "locals", .result = "locals()"},
    {NULL, "globals() locals()", library_refuse, .flags = KNOWN_OBJECT},
    {"globals()", "get", get_global},
    {NULL, "exec eval getattr compile __import__ get_ipython input breakpoint _sqldf", library_refuse},
    {"numpy", "lib ctypeslib f2py", library_refuse, .flags = KNOWN_PROPERTY},
    {"plotly", "offline", library_refuse, .flags = KNOWN_PROPERTY},
    {"pyspark.ml", "torch deepspeed", library_refuse, .flags = KNOWN_PROPERTY},
    {"pyspark.ml.feature", "SQLTransformer", library_refuse},
    {"contextlib", "chdir", library_refuse},
    {"pydantic", "BaseSettings", library_refuse},
    {"dbutils.library", "install", library_refuse},
    {"operator", "attrgetter methodcaller", library_refuse},
    {"any()",
     "__dict__ __globals__ __builtins__ __subclasses__ __getattribute__ __closure__ _jvm _jsc "
     "_jsparkSession _sc",
     library_refuse, .flags = KNOWN_PROPERTY},
    {0},
};
