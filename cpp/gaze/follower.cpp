#include "gaze/follower.h"

namespace eyes::gaze {
namespace {

constexpr double kSizeSmoothing = 0.08;  // seconds
constexpr double kStill = 0.5, kStillSeconds = 0.15;
constexpr double kNear = 1.5;   // to where a glint should be, to be that glint
constexpr double kAlarm = 0.2;  // of the glints' mean miss, beside their noise

}  // namespace

void Follower::use(EyeMaps maps) {
  maps_ = std::move(maps);
  if (std::isfinite(t())) solve_newest(0);
}

void Follower::solve_newest(Sight start) {
  solved_ = invert(maps_, find(0).centre, radius_, start);
  sight_ = solved_.sight;
}

void Follower::see(double now, const Find& found) {
  radius_ += (found.a - radius_) * std::min(std::abs(now - t()) / kSizeSmoothing, 1.0);
  newest_ = (newest_ + 1) % kRecent;
  recent_[newest_] = {now, found};
  const Point move = found.centre - solved_.pixel;
  const double growth = radius_ - solved_.radius;
  if (length(move) + 0.3 * std::abs(growth) < solved_.linear) {
    sight_ = solved_.sight + move.real() * solved_.by_x + move.imag() * solved_.by_y + growth * solved_.by_radius;
  } else {
    const bool near = length(move) < 25 * solved_.linear && length(solved_.sight) < 1.3 && !solved_.folded;
    solve_newest(near ? solved_.sight : 0);
  }
}

int Follower::still_frames() const {
  int count = 0;
  for (; count < kRecent; ++count) {
    const double age = t() - seen(count).t, moved = length(find(count).centre - find(0).centre);
    if (!(age >= 0 && age <= kStillSeconds && moved <= kStill * maps_.ruler.unit)) break;
  }
  return count;
}

std::optional<bool> Follower::glints_in_place() const {
  const int seen = find(0).glint_count, known = static_cast<int>(maps_.glints.size());
  if (seen == 0 || known == 0) return std::nullopt;
  const Terms at = terms(sight_);
  Point miss, near_sum;
  int near = 0;
  for (const Point glint : find(0).glints()) {
    miss = kInfinity;
    for (const Map& map : maps_.glints) {
      const Point from_this = maps_.ruler.place(glint) - place(map, at);
      if (dot(from_this, from_this) < dot(miss, miss)) miss = from_this;
    }
    if (length(miss) < kNear) ++near, near_sum += miss;
  }
  if (2 * near <= std::min(seen, known) && (seen > 1 || length(miss) < 4 * kNear)) return false;
  if (near && squared(length(near_sum) / near) > squared(kAlarm) + 9 * maps_.glint_noise) return false;
  return 2 * near > seen && seen > 1 ? std::optional(true) : std::nullopt;
}

}  // namespace eyes::gaze
