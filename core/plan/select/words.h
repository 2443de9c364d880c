// What the name of a folder or notebook says about its place in a pipeline: its number and its layer words.
#pragma once

#include <glib.h>
#include <stdbool.h>

// The stages of a pipeline, in running order.
typedef enum {
    STAGE_UNKNOWN,
    STAGE_SETUP,
    STAGE_DDL,
    STAGE_LANDING,
    STAGE_RAW,
    STAGE_INGEST,
    STAGE_BRONZE,
    STAGE_STAGING,
    STAGE_TRANSFORM,
    STAGE_SILVER,
    STAGE_CLEANSED,
    STAGE_ENRICHED,
    STAGE_CURATED,
    STAGE_GOLD,
    STAGE_MARTS,
    STAGE_REPORTS,
} PipelineStage;

// A notebook's top folder or, if it has none, its name.
char *path_top(const char *path);
// The stage of that top folder or name.
PipelineStage path_stage(const char *path);
// Whether any part of the path is numbered.
bool path_has_number(const char *path);
// Shortens "a/b" to "a", and "/a" to "". False, with no change, if the path has no slash.
bool path_cut_last_part(char *path);

// Each of the rest takes one part of a path.

// "02" for "02_load", "1.2" for "1.2 load", "3" for "step3_load"; NULL if the name does not start with a number.
char *name_number(const char *name);
bool name_is_numbered(const char *name);
// "bronze" for "01_bronze". It points into `name`.
const char *name_without_number(const char *name);
PipelineStage name_stage(const char *name);
// As "generate_report" does. It may make the first input of a pipeline, or its last output.
bool name_generates_results(const char *name);
bool stage_is_setup(PipelineStage stage);
// Bronze, silver or gold. Unlike a word such as "report", these are hardly ever meant as anything but a layer.
bool stage_is_medallion(PipelineStage stage);
// Whether "02_BronzeLoad" holds "bronze", "bronze_load" or "02".
bool name_holds(const char *name, const char *phrase);
// Whether a folder holds something other than steps. Some words say so only at the `top` of a project.
bool name_is_helper_folder(const char *name, bool top);
// As "03_validate_orders" and "dq_results" do.
bool name_speaks_of_checking(const char *name);
