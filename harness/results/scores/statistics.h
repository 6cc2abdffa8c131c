/* Estimates from counts of passes. docs/scores.md gives the methods and their limits. */
#pragma once

#include <stddef.h>

/* The graded runs of one model on one scenario. Every function here needs `runs` above 0. */
struct trials {
    size_t runs;
    size_t passed;
};

/* A value and its 95% interval, which holds the value and has some width. */
struct estimate {
    double value;
    double low;
    double high;
};

/* The point of Student's t with 2.5% above it. `freedom` is at least 1. */
double student_t(size_t freedom);

/* The pass rate over `count` scenarios, allowing for trials of one scenario being alike. For one
 * scenario, the interval speaks of that scenario alone. */
struct estimate estimate_rate(const struct trials *scenarios, size_t count);

/* The mean over `count` scenarios of the rate in `a` less the rate in `b`. */
struct estimate estimate_difference(const struct trials *a, const struct trials *b, size_t count);

/* Fills `all` with pass^k and `any` with pass@k, for k from 1 to `most`. No scenario may have
 * fewer runs than that. */
void estimate_pass_k(const struct trials *scenarios, size_t count, size_t most, double *all,
                     double *any);
