#pragma once

// The special functions behind the distributions. Terms use Loader's saddle-point form ("Fast and
// accurate computation of binomial probabilities", 2000), in which large logarithms never cancel.

#ifndef KERNEL_DIALECT
#include "kernels/formula/functions/maths.h"
namespace quern::formula {
#endif

#define LOG_ROOT_TWO_PI 0.9189385332046728

enum { MAX_TERMS = 100000 };

// log(x!) less Stirling's approximation of it.
COLD_FUNCTION double stirling_error(double x) {
  if (x < 16) return log(tgamma(x + 1)) - (x + 0.5) * log(x) + x - LOG_ROOT_TWO_PI;
  const double r = 1 / (x * x);
  return (1.0 / 12 - r * (1.0 / 360 - r * (1.0 / 1260 - r * (1.0 / 1680 - r / 1188)))) / x;
}

FUNCTION double fn_gammaln(double x) {
  if (x <= 0) return error(ERROR_NUM);
  if (x < 16) return x < 1 ? log(tgamma(x + 1)) - log(x) : log(tgamma(x));
  return (x - 0.5) * log(x) - x + LOG_ROOT_TWO_PI + stirling_error(x);
}

FUNCTION double fn_gamma(double x) { return x == floor(x) ? fn_fact(x - 1) : tgamma(x); }

// x log(x / mean) + mean - x.
COLD_FUNCTION double deviance(double x, double mean) {
  const double v = (x - mean) / (x + mean);
  if (!(fabs(v) < 0.1)) return x * (log(x) - log(mean)) + mean - x;
  double sum = (x - mean) * v, term = 2 * x * v;
  for (i32 odd = 3; odd < 19; odd += 2) {
    term *= v * v;
    sum += term / odd;
  }
  return sum;
}

// mean^x e^-mean / x!, for any real x that is not negative.
FUNCTION double poisson_term(double x, double mean) {
  if (x == 0 || mean == 0) return x == 0 ? exp(-mean) : 0.0;
  return exp(-stirling_error(x) - deviance(x, mean) - LOG_ROOT_TWO_PI) / sqrt(x);
}

// (a + b)! / (a! b!) p^a q^b, for any real a and b that are not negative. q is 1 - p.
COLD_FUNCTION double binomial_term(double a, double b, double p, double q) {
  if (a == 0 || b == 0) return a + b == 0 ? 1.0 : a == 0 ? exp(b * log1p(-p)) : pow(p, a);
  if (p == 0 || q == 0) return 0;
  const double n = a + b;
  return exp(stirling_error(n) - stirling_error(a) - stirling_error(b) - deviance(a, n * p) -
             deviance(b, n * q) - LOG_ROOT_TWO_PI) *
         sqrt(n / a / b);
}

// The state of a continued fraction that is evaluated by the modified Lentz method.
typedef struct {
  double value, c, d;
} Fraction;

FUNCTION Fraction start_fraction(double denominator) {
  const Fraction fraction = {1 / denominator, 1e300, 1 / denominator};
  return fraction;
}

FUNCTION double away_from_zero(double x) { return fabs(x) < 1e-300 ? 1e-300 : x; }

// Adds one term, and returns whether the fraction has converged.
FUNCTION bool extend_fraction(Fraction* fraction, double numerator, double denominator) {
  fraction->d = 1 / away_from_zero(denominator + numerator * fraction->d);
  fraction->c = away_from_zero(denominator + numerator / fraction->c);
  fraction->value *= fraction->c * fraction->d;
  return fabs(fraction->c * fraction->d - 1) < 4e-16;
}

// A tail of the gamma distribution with scale 1. The smaller tail is the one that is computed.
COLD_FUNCTION double gamma_tail(double x, double shape, bool is_upper) {
  if (x == 0) return is_upper ? 1.0 : 0.0;
  if (x < shape + 1) {
    double term = 1, sum = 1;
    for (i32 i = 1; term > 1e-17 * sum; ++i) {
      yield_after(1);
      if (i == MAX_TERMS) return error(ERROR_NUM);
      term *= x / (shape + i);
      sum += term;
    }
    const double lower = sum * poisson_term(shape, x);
    return is_upper ? 1 - lower : lower;
  }
  Fraction fraction = start_fraction(x + 1 - shape);
  for (i32 i = 1; !extend_fraction(&fraction, i * (shape - i), x + 1 - shape + 2 * i); ++i) {
    if (i == MAX_TERMS) return error(ERROR_NUM);
  }
  const double upper = fraction.value * shape * poisson_term(shape, x);
  return is_upper ? upper : 1 - upper;
}

// The regularised incomplete beta function. y is 1 - x, which the caller may have more precisely.
COLD_FUNCTION double beta_tail(double x, double y, double a, double b) {
  if (x <= 0 || y <= 0) return x <= 0 ? 0.0 : 1.0;
  const bool is_mirrored = x > (a + 1) / (a + b + 2);
  const double z = is_mirrored ? y : x, near = is_mirrored ? b : a, far = is_mirrored ? a : b;
  Fraction fraction = start_fraction(1);
  for (i32 m = 0;; ++m) {
    yield_after(1);
    if (m == MAX_TERMS) return error(ERROR_NUM);
    const double k = near + 2 * m;
    const bool has_converged =
        extend_fraction(&fraction, -(near + m) * (a + b + m) * z / (k * (k + 1)), 1);
    if (extend_fraction(&fraction, (m + 1) * (far - m - 1) * z / ((k + 1) * (k + 2)), 1) &&
        has_converged)
      break;
  }
  const double tail = fraction.value * binomial_term(a, b, x, y) * far / (a + b);
  return is_mirrored ? 1 - tail : tail;
}

FUNCTION double fn_phi(double x) { return exp(-0.5 * x * x - LOG_ROOT_TWO_PI); }
FUNCTION double fn_gauss(double x) { return erf(x / sqrt(2.0)) / 2; }

// Halley's method, from approximation 26.2.23 of Abramowitz and Stegun.
COLD_FUNCTION double fn_normsinv(double p) {
  if (p <= 0 || p >= 1) return error(ERROR_NUM);
  if (p == 0.5) return 0;
  const double tail = fmin(p, 1 - p), t = sqrt(-2 * log(tail));
  double x = (2.515517 + t * (0.802853 + t * 0.010328)) /
                 (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) -
             t;
  for (i32 step = 0; step < 3; ++step) {
    const double miss =
        (tail > 0.25 ? fn_gauss(x) + (0.5 - tail) : fn_normsdist(x) - tail) / fn_phi(x);
    x -= miss / (1 + x * miss / 2);
  }
  return p < 0.5 ? x : -x;
}

#ifndef KERNEL_DIALECT
}  // namespace quern::formula
#endif
