// The one rule for reusing a success, for --changed and for a resume. It does no I/O and reads no clock.
//
// A step's success stands only if all of this is true:
//  - It is the step's latest attempt, and it had the same parameters.
//  - The same things went into it: its settings, its source, and what it includes, imports or launches.
//  - Nothing that it needs has run since, or is about to.
// What can't be seen counts as changed for --changed, and as unchanged for a resume.
// In a backfill, a value whose steps have all succeeded is final.
#pragma once

#include "history/index.h"

typedef enum {
    REUSE_STANDS,
    REUSE_PREDATES_INVOCATION, // its latest attempt, if any, is older than the invocation that is being resumed
    REUSE_NO_SUCCESS,          // it has no attempt, or its latest did not succeed
    REUSE_OTHER_PARAMETERS,
    REUSE_OVERTAKEN, // by the workspace's clock, it or a need was started after the success had ended
    REUSE_SETTINGS_CHANGED,
    REUSE_SOURCE_CHANGED,
    REUSE_LAUNCHED_CHANGED,
    REUSE_SAVED_MEANWHILE, // a notebook was saved while it may have been running, so we can't tell what ran
    REUSE_FILES_CHANGED,
    REUSE_CODE_UNSEEN,
    REUSE_EARLIER_VALUE, // in a backfill, it is about to run for a value before this one
    REUSE_VALUES_GONE,   // it is among those that must run
    REUSE_NEED_HAS_RUN,
    REUSE_NEED_WILL_RUN,
} ReuseReason;

typedef struct {
    ReuseReason reason;
    const Step *need; // the one that is meant by the last two reasons
    bool is_excluded; // what stands is that its declared job rules it out
    bool is_own;      // what stands is the invocation's own attempt, whatever the step's latest is
} Judgement;

typedef struct {
    const Plan *plan;
    const Sources *sources;
    const Index *index; // it must have all of the invocation's own attempts
    // Where the steps are to run. If it has a plan already then it is being resumed: only its own successes and later
    // ones are reused, and what can't be seen counts as unchanged. An attempt of its own that is under way is
    // judged by its inputs and by what is about to run.
    const Invocation *invocation;
    bool keep_own_successes; // they stand, whatever has happened since
    GHashTable *must_run;    // a set of steps whose task values are needed and gone, or NULL
} ReuseQuestion;

// A Judgement for each selected step.
Judgement *reuse_judge(const ReuseQuestion *question);
