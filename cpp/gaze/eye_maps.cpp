#include "gaze/eye_maps.h"

namespace eyes::gaze {
namespace {

constexpr double kLinear = 0.08;  // in sight: the map is taken as flat this far from where it was inverted
constexpr double kDamping = 0.5;  // keeps the sight finite where a steep camera's map folds
constexpr double kSettled = 0.03;

}  // namespace

Inversion invert(const EyeMaps& maps, Point pixel, double radius, Sight start) {
  const Ruler& ruler = maps.ruler;
  const double size = ruler.size(radius);
  Map map = maps.pupil;
  for (int term = 0; term < kTerms; ++term) map[term] += size * maps.dilation[term];

  Sight sight = start, per_x, per_y;
  Symmetric spread;
  Point dilation;
  double step = kInfinity;
  for (int round = 0; round < 12 && step >= kSettled; ++round) {
    const auto [values, by_x, by_y] = terms_and_slopes(sight);
    const Point miss = ruler.place(pixel) - place(map, values), along = place(map, by_x), up = place(map, by_y);
    spread = Symmetric{dot(along, along) + kDamping, dot(along, up), dot(up, up) + kDamping}.inverse();
    per_x = spread * Point(along.real(), up.real()), per_y = spread * Point(along.imag(), up.imag());
    const Sight move = miss.real() * per_x + miss.imag() * per_y;
    sight = within_reach(sight + within_reach(move, 0.7));
    step = length(move), dilation = place(maps.dilation, values);
  }

  const Point growth = dilation * ((ruler.size(radius + 0.01) - size) / 0.01);
  Inversion found{pixel, radius, sight, per_x / ruler.unit, per_y / ruler.unit};
  found.folded = cross(per_x, per_y) * cross(map[1], map[2]) < 0;
  found.by_radius = -growth.real() * per_x - growth.imag() * per_y;
  found.linear = kLinear / (length(found.by_x) + length(found.by_y) + 4 * length(found.by_radius) + 1e-9);
  const double unsettled = step < kSettled ? 0 : step * kDegrees;
  const double noise = maps.pupil_noise + squared(kRim * squared(dot(sight, sight))) + squared(unsettled);
  found.information = (spread * (noise * squared(kDegrees)) + Symmetric{maps.yaw_noise, 0, maps.pitch_noise}).inverse();
  return found;
}

}  // namespace eyes::gaze
