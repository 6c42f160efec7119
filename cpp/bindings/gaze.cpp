#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "bindings/unattended.h"

namespace py = pybind11;
using namespace py::literals;
using namespace eyes::gaze;

namespace {

// Any Python object with `see` and `combine`.
class PythonMapper final : public Mapper {
 public:
  PythonMapper(py::handle mapper, py::handle pupil) : mapper_(mapper), pupil_(pupil) {}

  std::optional<Angles> see(int eye, double t, const Find&) override {
    return mapper_.attr("see")(eye, t, pupil_).cast<std::optional<Angles>>();
  }

  Reading combine(double, const EyeGazes& eyes, double lean) override {
    const auto [yaw, pitch, uncertainty] =
        mapper_.attr("combine")(eyes[0], eyes[1], lean).cast<std::tuple<double, double, double>>();
    return {{yaw, pitch}, eyes, uncertainty};
  }

 private:
  py::handle mapper_, pupil_;
};

py::object feed(Stream& stream, int eye, double t, py::handle pupil, int reason, double openness, py::handle mapper,
                const py::tuple& movements) {
  PythonMapper in_python(mapper, pupil);
  Mapper* used = mapper.is_none() || py::isinstance<Binocular>(mapper) ? static_cast<Mapper*>(mapper.cast<Binocular*>())
                                                                       : &in_python;
  const auto sample = stream.feed(eye, {t, pupil.cast<std::optional<Find>>(), reason, openness}, used);
  if (!sample) return py::none();
  const Point steady = stream.pointer.place();
  return py::make_tuple(sample->t, sample->gaze.first, sample->gaze.second, sample->eyes[0], sample->eyes[1],
                        sample->uncertainty, Angles(steady.real(), steady.imag()),
                        movements[static_cast<int>(stream.pointer.movement())]);
}

py::object newest(const Stream& stream, int eye) {
  const Stream::Camera& camera = stream.camera(eye);
  const Sighting* seen = camera.history.newest();
  if (!seen) return py::none();
  return py::make_tuple(seen->t, seen->find, seen->reason, seen->openness, camera.fresh ? camera.gaze : std::nullopt);
}

template <typename Value>
py::class_<Value> copyable(py::module_& module, const char* name) {
  return py::class_<Value>(module, name).def("__deepcopy__", [](const Value& value, py::dict) { return value; });
}

py::array_t<double> terms_of(const py::array_t<Sight, py::array::forcecast>& given) {
  const auto sights = given.unchecked<1>();
  py::array_t<double> rows({sights.size(), py::ssize_t{kTerms}});
  for (py::ssize_t i = 0; i < sights.size(); ++i) std::ranges::copy(terms(sights(i)), rows.mutable_data(i));
  return rows;
}

void bind_sights(py::module_& module) {
  module.attr("REACH") = kReach;
  module.attr("SAG") = kSag;
  module.attr("DEGREES") = kDegrees;
  module.attr("RIM") = kRim;
  module.attr("TERMS") = kTerms;
  module.attr("MOST_GLINTS") = Find::kMostGlints;
  module.def("within_reach", &within_reach, "sight"_a, "limit"_a = kFurthest);
  module.def("sight_from_angles", &sight_from_angles);
  module.def("angles_from_sight", &angles_from_sight);
  module.def("terms_of", &terms_of);
  module.def("terms_and_slopes",
             [](Sight sight) { return py::array_t<double>({3, kTerms}, terms_and_slopes(sight)[0].data()); });
  copyable<Ruler>(module, "Ruler")
      .def(py::init<Point, double, double>(), "origin"_a = 0, "unit"_a = 1, "radius"_a = 0)
      .def_readonly("origin", &Ruler::origin)
      .def_readonly("unit", &Ruler::unit)
      .def_readonly("radius", &Ruler::radius)
      .def("size", &Ruler::size);
}

void bind_stream(py::module_& module) {
  module.attr("HEADSET_OFF") = kHeadsetOff;
  copyable<Stream>(module, "Stream")
      .def(py::init())
      .def_readwrite("kept_seconds", &Stream::kept_seconds)
      .def_readwrite("lean", &Stream::lean)
      .def_property_readonly("now", &Stream::now)
      .def("breaks", &Stream::breaks)
      .def("interrupt", &Stream::interrupt)
      .def("map", &Stream::map)
      .def("feed", &feed)
      .def("newest", &newest)
      .def("used", [](const Stream& self, int eye) { return self.camera(eye).used; })
      .def("between",
           [](const Stream& self, int eye, double start, double end) {
             py::list frames;
             for (const Sighting& seen : self.camera(eye).history.between(start, end)) {
               frames.append(py::make_tuple(seen.t, seen.find));
             }
             return frames;
           })
      .def("movement", [](const Stream& self) { return static_cast<int>(self.pointer.movement()); })
      .def("take_events", [](Stream& self) {
        py::list events;
        for (const auto& [movement, start, end, place] : self.pointer.take_events()) {
          events.append(py::make_tuple(static_cast<int>(movement), start, end, place.real(), place.imag()));
        }
        return events;
      });
}

void bind_binocular(py::module_& module) {
  copyable<Guard>(module, "Guard").def(py::init()).def("believes", &Guard::believes);
  py::class_<EyeMaps>(module, "EyeMaps")
      .def(py::init<Ruler, Map, Map, std::vector<Map>, double, double, double, double>(), "ruler"_a, "pupil"_a,
           "dilation"_a, "glints"_a, "pupil_noise"_a, "glint_noise"_a, "yaw_noise"_a, "pitch_noise"_a);
  copyable<Binocular>(module, "Binocular")
      .def(py::init())
      .def("use", [](Binocular& self, int eye, const EyeMaps& maps) { self.followers.at(eye).use(maps); })
      .def_readonly("due", &Binocular::due)
      .def_readwrite("uncertainty", &Binocular::uncertainty)
      .def("sight", [](const Binocular& self, EyeSet eyes) { return fuse(self.followers, eyes); })
      .def("sight_of", [](const Binocular& self, int eye, Point pixel,
                          double radius) { return invert(self.followers.at(eye).maps(), pixel, radius, 0).sight; })
      .def("weight",
           [](const Binocular& self, int eye) {
             const Symmetric& information = self.followers.at(eye).information();
             return information.xx + information.yy;
           })
      .def("still_frames",
           [](const Binocular& self, int eye) {
             const Follower& follower = self.followers.at(eye);
             std::vector<Find> finds;
             for (int age = 0; age < follower.still_frames(); ++age) finds.push_back(follower.find(age));
             return finds;
           })
      .def("looked", &Binocular::looked)
      .def("look_soon", [](Binocular& self) { self.pace.restart(); })
      .def("hurry", [](Binocular& self, double hurried, double settling) { self.pace.hurry(hurried, settling); })
      .def("interrupt", &Binocular::interrupt);
}

void bind_unattended(py::module_& module) {
  using eyes::Searcher, eyes::Unattended;
  const auto make = [](Stream& stream, const py::capsule& right, const py::capsule& left, Binocular* mapper) {
    return Unattended(stream, {right.get_pointer<Searcher>(), left.get_pointer<Searcher>()}, mapper);
  };
  py::class_<Unattended>(module, "Unattended")
      .def(py::init(make), py::keep_alive<1, 2>(), py::keep_alive<1, 5>())
      .def_property_readonly("address", [](Unattended& self) {
        return reinterpret_cast<uintptr_t>(static_cast<eyes::transport::FrameTracker*>(&self));
      });
}

}  // namespace

// Each call takes far less time than releasing the GIL would.
PYBIND11_MODULE(_gaze, module) {
  bind_sights(module);
  bind_stream(module);
  bind_binocular(module);
  bind_unattended(module);
}
