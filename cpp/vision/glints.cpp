#include "vision/glints.h"

#include <algorithm>

#include "vision/ring.h"

namespace eyes {
namespace {

constexpr int kRingRays = 16;
constexpr int kPathSteps = 16;
constexpr int kMaxPeaks = 128;  // bounds the work on a picture that is all speckle

struct Peak {
  Point place;
  float level;
  bool far;  // from the pupil
};

struct Spot : Glint {
  float unevenness;  // of the ring around it: the standard deviation of its grey levels
};

// Moves a glint to the centroid of what stands above its floor, and weighs that.
void move_to_centroid(const ImageView& image, Glint& glint) {
  const Point around = glint.centre;
  const float radius = glint.radius + 0.5f, floor = glint.floor;
  const Window window = image.window(around, radius);
  Floats mass{}, xs{}, ys{};
  for (int next = window.left; next <= window.right; next += kLanes) {
    const int x = std::min(next, image.width - kLanes);
    const Floats column = lane_numbers() + static_cast<float>(x), dx = column - around.x;
    const Floats room = column >= static_cast<float>(next) ? radius * radius - dx * dx : Floats{};
    for (int y = window.top; y <= window.bottom; ++y) {
      const float dy = static_cast<float>(y) - around.y;
      const Floats share =
          where(dy * dy < room, greater(to_floats(widened<uint8_t>(image.row(y) + x)) - floor, Floats{}));
      mass += share, xs += share * dx, ys += share * dy;
    }
  }
  glint.mass = total(mass) + 1e-6f;
  glint.centre = {around.x + total(xs) / glint.mass, around.y + total(ys) / glint.mass};
}

void settle(const ImageView& image, Glint& glint) {
  const Point start = glint.centre;
  move_to_centroid(image, glint);
  if (distance(start, glint.centre) > 0.7f) move_to_centroid(image, glint);
}

// By insertion: from one frame to the next they are in order already.
void sort_from(Point centre, std::span<Glint> glints) {
  for (size_t next = 1; next < glints.size(); ++next) {
    for (size_t i = next; i > 0 && distance(glints[i].centre, centre) < distance(glints[i - 1].centre, centre); --i) {
      std::swap(glints[i], glints[i - 1]);
    }
  }
}

// Whether two opposite places on the ring are both `bright`, as along a wet lid's margin.
bool on_ridge(const Ring<kRingRays>& ring, float bright) {
  constexpr int kHalf = Ring<kRingRays>::kBlocks / 2;
  Ints both{};
  for (int block = 0; block < kHalf; ++block) both |= lesser(ring[block], ring[block + kHalf]) > bright;
  return any(both);
}

// Widens a ring around a bright pixel until it is clear of the spot. Half of it must then be `dark`.
std::optional<Spot> spot_at(const ImageView& image, Point centre, float peak, float dark, float max_radius) {
  const auto& rays = directions<kRingRays>();
  const float floor = dark + 0.2f * (peak - dark);
  for (float radius = 3; radius <= max_radius; radius *= 1.35f) {
    Floats lit{}, unlit{}, xs{}, ys{}, ground{}, squares{};
    Ring<kRingRays> ring;
    for (int block = 0; block < Ring<kRingRays>::kBlocks; ++block) {
      const Floats grey = ring[block] =
          image.sample(centre.x + radius * rays.cos[block], centre.y + radius * rays.sin[block]);
      const Floats on_spot = ones_where(grey > floor);
      lit += on_spot, xs += on_spot * rays.cos[block], ys += on_spot * rays.sin[block];
      const Floats around = lesser(grey, splat(floor));
      unlit += ones_where(grey < dark), ground += around, squares += around * around;
    }
    // Not all of the ring: a neighbouring glint may touch it.
    if (total(lit) <= kRingRays / 8) {
      if (total(unlit) < kRingRays / 2) return std::nullopt;
      const float level = total(ground) / kRingRays, base = std::max(level + 0.25f * (peak - level), dark);
      if (on_ridge(ring, level + 0.3f * (peak - level))) return std::nullopt;
      Spot spot{{centre, radius, base}, std::sqrt(std::max(total(squares) / kRingRays - level * level, 0.f))};
      settle(image, spot);
      return spot;
    }
    centre = {centre.x + radius * total(xs) * (1.5f / kRingRays), centre.y + radius * total(ys) * (1.5f / kRingRays)};
  }
  return std::nullopt;
}

// Whether the way from the pupil to `place` crosses no lid's margin and no white. One of three lanes must be clear, so
// that other glints on the way do not count.
bool on_cornea(const ImageView& image, const Ellipse& pupil, Point place, float dark, float clearance) {
  const float length = distance(pupil.centre, place), start = length / pupil.reach(place), end = length - clearance;
  if (!(end > start)) return true;
  const Point along{(place.x - pupil.centre.x) / length, (place.y - pupil.centre.y) / length};
  for (const float aside : {0.f, clearance, -clearance}) {
    Ints blocked{};
    for (int step = 0; step < kPathSteps; step += kLanes) {
      const Floats out = start + (lane_numbers() + static_cast<float>(step)) * ((end - start) / (kPathSteps - 1));
      blocked |= image.sample(pupil.centre.x + out * along.x - aside * along.y,
                              pupil.centre.y + out * along.y + aside * along.x) > dark;
    }
    if (!any(blocked)) return true;
  }
  return false;
}

// Of glints in order from the pupil, how many belong together: past the `near` ones, a long gap ends the pattern.
int in_pattern(std::span<const Glint> glints, int near) {
  float widest = 0;
  for (int next = 1; next < std::ssize(glints); ++next) {
    float gap = INFINITY;
    for (const Glint& other : glints.first(next)) gap = std::min(gap, distance(other.centre, glints[next].centre));
    if (next >= std::max(near, 3) && gap > 2.2f * widest) return next;
    widest = std::max(widest, gap);
  }
  return static_cast<int>(glints.size());
}

// The second brightest of four.
Bytes runner_up(Bytes a, Bytes b, Bytes c, Bytes d) {
  return greater(greater(lesser(a, b), lesser(c, d)), lesser(greater(a, b), greater(c, d)));
}

// Calls visit(place, grey) for each peak in `window` that is over `bright` and `height` above a ring around it.
template <class Visit>
void for_each_peak(const ImageView& image, const Window& window, int ring, uint8_t bright, uint8_t height,
                   Visit visit) {
  const ptrdiff_t down = image.stride, slant = ring * 3 / 4;
  const int rows = 1 + ring / 40;  // a huge picture's glints are several rows tall
  for (int y = window.top; y <= window.bottom; y += rows) {
    for (int next = window.left; next <= window.right; next += kVectorBytes) {
      const int x = std::min(next, image.width - ring - kVectorBytes);
      const auto at = [&, first = image.row(y) + x](ptrdiff_t dx, ptrdiff_t dy) {
        return load<Bytes>(first + dy * down + dx);
      };
      const Bytes here = at(0, 0);
      const Bytes beside = lesser(lesser(at(-ring, 0), at(ring, 0)), lesser(at(-slant, 0), at(slant, 0)));
      if (!any((here > bright) & (excess(here, beside) > height))) continue;
      // A cheap first ring test, which forgives other glints in line with this one.
      const Bytes around =
          lesser(runner_up(at(-ring, 0), at(ring, 0), at(0, -ring), at(0, ring)),
                 runner_up(at(-slant, -slant), at(slant, slant), at(slant, -slant), at(-slant, slant)));
      const Bytes before = greater(greater(at(-1, 0), at(0, -rows)), greater(at(1, -rows), bright - Bytes{}));
      const auto peaks = (here > before) & (here >= greater(at(1, 0), at(0, rows))) & (excess(here, around) > height);
      for_each_set_byte(peaks, [&](int lane) {
        if (x + lane >= next) visit(Point{static_cast<float>(x + lane), static_cast<float>(y)}, here[lane]);
      });
    }
  }
}

}  // namespace

float glint_reach(const ImageView& image, const Ellipse& pupil) {
  // The cornea does not shrink with the pupil, so a small pupil's window comes from the picture's size.
  const float side = static_cast<float>(std::min(image.width, image.height));
  return std::clamp(0.155f * side, 2.6f * pupil.a, 6 * pupil.a);
}

Glints find_glints(const ImageView& image, const Ellipse& pupil, float iris_level, float noise) {
  const float reach = glint_reach(image, pupil), max_radius = std::max(5.5f, 0.23f * reach),
              headroom = 255 - iris_level;
  const int ring = static_cast<int>(0.85f * max_radius);
  if (image.width < kVectorBytes + 2 * ring || image.height <= 2 * ring) return {};
  // The iris is brighter in places than beside the pupil, but the white and the lids' margins are brighter still.
  const float dark = iris_level + std::max(2.5f * noise, std::min(0.45f * iris_level + 12, 0.3f * headroom));
  const float height = std::max({0.33f * headroom, std::min(0.75f * headroom, 55.f), 4 * noise});
  const auto grey = [](float level) { return static_cast<uint8_t>(std::clamp(level, 0.f, 254.f)); };

  // Tears and skin sparkle too, but further out and mostly fainter than the LEDs.
  Peak peaks[kMaxPeaks];
  int seen = 0;
  float brightest = 0;
  const Window window = image.window(pupil.centre, reach, ring);
  for_each_peak(image, window, ring, grey(iris_level + height), grey(0.7f * height), [&](Point place, float level) {
    const float away = distance(place, pupil.centre) / reach;
    if (away > 1 || level < iris_level + away * 0.65f * headroom) return;
    brightest = std::max(brightest, level);
    const bool far = away > 0.5f && pupil.reach(place) > 1.5f;
    if (seen < (far ? kMaxPeaks / 2 : kMaxPeaks)) peaks[seen++] = {place, level, far};
  });

  Glint spots[kMaxPeaks];
  int count = 0, near = 0;
  const auto known = [&](Point place) {
    return std::any_of(spots, spots + count,
                       [&](const Glint& spot) { return distance(spot.centre, place) < spot.radius; });
  };
  for (const auto& [place, level, far] : std::span(peaks, seen)) {
    const float share = (level - iris_level) / (brightest - iris_level);
    if ((far && share < 0.6f) || known(place)) continue;
    const auto spot = spot_at(image, place, level, dark, max_radius);
    if (!spot || known(spot->centre) || !on_cornea(image, pupil, spot->centre, dark, spot->radius + 0.5f)) continue;
    // That far out, an uneven ring is a lid's edge, all the more around a faint spot.
    if (far && spot->unevenness > (0.09f * iris_level + 6 + noise) * (share < 0.9f ? 0.55f : 1)) continue;
    spots[count++] = *spot, near += !far;
  }

  sort_from(pupil.centre, {spots, spots + count});
  Glints glints{.count = in_pattern({spots, spots + std::min(count, Glints::kMax)}, near)};
  std::copy_n(spots, glints.count, glints.spots.begin());
  return glints;
}

bool follow_glints(const ImageView& image, const Ellipse& pupil, Glints& glints) {
  const auto spots = std::span(glints.spots).first(glints.count);
  for (Glint& glint : spots) {
    const Glint before = glint;
    settle(image, glint);
    if (glint.mass < 0.7f * before.mass || 0.7f * glint.mass > before.mass) return false;
    if (distance(before.centre, glint.centre) > 0.4f * glint.radius) return false;
  }
  sort_from(pupil.centre, spots);
  return true;
}

std::optional<std::pair<int, int>> glint_pair(std::span<const Point> glints) {
  const int count = std::min<int>(glints.size(), 4);
  for (int first = 0; first < count; ++first) {
    for (int second = first + 1; second < count; ++second) {
      const Point from = glints[first], to = glints[second];
      if (std::abs(to.y - from.y) > 1.5f * std::abs(to.x - from.x)) return std::pair{first, second};
    }
  }
  return count < 2 ? std::nullopt : std::optional(std::pair{0, 1});
}

}  // namespace eyes
