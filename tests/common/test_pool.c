#include "tests/support/suite.h"
#include "worker/base/pool.h"

#include <stdatomic.h>

enum {
    OUTER = 7,
    INNER = 300,
    MOST_THREADS = 5
};

struct visits {
    struct pool *pool;
    atomic_int counts[OUTER][INNER], busy[MOST_THREADS], clashes;
};

struct row {
    struct visits *visits;
    size_t outer;
};

static void visit(void *context, size_t inner, int thread)
{
    const struct row *row = context;
    row->visits->clashes += row->visits->busy[thread]++;
    row->visits->counts[row->outer][inner]++;
    row->visits->busy[thread]--;
}

static void visit_row(void *context, size_t outer, int thread)
{
    struct visits *visits = context;
    pool_for_within(visits->pool, thread, outer * INNER / (OUTER - 1), visit,
                    &(struct row){visits, outer});
}

START_TEST(nested_loops_visit_each_index_once_and_share_no_thread_number)
{
    enum {
        ROUNDS = 200
    };
    struct visits visits = {.pool = pool_new(_i)};
    for (int round = 0; round < ROUNDS; round++)
        pool_for(visits.pool, OUTER, visit_row, &visits);
    pool_free(visits.pool);
    for (int outer = 0; outer < OUTER; outer++)
        for (int inner = 0; inner < INNER; inner++)
            ck_assert_int_eq(visits.counts[outer][inner],
                             inner < outer * INNER / (OUTER - 1) ? ROUNDS : 0);
    ck_assert_int_eq(visits.clashes, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, nested_loops_visit_each_index_once_and_share_no_thread_number, 1,
                        MOST_THREADS + 1);
}
