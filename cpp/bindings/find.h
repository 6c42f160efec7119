// What the finder's module and the tracker's hand to each other and to Python.
#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>

#include "gaze/find.h"

namespace eyes {

// A finder that another module can call without Python. It travels in a capsule.
struct Searcher {
  virtual ~Searcher() = default;
  virtual gaze::Sighting search(const uint8_t* pixels, int width, int height, double t) = 0;
};

}  // namespace eyes

// A Find is a Pupil on the way in, and a tuple of its fields on the way out.
template <>
struct pybind11::detail::type_caster<eyes::gaze::Find> {
  using Find = eyes::gaze::Find;
  PYBIND11_TYPE_CASTER(Find, const_name("Pupil"));

  bool load(handle pupil, bool) {
    if (!isinstance<tuple>(pupil) || len(pupil) != 8) return false;
    const auto fields = reinterpret_borrow<tuple>(pupil);
    const auto number = [&](int index) { return fields[index].cast<double>(); };
    value = {{number(0), number(1)}, number(2), number(3), number(4), number(5), number(7)};
    for (const handle glint : tuple(fields[6])) {
      if (value.glint_count == Find::kMostGlints) break;
      const tuple place = reinterpret_borrow<object>(glint);
      value.glint_places[value.glint_count++] = {place[0].cast<double>(), place[1].cast<double>()};
    }
    return true;
  }

  static handle cast(const Find& find, return_value_policy, handle) {
    const auto& [centre, a, b, angle, confidence, openness, count, places] = find;
    tuple glints(count);
    for (int i = 0; i < count; ++i) glints[i] = make_tuple(places[i].real(), places[i].imag());
    return make_tuple(centre.real(), centre.imag(), a, b, angle, confidence, glints, openness).release();
  }
};
