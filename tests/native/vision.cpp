// The finder on each processor and under the sanitizers. Its accuracy is tested from Python.
#include "transport_check.h"
#include "vision/ellipse_fit.h"
#include "vision/finder.h"
#include "vision_scene.h"

using namespace eyes;

namespace {

Scene eye(int width, int height, const Ellipse& pupil) {
  Scene scene(width, height, 150);
  scene.paint({pupil.centre, 2.4f * pupil.a, 2.4f * pupil.b, pupil.axis}, 70);
  scene.paint(pupil, 15);
  scene.paint({{pupil.centre.x + 4.3f, pupil.centre.y - 5.6f}, 2, 2}, 255);
  scene.add_noise(3, 1);
  return scene;
}

void follows_a_pupil_and_its_glint() {
  PupilFinder finder;
  for (int frame = 0; frame < 20; ++frame) {
    const Ellipse pupil{{90 + 0.37f * frame * frame, 100.4f}, 22, 17, {0.6f, 0.8f}};
    const Finding found = finder.find(eye(320, 240, pupil).view(), frame / 90.0);
    CHECK(found.status == Status::kFound);
    CHECK(difference(found.pupil, pupil) < 0.4f);
    CHECK(found.glints.count == 1);
    CHECK(distance(found.glints.spots[0].centre, {pupil.centre.x + 4.3f, pupil.centre.y - 5.6f}) < 0.2f);
  }
  CHECK(finder.find(Scene(320, 240, 150).view(), 1).status == Status::kBlank);
}

void reads_rows_in_either_order() {
  const Finding found = PupilFinder().find(eye(200, 150, {{80, 50}, 14, 14}).upside_down(), 0);
  CHECK(found.status == Status::kFound && distance(found.pupil.centre, {80, 99}) < 0.3f);
}

void stays_inside_pictures_of_every_size() {
  for (int side = 1; side < 230; side += side < 50 ? 1 : 13) {
    for (const Point place : {Point{0, 0}, Point{0.5f, 0.5f}, Point{0.95f, 0.9f}}) {
      const int height = side + side % 7;
      const Scene scene = eye(side, height, {{place.x * side, place.y * height}, 1 + side / 6.f, 1 + side / 7.f});
      PupilFinder finder;
      for (int frame = 0; frame < 2; ++frame) {
        CHECK((finder.find(scene.view(), frame / 90.0).status == Status::kTooSmall) == (side < kMinSide));
      }
    }
  }
}

void searches_a_huge_picture_coarsely() {
  const Ellipse pupil{{1500, 1480}, 110, 95};
  const Finding found = PupilFinder().find(eye(1603, 1601, pupil).view(), 0);
  CHECK(found.status == Status::kFound && difference(found.pupil, pupil) < 0.5f);
}

void fits_past_outliers() {
  const Ellipse truth{{50, 40}, 30, 18, {0.8f, -0.6f}};
  std::vector<Point> points;
  for (int i = 0; i < 100; ++i) {
    float x = std::cos(0.0628f * i), y = std::sin(0.0628f * i);
    truth.stretch(truth.a, truth.b, x, y);
    points.push_back({50 + x, 40 + std::max(y, -12.f)});
  }
  const auto fit = fit_ellipse(points, {.tolerance = 0.5f});
  CHECK(fit && difference(*fit, truth) < 0.2f);
  CHECK(!fit_ellipse(std::span(points).first(5), {}));
}

}  // namespace

int main() {
  follows_a_pupil_and_its_glint();
  reads_rows_in_either_order();
  stays_inside_pictures_of_every_size();
  searches_a_huge_picture_coarsely();
  fits_past_outliers();
}
