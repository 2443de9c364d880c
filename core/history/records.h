// The lines of a journal in format 2: each says one thing that happened to an invocation.
// docs/reference/formats.md lists them.
#pragma once

#include "history/invocation.h"

#define JOURNAL_VERSION 2

// A line that starts with this holds only texts for the reports, and can be passed over unread.
#define OUTPUT_RECORD_START "{\"output\":"
// One that starts with this says that the lines before it came from the workspace, and that more may have happened.
#define FETCHED_RECORD_START "{\"fetched\":"

cJSON *record_of_begin(const Invocation *invocation);
cJSON *record_of_plan(const Invocation *invocation);
cJSON *record_of_deploy(const Invocation *invocation);
cJSON *record_of_submission(const Submission *submission);
// The submission's run, and the outcome of some of its attempts (Attempt).
cJSON *record_of_news(const Invocation *invocation, const Submission *submission, const GPtrArray *attempts);
// NULL if the attempt has left no texts.
cJSON *record_of_output(const Attempt *attempt);
cJSON *record_of_end(const Invocation *invocation);
cJSON *record_of_fetch(Millis recorded_at);

// Makes the same thing happen to an invocation that is being read. False if the record makes no sense there.
bool record_apply(const cJSON *record, Invocation *invocation);
// The same for a line in format 1.
bool record_1_apply(const cJSON *record, Invocation *invocation);

// What the two formats have in common.
bool record_read_begin(const cJSON *begin, Invocation *invocation);
bool record_read_end(const cJSON *end, Invocation *invocation);
bool record_read_needs(const cJSON *entry, const Plan *plan, Step *step);
void record_read_left_out(const cJSON *list, Plan *plan);
void record_read_output(const cJSON *json, Output *output);
// The latest attempt of the step with that number, or NULL.
Attempt *record_find_attempt(const Invocation *invocation, const cJSON *number);
// A sequence number or a time, kept low enough for sums not to overflow.
gint64 record_read_moment(const cJSON *json, const char *key);
