// Lines of sight, and the terms that maps of them are made of.
//
// A sight is the sideways and upward part of the gaze's unit vector, as x + iy, scaled to be 1 at about 27 degrees. A
// pupil's place in any camera is nearly linear in that unit vector, so these maps hold far beyond their dots.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

namespace eyes::gaze {

using Point = std::complex<double>;
using Sight = Point;
using Angles = std::pair<double, double>;  // yaw and pitch in degrees

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kPerRadian = 180 / std::numbers::pi;
inline constexpr double kReach = 0.45;                   // the sine of the angle at which a sight is 1
inline constexpr double kDegrees = kReach * kPerRadian;  // per unit of sight, near the centre
inline constexpr double kFurthest = 2.1;                 // 71 degrees, which leaves room for a small step more
inline constexpr double kRim = 0.06;  // what the maps cannot express at a sight of 1; it grows with the fourth power
inline const double kSag = 1 - std::sqrt(1 - kReach * kReach);

inline double squared(double value) { return value * value; }
inline double dot(Point a, Point b) { return a.real() * b.real() + a.imag() * b.imag(); }
inline double cross(Point a, Point b) { return a.real() * b.imag() - a.imag() * b.real(); }
inline double length(Point point) { return std::sqrt(dot(point, point)); }  // several times as fast as std::abs

inline Sight within_reach(Sight sight, double limit = kFurthest) {
  return length(sight) <= limit ? sight : sight * (limit / length(sight));
}

inline Sight sight_from_angles(double yaw, double pitch) {
  yaw /= kPerRadian, pitch /= kPerRadian;
  return within_reach(Sight(std::sin(yaw) * std::cos(pitch), std::sin(pitch)) / kReach);
}

inline Angles angles_from_sight(Sight sight) {
  const double up = kReach * sight.imag();
  return {kPerRadian * std::asin(kReach * sight.real() / std::sqrt(1 - up * up)), kPerRadian * std::asin(up)};
}

inline constexpr int kTerms = 10;
using Terms = std::array<double, kTerms>;
using Map = std::array<Point, kTerms>;  // a point in the picture is the sum of these, each times its term

// A constant, the unit vector's three parts, two quadratic terms and four cubic ones.
inline Terms terms(Sight sight) {
  const double x = sight.real(), y = sight.imag(), xx = x * x, yy = y * y;
  const double w = (1 - std::sqrt(1 - kReach * kReach * (xx + yy))) / kSag;
  return {1, x, y, w, xx - yy, 2 * x * y, x * w, y * w, x * (xx - 3 * yy), y * (3 * xx - yy)};
}

// The terms, and their derivatives by x and by y.
inline std::array<Terms, 3> terms_and_slopes(Sight sight) {
  const Terms values = terms(sight);
  const double x = values[1], y = values[2], w = values[3], difference = values[4], product = values[5];
  const double rise = kReach * kReach / (kSag * (1 - kSag * w)), wx = rise * x, wy = rise * y;
  return {values,
          {0, 1, 0, wx, 2 * x, 2 * y, w + x * wx, y * wx, 3 * difference, 3 * product},
          {0, 0, 1, wy, -2 * y, 2 * x, x * wy, w + y * wy, -3 * product, 3 * difference}};
}

inline Point place(const Map& map, const Terms& terms) {
  Point sum;
  for (int term = 0; term < kTerms; ++term) sum += map[term] * terms[term];
  return sum;
}

}  // namespace eyes::gaze
