// Slot completion: when is a frame, which lands in late and disordered bursts, whole?
//
// Two facts about the cameras are relied on. A frame is finished once its camera begins the frame after next, and a
// slot is not used again sooner than three frames later. A frame is passed on
//   - at once, when all of it differs from the whole frame that its slot held before, but for flat runs too short to
//     hide a burst;
//   - failing that (whole rows are flat, or there is no noise), when the frame after next begins, or would have
//     begun at the full rate: a camera that takes fewer frames does not write them more slowly;
//   - never, if noise from the old frame is still in it then, or if its slot may have been reused while nobody looked.
// A camera that is seen to write shorter or later bursts than that is held to the two facts alone.
#pragma once

#include <bit>
#include <functional>

#include "transport/fingerprint.h"
#include "transport/frames_writer.h"
#include "transport/rhythm.h"
#include "transport/ring.h"

namespace eyes::transport {

struct FrameCounts {
  uint64_t early = 0;    // passed on as soon as they were whole
  uint64_t waited = 0;   // passed on when the camera was done with them
  uint64_t partial = 0;  // withheld: a burst never came
  uint64_t missed = 0;   // withheld: we were not looking, or the slot held no picture
};

// Follows one camera's four slots.
class SlotWatcher {
 public:
  struct Surroundings {
    FramesWriter& writer;
    FrameCounts& counts;
    std::function<double()> clock;
    bool pass_early = true;  // false: always wait for the frame after next
  };

  SlotWatcher(Buffer buffer, size_t ring, uint32_t camera, const Surroundings& surroundings);

  // Looks at the slots and commits the frames that are ready, oldest first. Returns how many.
  int step();
  // Seconds until the next step is worth its wake-up.
  double time_to_next_step(double now) const;

 private:
  static constexpr uint32_t kProbes = 13;  // the timestamp, and a cache line in each of 12 rows, on the lit side
  static constexpr size_t probe_offset(uint32_t probe) {
    return probe ? (probe - 1) * (kHeight - 1) / (kProbes - 2) * kWidth + kWidth / 2 + (probe + 1) % 3 * 64 : 0;
  }

  enum class State {
    kUnknown,  // may be in mid-frame, so there is nothing to compare the next frame with
    kIdle,     // holds the finished frame that `before` describes
    kFilling,
  };

  struct Slot {
    const uint8_t* pixels;
    State state = State::kUnknown;
    Fingerprint* before;
    uint32_t probes[kProbes];  // at the last look
    uint32_t changed = 0;      // a bit for each probe that this frame has changed
    uint32_t awaited = 0;      // and for each that must change, as it held noise or a timestamp
    uint32_t others = 0;       // kUnknown: a bit for each slot that has changed since this one did
    uint64_t serial = 0;       // of its frame among the camera's
    double t = 0;
    double reusable_at = 0;  // the earliest that the camera can return to it
    double done_at = 0;      // when a slow camera is done with it; 0 until its next frame begins
    bool inspected = false;
    bool overdue = false;    // it was inspected after `done_at`, and lacked a burst
    bool straggler = false;  // a burst of its last frame is missing and might yet land, which would fake a change
    // A chunk that had not changed at the last attempt: there is no point in another until it has.
    const uint8_t* witness = nullptr;
    uint32_t witness_hash = 0;
  };

  uint64_t later_frames(const Slot& slot) const { return serial_ - slot.serial; }
  bool lately(uint64_t until) const { return serial_ < until; }

  void look();
  uint32_t read_probes(uint32_t (&changes)[kSlotsPerCamera], double& began);
  void note_starts(const uint32_t (&changes)[kSlotsPerCamera], double earlier_look);
  void begin_frame(uint32_t index, uint32_t changes, double earlier_look, int followers);
  bool three_frames_old(const Slot& slot) const;
  bool may_be_reused(const Slot& slot) const;
  bool mostly_written(const Slot& slot) const;
  bool outwaited(const Slot& slot) const;
  void forget(Slot& slot);
  void rest(Slot& slot);
  void settle_unknown_slots();
  Slot* oldest_filling();
  bool worth_trying(const Slot& slot) const;
  bool proves_whole(const Rewrite& rewrite) const;
  Rewrite inspect(Slot& slot);
  bool try_to_finish(Slot& slot);

  Buffer buffer_;
  uint32_t camera_;
  Surroundings surroundings_;
  Slot slots_[kSlotsPerCamera];
  Fingerprint fingerprints_[kSlotsPerCamera + 1];
  Fingerprint* spare_ = &fingerprints_[kSlotsPerCamera];
  Rhythm rhythm_;
  uint64_t serial_ = 0;
  // What the camera has been seen to do, each as the serial up to which that counts.
  uint64_t flat_runs_ = 0, short_bursts_ = 0, slow_bursts_ = 0, still_noise_ = 0;
  int lively_probes_ = 0;  // how many the last frame changed
  int partial_in_a_row_ = 0;
  double look_began_ = 0, looked_at_ = 0, changed_at_ = 0;
  double earlier_step_ = 0, this_step_ = 0;
};

}  // namespace eyes::transport
