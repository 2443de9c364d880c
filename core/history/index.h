// What a new invocation needs to know of all the earlier ones. It is only a cache: the journals can rebuild it.
#pragma once

#include "history/invocation.h"

typedef struct Index Index;

Index *index_new(void);
// NULL if the file is missing, damaged or of another version.
Index *index_load(const char *path);
bool index_save(const Index *index, const char *path, GError **error);
void index_free(Index *index);

// Adding an invocation again, as it goes on, is fine.
void index_add(Index *index, const Invocation *invocation, bool live);

// The latest moment on record.
Millis index_moment(const Index *index);
// The id of the invocation that was last given a plan, or NULL.
const char *index_latest(const Index *index);
// The id of the one that --resume continues, or NULL; *open says whether some of it may be running.
const char *index_latest_of(const Index *index, const char *selection, bool *open);
// A notebook's latest attempt, as task_write_attempt() gives it plus its `parameters` digest and `invocation`; or NULL.
const cJSON *index_attempt(const Index *index, const char *place, const char *path);
// The median of its latest successes, or 0.
Millis index_usual(const Index *index, const char *place, const char *path);
