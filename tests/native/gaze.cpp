// The tracker's work for each frame, on each processor and under the sanitizers. Its accuracy is tested from Python.
#include <random>

#include "gaze/binocular.h"
#include "gaze/stream.h"
#include "transport_check.h"

using namespace eyes::gaze;

namespace {

const EyeMaps kMaps{.ruler = {{300, 200}, 1.3, 20}, .pupil = {0, {24, 6}, {-5, 19}, {1, -2}, 0.3}};

Sighting looking(double t, Sight sight) {
  const Point centre = kMaps.ruler.origin + kMaps.ruler.unit * place(kMaps.pupil, terms(sight));
  return {t, Find{centre, 20, 18, 0, 1, 1}};
}

void follows_a_sweep_for_longer_than_the_history() {
  Stream stream;
  Binocular eyes;
  stream.map(true, true), stream.kept_seconds = 60;
  for (Follower& follower : eyes.followers) follower.use(kMaps);
  for (int frame = 0; frame < 20000; ++frame) {
    const double t = frame / 400.0, yaw = 30 * std::sin(t), pitch = 20 * std::cos(3 * t);
    const auto sample = stream.feed(frame % 2, looking(t, sight_from_angles(yaw, pitch)), &eyes);
    CHECK(sample && std::hypot(sample->gaze.first - yaw, sample->gaze.second - pitch) < 0.25);
  }
  CHECK(stream.camera(0).history.between(0, 50).size() == History::kMostFrames);
}

void gives_only_finite_gaze_for_any_finds_at_any_times() {
  Stream stream;
  Binocular eyes;
  stream.map(true, true);
  EyeMaps maps = kMaps;
  maps.glints = {{3}, {{0, 5}}};
  for (Follower& follower : eyes.followers) follower.use(maps);
  std::mt19937 random(1);
  std::cauchy_distribution<double> wild;
  double t = 0;
  int samples = 0;
  for (int frame = 0; frame < 50000; ++frame) {
    const int eye = random() % 2;
    Sighting seen = looking(t += 0.01 + 0.01 * wild(random), 0);
    seen.find->centre += Point(wild(random), wild(random)), seen.find->a += std::abs(wild(random));
    seen.find->glint_count = random() % (Find::kMostGlints + 1);
    if (random() % 4 == 0) seen.find.reset();
    if (stream.breaks(eye, t)) stream.interrupt(t), eyes.interrupt();
    const auto sample = stream.feed(eye, seen, &eyes);
    if (eyes.due) eyes.looked(t);
    samples += sample.has_value();
    CHECK(!sample || std::isfinite(sample->gaze.first + sample->gaze.second + length(stream.pointer.place())));
  }
  CHECK(samples > 10000);
  CHECK(stream.pointer.take_events().size() == 1000);
}

}  // namespace

int main() {
  follows_a_sweep_for_longer_than_the_history();
  gives_only_finite_gaze_for_any_finds_at_any_times();
}
