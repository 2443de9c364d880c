#include "api/task_run.h"

// No task lasts this long. Times are kept below it, so that sums can't overflow.
#define LONGEST_TIME (100000 * HOUR)

static Millis read_time(const cJSON *object, const char *key)
{
    return CLAMP(json_int(object, key), 0, LONGEST_TIME);
}

static TaskKind kind_of(const cJSON *task)
{
    if (json_get(task, "notebook_task"))
        return TASK_NOTEBOOK;
    return json_get(task, "for_each_task") ? TASK_LOOP : TASK_OTHER;
}

TaskRun task_run_of(const cJSON *task)
{
    return (TaskRun){
        .id = json_int(task, "run_id"),
        .kind = kind_of(task),
        .queued = read_time(task, "queue_duration"),
        .starting = read_time(task, "setup_duration"),
        .running = read_time(task, "execution_duration") + read_time(task, "cleanup_duration"),
    };
}

bool task_run_has_times(const TaskRun *task)
{
    return task->queued || task->starting || task->running;
}

void task_run_describe_times(const TaskRun *task, cJSON *object)
{
    if (!task_run_has_times(task))
        return;
    json_set_int(object, "queued_ms", task->queued);
    json_set_int(object, "starting_ms", task->starting);
    json_set_int(object, "running_ms", task->running);
}

cJSON *task_run_to_json(const TaskRun *task)
{
    if (!task->id)
        return NULL;
    cJSON *json = cJSON_CreateObject();
    json_set_int(json, "id", task->id);
    json_set_int(json, "kind", task->kind);
    task_run_describe_times(task, json);
    return json;
}

TaskRun task_run_from_json(const cJSON *json)
{
    return (TaskRun){
        .id = json_int(json, "id"),
        .kind = (TaskKind)CLAMP(json_int(json, "kind"), TASK_NOTEBOOK, TASK_OTHER),
        .queued = read_time(json, "queued_ms"),
        .starting = read_time(json, "starting_ms"),
        .running = read_time(json, "running_ms"),
    };
}
