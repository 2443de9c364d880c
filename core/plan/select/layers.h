// A project's layers: finding one by name, and putting them in order by their numbers and words.
#pragma once

#include "plan/select/names.h"
#include "plan/select/words.h"

// A folder, a notebook at the top of the project, or the notebooks there that hold a word.
typedef struct {
    char *name;
    char *number; // or NULL
    PipelineStage stage;
    guint depth;        // of its folder: 0 if it is not one
    GPtrArray *names;   // char *: its notebooks, borrowed, in natural order
    bool order_unknown; // nothing tells where it goes
} Layer;

void layer_free(Layer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layer, layer_free)

// One Layer for each top folder and each notebook beside them. `names` are in natural order.
GPtrArray *layers_of(const GPtrArray *names);
// The layer that a user means by "bronze". The error lists the real ones.
Layer *layer_find(const ProjectNames *project, const char *typed, GError **error);
// The names (borrowed) that a notebook, folder or glob stands for or, failing that, a layer.
GPtrArray *layer_or_matches(const ProjectNames *project, const char *pattern);
// The error for a pattern that matches nothing; `origin` is where it was written.
void layers_explain_no_match(const ProjectNames *project, const char *origin, const char *pattern, GError **error);
// "The layers are: ...", for messages.
char *layers_describe(const ProjectNames *project);
// Sorts by number, else by stage. Those whose order is unknown only change places with each other.
void layers_sort(GPtrArray *layers);
// Whether only the alphabet decides which of two layers comes first.
bool layers_tie(const Layer *a, const Layer *b);
// Corrects natural order where it put gold before silver, as in sales/gold and sales/silver, or etl/curated and
// etl/raw.
void names_sort_stages(GPtrArray *names);
