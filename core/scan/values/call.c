#include "scan/values/call.h"

static ScanValue *positional_argument(ScanWalk *walk, const PythonCall *call, int position)
{
    if (position < 0)
        return NULL;
    if (!call->positional->exact)
        return value_either(walk, value_any_item(walk, call->positional), walk->unknown);
    return (guint)position < call->positional->items->len ? call->positional->items->pdata[position] : NULL;
}

ScanValue *call_argument(ScanWalk *walk, const PythonCall *call, int position, const char *keywords)
{
    ScanValue *found = positional_argument(walk, call, position);
    for (guint i = 0; keywords && i < call->keywords->items->len && walk_spend(walk, 1); i++) {
        const char *keyword = value_known(call->keywords->keys->pdata[i]);
        if (!keyword || text_in(keyword, keywords))
            found = value_either(walk, found, call->keywords->items->pdata[i]);
    }
    return found;
}

void call_lend(ScanWalk *walk, const PythonCall *call, bool blindly)
{
    const ScanValue *both[] = {call->positional, call->keywords};
    for (gsize i = 0; i < G_N_ELEMENTS(both); i++)
        FOR_EACH_VALUE (argument, both[i]->items)
            FOR_EACH_OPTION (option, argument)
                (blindly && option->kind == VALUE_NAMED ? value_lose : value_lend)(walk, option);
}
