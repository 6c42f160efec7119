#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <climits>
#include <mutex>
#include <numbers>

#include "bindings/find.h"
#include "vision/ellipse_fit.h"
#include "vision/finder.h"
#include "vision/ring_patch.h"

namespace py = pybind11;
using namespace py::literals;

namespace eyes {
namespace {

using Points = py::array_t<float, py::array::c_style | py::array::forcecast>;

// The first picture of an array with `stacked` axes before its rows and columns, if it can be read in place.
std::optional<ImageView> view_of(py::handle given, int stacked = 0, int max_side = INT_MAX) {
  if (!py::isinstance<py::array>(given)) return std::nullopt;
  const auto image = py::reinterpret_borrow<py::array>(given);
  if (image.ndim() != stacked + 2 || image.dtype().num() != py::dtype::num_of<uint8_t>()) return std::nullopt;
  const py::ssize_t height = image.shape(stacked), width = image.shape(stacked + 1), stride = image.strides(stacked);
  const bool adjacent = image.strides(stacked + 1) == 1 || width <= 1 || height == 0;
  if (!adjacent || std::max(height, width) > max_side || std::abs(stride) > INT_MAX / (height + 1)) return std::nullopt;
  return ImageView{static_cast<const uint8_t*>(image.data()), static_cast<int>(width), static_cast<int>(height),
                   static_cast<int>(stride)};
}

ImageView checked_view(py::handle image) {
  const auto view = view_of(image);
  if (!view || std::min(view->width, view->height) < kMinSide) throw py::value_error("expected an 8-bit grey image");
  return *view;
}

std::span<const Point> points_of(const Points& points) {
  if (points.size() && (points.ndim() != 2 || points.shape(1) != 2)) throw py::value_error("expected [N, 2] points");
  return {reinterpret_cast<const Point*>(points.data()), static_cast<size_t>(points.size() / 2)};
}

float degrees_of(const Ellipse& ellipse) {
  const float degrees = std::atan2(ellipse.axis.y, ellipse.axis.x) * (180 / std::numbers::pi_v<float>);
  const float positive = degrees < 0 ? degrees + 180 : degrees;
  return positive > 0 && positive < 180 ? positive : 0;
}

gaze::Sighting sighting_of(const Finding& found, double t) {
  if (found.status != Status::kFound) return {t, std::nullopt, static_cast<int>(found.status)};
  const Ellipse& pupil = found.pupil;
  gaze::Find find{
      {pupil.centre.x, pupil.centre.y}, pupil.a, pupil.b, degrees_of(pupil), found.confidence, found.openness};
  static_assert(Glints::kMax <= gaze::Find::kMostGlints);
  for (const Glint& glint : std::span(found.glints.spots).first(found.glints.count)) {
    find.glint_places[find.glint_count++] = {glint.centre.x, glint.centre.y};
  }
  return {t, find, 0, found.openness};
}

py::object fields_of(const Finding& found) {
  const gaze::Sighting seen = sighting_of(found, 0);
  return seen.find ? py::cast(*seen.find) : py::int_(seen.reason);
}

// With the GIL released, two threads could otherwise enter one finder.
struct LockedFinder final : Searcher {
  explicit LockedFinder(int max_side) : max_side(max_side) {}

  gaze::Sighting search(const uint8_t* pixels, int width, int height, double t) override {
    std::lock_guard lock(mutex);
    return sighting_of(finder.find({pixels, width, height, width}, t), t);
  }

  int max_side;
  std::mutex mutex;
  PupilFinder finder;
};

py::object find(LockedFinder& self, py::handle image, py::handle time) {
  const auto view = view_of(image, 0, self.max_side);
  if (!view || !(time.is_none() || PyFloat_Check(time.ptr()))) return py::none();
  const double t = time.is_none() ? NAN : time.cast<double>();
  Finding found;
  {
    py::gil_scoped_release released;
    std::lock_guard lock(self.mutex);
    found = self.finder.find(*view, t);
  }
  return fields_of(found);
}

py::object find_all(LockedFinder& self, const py::array& images, const std::vector<double>& times) {
  auto view = view_of(images, 1, self.max_side);
  if (!view || images.shape(0) != std::ssize(times)) return py::none();
  std::vector<Finding> finds(times.size());
  {
    const py::ssize_t stride = images.strides(0);
    const uint8_t* first = view->pixels;
    py::gil_scoped_release released;
    std::lock_guard lock(self.mutex);
    for (int i = 0; i < std::ssize(times); ++i) {
      view->pixels = first + i * stride;
      finds[i] = self.finder.find(*view, times[i]);
    }
  }
  py::list all;
  for (const Finding& found : finds) all.append(fields_of(found));
  return all;
}

py::list looks(py::handle image) {
  std::vector<Look> taken;
  PupilFinder().find(checked_view(image), NAN, &taken);
  py::list all;
  for (const auto& [guess, log_odds] : taken) {
    all.append(py::make_tuple(guess.centre.x, guess.centre.y, guess.a, guess.b, degrees_of(guess), log_odds));
  }
  return all;
}

py::tuple ring_patch(py::handle image, float x, float y, float a, float b, float degrees) {
  const float angle = degrees * std::numbers::pi_v<float> / 180;
  const RingPatch patch(checked_view(image), {{x, y}, a, b, {std::cos(angle), std::sin(angle)}});
  const auto array = [](const Ring<kPatchRays>* rings, int count) {
    return py::array_t<float>({count, kPatchRays}, reinterpret_cast<const float*>(rings));
  };
  return py::make_tuple(array(patch.channels, RingPatch::kChannels), array(patch.rays, 2));
}

py::object fit(const Points& given, float tolerance, uint32_t seed) {
  const auto points = points_of(given);
  std::optional<Ellipse> ellipse;
  {
    py::gil_scoped_release released;
    ellipse = fit_ellipse(points, {.tolerance = tolerance, .seed = seed});
  }
  if (!ellipse) return py::none();
  py::array_t<bool> inliers(std::ssize(points));
  for (py::ssize_t i = 0; i < std::ssize(points); ++i) {
    inliers.mutable_at(i) = std::abs(distance_outside(*ellipse, splat(points[i].x), splat(points[i].y))[0]) < tolerance;
  }
  return py::make_tuple(ellipse->centre.x, ellipse->centre.y, ellipse->a, ellipse->b, degrees_of(*ellipse), inliers);
}

py::object pair_of(const py::sequence& glints) {
  Point points[Glints::kMax];
  const size_t count = std::min<size_t>(glints.size(), Glints::kMax);
  for (size_t i = 0; i < count; ++i) std::tie(points[i].x, points[i].y) = glints[i].cast<std::pair<float, float>>();
  const auto pair = glint_pair({points, count});
  return pair ? py::object(py::make_tuple(glints[pair->first], glints[pair->second])) : py::none();
}

bool runs_avx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

}  // namespace
}  // namespace eyes

PYBIND11_MODULE(EYES_MODULE, module) {
  using namespace eyes;
  py::class_<LockedFinder>(module, "Finder", py::module_local())
      .def(py::init<int>(), "max_side"_a)
      .def("searcher", [](LockedFinder& self) { return py::capsule(static_cast<Searcher*>(&self)); })
      .def("find", &find)
      .def("find_all", &find_all, "images"_a, "times"_a);
  module.def("looks", &looks, "image"_a);
  module.def("ring_patch", &ring_patch, "image"_a, "x"_a, "y"_a, "a"_a, "b"_a, "angle"_a);
  module.attr("PATCH_REACHES") = std::to_array(kPatchReaches);
  module.def("fit_ellipse", &fit, "points"_a, "tolerance"_a, "seed"_a = 1);
  module.def("glint_pair", &pair_of, "glints"_a);
  module.def("runs_avx2", &runs_avx2);
}
