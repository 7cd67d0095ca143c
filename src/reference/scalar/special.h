/* The special functions of CHLO that libm lacks. GSL has them, but under the GPL. */
#pragma once

double tg_erf_inv(double x);
double tg_digamma(double x);
double tg_polygamma(double order, double x);
/* Hurwitz's: the sum over k of (q + k)^-s. */
double tg_zeta(double s, double q);
/* exp(-|x|) times the modified Bessel function of order one. */
double tg_bessel_i1e(double x);
