#include "results/scores/statistics.h"

#include <assert.h>
#include <math.h>

#define NORMAL_QUANTILE 1.959963984540054

static double square(double x)
{
    return x * x;
}

static double rate_of(struct trials trials)
{
    return (double)trials.passed / (double)trials.runs;
}

double student_t(size_t freedom)
{
    static const double few[] = { 12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469, 2.3646, 2.3060 };

    assert(freedom > 0);
    if (freedom <= sizeof few / sizeof *few)
        return few[freedom - 1];

    /* From here on, the Cornish-Fisher series is right to three places. */
    const double z = NORMAL_QUANTILE;
    const double zz = z * z;
    const double n = (double)freedom;
    return z * (1 + (zz + 1) / (4 * n) + ((5 * zz + 16) * zz + 3) / (96 * n * n) +
                (((3 * zz + 19) * zz + 17) * zz - 15) / (384 * n * n * n));
}

static struct estimate wilson(double rate, double size, double quantile)
{
    const double pull = square(quantile) / size;
    const double centre = (rate + pull / 2) / (1 + pull);
    const double reach = sqrt(pull * rate * (1 - rate) + square(pull) / 4) / (1 + pull);

    /* Rounding must not leave 0% or 100% just outside. */
    return (struct estimate){ rate, fmin(rate, fmax(0, centre - reach)),
                              fmax(rate, fmin(1, centre + reach)) };
}

/* How many scenarios of equal size would weigh as evenly as these do (Kish). */
static double effective_scenarios(const struct trials *scenarios, size_t count, struct trials sum)
{
    double squares = 0;

    for (size_t i = 0; i < count; i++)
        squares += square((double)scenarios[i].runs);
    return square((double)sum.runs) / squares;
}

/* How many independent runs would say as much as these do.
 *
 * Scenarios that happen to agree show no variance, which would promise too much of the next one.
 * So two imagined half scenarios join them: one always passes, and one never does. At 0% or 100%
 * that leaves about one run for each scenario, and it fades as scenarios are added. */
static double effective_runs(const struct trials *scenarios, size_t count, struct trials sum,
                             double clusters)
{
    const double typical_size = (double)sum.runs / clusters;
    const double rate = (rate_of(sum) * clusters + 0.5) / (clusters + 1);
    double spread = (square(rate) + square(1 - rate)) / 2;

    for (size_t i = 0; i < count; i++)
        spread += square((rate_of(scenarios[i]) - rate) * (double)scenarios[i].runs / typical_size);
    return fmin((double)sum.runs, rate * (1 - rate) * clusters * (clusters + 1) / spread);
}

struct estimate estimate_rate(const struct trials *scenarios, size_t count)
{
    struct trials sum = { 0 };

    for (size_t i = 0; i < count; i++) {
        sum.runs += scenarios[i].runs;
        sum.passed += scenarios[i].passed;
    }
    if (count == 1)
        return wilson(rate_of(sum), (double)sum.runs, NORMAL_QUANTILE);

    const double clusters = effective_scenarios(scenarios, count, sum);
    return wilson(rate_of(sum), effective_runs(scenarios, count, sum, clusters),
                  student_t((size_t)lround(clusters)));
}

/* Newcombe's interval, since one scenario shows no spread between scenarios. */
static struct estimate difference_in_one_scenario(const struct trials *a, const struct trials *b)
{
    const struct estimate x = estimate_rate(a, 1);
    const struct estimate y = estimate_rate(b, 1);
    const double value = x.value - y.value;

    return (struct estimate){
        value,
        value - sqrt(square(x.value - x.low) + square(y.high - y.value)),
        value + sqrt(square(x.high - x.value) + square(y.value - y.low)),
    };
}

struct estimate estimate_difference(const struct trials *a, const struct trials *b, size_t count)
{
    const double pairs = (double)count;
    double sum = 0;

    if (count == 1)
        return difference_in_one_scenario(a, b);
    for (size_t i = 0; i < count; i++)
        sum += rate_of(a[i]) - rate_of(b[i]);

    /* As in effective_runs, two imagined half scenarios: each model wins one outright. */
    const double centre = sum / (pairs + 1);
    double spread = 1 + square(centre);
    for (size_t i = 0; i < count; i++)
        spread += square(rate_of(a[i]) - rate_of(b[i]) - centre);

    const double reach = student_t(count) * sqrt(spread / (pairs * (pairs + 1)));
    return (struct estimate){ sum / pairs, fmax(-1, centre - reach), fmin(1, centre + reach) };
}

void estimate_pass_k(const struct trials *scenarios, size_t count, size_t most, double *all,
                     double *any)
{
    for (size_t k = 0; k < most; k++)
        all[k] = any[k] = 0;
    for (size_t i = 0; i < count; i++) {
        const double runs = (double)scenarios[i].runs;
        const double passed = (double)scenarios[i].passed;
        double all_pass = 1;
        double some_pass = 0;

        /* Drawing one run at a time gives the ratios of binomials without forming one. */
        for (size_t k = 0; k < most; k++) {
            const double left = runs - (double)k;

            all_pass *= fmax(0, passed - (double)k) / left;
            some_pass += (1 - some_pass) * fmin(1, passed / left);
            all[k] += all_pass;
            any[k] += some_pass;
        }
    }
    for (size_t k = 0; k < most; k++) {
        all[k] /= (double)count;
        any[k] /= (double)count;
    }
}
