// The candidates of one frame, and which of them is the pupil.
#pragma once

#include <span>
#include <vector>

#include "vision/blob_search.h"
#include "vision/candidate.h"
#include "vision/eye_memory.h"

namespace eyes {

// Log odds of being a pupil.
inline constexpr float kDoubtful = -1;    // below it, a guess is not worth refining
inline constexpr float kUnclear = 0.5f;   // a sign of an open eye, though not of where its pupil is
inline constexpr float kAccepted = 2.5f;  // above even, as a frame offers many things to be wrong about
inline constexpr float kSure = 5;         // enough to remember it, and to skip the search when following
inline constexpr float kCertain = 8;      // enough to stop a search

class Contest {
 public:
  enum class Search {
    kQuick,  // the strongest few blobs, until one is beyond doubt
    kDeep,   // and on into the faint ones while there is no pupil
    kAudit,  // the strongest few, whatever they give
  };

  struct Entry {
    Candidate candidate;
    float log_odds;  // with what memory adds
  };

  Contest(const ImageView& image, const EyeMemory& memory, std::vector<Look>* looks)
      : image_(image), memory_(memory), looks_(looks) {}

  // Where the pupil was. That of the previous frame gets a head start, so that a poor picture does not make it flicker.
  void enter_earlier(const Ellipse& guess, bool previous_frame);

  // The frame's blobs, strongest first.
  void enter_blobs(std::span<const Blob> blobs, Search search);

  std::span<const Entry> entries() const { return {entries_, count_}; }
  const Entry& best() const;  // needs an entry
  float best_log_odds() const { return count_ ? best().log_odds : -INFINITY; }

  // The first entry, unless the picture alone favours another: memory would only vouch for what is being followed.
  const Entry& audited() const;

 private:
  static constexpr int kMaxBlobs = 18;

  void enter(const Ellipse& guess, float head_start, bool alone);
  bool is_iris(const Entry& entry) const;
  bool covers(const Blob& blob) const;

  const ImageView& image_;
  const EyeMemory& memory_;
  std::vector<Look>* looks_;
  Entry entries_[kMaxBlobs + 1];
  size_t count_ = 0;
};

}  // namespace eyes
