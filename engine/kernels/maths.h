// Transcendental functions on vectors.
//
// Each states its largest relative error, which holds wherever the exact result is a normal float. NaN gives NaN,
// infinities give the limit, and a lane's result does not depend on its neighbours. The polynomials are minimax fits
// over the intervals given.
#pragma once

#include <cmath>
#include <limits>
#include <numbers>

#include "engine/kernels/simd.h"

namespace pulsify::kernels {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kLeastNormal = std::numeric_limits<float>::min();

namespace detail {

using std::numbers::ln2, std::numbers::log2e_v, std::numbers::pi;

/// Adding one of these rounds a small number to an integer, and leaves that in the low bits of the sum.
inline constexpr float kRounder = 0x1.8p23f;
inline constexpr double kDoubleRounder = 0x1.8p52;

using Bits = Vector<uint32_t>;
using DoubleBits = Vector<uint64_t, 2>;

/// C0 + C1 x + ..., two terms at a time. That halves the chain of dependent instructions, which is what limits speed.
template <auto C0, auto C1, auto... Rest, class V>
PULSIFY_INLINE V polynomial(V x) {
  const V first = madd(constant<C1>(), x, constant<C0>());
  if constexpr (sizeof...(Rest) == 0) return first;
  else if constexpr (sizeof...(Rest) == 1) return madd(constant<Rest...>(), x * x, first);
  else return madd(polynomial<Rest...>(x), x * x, first);
}

/// An exponential as power * (even + odd) / (even - odd). A function that divides anyway gets this division for free,
/// and it needs half the terms of a polynomial.
struct Ratio {
  Floats power, even, odd;
};

/// exp(Factor * x), with `power` held between 2^-30 and 2^Highest.
template <float Factor, float Highest>
PULSIFY_INLINE Ratio exponentialRatio(Floats x) {
  // Counting in quarters of an octave makes `even` so large that power * even overflows before its inverse is
  // subnormal.
  constexpr float kBiasedRounder = 4 * (kRounder + 127);
  const Floats t = clamp(x * constant<4 * Factor * log2e_v<float>>(), constant<-120.f>(), constant<4 * Highest>());
  const Floats rounded = t + constant<kBiasedRounder>();
  const Floats odd = t - (rounded - constant<kBiasedRounder>());
  const Floats square = odd * odd;
  // odd / tanh(odd * ln 2 / 8), for |odd| <= 2. Three terms in turn take one multiplication less than in pairs.
  const Floats even = madd(polynomial<0.02888104f, -1.439246e-5f>(square), square, constant<11.54156f>());
  return {Floats(Bits(rounded) << 23), even, odd};
}

/// log((1 + s) / (1 - s)), for |s| <= 1/3.
PULSIFY_INLINE Floats logOfRatio(Floats s) {
  const Floats square = s * s;
  return madd(s * square, polynomial<0.6666641f, 0.40021703f, 0.279991f, 0.28024676f>(square), s + s);
}

/// A positive normal float as mantissa * 2^exponent, with the mantissa between the roots of 1/2 and of 2.
struct Scientific {
  Floats mantissa, exponent;
};

PULSIFY_INLINE Scientific scientific(Floats x) {
  const Words exponent = Words(Bits(x) - Bits(constant<0.70710678f>())) >> 23;
  return {Floats(Bits(x) - (Bits(exponent) << 23)), toFloats(exponent)};
}

/// atanh(erf(x)), which is close to a straight line. Past |x| = 4 it only has to be large.
PULSIFY_INLINE Floats atanhOfErf(Floats x) {
  return x *
         polynomial<1.1283792f, 0.102769054f, -1.918309e-4f, -6.197846e-4f, 8.76373e-5f, -5.668471e-6f, 1.4185198e-7f>(
             lesser(x * x, constant<16.f>()));
}

/// `result`, with the C library's answer in the lanes that `mask` names.
[[gnu::noinline]] inline Floats patch(Floats result, Words mask, Floats a, Floats b, double (*exact)(double, double)) {
  for (int i = 0; i < kLanes; i++) {
    if (mask[i]) result[i] = static_cast<float>(exact(a[i], b[i]));
  }
  return result;
}

/// The sine of `rest` plus as many half turns as the low bit of `turns` says, for |rest| <= pi / 2.
PULSIFY_INLINE Floats sineOf(Floats rest, Floats turns) {
  const Floats square = rest * rest;
  // (sin r - r) / r^3
  const Floats tail = polynomial<-0.1666666f, 0.0083330665f, -1.9809601e-4f, 2.6057762e-6f>(square);
  return flipSign(clamp(madd(rest * square, tail, rest), constant<-1.f>(), constant<1.f>()), Words(Bits(turns) << 31));
}

/// sin(x + shift * pi), with the half turns removed in doubles, which is accurate up to |x| = 2^22.
[[gnu::noinline]] inline Floats farSine(Floats x, double shift, double (*exact)(double, double)) {
  const auto roundedTurns = [&](Doubles y) { return madd(y, constant<1 / pi>(), splat(shift)) + kDoubleRounder; };
  const auto rest = [&](Doubles y, Doubles rounded) { return y - (rounded - kDoubleRounder - shift) * pi; };
  const Doubles low = roundedTurns(lowHalf(x)), high = roundedTurns(highHalf(x));
  const Floats result =
      sineOf(joinHalves(rest(lowHalf(x), low), rest(highHalf(x), high)), evens(Floats(low), Floats(high)));
  const Words huge = abs(x) > constant<0x1p22f>();
  return any(huge) ? patch(result, huge, x, x, exact) : result;
}

/// sin(x + Shift * pi).
template <float Shift>
PULSIFY_INLINE Floats shiftedSine(Floats x, double (*exact)(double, double)) {
  const Floats rounded = madd(x, constant<float{1 / pi}>(), constant<Shift>()) + constant<kRounder>();
  const Floats turns = rounded - constant<kRounder>() - constant<Shift>();
  // Pi comes in two parts, the first so short that its product is exact.
  const Floats rest = madd(turns, constant<float{0x1.922p1 - pi}>(), madd(turns, constant<-0x1.922p1f>(), x));
  const Floats near = sineOf(rest, rounded);
  const Words isFar = abs(x) > constant<1024.f>();
  if (any(isFar)) [[unlikely]]
    return select(isFar, farSine(x, Shift, exact), near);
  return near;
}

/// (mantissa * 2^exponent)^b, by Taylor series that are good to 1e-9.
PULSIFY_INLINE Doubles widePower(Doubles mantissa, Doubles exponent, Doubles b) {
  const Doubles s = (mantissa - constant<1.>()) / (mantissa + constant<1.>());
  const Doubles log = s * polynomial<2., 2. / 3, 2. / 5, 2. / 7, 2. / 9, 2. / 11, 2. / 13>(s * s);
  Doubles octaves = b * madd(log, constant<1 / ln2>(), exponent);
  octaves = octaves < constant<-200.>() ? constant<-200.>() : octaves;
  octaves = constant<200.>() < octaves ? constant<200.>() : octaves;
  const Doubles rounded = octaves + constant<kDoubleRounder + 1023>();
  const Doubles r = (octaves - (rounded - constant<kDoubleRounder + 1023>())) * constant<ln2>();
  return Doubles(DoubleBits(rounded) << 52) *
         polynomial<1., 1., 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040, 1. / 40320>(r);
}

}  // namespace detail

/// Within 1.5e-7. A result that would be subnormal is 0.
PULSIFY_INLINE Floats exp(Floats x) {
  using namespace detail;
  const Floats rounded = madd(x, constant<log2e_v<float>>(), constant<kRounder>());
  const Floats octaves = rounded - constant<kRounder>();
  // ln 2 comes in two parts, the first so short that its product is exact.
  const Floats r = madd(octaves, constant<static_cast<float>(0x1.62ep-1 - ln2)>(),  //
                        madd(octaves, constant<-0x1.62ep-1f>(), x));
  // (exp r - 1 - r) / r^2, for |r| <= ln 2 / 2
  const Floats tail = polynomial<0.49999994f, 0.16666521f, 0.04166839f, 0.008368738f, 0.001381457f>(r);
  const auto result = Floats(Bits(madd(r * r, tail, r) + constant<1.f>()) + (Bits(rounded) << 23));
  return zeroWhere(x < constant<-87.33654f>(), select(x < constant<88.72284f>(), result, x + constant<kInfinity>()));
}

/// Within 3e-7.
PULSIFY_INLINE Floats log(Floats x) {
  using namespace detail;
  const Words subnormal = x < constant<kLeastNormal>();
  const auto [mantissa, exponent] = scientific(select(subnormal, x * constant<0x1p23f>(), x));
  const Floats fraction = logOfRatio((mantissa - constant<1.f>()) / (mantissa + constant<1.f>()));
  const Floats octaves = exponent - zeroWhere(~subnormal, constant<23.f>());
  const Floats result = select(x < constant<kInfinity>(), madd(octaves, constant<float{ln2}>(), fraction), x);
  return Floats(Words(select(x == Floats{}, constant<-kInfinity>(), result)) | (x < Floats{}));
}

/// Within 3e-7 + 8e-8 |x|, and within 1.5e-7 absolutely. It reaches 1, and is 0 below about 5e-38.
PULSIFY_INLINE Floats sigmoid(Floats x) {
  const auto [power, even, odd] = detail::exponentialRatio<-1.f, 127.f>(x);
  const Floats below = even - odd;
  return below / madd(power, even + odd, below);
}

/// Within 3.5e-7. It reaches -1 and 1.
PULSIFY_INLINE Floats tanh(Floats x) {
  const auto [power, even, odd] = detail::exponentialRatio<2.f, 30.f>(x);
  const Floats less = power - constant<1.f>(), more = power + constant<1.f>();
  return madd(less, even, more * odd) / madd(more, even, less * odd);
}

/// x < 0 ? x * slope : x
PULSIFY_INLINE Floats leaky(Floats x, Floats slope) { return select(x < Floats{}, x * slope, x); }

/// x < 0 ? scale * (exp(x) - 1) : x, within 4e-7.
PULSIFY_INLINE Floats elu(Floats x, Floats scale) {
  const auto [power, even, odd] = detail::exponentialRatio<1.f, 0.f>(x);
  const Floats above = madd(power - constant<1.f>(), even, (power + constant<1.f>()) * odd);
  return select(x < Floats{}, scale * (above / (even - odd)), x);
}

/// log(1 + exp(x)), within 4e-7.
PULSIFY_INLINE Floats softplus(Floats x) {
  const Floats small = exp(-abs(x));
  return greater(x, Floats{}) + detail::logOfRatio(small / (small + constant<2.f>()));
}

/// x * tanh(softplus(x)), within 5e-7 of |x|.
PULSIFY_INLINE Floats mish(Floats x) {
  const Floats power = exp(lesser(x, constant<20.f>())), above = power * (power + constant<2.f>());
  return x * (above / (above + constant<2.f>()));
}

/// Within 5e-7.
PULSIFY_INLINE Floats erf(Floats x) { return tanh(detail::atanhOfErf(x)); }

/// x * (1 + erf(x / sqrt 2)) / 2, within 3e-7 of |x|.
PULSIFY_INLINE Floats gelu(Floats x) {
  const Floats half = detail::atanhOfErf(x * constant<0.70710678f>());
  return greater(x, constant<std::numeric_limits<float>::lowest()>()) * sigmoid(half + half);
}

/// Both within 2e-7, plus 1e-9 absolutely.
PULSIFY_INLINE Floats sin(Floats x) {
  return detail::shiftedSine<0.f>(x, [](double a, double) { return std::sin(a); });
}
PULSIFY_INLINE Floats cos(Floats x) {
  return detail::shiftedSine<.5f>(x, [](double a, double) { return std::cos(a); });
}

/// Within 2e-7.
PULSIFY_INLINE Floats atan(Floats x) {
  const Floats size = abs(x), one = constant<1.f>();
  const Floats r = lesser(size, one) / greater(size, one), square = r * r;
  // (atan r - r) / r^3, for 0 <= r <= 1
  const Floats tail = detail::polynomial<-0.33333153f, 0.19993773f, -0.14211053f, 0.10665993f, -0.07552185f,
                                         0.04321148f, -0.016367672f, 0.0029206232f>(square);
  const Floats angle = madd(r * square, tail, r);
  return flipSign(select(one < size, constant<float{detail::pi / 2}>() - angle, angle), signOf(x));
}

/// Within 7e-8, and exact where the result is a float: 10^2 must not be cast to 99.
PULSIFY_INLINE Floats pow(Floats a, Floats b) {
  using namespace detail;
  const Floats size = abs(a), half = b * constant<.5f>();
  const auto [mantissa, exponent] = scientific(size);
  const Floats power = joinHalves(widePower(lowHalf(mantissa), lowHalf(exponent), lowHalf(b)),
                                  widePower(highHalf(mantissa), highHalf(exponent), highHalf(b)));
  const Words vanishes = (Words(a) == Words{}) & (Floats{} < b);
  const Floats result = zeroWhere(vanishes, flipSign(power, signOf(a) & (nearest(half) != half)));
  const Words finite = (size < constant<kInfinity>()) & (abs(b) < constant<kInfinity>());
  const Words real = (Floats{} < a) | (nearest(b) == b);
  const Words special = ~(vanishes | (finite & real & (constant<kLeastNormal>() <= size)));
  return any(special) ? patch(result, special, a, b, [](double x, double y) { return std::pow(x, y); }) : result;
}

}  // namespace pulsify::kernels
