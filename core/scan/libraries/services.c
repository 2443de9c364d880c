// Clients of systems that hold neither tables nor files. All the notebooks that use one system keep their order, as if
// they wrote one path, but the others need not wait for them.
#include "scan/libraries/library.h"

static ScanValue *use_service(ScanWalk *walk, const PythonCall *call)
{
    const char *package = walk_text(walk, call->name, strcspn(call->name, "."));
    note_path(walk, value_text(walk, walk_join(walk, "service", "://", package)), USE_WRITE, NULL);
    return library_keep(walk, call);
}

static ScanValue *upload_file(ScanWalk *walk, const PythonCall *call)
{
    note_path(walk, call_first(walk, call), USE_READ, NULL);
    return use_service(walk, call);
}

// A model may be logged with files of the project: its code, its artifacts or its requirements.
static ScanValue *log_model(ScanWalk *walk, const PythonCall *call)
{
    walk->scan->any_file = true;
    return use_service(walk, call);
}

// A model imports the modules that it was made with.
static ScanValue *load_model(ScanWalk *walk, const PythonCall *call)
{
    walk->scan->any_file = true;
    FOR_EACH_OPTION (uri, python_format(walk, call_first(walk, call), ""))
        if (!g_str_has_prefix(uri->text, "models:/") && !g_str_has_prefix(uri->text, "runs:/"))
            note_path(walk, uri, USE_READ, NULL);
    return use_service(walk, call);
}

#define MLFLOW_FLAVOURS "mlflow.sklearn mlflow.spark mlflow.xgboost mlflow.lightgbm"

const LibraryRow service_calls[] = {
    {"elasticsearch opensearchpy", "*", use_service},
    {"mlflow",
     "active_run autolog create_experiment end_run get_experiment get_experiment_by_name get_run last_active_run "
     "log_dict log_figure log_metric log_metrics log_param log_params log_table log_text register_model search_runs "
     "set_experiment set_registry_uri set_tag set_tags start_run",
     use_service},
    {"mlflow", "log_artifact log_artifacts", upload_file, "local_path local_dir"},
    {"mlflow mlflow.client mlflow.tracking", "MlflowClient", .result = "mlflow.MlflowClient()"},
    {NULL, "mlflow.MlflowClient()", .flags = KNOWN_OBJECT},
    {"mlflow.MlflowClient()",
     "create_model_version create_registered_model delete_registered_model_alias get_experiment_by_name "
     "get_latest_versions get_model_version get_model_version_by_alias get_registered_model get_run "
     "search_model_versions search_runs set_model_version_tag set_registered_model_alias set_registered_model_tag "
     "transition_model_version_stage update_model_version update_registered_model",
     use_service},
    {"mlflow.models mlflow.models.signature", "infer_signature"},
    {MLFLOW_FLAVOURS, "autolog", use_service},
    {MLFLOW_FLAVOURS, "log_model", log_model},
    {MLFLOW_FLAVOURS, "load_model", load_model, "model_uri"},
    {0},
};
