/* Writing the stages that a task returns. A plan is a JSON array. */
#pragma once

#include <jansson.h>

struct stage {
    const char *name;
    const char *kind; /* NULL if it is the name */
    size_t chunks;    /* 0 for one */
    const char *activity;
    size_t units;
    double cost;         /* a guess at its time, counted in rays */
    double memory;       /* bytes at a chunk's peak besides the scene, where that is much */
    const char *feature; /* that its workers must have, or NULL */
};

/* Appends a stage, and returns it borrowed. */
json_t *plan_add(json_t *plan, const struct stage *stage);

void plan_param(json_t *stage, const char *key, size_t value);

/* `outputs` are names with spaces between them; NULL for all. Returns the need, borrowed. */
json_t *plan_need(json_t *stage, const char *from, const char *outputs);

/* Enough chunks for work of this many rays: each long enough to be worth its round trip, and
 * short enough to share out. */
size_t plan_chunks(double rays);

/* The most memory that any stage needs. */
double plan_memory(const json_t *plan);

void plan_add_memory(json_t *stage, double bytes);

/* The cost of all stages. */
double plan_cost(const json_t *plan);

/* Turns the costs into shares of the job, at `per_cost` each. */
void plan_set_shares(json_t *plan, double per_cost);
