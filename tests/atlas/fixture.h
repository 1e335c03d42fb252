/* The scene and the atlas of the test in hand, for programs that make their own geometry. */
#pragma once

#include "tests/atlas/audit.h"
#include "tests/atlas/maker.h"
#include "tests/support/suite.h"

static struct maker maker;
static struct outcome outcome;
static const struct atlas *const atlas = &outcome.atlas;

static const vec3 ORIGIN = {0, 0, 0};

static inline void attempt(const char *settings)
{
    outcome_free(&outcome);
    outcome = outcome_new(maker_geometry(&maker), settings, 1);
}

/* Builds the atlas and audits it. */
static inline void build(const char *settings)
{
    attempt(settings);
    audit(&maker.geometry, &outcome);
}

static inline double density_of(size_t instance)
{
    return instance_density(&maker.geometry, atlas, instance);
}

static inline void tear_down(void)
{
    outcome_free(&outcome);
    outcome = (struct outcome){0};
    maker_free(&maker);
}

#define ASSERT_NEAR(value, expected, share) \
    ck_assert_double_eq_tol(value, expected, (share) * (expected))
#define ASSERT_WARNS(text) ck_assert_msg(outcome_warns(&outcome, text), "no warning of %s", text)
#define ASSERT_QUIET()                            \
    ck_assert_msg(!outcome.report.warnings, "%s", \
                  json_string_value(json_array_get(outcome.report.warnings, 0)))
