/* The error and gamma functions. */

#include "math/logarithm.cl"
#include "math/power.cl"
#include "math/trigonometry.cl"

#if HAS_OWN_MATH

/* erfc |x| is exp(-x^2) / (1 + 2 |x|) times a slowly changing factor. That is a polynomial in
   (|x| - 4) / (|x| + 4), up to where the result is 0. */
INLINE realN erfc_realN(realN x) {
#if IS_DOUBLE_real
  const real terms[] = {1.2329951186255526,     -1.3962111684056264e-1, 1.5379652102606435e-2,
                        6.8097054254710746e-2,  -1.0103906603559304e-1, 9.3732834997724774e-2,
                        -6.6330365827137397e-2, 3.7167515546005867e-2,  -1.619773389628393e-2,
                        5.0319699254546912e-3,  -7.5777431355172612e-4, -1.9925657847632149e-4,
                        1.5062573837285406e-4,  -2.4398917153665706e-5, -1.1232342560632099e-5,
                        5.7072832284892705e-6,  3.104608870181641e-7,   -8.1908031484500404e-7,
                        5.8295860251036511e-8,  1.0181557639231589e-7,  -9.2297829649065682e-9,
                        -8.8278241394762647e-9};
#else
  const real terms[] = {1.23299513f,     -1.39621059e-1f, 1.53775239e-2f,  6.80932213e-2f,
                        -1.00993962e-1f, 9.38203119e-2f,  -6.66138787e-2f, 3.64350477e-2f,
                        -1.5944368e-2f,  6.9493901e-3f,   8.5644578e-4f};
#endif
  const realN size = magnitude_realN(x), a = size > 28 ? (realN)28 : size, square = a * a;
  const realN factor =
      polynomial_realN((a - 4) / (a + 4), terms, COUNT_OF_TERMS(terms)) / (1 + 2 * a);
  const realN tail = factor * shifted_exp_realN(-square, fma(-a, a, square), 0);
  return x == 0 ? (realN)1 : x < 0 ? 2 - tail : tail;
}

#if IS_DOUBLE_real

/* The polynomial is for erf(x) / x, in x^2 up to 1. */
INLINE realN erf_realN(realN x) {
  const real terms[] = {1.1283791670955126,     -3.761263890318354e-1, 1.1283791670945006e-1,
                        -2.686617064323777e-2,  5.2239776071164227e-3, -8.5483259753896921e-4,
                        1.2055294904839708e-4,  -1.492473690741966e-5, 1.6447424703317362e-6,
                        -1.6208483801871706e-7, 1.3720064546777686e-8, -7.7958988270021422e-10};
  const realN a = magnitude_realN(x),
              value = x * polynomial_realN(x * x, terms, COUNT_OF_TERMS(terms));
  return ANY_N(a > 1) ? (a > 1 ? times_sign_realN(1 - erfc_realN(a), x) : value) : value;
}

#else

/* A rational function of x^2, fitted for the least greatest relative error. */
INLINE realN erf_realN(realN x) {
#pragma OPENCL FP_CONTRACT ON
  const realN z = x * x;
  const realN high_above = 3.76565428e-3f + z * (2.84883834e-4f + z * 2.05008428e-6f);
  const realN high_below = 1.49692912e-2f + z * (1.16254506e-3f + z * 3.80917409e-5f);
  const realN above = 1.12837911f + z * (0.190407306f + z * (5.27488403e-2f + z * high_above));
  const realN below = 1 + z * (0.502076805f + z * (0.114109464f + z * high_below));
  const realN value = x * above / below;
  return (x > 3.92f) | (value > 1) ? (x > 0 ? (realN)1 : (realN)-1)
         : (x < -3.92f) | (value < -1) ? (realN)-1
                                       : value;
}

#endif

/* From here on, the gamma function comes from Stirling's series. */
#define LARGE_GAMMA_real ((real)7.5)

/* Gives log gamma(2 + t), where t is a less the nearest integer. For a small and positive a,
   gamma(a) is gamma(2 + t) times `factor`, or below 1.5, over it. */
INLINE realN log_gamma_near_two_realN(realN a, realN *factor) {
#if IS_DOUBLE_real
  const real terms[] = {
      4.2278433509846714e-1,  3.2246703342411324e-1, -6.7352301053198103e-2, 2.058080842778038e-2,
      -7.3855510286719984e-3, 2.8905103310342669e-3, -1.1927539118428157e-3, 5.0966951541154583e-4,
      -2.2315475400520508e-4, 9.9457673558194982e-5, -4.4926313379155697e-5, 2.0505590755833453e-5,
      -9.4387150992115327e-6, 4.3847044045983603e-6, -2.0439048107029907e-6, 9.2005278949681005e-7,
      -4.3252393445604816e-7, 2.78740805211359e-7,   -1.3219945666117874e-7};
#else
  const real terms[] = {4.22784335e-1f,  3.22467018e-1f,  -6.73522941e-2f,
                        2.05816254e-2f,  -7.38592088e-3f, 2.87886868e-3f,
                        -1.18748481e-3f, 5.7025125e-4f,   -2.50562021e-4f};
#endif
  const realN whole = RINT_N(a), t = a - whole;
  *factor = whole == 0 ? fma(a, a, a) : whole == 1 ? a : (realN)1;
  FOR_UNROLLED (int k = 2; k < LARGE_GAMMA_real - 1; k++) *factor *= whole > k ? t + k : (realN)1;
  return t * polynomial_realN(t, terms, COUNT_OF_TERMS(terms));
}

/* Gives log gamma(a) - (a - 1/2) log a + a, for a large a. */
INLINE realN stirling_rest_realN(realN a) {
#if IS_DOUBLE_real
  const real terms[] = {8.3333333333333332e-2,  -2.7777777777698683e-3, 7.9365078649543932e-4,
                        -5.9523565528659647e-4, 8.4135148077229291e-4,  -1.8834620055027979e-3,
                        4.9154384770869106e-3};
#else
  const real terms[] = {8.33333332e-2f, -2.77767564e-3f, 7.78209191e-4f};
#endif
  const real log_root_two_pi = 0.91893853320467274;
  const realN inverse = 1 / a;
  return log_root_two_pi +
         inverse * polynomial_realN(inverse * inverse, terms, COUNT_OF_TERMS(terms));
}

/* gamma(-a) is -pi / (a sin(pi a) gamma(a)). Beside the roots below -2 its logarithm has only a
   small absolute error, and not a small relative one. */
INLINE realN lgamma_realN(realN x) {
  const realN a = magnitude_realN(x);
  realN factor;
  const realN near = log_gamma_near_two_realN(a, &factor);
  const realN logarithm = log_realN(a < LARGE_GAMMA_real ? factor : a);
  const realN of_large = (a - 0.5f) * (logarithm - 1) + (stirling_rest_realN(a) - 0.5f);
  realN value = a < 1.5f               ? near - logarithm + 0
                : a < LARGE_GAMMA_real ? near + logarithm
                                       : of_large;
  const wholeN is_reflected = x < -0x1p-60f;
  if (ANY_N(is_reflected)) {
    const realN sine = magnitude_realN(sinpi_realN(a));
    const realN reflected =
        sine == 0 ? (realN)INFINITY : -log_realN(a * sine * (real)M_1_PI) - value;
    value = is_reflected ? reflected : value;
  }
  return a == INFINITY ? a : value;
}

INLINE realN tgamma_realN(realN x) {
  const realN size = magnitude_realN(x), a = size > 200 ? (realN)200 : size;
  const wholeN is_large = a >= LARGE_GAMMA_real, is_reflected = x < -0x1p-60f;
  /* gamma(a) is exp(high + low) times the factor. */
  realN factor, low = 0, high = log_gamma_near_two_realN(a, &factor);
  factor = is_large ? (realN)1 : a < 1.5f ? 1 / factor : factor;
  if (ANY_N(is_large)) {
    realN log_low;
    const realN logarithm = long_log_realN(a, &log_low), product = (a - 0.5f) * logarithm;
    low = fma(a - 0.5f, log_low, fma(a - 0.5f, logarithm, -product));
    const realN sum =
        add_exactly_realN(add_exactly_realN(product, -a, &low), stirling_rest_realN(a), &low);
    high = is_large ? sum : high;
    low = is_large ? low : (realN)0;
  }
  /* The inverse is taken as a square, since gamma(a) may overflow where gamma(-a) is not yet 0. */
  const realN side = is_reflected ? (realN)-0.5f : (realN)1;
  const realN power = shifted_exp_realN(side * high, side * low, 0);
  realN value = times_sign_realN(power * factor, x);
  if (ANY_N(is_reflected)) {
    const realN sine = sinpi_realN(size),
                reflected = -(real)M_PI / (a * sine * factor) * power * power;
    value = is_reflected ? (sine == 0 ? (realN)NAN : reflected) : value;
  }
  return value;
}

#endif
