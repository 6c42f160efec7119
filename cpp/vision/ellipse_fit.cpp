#include "vision/ellipse_fit.h"

#include <algorithm>
#include <random>
#include <vector>

namespace eyes {
namespace {

constexpr int kUnknowns = 5;
constexpr float kMaxElongation = 0.92f;  // hypot(p, q) at an axis ratio of 1:5
constexpr float kNoFit = 1e9f;

// One conic in each lane, so that a vector tries several subsets at once.
struct Conic {
  Floats p, q, d, e, f;

  Floats value(Floats x, Floats y) const { return x * ((1 + p) * x + 2 * q * y + d) + y * ((1 - p) * y + e) + f; }

  Floats squared_distance(Floats x, Floats y) const {
    const Floats height = value(x, y), dx = 2 * ((1 + p) * x + q * y) + d, dy = 2 * ((1 - p) * y + q * x) + e;
    return height * height / (dx * dx + dy * dy + 1e-9f);
  }

  void centre(Floats& x, Floats& y) const {
    const Floats scale = -0.5f / (1 - p * p - q * q);
    x = scale * ((1 - p) * d - q * e);
    y = scale * ((1 + p) * e - q * d);
  }

  // A real ellipse, neither a sliver nor far larger than the points' spread of 1.
  Ints plausible() const {
    Floats x, y;
    centre(x, y);
    const Floats elongation = root(p * p + q * q), depth = -value(x, y);
    return (elongation < kMaxElongation) & (depth > 0.01f) & (depth < 16 * (1 - elongation));
  }

  Conic lane(int i) const { return {splat(p[i]), splat(q[i]), splat(d[i]), splat(e[i]), splat(f[i])}; }
};

struct ShapePrior {
  float p, q, weight;
};

class NormalEquations {
 public:
  // Asks for the conic to be `height` at (x, y).
  void add(Floats x, Floats y, Floats weight, Floats height = Floats{}) {
    const Floats terms[kUnknowns + 1] = {x * x - y * y, 2 * x * y, x, y, splat(1), height - (x * x + y * y)};
#pragma GCC unroll 5
    for (int i = 0; i < kUnknowns; ++i) {
      const Floats weighted = weight * terms[i];
#pragma GCC unroll 6
      for (int j = i; j <= kUnknowns; ++j) rows_[i][j] += weighted * terms[j];
    }
  }

  // For when the lanes held different points of one subset.
  void merge_lanes() {
    for (int i = 0; i < kUnknowns; ++i) {
      for (int j = i; j <= kUnknowns; ++j) rows_[i][j] = splat(total(rows_[i][j]));
    }
  }

  // Gaussian elimination; the matrix is positive definite, so it needs no pivoting.
  Conic solve(const ShapePrior& prior) {
    rows_[0][0] += prior.weight;
    rows_[1][1] += prior.weight;
    rows_[0][kUnknowns] += prior.weight * prior.p;
    rows_[1][kUnknowns] += prior.weight * prior.q;
    Floats inverse[kUnknowns], unknown[kUnknowns];
#pragma GCC unroll 5
    for (int i = 0; i < kUnknowns; ++i) {
      inverse[i] = 1 / (rows_[i][i] + 1e-6f);
      for (int k = i + 1; k < kUnknowns; ++k) {
        const Floats factor = rows_[i][k] * inverse[i];
        for (int j = k; j <= kUnknowns; ++j) rows_[k][j] -= factor * rows_[i][j];
      }
    }
#pragma GCC unroll 5
    for (int i = kUnknowns - 1; i >= 0; --i) {
      Floats rest = rows_[i][kUnknowns];
      for (int j = i + 1; j < kUnknowns; ++j) rest -= rows_[i][j] * unknown[j];
      unknown[i] = rest * inverse[i];
    }
    return {unknown[0], unknown[1], unknown[2], unknown[3], unknown[4]};
  }

 private:
  Floats rows_[kUnknowns][kUnknowns + 1] = {};
};

// The points that count, centred and scaled to a spread of 1 so that floats suffice.
class Problem {
 public:
  Problem(const WeightedPoints& points, const EllipseFitOptions& options) : options_(options) {
    Floats weights{}, xs{}, ys{}, squares{};
    for (size_t i = 0; i < points.x.size(); ++i) {
      weights += points.weight[i];
      xs += points.weight[i] * points.x[i];
      ys += points.weight[i] * points.y[i];
    }
    weight_ = total(weights) + 1e-9f;
    origin_ = {total(xs) / weight_, total(ys) / weight_};
    for (size_t i = 0; i < points.x.size(); ++i) {
      const Floats x = points.x[i] - origin_.x, y = points.y[i] - origin_.y;
      squares += points.weight[i] * (x * x + y * y);
    }
    scale_ = std::sqrt(total(squares) / weight_) + 1e-6f;
    for (size_t i = 0; i < points.x.size(); ++i) {
      const Floats x = (points.x[i] - origin_.x) / scale_, y = (points.y[i] - origin_.y) / scale_;
      for (int lane = 0; lane < kLanes; ++lane) {
        x_[count_] = x[lane], y_[count_] = y[lane], w_[count_] = points.weight[i][lane];
        count_ += points.weight[i][lane] > 0;
      }
    }
    for (auto* padded : {x_, y_, w_}) store(padded + count_, Floats{});
    per_tolerance_ = (scale_ / options.tolerance) * (scale_ / options.tolerance);
    const Ellipse& shape = options.hint.shape;
    const float elongation = (shape.a * shape.a - shape.b * shape.b) / (shape.a * shape.a + shape.b * shape.b);
    prior_ = {elongation * (shape.axis.y * shape.axis.y - shape.axis.x * shape.axis.x),
              -2 * elongation * shape.axis.x * shape.axis.y, options.hint.shape_weight};
  }

  int count() const { return count_; }
  float weight() const { return weight_; }

  // Least squares on all points; given `around`, on those near it.
  Conic fit_all(const Conic* around) const {
    NormalEquations equations;
    for (int i = 0; i < count_; i += kLanes) {
      const Floats x = load<Floats>(x_ + i), y = load<Floats>(y_ + i), weight = load<Floats>(w_ + i);
      equations.add(x, y, around ? weight * closeness(*around, x, y) : weight);
    }
    if (around && options_.hint.size_weight > 0) {
      // The depth at the centre sets the size, and does not change to first order when the centre moves.
      Floats x, y;
      around->centre(x, y);
      const float a2 = options_.hint.shape.a * options_.hint.shape.a,
                  b2 = options_.hint.shape.b * options_.hint.shape.b;
      equations.add(x, y, splat(options_.hint.size_weight / kLanes),
                    splat(-2 * a2 * b2 / (a2 + b2) / (scale_ * scale_)));
    }
    equations.merge_lanes();
    return equations.solve(prior_);
  }

  float cost_of_one(const Conic& conic) const {
    Floats sum{};
    for (int i = 0; i < count_; i += kLanes) {
      sum += load<Floats>(w_ + i) * point_cost(conic, load<Floats>(x_ + i), load<Floats>(y_ + i));
    }
    return with_shape_cost(conic, splat(total(sum)))[0];
  }

  // Each lane fits `arcs` evenly spaced arcs that cover `share` of the points, then refits on what came near.
  Conic fit_arcs(Floats arcs, Floats share, Floats phase) const {
    NormalEquations subset, near;
    const Floats step = arcs / static_cast<float>(count_);
    for (int i = 0; i < count_; ++i) {
      subset.add(splat(x_[i]), splat(y_[i]), where(phase < share, splat(w_[i])));
      phase += step;
      phase -= ones_where(phase >= 1);
    }
    const Conic first = subset.solve(prior_);
    for (int i = 0; i < count_; ++i) {
      near.add(splat(x_[i]), splat(y_[i]), w_[i] * closeness(first, splat(x_[i]), splat(y_[i])));
    }
    return near.solve(prior_);
  }

  Floats cost_of_each(const Conic& conic) const {
    Floats sum{};
    for (int i = 0; i < count_; ++i) sum += w_[i] * point_cost(conic, splat(x_[i]), splat(y_[i]));
    return with_shape_cost(conic, sum);
  }

  Ellipse ellipse_from(const Conic& conic) const {
    Floats x, y;
    conic.centre(x, y);
    const float p = conic.p[0], q = conic.q[0], depth = -conic.value(x, y)[0], elongation = distance({}, {p, q});
    // The eigenvector of the smaller eigenvalue, in whichever of its two forms does not vanish.
    const Point axis = p < 0 ? Point{elongation - p, -q} : Point{-q, elongation + p + 1e-12f};
    const float length = distance({}, axis);
    return {{origin_.x + scale_ * x[0], origin_.y + scale_ * y[0]},
            scale_ * std::sqrt(depth / (1 - elongation)),
            scale_ * std::sqrt(depth / (1 + elongation)),
            length > 0 ? Point{axis.x / length, axis.y / length} : Point{1, 0}};
  }

 private:
  Floats closeness(const Conic& conic, Floats x, Floats y) const {
    const Floats near = greater(1 - conic.squared_distance(x, y) * (0.5f * per_tolerance_), Floats{});
    return near * near;
  }

  Floats point_cost(const Conic& conic, Floats x, Floats y) const {
    const Floats limit = conic.value(x, y) > 0 ? splat(options_.outside_cost) : splat(1);
    return lesser(conic.squared_distance(x, y) * per_tolerance_, limit);
  }

  Floats with_shape_cost(const Conic& conic, Floats cost) const {
    const Floats p = conic.p - prior_.p, q = conic.q - prior_.q;
    // A residual of the conic is about twice the distance.
    cost += 0.25f * per_tolerance_ * prior_.weight * (p * p + q * q);
    return conic.plausible() ? cost : splat(kNoFit);
  }

  const EllipseFitOptions& options_;
  float x_[kMaxFitPoints + kLanes], y_[kMaxFitPoints + kLanes], w_[kMaxFitPoints + kLanes];
  int count_ = 0;
  Point origin_;
  float scale_, weight_, per_tolerance_;
  ShapePrior prior_;
};

// Lids leave one long arc, glints and lashes a few shorter ones, and scattered outliers single points.
void search_subsets(const Problem& problem, const EllipseFitOptions& options, Conic& best, float& best_cost) {
  constexpr int kKinds = 8;
  constexpr float kArcs[kKinds] = {1, 1, 1, 1, 2, 2, 3, 5};
  constexpr float kShares[kKinds] = {0.6f, 0.45f, 0.6f, 0.45f, 0.5f, 0.35f, 0.3f, 0};
  std::minstd_rand random(options.seed);
  float phase = static_cast<float>(random() % 1024) / 1024;
  for (int first = 0; first < options.hypotheses; first += kLanes) {
    Floats phases{};
    for (int lane = 0; lane < kLanes; ++lane) {
      phase += 0.618034f;  // the golden ratio spreads the arcs evenly however many are tried
      phases[lane] = phase -= phase >= 1 ? 1 : 0;
    }
    const Floats arcs = load<Floats>(kArcs + first % kKinds);
    const Floats share = greater(load<Floats>(kShares + first % kKinds), splat(6.f / problem.count()));
    const Conic conics = problem.fit_arcs(arcs, share, phases);
    const Floats costs = problem.cost_of_each(conics);
    for (int lane = 0; lane < kLanes; ++lane) {
      if (costs[lane] < best_cost) best_cost = costs[lane], best = conics.lane(lane);
    }
  }
}

}  // namespace

std::optional<Ellipse> fit_ellipse(const WeightedPoints& points, const EllipseFitOptions& options) {
  const Problem problem(points, options);
  if (problem.count() <= kUnknowns) return std::nullopt;
  Conic best = problem.fit_all(nullptr);
  float cost = problem.cost_of_one(best);
  constexpr float kCleanCost = 0.12f;  // per point; below it there are no outliers worth a search
  if (!(cost < kCleanCost * problem.weight())) search_subsets(problem, options, best, cost);
  if (!(cost < kNoFit)) return std::nullopt;
  for (int round = 0; round < 2; ++round) {
    const Conic polished = problem.fit_all(&best);
    if (polished.plausible()[0]) best = polished;
  }
  return problem.ellipse_from(best);
}

std::optional<Ellipse> fit_ellipse(std::span<const Point> points, const EllipseFitOptions& options) {
  std::vector<Point> ordered;
  std::ranges::copy_if(points, std::back_inserter(ordered), [](Point p) { return std::isfinite(p.x + p.y); });
  const size_t count = ordered.size(), kept = std::min<size_t>(count, kMaxFitPoints);
  Point middle;
  for (const Point point : ordered) middle.x += point.x / count, middle.y += point.y / count;
  std::ranges::sort(ordered, {}, [middle](Point p) { return std::atan2(p.y - middle.y, p.x - middle.x); });
  Floats x[kMaxFitPoints / kLanes] = {}, y[kMaxFitPoints / kLanes] = {}, weight[kMaxFitPoints / kLanes] = {};
  for (size_t i = 0; i < kept; ++i) {
    const Point point = ordered[i * count / kept];
    x[i / kLanes][i % kLanes] = point.x, y[i / kLanes][i % kLanes] = point.y, weight[i / kLanes][i % kLanes] = 1;
  }
  return fit_ellipse({x, y, weight}, options);
}

Floats distance_outside(const Ellipse& ellipse, Floats x, Floats y) {
  x -= ellipse.centre.x, y -= ellipse.centre.y;
  const Floats u = (x * ellipse.axis.x + y * ellipse.axis.y) * (1 / ellipse.a);
  const Floats v = (y * ellipse.axis.x - x * ellipse.axis.y) * (1 / ellipse.b);
  const Floats reach = root(u * u + v * v), du = u * (1 / ellipse.a), dv = v * (1 / ellipse.b);
  return (reach - 1) * (reach + 1e-6f) / (root(du * du + dv * dv) + 1e-6f / ellipse.b);
}

}  // namespace eyes
