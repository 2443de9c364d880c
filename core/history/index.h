// What a new invocation needs to know of all the earlier ones: mostly, the latest attempt of each step. It is only a
// cache, which the journals can rebuild.
#pragma once

#include "history/invocation.h"

typedef struct Index Index;

Index *index_new(void);
// NULL if the file is missing, damaged or of another version.
Index *index_load(const char *path);
bool index_save(const Index *index, const char *path, GError **error);
void index_free(Index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Index, index_free)

// Invocations may be added in any order, and again as they go on. One is `live` while a command is running it.
void index_add(Index *index, const Invocation *invocation, bool live);

// The highest sequence number and the highest id (or NULL) on record.
Sequence index_last_sequence(const Index *index);
const char *index_last_id(const Index *index);
// The id of the invocation that was last given a plan, or NULL.
const char *index_last_planned(const Index *index);
// The ids (char *) of the invocations that may have left something running, each once: on the host and in the
// environment of `beside`, or anywhere if that is NULL.
GPtrArray *index_open_invocations(const Index *index, const Invocation *beside);

// An attempt on record. Its texts last until the index changes.
typedef struct {
    const char *invocation, *token;
    Sequence submitted; // 0 if there is no such attempt
    Success run;        // its outcome, whatever that is, and its run
    Inputs inputs;
} PastAttempt;
void past_attempt_clear(PastAttempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PastAttempt, past_attempt_clear)

// When a step was last at work, and in which submission.
typedef struct {
    Sequence until; // 0 if it never was, and NEVER if it is running now
    const char *token;
} Activity;

// In the rest, the step is looked up on the invocation's host and in its environment.

// The attempt that was submitted last, whatever its parameters. One that never started does not count.
PastAttempt index_latest_attempt(const Index *index, const Invocation *invocation, const Step *step);
Activity index_last_activity(const Index *index, const Invocation *invocation, const Step *step);
// When it was last started, by the workspace's clock; 0 on the local engine.
Millis index_last_start(const Index *index, const Invocation *invocation, const Step *step);
// The id of another invocation that may still be running the step with the same parameters, or NULL.
const char *index_left_running_by(const Index *index, const Invocation *invocation, const Step *step);
// The median duration of its latest successes, or 0.
Millis index_expected_duration(const Index *index, const Invocation *invocation, const Step *step);
