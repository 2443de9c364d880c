// `warehouses`: SQL warehouses.
#include "services/service.h"

static const TableColumn columns[] = {
    {"WAREHOUSE", "id"}, {"NAME", "name"}, {"STATE", "state"}, {"SIZE", "cluster_size"}, {0}};

static const View listing = {KIND_WAREHOUSE, columns};

static const Command verbs[] = {
    {"list", "list SQL warehouses", NULL, {list_options}, .run = run_listing, .data = &listing},
    {0},
};

const Command warehouses_command = {"warehouses", "list SQL warehouses", .examples = "databricks-run warehouses list\n",
                                    .verbs = verbs};
