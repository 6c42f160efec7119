#include "transport/slot_watcher.h"

#include <atomic>
#include <cstring>
#include <utility>

namespace eyes::transport {
namespace {

// Seconds.
constexpr double kShortestPeriod = 0.0075;  // 120 frames a second, with a margin
constexpr double kLongestWait = 0.0072;     // under that, so that no frame begins and ends unseen
constexpr double kLongestTail = 1 / 72.0;   // of a frame, after the next begins: a period at the lowest full rate
constexpr double kStoppedAfter = 0.5;
constexpr double kStoppedWait = 0.05;

// So many frames in a row with old noise in them mean a source whose noise does not change, not lost bursts.
constexpr int kMostPartialInARow = 16;
// Frames.
constexpr uint64_t kRemembered = 1000;
constexpr uint64_t kProbation = 20;  // in which a camera can show short bursts before any flat run is let through

constexpr uint32_t kStampProbe = 1;

}  // namespace

SlotWatcher::SlotWatcher(Buffer buffer, size_t ring, uint32_t camera, const Surroundings& surroundings)
    : buffer_(buffer), camera_(camera), surroundings_(surroundings) {
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    const uint8_t* pixels = buffer.data() + ring + slot_offset(camera * kSlotsPerCamera + index);
    slots_[index] = {.pixels = pixels, .before = &fingerprints_[index], .probes = {}};
  }
  uint32_t changes[kSlotsPerCamera];
  read_probes(changes, look_began_);
  changed_at_ = looked_at_;
}

// Gives the probes of each slot that changed since the last look, and returns a bit for each such slot.
uint32_t SlotWatcher::read_probes(uint32_t (&changes)[kSlotsPerCamera], double& began) {
  uint32_t hashes[kSlotsPerCamera][kProbes];
  for (int attempt = 0; attempt < 3; ++attempt) {  // a look that was interrupted would put events out of order
    began = surroundings_.clock();
    for (const Slot& slot : slots_) {  // each probe is on a page of its own, so let the misses overlap
      for (uint32_t probe = 0; probe < kProbes; ++probe) __builtin_prefetch(slot.pixels + probe_offset(probe));
    }
    for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
      for (uint32_t probe = 0; probe < kProbes; ++probe) {
        hashes[index][probe] = hash_chunks(slots_[index].pixels + probe_offset(probe), probe ? kStretchChunks : 1);
      }
    }
    looked_at_ = surroundings_.clock();
    if (looked_at_ - began < kLookStep) break;
  }
  uint32_t active = 0;
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    changes[index] = 0;
    for (uint32_t probe = 0; probe < kProbes; ++probe) {
      changes[index] |= uint32_t{slots_[index].probes[probe] != hashes[index][probe]} << probe;
      slots_[index].probes[probe] = hashes[index][probe];
    }
    active |= uint32_t{changes[index] != 0} << index;
  }
  return active;
}

void SlotWatcher::look() {
  const double earlier_look = look_began_;
  uint32_t changes[kSlotsPerCamera];
  const uint32_t active = read_probes(changes, look_began_);
  if (active) changed_at_ = looked_at_;

  bool confused = false;
  int fresh = 0;
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    Slot& slot = slots_[index];
    slot.others = changes[index] ? 0 : slot.others | active;
    // A second change: a newer frame is landing, unless the probe was caught in mid-write within the last frame.
    confused |= slot.state == State::kFilling && later_frames(slot) > 0 && (slot.changed & changes[index]);
    fresh += changes[index] && !rhythm_.used_lately(index);
  }
  // Three busy slots leave room for one to have been used twice, unless two are just finishing.
  const bool looked_away = looked_at_ - earlier_look > kShortestPeriod;
  confused |= std::popcount(active) > 2 && (fresh > 1 || looked_away);
  if (!confused) {
    note_starts(changes, earlier_look);
    if (std::ranges::none_of(slots_, [this](const Slot& slot) { return may_be_reused(slot); })) return;
  }
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    if (changes[index] || slots_[index].state == State::kFilling) forget(slots_[index]);
  }
  // A frame that only grew old in plain view keeps the count, or a slow camera's period could never be learned.
  if (confused || (active && looked_away)) rhythm_.lose_count();
}

void SlotWatcher::note_starts(const uint32_t (&changes)[kSlotsPerCamera], double earlier_look) {
  uint32_t begun[kSlotsPerCamera];
  int count = 0;
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    if (!changes[index]) continue;
    Slot& slot = slots_[index];
    if (rhythm_.used_lately(index) && !(slot.state == State::kIdle && three_frames_old(slot))) {
      slot.changed |= changes[index];
      if (slot.done_at > 0 && earlier_look > slot.done_at) slow_bursts_ = serial_ + kRemembered;
      if (slot.state == State::kIdle) forget(slot);  // it was not finished after all
    } else {
      begun[count++] = index;
    }
  }
  bool in_order = count < 2;
  if (count == 2) {
    // The older is the fuller, unless it lacks a burst; so the learned order must agree, or the gap must be wide.
    const uint32_t expected = rhythm_.expected_slot();
    const auto fullness = [&](uint32_t index) { return 2 * std::popcount(changes[index]) + (index == expected); };
    if (fullness(begun[0]) < fullness(begun[1])) std::swap(begun[0], begun[1]);
    in_order = begun[0] == expected || 3 * fullness(begun[1]) < fullness(begun[0]);
  }
  for (int i = 0; i < count; ++i) {
    begin_frame(begun[i], changes[begun[i]], earlier_look, count - 1 - i);
    if (!in_order) forget(slots_[begun[i]]);
  }
}

void SlotWatcher::begin_frame(uint32_t index, uint32_t changes, double earlier_look, int followers) {
  if (rhythm_.newest_slot() != Rhythm::kNoSlot) {
    // Only a frame's last burst trails into the next frame. Anything less than that was a stray burst, not a frame.
    Slot& previous = slots_[rhythm_.newest_slot()];
    if (!mostly_written(previous) && previous.state != State::kIdle) {
      forget(previous);
      rhythm_.take_back_newest();
      --serial_;
    }
    lively_probes_ = std::popcount(previous.changed);
  }
  Slot& slot = slots_[index];
  if (slot.state == State::kIdle) {
    slot.state = State::kFilling;
  } else {
    if (slot.state == State::kUnknown) ++surroundings_.counts.missed;
    forget(slot);
  }
  slot.changed = changes;
  slot.witness = nullptr;
  slot.done_at = 0;
  slot.inspected = slot.overdue = false;
  slot.serial = ++serial_;
  slot.t = rhythm_.frame_began(index, earlier_look, looked_at_, followers);
  for (Slot& older : slots_) {
    if (later_frames(older) == 1 && rhythm_.period() > 2 * kLongestTail) older.done_at = slot.t + kLongestTail;
    if (later_frames(older) == 2) older.reusable_at = earlier_look + kShortestPeriod;
  }
}

// By the clock, nearly: a frame that the camera skips leaves no trace in the slots.
bool SlotWatcher::three_frames_old(const Slot& slot) const {
  return looked_at_ - slot.t > std::max(3 * kShortestPeriod, 2.75 * rhythm_.period());
}

bool SlotWatcher::may_be_reused(const Slot& slot) const {
  if (slot.state != State::kFilling) return false;
  if (three_frames_old(slot)) return true;
  if (later_frames(slot) < 2) return false;
  return later_frames(slot) > 2 || (looked_at_ > slot.reusable_at && mostly_written(slots_[rhythm_.newest_slot()]));
}

// Without fresh noise, a timestamp may be all that a frame changes.
bool SlotWatcher::mostly_written(const Slot& slot) const {
  const int noisy_probes = lately(still_noise_) ? 0 : std::popcount(slot.awaited & ~kStampProbe);
  return 2 * std::popcount(slot.changed) > std::min(lively_probes_, noisy_probes);
}

bool SlotWatcher::outwaited(const Slot& slot) const {
  return surroundings_.pass_early && slot.done_at > 0 && looked_at_ >= slot.done_at && !lately(slow_bursts_);
}

// The slot holds the finished frame that `before` describes.
void SlotWatcher::rest(Slot& slot) {
  slot.state = State::kIdle;
  slot.awaited = slot.probes[0] ? kStampProbe : 0;
  for (uint32_t probe = 1; probe < kProbes; ++probe) {
    slot.awaited |= uint32_t{is_noise(slot.pixels + probe_offset(probe))} << probe;
  }
}

void SlotWatcher::forget(Slot& slot) {
  surroundings_.counts.missed += slot.state == State::kFilling;
  slot.state = State::kUnknown;
  slot.others = 0;
}

void SlotWatcher::settle_unknown_slots() {
  const bool stopped = looked_at_ - changed_at_ > kStoppedAfter;
  if (stopped) rhythm_.lose_count();  // the cameras may resume in any slot
  for (uint32_t index = 0; index < kSlotsPerCamera; ++index) {
    Slot& slot = slots_[index];
    const bool finished = stopped || (std::popcount(slot.others) >= 2 && !rhythm_.used_lately(index));
    if (slot.state != State::kUnknown || !finished) continue;
    slot.before->take(slot.pixels);
    rest(slot);
  }
}

SlotWatcher::Slot* SlotWatcher::oldest_filling() {
  Slot* oldest = nullptr;
  for (Slot& slot : slots_) {
    if (slot.state == State::kFilling && (!oldest || slot.serial < oldest->serial)) oldest = &slot;
  }
  return oldest;
}

bool SlotWatcher::worth_trying(const Slot& slot) const {
  if (later_frames(slot) >= 2) return true;
  if (outwaited(slot) && !slot.overdue) return true;
  if (!surroundings_.pass_early || (slot.straggler && !outwaited(slot))) return false;
  if (slot.awaited & ~slot.changed) return false;
  return !slot.witness || hash_chunks(slot.witness, 1) != slot.witness_hash;
}

bool SlotWatcher::proves_whole(const Rewrite& rewrite) const {
  const bool may_be_flat = lately(flat_runs_) && !lately(short_bursts_) && serial_ > kProbation;
  return rewrite.same_padding && !rewrite.left_over && rewrite.longest_unchanged < (may_be_flat ? kShortestBurst : 1);
}

Rewrite SlotWatcher::inspect(Slot& slot) {
  spare_->take(slot.pixels);
  std::atomic_thread_fence(std::memory_order_acquire);
  const Rewrite rewrite = compare(*slot.before, *spare_, slot.pixels);
  if (rewrite.short_burst) short_bursts_ = serial_ + kRemembered;
  slot.inspected = true;
  return rewrite;
}

// Returns whether the frame was committed. Otherwise the slot is still filling, or its frame is withheld.
bool SlotWatcher::try_to_finish(Slot& slot) {
  const Rewrite rewrite = inspect(slot);
  const bool lacks_a_burst = rewrite.left_over && !lately(still_noise_);
  const bool finished = later_frames(slot) >= 2 || (outwaited(slot) && !lacks_a_burst);
  if (!finished && !proves_whole(rewrite)) {
    slot.overdue = outwaited(slot);
    slot.witness = slot.pixels + rewrite.unchanged_at * kChunkBytes;
    slot.witness_hash = spare_->chunks[rewrite.unchanged_at / kChunksPerRow][rewrite.unchanged_at % kChunksPerRow];
    return false;
  }
  // After the proof, not with it: a chunk that was half written then has had time to fill.
  std::memcpy(surroundings_.writer.begin(camera_), slot.pixels, kFrameBytes);
  const bool picture = holds_picture(buffer_, static_cast<size_t>(slot.pixels - buffer_.data()));
  std::atomic_thread_fence(std::memory_order_acquire);
  look();  // however long the copy took, was the slot still this frame's?
  if (slot.state != State::kFilling) return false;

  std::swap(slot.before, spare_);
  rest(slot);
  slot.straggler = rewrite.left_over;
  partial_in_a_row_ = rewrite.left_over ? std::min(partial_in_a_row_, kMostPartialInARow) + 1 : 0;
  if (partial_in_a_row_ > kMostPartialInARow) still_noise_ = serial_ + kRemembered;
  if (rewrite.longest_unchanged > 0 && !rewrite.left_over) flat_runs_ = serial_ + kRemembered;

  FrameCounts& counts = surroundings_.counts;
  ++(!picture ? counts.missed : lacks_a_burst ? counts.partial : finished ? counts.waited : counts.early);
  if (lacks_a_burst || !picture) return false;
  if (!finished) rhythm_.frame_took(earlier_step_ - slot.t, this_step_ - slot.t);
  surroundings_.writer.commit(camera_, slot.t, camera_ * kSlotsPerCamera + static_cast<uint32_t>(&slot - slots_));
  return true;
}

int SlotWatcher::step() {
  look();
  earlier_step_ = std::exchange(this_step_, looked_at_);
  int committed = 0;
  for (uint32_t attempt = 0; attempt < kSlotsPerCamera; ++attempt) {
    Slot* slot = oldest_filling();
    if (!slot || !worth_trying(*slot)) break;
    committed += try_to_finish(*slot);
  }
  // Short bursts show only in a young frame, so one that queues behind an older frame is inspected all the same.
  for (Slot& slot : slots_) {
    if (slot.state == State::kFilling && !slot.inspected && worth_trying(slot)) inspect(slot);
  }
  settle_unknown_slots();
  return committed;
}

double SlotWatcher::time_to_next_step(double now) const {
  if (now - changed_at_ > kStoppedAfter) return kStoppedWait;
  double wait = std::min(kLongestWait, rhythm_.wait_for_start(now));
  for (const Slot& slot : slots_) {
    if (slot.state != State::kFilling || !surroundings_.pass_early) continue;
    wait = std::min(wait, rhythm_.wait_for_end(slot.t, now));
    if (slot.done_at > now) wait = std::min(wait, slot.done_at - now);
  }
  return wait;
}

}  // namespace eyes::transport
