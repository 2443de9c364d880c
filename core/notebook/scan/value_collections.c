// Lists and dicts as values. They only ever gain possibilities, so no branch has to undo a change to one.
#include "notebook/scan/value.h"

#define MOST_ADDED_ITEMS 500

Value *value_collection(Walk *walk, ValueKind kind, bool exact)
{
    Value *collection = value_new(walk, kind, NULL);
    collection->exact = exact;
    collection->items = walk_array(walk);
    collection->keys = kind == VALUE_DICT ? walk_array(walk) : NULL;
    return collection;
}

void value_put(Value *collection, Value *key, Value *item)
{
    g_ptr_array_add(collection->items, item);
    if (collection->keys)
        g_ptr_array_add(collection->keys, key);
}

Value *value_some_words(Walk *walk)
{
    Value *list = value_collection(walk, VALUE_LIST, false);
    value_put(list, NULL, value_text(walk, ANY_WORD));
    return list;
}

static void extend(Walk *walk, GPtrArray *array, GPtrArray *more)
{
    if (walk_spend(walk, more->len))
        g_ptr_array_extend(array, more, NULL, NULL);
}

void value_put_all(Walk *walk, Value *collection, Value *source)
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

static bool same(const Value *a, const Value *b)
{
    return a == b || (a->kind == b->kind && a->kind <= VALUE_PATH && streq(a->text, b->text));
}

static bool holds(Walk *walk, const Value *collection, const Value *key, const Value *item)
{
    walk->steps += collection->items->len;
    for (guint i = 0; i < collection->items->len; i++)
        if (same(collection->items->pdata[i], item) && (!collection->keys || same(collection->keys->pdata[i], key)))
            return true;
    return false;
}

void value_change(Walk *walk, Value *collection, Value *key, Value *item)
{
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
    Value *copy = value_collection(walk, collection->kind, false);
    value_put_all(walk, copy, collection);
    value_put(copy, key, item);
    collection->items = copy->items;
    collection->keys = copy->keys;
}

Value *value_elements(Walk *walk, Value *value)
{
    if (value->kind == VALUE_LIST)
        return value;
    Value *list = value_collection(walk, VALUE_LIST, true);
    value_put_all(walk, list, value);
    return list;
}

Value *value_any_item(Walk *walk, Value *collection)
{
    Value *any = NULL;
    FOR_EACH_VALUE (item, collection->items)
        any = walk_spend(walk, 1) ? value_either(walk, any, item) : walk->unknown;
    return any;
}

Value *value_look_up(Walk *walk, Value *dict, Value *key, bool *sure)
{
    Value *found = NULL;
    *sure = false;
    for (guint i = 0; i < dict->keys->len && walk_spend(walk, 1); i++) {
        Truth match = value_equals(dict->keys->pdata[i], key);
        if (match & TRUTH_YES)
            found = value_either(walk, found, dict->items->pdata[i]);
        *sure |= match == TRUTH_YES && dict->exact;
    }
    return found;
}
