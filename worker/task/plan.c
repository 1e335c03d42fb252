#include "worker/task/plan.h"

#include <math.h>
#include <string.h>

#define LEAST_COST 1e4

json_t *plan_add(json_t *plan, const struct stage *stage)
{
    json_t *entry = json_pack("{ss ss sI s{} sf ss sI s[]}", "name", stage->name, "kind",
                              stage->kind ? stage->kind : stage->name, "chunks",
                              (json_int_t)(stage->chunks ? stage->chunks : 1), "params", "share",
                              LEAST_COST + stage->cost, "activity", stage->activity, "units",
                              (json_int_t)stage->units, "needs");
    plan_add_memory(entry, stage->memory);
    if (stage->feature)
        json_object_set_new(entry, "features", json_pack("[s]", stage->feature));
    json_array_append_new(plan, entry);
    return entry;
}

void plan_param(json_t *stage, const char *key, size_t value)
{
    json_object_set_new(json_object_get(stage, "params"), key, json_integer((json_int_t)value));
}

json_t *plan_need(json_t *stage, const char *from, const char *outputs)
{
    json_t *names = outputs ? json_array() : NULL;
    while (outputs && *outputs) {
        size_t length = strcspn(outputs, " ");
        json_array_append_new(names, json_stringn(outputs, length));
        outputs += length + (outputs[length] == ' ');
    }
    json_t *need = json_pack("{ss so*}", "stage", from, "outputs", names);
    json_array_append_new(json_object_get(stage, "needs"), need);
    return need;
}

size_t plan_chunks(double rays)
{
    /* The root lets both the number of chunks and their length grow with the work. */
    double pieces = rays / 4e5;
    return (size_t)fmin(fmax(fmin(pieces, 4 * sqrt(pieces)), 1), 4096);
}

static double memory_of(const json_t *stage)
{
    return json_number_value(json_object_get(stage, "memory"));
}

double plan_memory(const json_t *plan)
{
    double most = 0;
    for (size_t i = 0; i < json_array_size(plan); i++)
        most = fmax(most, memory_of(json_array_get(plan, i)));
    return most;
}

void plan_add_memory(json_t *stage, double bytes)
{
    json_object_set_new(stage, "memory", json_integer((json_int_t)(memory_of(stage) + bytes)));
}

static json_t *share_of(const json_t *plan, size_t index)
{
    return json_object_get(json_array_get(plan, index), "share");
}

double plan_cost(const json_t *plan)
{
    double cost = 0;
    for (size_t i = 0; i < json_array_size(plan); i++)
        cost += json_real_value(share_of(plan, i));
    return cost;
}

void plan_set_shares(json_t *plan, double per_cost)
{
    /* Rounded down, so that they never add up to more than was given. */
    for (size_t i = 0; i < json_array_size(plan); i++)
        json_real_set(share_of(plan, i),
                      floor(json_real_value(share_of(plan, i)) * per_cost * 1e6) / 1e6);
}
