// What the standard library, pandas and dbutils.fs do to files.
#include "scan/libraries/library.h"

#define PATH_KEYWORDS "path file filename name dir top fname pathname"
#define PANDAS_KEYWORDS "filepath_or_buffer path_or_buf path_or_buffer path io excel_writer buf fname file filename"

static ScanValue *join_arguments(ScanWalk *walk, const PythonCall *call)
{
    ValueKind kind = g_str_has_prefix(call->name, "os.") ? VALUE_TEXT : VALUE_PATH;
    ScanValue *path = call->subject ? call->subject : value_new(walk, kind, "");
    FOR_EACH_VALUE (part, call->positional->items)
        path = path_join(walk, kind, path, part);
    return call->positional->exact ? path : value_new(walk, kind, ANY_TEXT);
}

// The path that a function of os.path, or a method of Path, is about.
static ScanValue *path_of(ScanWalk *walk, const PythonCall *call)
{
    return call->subject ? call->subject : g_str_has_prefix(call->name, ".") ? NULL : call_first(walk, call);
}

static const char *parent_of(ScanWalk *walk, const char *path)
{
    const char *slash = strrchr(path, '/'), *last = slash ? slash + 1 : path;
    if (strpbrk(last, HOLES)) // the hole may hold slashes
        return walk_join(walk, walk_text(walk, path, (gsize)(last - path)), "", ANY_TEXT);
    if (!*path || text_in(last, ". .."))
        return ANY_TEXT;
    return walk_text(walk, path, slash ? MAX((gsize)(slash - path), 1) : 0);
}

static ScanValue *parent(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *result = NULL;
    FOR_EACH_OPTION (option, path_of(walk, call)) {
        const char *folder = parent_of(walk, value_spelling(option));
        result = value_either(walk, result, value_new(walk, call->subject ? VALUE_PATH : VALUE_TEXT, folder));
    }
    return result;
}

static ScanValue *parents(ScanWalk *walk, const PythonCall *call)
{
    const char *path = value_known(call->subject);
    if (!path || *path != '/' || strstr(path, "/."))
        return NULL;
    ScanValue *list = value_collection(walk, VALUE_LIST, true);
    while (!streq(path, "/") && walk_spend(walk, 1)) {
        path = parent_of(walk, path);
        value_put(list, NULL, value_new(walk, VALUE_PATH, path));
    }
    return list;
}

static ScanValue *working_folder(ScanWalk *walk, const PythonCall *call)
{
    return value_new(walk, streq(call->name, "os.getcwd") ? VALUE_TEXT : VALUE_PATH, note_working_folder(walk));
}

static ScanValue *last_part(ScanWalk *walk, const PythonCall *call)
{
    const char *path = value_known(path_of(walk, call));
    if (!path)
        return value_text(walk, ANY_WORD);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
    if (dot && dot > name && g_str_has_suffix(call->name, "stem"))
        name = walk_text(walk, name, (gsize)(dot - name));
    return value_text(walk, name);
}

// A relative path stays one, but with a folder in front, so that its parent is not taken for the root.
static ScanValue *tidy(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *path = path_join(walk, VALUE_PATH, value_text(walk, "."), path_of(walk, call));
    return call->subject ? path : python_format(walk, path, "");
}

static ScanValue *file_use(ScanWalk *walk, const PythonCall *call)
{
    note_path(walk, call_first(walk, call), call->known->use, NULL);
    return NULL;
}

static ScanValue *use_subject(ScanWalk *walk, const PythonCall *call)
{
    note_path(walk, call->subject, call->known->use, NULL);
    return NULL;
}

// NumPy adds the extension if it is missing.
static ScanValue *save_array(ScanWalk *walk, const PythonCall *call)
{
    const char *extension = streq(call->name, "numpy.save") ? ".npy" : ".npz";
    FOR_EACH_OPTION (path, call_first(walk, call))
        if (value_known(path) && !g_str_has_suffix(path->text, extension))
            note_path(walk, value_text(walk, walk_join(walk, path->text, "", extension)), USE_WRITE, NULL);
    return file_use(walk, call);
}

// Without a path, to_csv and its like return the text.
static ScanValue *use_if_given(ScanWalk *walk, const PythonCall *call)
{
    return call_first(walk, call) ? file_use(walk, call) : NULL;
}

static ScanValue *export_tree(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *file = call_argument(walk, call, 1, "out_file");
    if (file)
        note_path(walk, file, USE_WRITE, NULL);
    return NULL;
}

// The row's use is that of the source.
static ScanValue *transfer(ScanWalk *walk, const PythonCall *call)
{
    note_path(walk, path_of(walk, call), call->known->use, NULL);
    note_path(walk, call_argument(walk, call, call->subject ? 0 : 1, "dst dest to target"), USE_WRITE, NULL);
    return NULL;
}

// Strings and DataFrames have methods of these names too, but only a Path's take one plain argument.
static ScanValue *perhaps_move(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *target = call_argument(walk, call, 0, "target");
    bool one = call->positional->items->len + call->keywords->items->len == 1;
    return one && target && target->kind <= VALUE_PATH ? library_refuse(walk, call) : NULL;
}

static ScanValue *file_open(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *given = call_argument(walk, call, call->subject ? 0 : 1, "mode");
    const char *mode = given ? value_known(given) : "r";
    Use use = !mode || strchr(mode, '+') ? USE_READ | USE_WRITE : strpbrk(mode, "wax") ? USE_WRITE : USE_READ;
    note_path(walk, path_of(walk, call), use, NULL);
    return NULL;
}

static ScanValue *make_folder(ScanWalk *walk, const PythonCall *call)
{
    note_path(walk, path_of(walk, call), USE_MAKE_FOLDER, NULL);
    return NULL;
}

// Gives paths somewhere below the folder, in the form that the function has them.
static ScanValue *list_folder(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *folder = path_of(walk, call), *list = value_collection(walk, VALUE_LIST, false);
    const char *pattern = call->subject && call_first(walk, call) ? value_known(call_first(walk, call)) : "";
    note_path(walk, pattern && !strstr(pattern, "..") && !call_argument(walk, call, -1, "root_dir") ? folder : NULL,
              USE_READ, NULL);
    ScanValue *entry = folder ? folder : walk->unknown; // a pattern already stands for its matches
    if (!g_str_has_prefix(call->name, "glob."))
        entry = path_join(walk, call->subject ? VALUE_PATH : VALUE_TEXT, entry, value_text(walk, ANY_WORD));
    else if (value_known(entry))
        entry =
            value_text(walk, walk_join(walk, walk_text(walk, entry->text, strcspn(entry->text, "*?[")), "", ANY_TEXT));
    else
        entry = walk->unknown;
    value_put(list, NULL, call->known->result ? library_value(walk, call->known->result, entry) : entry);
    return list;
}

static ScanValue *list_names(ScanWalk *walk, const PythonCall *call)
{
    file_use(walk, call);
    return value_some_words(walk);
}

const LibraryRow file_calls[] = {
    {"os.path", "join", join_arguments, .flags = KNOWN_PURE},
    {"pathlib", "Path PurePath PosixPath PurePosixPath", join_arguments},
    {"Path()", "joinpath", join_arguments, .flags = KNOWN_PURE},
    {"os.path", "abspath normpath realpath", tidy, .flags = KNOWN_PURE},
    {"Path()", "resolve absolute", tidy, .flags = KNOWN_PURE},
    {"os.path", "dirname", parent, .flags = KNOWN_PURE},
    {"Path()", "parent", parent, .flags = KNOWN_PROPERTY},
    {"os.path", "basename", last_part, .flags = KNOWN_PURE},
    {"Path()", "name stem", last_part, .flags = KNOWN_PROPERTY},
    {"Path()", "as_posix", library_subject, .flags = KNOWN_PURE},
    {"os os.path", "sep", .flags = KNOWN_PROPERTY},
    {"os.path", "split splitext relpath isabs expanduser expandvars commonpath"},
    {"Path()", "suffix suffixes parts", .flags = KNOWN_PROPERTY},
    {"Path()", "parents", parents, .flags = KNOWN_PROPERTY},
    {"Path()", "relative_to is_absolute match expanduser with_name with_suffix"},
    {"pathlib.Path", "home"},
    {"os pathlib.Path", "getcwd cwd", working_folder, .flags = KNOWN_PURE},

    {NULL, "open", file_open, PATH_KEYWORDS, .result = "open()"},
    {"io gzip bz2 lzma builtins Path() any()", "open", file_open, PATH_KEYWORDS, .result = "open()"},
    {"os.path", "exists isfile isdir getsize getmtime getctime", file_use, PATH_KEYWORDS, USE_READ},
    {"os", "listdir", list_names, PATH_KEYWORDS, USE_READ},
    {"os", "stat walk scandir", file_use, PATH_KEYWORDS, USE_READ},
    {"os", "remove unlink rmdir", file_use, PATH_KEYWORDS, USE_REMOVE},
    {"shutil", "rmtree", file_use, PATH_KEYWORDS, USE_REMOVE},
    {"os", "makedirs mkdir", make_folder, PATH_KEYWORDS},
    {"os", "rename replace", transfer, "src", USE_READ | USE_REMOVE},
    {"shutil", "move", transfer, "src", USE_READ | USE_REMOVE},
    {"shutil", "copy copy2 copyfile copytree", transfer, "src", USE_READ},
    {"shutil", "copyfileobj"},
    {"os", "fsync"},
    {"glob", "glob iglob", list_folder, PATH_KEYWORDS},
    {"Path() any()", "glob rglob iterdir", list_folder, "pattern"},
    {"Path() any()", "read_text read_bytes is_file is_dir exists stat", use_subject, .use = USE_READ},
    {"Path() any()", "write_text write_bytes touch", use_subject, .use = USE_WRITE},
    {"Path() any()", "unlink rmdir", use_subject, .use = USE_REMOVE},
    {"Path() any()", "mkdir", make_folder},
    {"Path()", "rename replace", transfer, .use = USE_READ | USE_REMOVE},
    {"any()", "rename replace", perhaps_move, .flags = KNOWN_PURE},
    {"any()", "symlink_to hardlink_to chmod walk", library_refuse},
    {"logging", "FileHandler", file_use, PATH_KEYWORDS, USE_WRITE},
    {"requests requests.Session()", "get head", file_use, "url", USE_READ},
    {"requests", "Session", .result = "requests.Session()"},
    {NULL, "requests.Session()", .flags = KNOWN_OBJECT},
    {"requests.Session()", "mount close"},
    {"requests.Session()", "headers", .flags = KNOWN_PROPERTY},
    {"zipfile", "ZipFile", file_open, PATH_KEYWORDS, .result = "ZipFile()"},
    {NULL, "ZipFile()", .flags = KNOWN_OBJECT},
    {"ZipFile()", "namelist infolist getinfo read writestr close"},
    {"ZipFile()", "open", .result = "open()"},
    {"ZipFile()", "extractall", file_use, "path", USE_WRITE},
    {"ZipFile()", "write", file_use, "filename", USE_READ},

    {"pandas", "read_csv read_json read_parquet read_excel read_table read_feather read_orc read_fwf read_xml",
     file_use, PANDAS_KEYWORDS, USE_READ},
    {"pandas", "read_stata read_html ExcelFile", file_use, PANDAS_KEYWORDS, USE_READ},
    {"plotly.io", "read_json", file_use, "file", USE_READ},
    {"sklearn.tree", "export_graphviz", export_tree},
    {"any()", "to_sql", library_refuse},
    {"numpy", "save savez savez_compressed", save_array, "file", USE_WRITE},
    {"any()", "load load_model parse_file loadtxt genfromtxt fromfile fromregex imread", file_use, PANDAS_KEYWORDS,
     USE_READ},
    {"any()",
     "save save_model dump_model dump savetxt tofile memmap savefig imsave write_html write_image write_json "
     "saveAsTextFile saveAsPickleFile to_delta",
     file_use, PANDAS_KEYWORDS, USE_WRITE},
    {"any()",
     "to_csv to_json to_parquet to_excel to_pickle to_feather to_orc to_hdf to_html to_xml to_markdown "
     "to_string to_latex to_stata",
     use_if_given, PANDAS_KEYWORDS, USE_WRITE},

    {"dbutils.fs", "ls", list_folder, PATH_KEYWORDS, .result = "FileInfo()"},
    {NULL, "FileInfo()"},
    {"FileInfo()", "path", library_subject, .flags = KNOWN_PROPERTY},
    {"FileInfo()", "name", last_part, .flags = KNOWN_PROPERTY},
    {"FileInfo()", "size modificationTime", .flags = KNOWN_PROPERTY},
    {"FileInfo()", "isDir isFile"},
    {"dbutils.fs", "head", file_use, PATH_KEYWORDS, USE_READ},
    {"dbutils.fs", "put", file_use, PATH_KEYWORDS, USE_WRITE},
    {"dbutils.fs", "rm", file_use, PATH_KEYWORDS, USE_REMOVE},
    {"dbutils.fs", "mkdirs", make_folder, PATH_KEYWORDS},
    {"dbutils.fs", "cp", transfer, "from_ source", USE_READ},
    {"dbutils.fs", "mv", transfer, "from_ source", USE_READ | USE_REMOVE},
    {0},
};
