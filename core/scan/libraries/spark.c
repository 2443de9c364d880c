// What Spark, Delta Lake and dbutils do. The subject of a reader or writer is the path that its options gave it.
#include "scan/libraries/library.h"
#include "scan/sql/statements.h"
#include "scan/values/variables.h"

#define READER "spark.read"
#define LISTING "sql(SHOW)" // what exists may be looked at, but nothing may depend on it
#define WRITER "df.write"
#define FORMAT_METHODS "csv json parquet orc text xml avro"
#define TABLE_KEYWORDS "name tableName table tableOrViewName"

static ScanValue *run_sql(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *query = call_first(walk, call);
    bool lists = sql_scan(walk, query ? query : walk->unknown, 0, call_argument(walk, call, 1, "args"));
    return lists ? library_value(walk, LISTING, NULL) : NULL;
}

static ScanValue *use_table(ScanWalk *walk, const PythonCall *call)
{
    g_autoptr(GPtrArray) behind = g_ptr_array_new_with_free_func(access_free);
    ScanValue *path = value_either(walk, call->subject, call_argument(walk, call, -1, "path"));
    if (path && call->known->use & USE_WRITE)
        note_path(walk, path, USE_WRITE, behind);
    note_table(walk, call_first(walk, call), call->known->use, behind);
    return NULL;
}

static void use_option(ScanWalk *walk, const PythonCall *call, ScanValue *key, ScanValue *value, ScanValue **path)
{
    g_autofree char *name = value_known(key) ? g_ascii_strdown(key->text, -1) : NULL;
    if (!name)
        note_barrier(walk, "sets an option whose name is not known before it runs");
    else if (streq(name, "cloudfiles.cleansource"))
        note_barrier(walk, "removes what it reads, through the option %s", key->text);
    else if (streq(name, "format"))
        note_format(walk, value);
    else if (text_in(name, WRITTEN_OPTIONS))
        note_path(walk, value, USE_WRITE, NULL);
    else if (text_in(name, "path location"))
        note_path(walk, *path = value, call->known->use, NULL);
}

// Options change the reader or writer in place, so their paths count at once. Gives the path that it has now.
static ScanValue *use_options(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *path = call->subject;
    for (guint i = 0; i < call->keywords->items->len; i++)
        use_option(walk, call, call->keywords->keys->pdata[i], call->keywords->items->pdata[i], &path);
    return path;
}

static ScanValue *set_options(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *path = use_options(walk, call), *key = call_first(walk, call);
    FOR_EACH_OPTION (option, key)
        use_option(walk, call, option, call_argument(walk, call, 1, "value"), &path);
    return library_value(walk, call->known->result, path);
}

static ScanValue *set_format(ScanWalk *walk, const PythonCall *call)
{
    note_format(walk, call_first(walk, call));
    return NULL;
}

static ScanValue *use_files(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *path = value_either(walk, use_options(walk, call), call_first(walk, call));
    note_path(walk, path, call->known->use, NULL);
    if (g_str_has_suffix(call->name, "read.parquet")) // alone takes several
        note_path(walk, value_elements(walk, call->positional), USE_READ, NULL);
    return NULL;
}

static ScanValue *save_table(ScanWalk *walk, const PythonCall *call)
{
    use_options(walk, call);
    return use_table(walk, call);
}

// A stream that goes to a function needs no path.
static ScanValue *send_to_function(ScanWalk *walk, const PythonCall *call)
{
    return library_value(walk, WRITER, call->subject ? call->subject : walk->none);
}

// Delta's functions take the session first.
static ScanValue *open_delta_table(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *name = call_argument(walk, call, 1, call->known->keywords);
    if (g_str_has_suffix(call->name, "forName"))
        note_table(walk, name, call->known->use, NULL);
    else
        note_path(walk, name, call->known->use, NULL);
    return NULL;
}

static ScanValue *execute_merge(ScanWalk *walk, G_GNUC_UNUSED const PythonCall *call)
{
    walk->scan->merges = true;
    return NULL;
}

static ScanValue *create_view(ScanWalk *walk, const PythonCall *call)
{
    note_temporary_view(walk, call_first(walk, call), call->known->use == USE_WRITE);
    return NULL;
}

static ScanValue *use_global_view(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *name = python_format(walk, call_first(walk, call), "");
    note_table(walk, value_concatenate(walk, value_text(walk, "global_temp."), name), call->known->use, NULL);
    return NULL;
}

static ScanValue *use_schema(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *name = python_format(walk, call_first(walk, call), "");
    note_current_schema(walk, name, g_str_has_suffix(call->name, "Catalog"));
    return NULL;
}

// Like tableExists("orders", "sales"), whose second argument is the schema.
static ScanValue *ask_about_table(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *name = python_format(walk, call_first(walk, call), "");
    if (call_argument(walk, call, 1, "dbName"))
        name = value_concatenate(walk, value_text(walk, ANY_TEXT "."), name);
    note_table(walk, name, USE_READ, NULL);
    return NULL;
}

static ScanValue *ask_about_schema(ScanWalk *walk, const PythonCall *call)
{
    note_schema_use(walk, python_format(walk, call_first(walk, call), ""), false);
    return NULL;
}

static ScanValue *define_pipeline(ScanWalk *walk, const PythonCall *call)
{
    note_pipeline_definition(walk);
    return library_refuse(walk, call);
}

static ScanValue *set_setting(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *value = python_format(walk, call_argument(walk, call, 1, "value"), "");
    sql_set(walk, value_spelling(python_format(walk, call_first(walk, call), "")), value);
    return NULL;
}

static ScanValue *get_setting(ScanWalk *walk, const PythonCall *call)
{
    const char *key = value_known(call_first(walk, call));
    return key ? session_get(walk, "setting", key) : NULL;
}

static ScanValue *column_names(ScanWalk *walk, G_GNUC_UNUSED const PythonCall *call)
{
    return value_some_words(walk);
}

static ScanValue *define_widget(ScanWalk *walk, const PythonCall *call)
{
    note_widget(walk, call_first(walk, call), call_argument(walk, call, 1, "defaultValue"));
    return NULL;
}

static ScanValue *get_widget(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *result = NULL, *fallback = call_argument(walk, call, 1, "defaultValue");
    FOR_EACH_OPTION (name, python_format(walk, call_first(walk, call), "")) {
        ScanValue *value = value_known(name) ? read_widget(walk, name->text) : walk->unknown;
        walk->scan->any_widget |= !value_known(name);
        result = value_either(walk, result,
                              value                                 ? value
                              : fallback && !walk->scan->any_widget ? fallback
                                                                    : walk->unknown);
    }
    return result;
}

static ScanValue *launch(ScanWalk *walk, const PythonCall *call)
{
    ScanValue *arguments = call_argument(walk, call, 2, "arguments");
    note_launch(walk, call_first(walk, call), arguments && value_truth(arguments) != TRUTH_NO);
    return NULL;
}

// The default may come back as an unknown value.
static ScanValue *get_task_value(ScanWalk *walk, const PythonCall *call)
{
    note_task_value_read(walk, call_first(walk, call), call_argument(walk, call, 1, "key"));
    value_lose(walk, call_argument(walk, call, 2, "default"));
    return NULL;
}

static ScanValue *set_task_value(ScanWalk *walk, const PythonCall *call)
{
    note_task_value_set(walk, call_first(walk, call));
    return NULL;
}

const LibraryRow spark_calls[] = {
    {NULL,
     "spark dbutils sc spark.catalog spark.conf spark.builder dbutils.fs dbutils.notebook dbutils.widgets "
     "DeltaTable() SparkSession()",
     library_refuse, .flags = KNOWN_OBJECT},
    {NULL, "sqlContext", .result = "spark", .flags = KNOWN_PROPERTY},
    {"any()", "sparkSession sql_ctx", .result = "spark", .flags = KNOWN_PROPERTY},
    {"pyspark.sql pyspark.sql.session", "SparkSession", .result = "SparkSession()", .flags = KNOWN_PROPERTY},
    {NULL, "SparkSession", .result = "SparkSession()", .flags = KNOWN_PROPERTY},
    {NULL, "SQLContext HiveContext DataFrameReader DataFrameWriter DataFrameWriterV2 Catalog DeltaTableBuilder",
     library_refuse},
    {"databricks.connect", "DatabricksSession", .result = "SparkSession()", .flags = KNOWN_PROPERTY},
    {"any()", "_jdf", .result = "df._jdf", .flags = KNOWN_PROPERTY},
    {"df._jdf", "sparkSession", .result = "spark"},
    {"spark._jsparkSession", "catalog", .result = "spark.catalog"},
    {"SparkSession()", "builder", .result = "spark.builder", .flags = KNOWN_PROPERTY},
    {"SparkSession() spark", "getActiveSession active", .result = "spark"},
    {"spark.builder", "appName master config enableHiveSupport", .result = "spark.builder"},
    {"spark.builder", "getOrCreate", .result = "spark"},
    {"pyspark.dbutils", "DBUtils", .result = "dbutils"},
    {"databricks.sdk.runtime", "spark", .result = "spark", .flags = KNOWN_PROPERTY},
    {"databricks.sdk.runtime", "dbutils", .result = "dbutils", .flags = KNOWN_PROPERTY},
    {"spark", "sparkContext", .result = "sc", .flags = KNOWN_PROPERTY},
    {"spark", "createDataFrame range version stop"},
    {"sc", "parallelize broadcast emptyRDD setLogLevel setJobDescription defaultParallelism applicationId appName"},
    {"spark.udf spark.streams dbutils.secrets dbutils.library", "*"},
    {"dbutils.notebook.entry_point", "getDbutils", .result = "getDbutils()"},
    {"getDbutils()", "notebook", .result = "dbutils.notebook"},
    {"spark.conf", "set unset", set_setting, "key"},
    {"spark.conf", "get", get_setting, "key"},

    {"spark any()", "sql", run_sql, "sqlQuery"},
    {NULL, "sql", run_sql, "sqlQuery"},
    {NULL, LISTING, .flags = KNOWN_OBJECT},
    {LISTING, "show display"},
    {"any()", "count", library_number, .flags = KNOWN_PURE},
    {"any()", "columns", column_names, .flags = KNOWN_PROPERTY},
    {"any()", "createOrReplaceTempView createTempView registerTempTable", create_view, "name", USE_WRITE},
    {"spark.catalog", "dropTempView", create_view, "viewName", USE_REMOVE},
    {"any()", "createOrReplaceGlobalTempView createGlobalTempView", use_global_view, "name", USE_WRITE},
    {"spark.catalog", "dropGlobalTempView", use_global_view, "viewName", USE_REMOVE},
    {"spark.catalog", "setCurrentCatalog setCurrentDatabase", use_schema, "catalogName dbName"},
    {"spark.catalog", "tableExists getTable listColumns refreshTable cacheTable uncacheTable isCached", ask_about_table,
     TABLE_KEYWORDS},
    {"spark.catalog", "databaseExists", ask_about_schema, "dbName"},
    {"spark.catalog", "clearCache currentCatalog currentDatabase"},

    {NULL, READER " " WRITER, .flags = KNOWN_OBJECT},
    {"spark", "readStream", .result = READER, .flags = KNOWN_PROPERTY},
    {READER, "schema", .result = READER},
    {READER, "format", set_format, "source", .result = READER},
    {READER, "option options", set_options, "key", USE_READ, .result = READER},
    {READER, "load " FORMAT_METHODS, use_files, "path paths", USE_READ},
    {READER " spark", "table", use_table, TABLE_KEYWORDS, USE_READ},
    {NULL, "table", use_table, TABLE_KEYWORDS, USE_READ},
    {"any()", "write writeStream", .result = WRITER, .flags = KNOWN_PROPERTY},
    {WRITER, "mode partitionBy bucketBy sortBy clusterBy outputMode trigger queryName partitionedBy", .result = WRITER},
    {WRITER, "format using", set_format, "source provider", .result = WRITER},
    {WRITER, "option options tableProperty", set_options, "key property", USE_WRITE, .result = WRITER},
    {WRITER, "foreachBatch foreach", send_to_function},
    {WRITER, "save start " FORMAT_METHODS, use_files, "path", USE_WRITE},
    {WRITER, "saveAsTable insertInto toTable table", save_table, TABLE_KEYWORDS, USE_WRITE},
    {"any()", "writeTo", use_table, TABLE_KEYWORDS, USE_WRITE, .result = WRITER},
    {WRITER, "append create replace createOrReplace overwrite overwritePartitions"},
    {"any()", "mergeInto to_table", use_table, TABLE_KEYWORDS, USE_WRITE},

    {"delta delta.tables", "DeltaTable", .result = "DeltaTable()", .flags = KNOWN_PROPERTY},
    {NULL, "DeltaTable", .result = "DeltaTable()", .flags = KNOWN_PROPERTY},
    {"delta", "configure_spark_with_delta_pip", .result = "spark.builder"},
    {"DeltaTable()", "forName forPath", open_delta_table, "tableOrViewName path", USE_READ | USE_WRITE | USE_OPEN},
    {"any()", "execute", execute_merge, .flags = KNOWN_PURE},
    {"DeltaTable()", "isDeltaTable", open_delta_table, "identifier", USE_READ},
    {"any()",
     "clone cloneAtVersion cloneAtTimestamp to_spark_io to_gbq pipe textFile wholeTextFiles binaryFiles pickleFile "
     "sequenceFile hadoopFile newAPIHadoopFile saveAsSequenceFile saveAsHadoopFile saveAsNewAPIHadoopFile",
     library_refuse},

    {"dlt pyspark.pipelines",
     "table view materialized_view temporary_view append_flow create_table create_streaming_table create_sink "
     "create_streaming_live_table create_target_table apply_changes apply_changes_from_snapshot create_auto_cdc_flow "
     "create_auto_cdc_from_snapshot_flow",
     define_pipeline},

    {"dbutils.widgets", "text dropdown combobox multiselect", define_widget, "name"},
    {"dbutils.widgets", "get getArgument getAll", get_widget, "name"},
    {NULL, "getArgument", get_widget, "name"},
    {"dbutils.notebook.entry_point", "getCurrentBindings", get_widget, "name"},
    {"dbutils.widgets", "remove removeAll help"},
    {"dbutils.notebook", "run", launch, "path"},
    {"dbutils.notebook", "exit getContext"},
    {"dbutils.data", "summarize"},
    {"dbutils.jobs.taskValues", "get", get_task_value, "taskKey"},
    {"dbutils.jobs.taskValues", "set", set_task_value, "key"},
    {0},
};
