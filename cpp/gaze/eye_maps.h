#pragma once

#include <algorithm>
#include <vector>

#include "gaze/sight.h"

namespace eyes::gaze {

// One eye's origin and unit, which turn pixels into the maps' units.
struct Ruler {
  static constexpr double kSizeUnit = 5;  // of pupil radius, about 0.9 mm
  static constexpr double kLargestSize = 2.5;

  Point origin;       // the pupil straight ahead at calibration
  double unit = 1;    // pixels per degree, in the direction that the camera does not foreshorten
  double radius = 0;  // the pupil's usual one in pixels; 0 until one has been seen

  Point place(Point pixel) const { return (pixel - origin) / unit; }
  double size(double seen_radius) const {
    if (seen_radius == 0 || radius == 0) return 0;
    return std::clamp((seen_radius - radius) / (unit * kSizeUnit), -kLargestSize, kLargestSize);
  }
};

// How one camera shows each sight as the headset sits now. The filter in Python learns all of this.
struct EyeMaps {
  Ruler ruler;
  Map pupil{};
  Map dilation{};  // what each unit of the pupil's size adds to that
  std::vector<Map> glints;
  // Variances: of the pupil's and the glints' places, and of the eye's yaw and pitch against the other eye's.
  double pupil_noise = 1, glint_noise = 1, yaw_noise = 1, pitch_noise = 1;
};

// A symmetric 2 x 2 matrix.
struct Symmetric {
  double xx = 1, xy = 0, yy = 1;

  Symmetric inverse() const { return Symmetric{yy, -xy, xx} * (1 / (xx * yy - xy * xy)); }
  Symmetric operator+(const Symmetric& other) const { return {xx + other.xx, xy + other.xy, yy + other.yy}; }
  Symmetric operator*(double factor) const { return {xx * factor, xy * factor, yy * factor}; }
  Point operator*(Point p) const { return {xx * p.real() + xy * p.imag(), xy * p.real() + yy * p.imag()}; }
};

// The sight at which a map shows a pupil, and how that changes nearby.
struct Inversion {
  Point pixel;
  double radius = 0;
  Sight sight;
  Sight by_x, by_y, by_radius;  // per pixel
  double linear = 0;            // pixels within which those slopes hold
  Symmetric information;        // the sight's inverse covariance, in degrees
  bool folded = false;          // past where a steep camera's map turns back, so another sight shows the same pupil
};

// Damped Gauss-Newton from `start`.
Inversion invert(const EyeMaps& maps, Point pixel, double radius, Sight start);

}  // namespace eyes::gaze
