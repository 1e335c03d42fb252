/* Who bakes what next. docs/scheduling.md gives the rules. Nothing here makes a lease. */
#pragma once

#include "server/store/stages.h"

/* The worker's next chunk, which is of the same job if it is busy. False if it should get none. */
bool store_choose_chunk(struct db *db, int64_t worker, struct chunk *chunk);

/* The numbers of the idle workers to offer the ready chunks to, best first, as a new array. */
json_t *store_choose_idle_workers(struct db *db);

/* Counts a worker's time against the share of the job's project. */
void store_charge_project(struct db *db, int64_t job, double seconds);

/* Keeps a project without work from saving up time. Call it every second. */
void store_level_projects(struct db *db);

/* Asks for chunks back that wait behind others, one for each idle worker. */
void store_recall_chunks(struct db *db);

/* The tokens of the leases that may be worth a second run, as a new array. */
json_t *store_list_stragglers(struct db *db);

/* The idle worker that should run this lease's chunk too, or 0. */
int64_t store_choose_rival(struct db *db, const char *token);
