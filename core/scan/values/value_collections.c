// Lists and dicts as values. They only ever gain possibilities, so no branch has to undo a change to one.
#include "scan/values/value.h"

#define MOST_ADDED_ITEMS 500

ScanValue *value_collection(ScanWalk *walk, ValueKind kind, bool exact)
{
    ScanValue *collection = value_new(walk, kind, NULL);
    collection->exact = exact;
    collection->items = walk_array(walk);
    collection->keys = kind == VALUE_DICT ? walk_array(walk) : NULL;
    return collection;
}

void value_put(ScanValue *collection, ScanValue *key, ScanValue *item)
{
    g_ptr_array_add(collection->items, item);
    if (collection->keys)
        g_ptr_array_add(collection->keys, key);
}

void value_put_member(ScanValue *class, ScanValue *member)
{
    if (member)
        g_ptr_array_add(class->items, member);
}

ScanValue *value_some_words(ScanWalk *walk)
{
    ScanValue *list = value_collection(walk, VALUE_LIST, false);
    value_put(list, NULL, value_text(walk, ANY_WORD));
    return list;
}

static void extend(ScanWalk *walk, GPtrArray *array, GPtrArray *more)
{
    if (walk_spend(walk, more->len))
        g_ptr_array_extend(array, more, NULL, NULL);
}

void value_put_all(ScanWalk *walk, ScanValue *collection, ScanValue *source)
{
    collection->exact &= source->kind != VALUE_EITHER;
    FOR_EACH_OPTION (option, source) {
        bool followed = option->kind == VALUE_DICT || (option->kind == VALUE_LIST && !collection->keys);
        // An entry that replaces another stands beside it.
        collection->exact &= followed && option->exact && !(collection->keys && collection->keys->len);
        if (!followed) {
            value_lose(walk, option);
            if (!value_is_none(option))
                value_put(collection, walk->unknown, walk->unknown);
        } else if (!collection->keys) {
            extend(walk, collection->items, option->keys ? option->keys : option->items);
        } else if (walk_spend(walk, option->items->len)) {
            g_ptr_array_extend(collection->keys, option->keys, NULL, NULL);
            g_ptr_array_extend(collection->items, option->items, NULL, NULL);
        }
    }
}

static bool same(const ScanValue *a, const ScanValue *b)
{
    return a == b || (b && a->kind == b->kind && a->kind <= VALUE_PATH && streq(a->text, b->text));
}

static bool holds(ScanWalk *walk, const ScanValue *collection, const ScanValue *key, const ScanValue *item)
{
    walk->steps += collection->items->len;
    for (guint i = 0; i < collection->items->len; i++)
        if (same(collection->items->pdata[i], item) && (!collection->keys || same(collection->keys->pdata[i], key)))
            return true;
    return false;
}

void value_change(ScanWalk *walk, ScanValue *collection, ScanValue *key, ScanValue *item)
{
    if (!walk_may_change(walk, collection->owner))
        return;
    bool gains = item && !holds(walk, collection, key, item);
    if (collection->exact || (gains && !collection->forgotten))
        walk->oldest_changed = MIN(walk->oldest_changed, collection->born);
    collection->exact = false;
    if (!gains)
        return;
    if (collection->born < walk->settled || collection->forgotten || collection->items->len >= MOST_ADDED_ITEMS) {
        value_lose(walk, collection);
        value_lose(walk, key);
        value_lose(walk, item);
        return;
    }
    ScanValue *copy = value_collection(walk, collection->kind, false);
    value_put_all(walk, copy, collection);
    value_put(copy, key, item);
    collection->items = copy->items;
    collection->keys = copy->keys;
}

void value_extend(ScanWalk *walk, ScanValue *collection, ScanValue *more)
{
    ScanValue *added = value_collection(walk, collection->kind, true);
    value_put_all(walk, added, more);
    value_change(walk, collection, NULL, NULL);
    for (guint i = 0; i < added->items->len && walk_spend(walk, 1); i++)
        value_change(walk, collection, added->keys ? added->keys->pdata[i] : NULL, added->items->pdata[i]);
}

ScanValue *value_elements(ScanWalk *walk, ScanValue *value)
{
    if (value->kind == VALUE_LIST)
        return value;
    ScanValue *list = value_collection(walk, VALUE_LIST, true);
    value_put_all(walk, list, value);
    return list;
}

ScanValue *value_any_item(ScanWalk *walk, ScanValue *collection)
{
    ScanValue *any = NULL;
    FOR_EACH_VALUE (item, collection->items)
        any = walk_spend(walk, 1) ? value_either(walk, any, item) : walk->unknown;
    return any;
}

ScanValue *value_look_up(ScanWalk *walk, ScanValue *dict, ScanValue *key, bool *sure)
{
    ScanValue *found = NULL;
    *sure = false;
    for (guint i = 0; i < dict->keys->len && walk_spend(walk, 1); i++) {
        Truth match = value_equals(dict->keys->pdata[i], key);
        if (match & TRUTH_YES)
            found = value_either(walk, found, dict->items->pdata[i]);
        *sure |= match == TRUTH_YES && dict->exact;
    }
    return found;
}
