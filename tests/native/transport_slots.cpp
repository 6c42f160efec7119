// Slot completion against a camera in simulated time. Usage: transport_slots [FRAMES PER CASE [SEED]]

#include <memory>

#include "transport/frames_reader.h"
#include "transport/slot_watcher.h"
#include "transport_camera.h"
#include "transport_check.h"

namespace {

size_t frames_per_case = 400;
unsigned seed = 1;

struct Conditions {
  double stalls = 0;  // the chance of being put to sleep for up to 60 ms, at any reading of the clock
  bool pass_early = true;
  bool headset_off = false;  // for two seconds, half way
  double later_fps = 0;      // from half way
};

struct Outcome {
  size_t passed = 0, torn = 0;
  double share = 0;  // of the complete frames
  double median_age = 0, median_time_error = 0, looks_per_frame = 0;
  FrameCounts counts;
};

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.empty() ? 0 : values[values.size() / 2];
}

Outcome watch(const char* name, const Habits& habits, Conditions conditions = {}) {
  std::vector<uint8_t> buffer(kUsualRing + slot_offset(kSlots)), pixels(kFrameBytes);
  Camera camera(buffer, habits, seed);
  std::mt19937 random(seed + 1);
  double now = 100.1021;  // in mid-frame
  const auto clock = [&] {
    now += random() < conditions.stalls * 4294967296.0 ? 1e-5 * static_cast<double>(random() % 6000) : 5e-6;
    camera.run_until(now);
    return now;
  };
  const std::string path = scratch_path();
  FramesWriter writer(path, -1, -1);
  CHECK(writer.ensure_file() == 0);
  FramesReader reader(path);
  Outcome outcome;
  const SlotWatcher::Surroundings surroundings{writer, outcome.counts, clock, conditions.pass_early};
  const auto watcher = std::make_unique<SlotWatcher>(buffer, kUsualRing, habits.order[0] / 4, surroundings);

  std::vector<double> ages, time_errors;
  double last_t = 0, last_began = 0;
  size_t looks = 0;
  for (; camera.sent.size() < frames_per_case; ++looks) {
    if (conditions.headset_off && camera.sent.size() == frames_per_case / 2) {
      camera.pause(2);
      conditions.headset_off = false;
    }
    if (conditions.later_fps > 0 && camera.sent.size() == frames_per_case / 2) camera.set_fps(conditions.later_fps);
    Frame frame;
    for (int ready = watcher->step(); ready > 0; --ready) {
      CHECK(reader.next(0, false, frame, pixels.data()));
      ++outcome.passed;
      const Camera::Sent* source = camera.source_of(pixels.data(), frame.slot);
      outcome.torn += !source;
      if (!source) continue;
      CHECK(frame.t > std::exchange(last_t, frame.t) && frame.t <= now);
      if (habits.stamped) CHECK(source->began > std::exchange(last_began, source->began));
      ages.push_back(now - source->began);
      time_errors.push_back(std::abs(frame.t - source->began));
    }
    now += watcher->time_to_next_step(now) + 6e-5;
  }
  const auto complete =
      std::ranges::count_if(camera.sent, [](auto& frame) { return frame.complete && frame.began > 100.1; });
  outcome.share = static_cast<double>(outcome.passed) / static_cast<double>(complete);
  outcome.median_age = median(ages);
  outcome.median_time_error = median(time_errors);
  outcome.looks_per_frame = static_cast<double>(looks) / static_cast<double>(camera.sent.size());
  std::printf(
      "%-32s %6zu passed (%5.1f%%), %zu torn, %zu early, age %4.1f ms, time error %.2f ms, %.1f looks a frame\n", name,
      outcome.passed, 100 * outcome.share, outcome.torn, static_cast<size_t>(outcome.counts.early),
      1e3 * outcome.median_age, 1e3 * outcome.median_time_error, outcome.looks_per_frame);
  CHECK(outcome.torn == 0);
  return outcome;
}

// The rule that this test exists to catch: take a slot once it has been still for `quiet` seconds.
size_t torn_if_taken_when_still(double quiet) {
  const Habits habits;
  std::vector<uint8_t> buffer(kUsualRing + slot_offset(kSlots));
  Camera camera(buffer, habits, 1);
  uint32_t seen[kSlots] = {};
  double changed_at[kSlots] = {};
  size_t taken = 0, torn = 0;
  for (double now = 100; camera.sent.size() < frames_per_case; now += 5e-4) {
    camera.run_until(now);
    for (uint32_t slot = 4; slot < kSlots; ++slot) {
      const uint8_t* pixels = buffer.data() + kUsualRing + slot_offset(slot);
      uint32_t hash = hash_chunks(pixels, 1);
      for (size_t row = 0; row < kHeight; row += 8) hash += hash_chunks(pixels + row * kWidth + kWidth / 2, 1);
      if (std::exchange(seen[slot], hash) != hash) changed_at[slot] = now;
      if (changed_at[slot] == 0 || now - changed_at[slot] < quiet) continue;
      changed_at[slot] = 0;
      ++taken;
      torn += !camera.source_of(pixels, slot);
    }
  }
  std::printf("%-32s %6zu passed, %zu torn\n", "taken when still", taken, torn);
  return torn;
}

}  // namespace

int main(int count, char** arguments) {
  if (count > 1) frames_per_case = std::stoul(arguments[1]);
  if (count > 2) seed = static_cast<unsigned>(std::stoul(arguments[2]));

  const Outcome left = watch("left camera", {});
  const Outcome old_rule = watch("frame after next", {}, {.pass_early = false});
  CHECK(left.share > 0.97 && old_rule.share > 0.97 && old_rule.counts.early == 0 && left.counts.partial > 0);
  CHECK(left.median_age < old_rule.median_age / 2 && left.median_time_error < 5e-4 && left.looks_per_frame < 7);
  CHECK(torn_if_taken_when_still(0.003) > 0);

  CHECK(watch("right camera", {.order = {3, 0, 1, 2}}).share > 0.97);
  CHECK(watch("three slots in turn", {.order = {2, 1, 0}}).share > 0.97);
  for (const double fps : {15, 72, 120}) {
    const Outcome outcome = watch(("at " + std::to_string(static_cast<int>(fps))).c_str(), {.fps = fps});
    CHECK(outcome.share > 0.95 && outcome.median_age < 0.009);
  }
  CHECK(watch("no padding or timestamp", {.padded = false, .stamped = false}).median_age < 0.009);
  CHECK(watch("every last burst late", {.late = 1}).share > 0.95);
  CHECK(watch("many bursts dropped", {.dropped = 0.25}).share > 0.95);
  CHECK(watch("frames skipped", {.skipped = 0.05}).share > 0.9);
  CHECK(watch("bursts later than allowed", {.stray = 0.02}).share > 0.85);
  CHECK(watch("headset off and on", {}, {.headset_off = true}).share > 0.95);

  for (const double fps : {15, 90}) {
    const auto timely = [&](const std::string& name, Habits habits, double age, Conditions conditions = {}) {
      habits.fps = fps;
      const Outcome outcome =
          watch((name + " at " + std::to_string(static_cast<int>(fps))).c_str(), habits, conditions);
      return outcome.share > 0.85 && outcome.median_age < age;
    };
    const double at_once = 0.009, waited = fps == 15 ? 0.085 : 0.025;  // Frametop ignores gaze of 0.1 s
    CHECK(timely("saturated", {.saturated = 1}, at_once));
    CHECK(timely("mostly black", {.black_columns = 340}, at_once));
    CHECK(
        timely("black, with short bursts", {.dropped = 0, .crumbs = 0.5, .tail = 0.01, .black_columns = 200}, waited));
    CHECK(timely("black rows", {.dropped = 0, .tail = 0.01, .black_rows = 120}, waited));
    CHECK(
        timely("no noise, stalls", {.dropped = 0, .tail = 0.01, .noiseless = true}, waited + 0.007, {.stalls = 2e-4}));
    CHECK(timely("no noise or padding", {.dropped = 0, .tail = 0.01, .padded = false, .noiseless = true},
                 waited + 0.007));
    // Only the frames that differ from their slot's last can be seen at all.
    const Habits bare{.fps = fps, .dropped = 0, .tail = 0.01, .stamped = false, .noiseless = true};
    CHECK(watch("no noise or timestamp", bare).passed > 0);
    CHECK(timely("noise that stands still", {.dropped = 0, .tail = 0.01, .still = true}, waited));
  }
  const Outcome slow = watch("black rows, slow bursts", {.fps = 15, .late = 0.7, .dropped = 0, .black_rows = 60});
  CHECK(slow.share > 0.9 && slow.median_age > 0.13);
  CHECK(watch("saturated at times", {.saturated = 0.5}).share > 0.97);

  // Frames that must wait outlast the shortest period, so the real one has to be learned while they are withheld.
  const Habits slow_black{.fps = 15, .late = 0, .dropped = 0, .black_rows = 9};
  CHECK(watch("black at 15, off and on", slow_black, {.headset_off = true}).share > 0.9);
  CHECK(watch("black at 15, stalls", slow_black, {.stalls = 0.001}).share > 0.8);
  CHECK(watch("black, 15 then 90", slow_black, {.later_fps = 90}).share > 0.9);
  CHECK(watch("black, 90 then 15", {.late = 0, .dropped = 0, .black_rows = 9}, {.later_fps = 15}).share > 0.9);

  CHECK(watch("grabber stalls", {}, {.stalls = 0.003}).share > 0.75);
  CHECK(watch("grabber stalls, saturated", {.saturated = 0.7}, {.stalls = 0.003}).share > 0.7);
  CHECK(watch("grabber stalls often", {.fps = 120, .late = 0.5, .dropped = 0.1}, {.stalls = 0.02}).passed > 0);
}
