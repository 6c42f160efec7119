// Tells whether a slot has been wholly rewritten: sensor noise makes every stretch of a new frame differ from what the
// slot held before.
#pragma once

#include "transport/frames_file.h"

namespace eyes::transport {

inline constexpr size_t kChunkBytes = 16;
inline constexpr size_t kChunksPerRow = kWidth / kChunkBytes;
// So many chunks of noise in a row never repeat by chance.
inline constexpr size_t kStretchChunks = 4;
// A burst is taken to cover at least so many, until one is seen that does not. More would let more flat pixels through
// at once, and assume more.
inline constexpr size_t kShortestBurst = kChunksPerRow;

// Zeros hash to 0.
uint32_t hash_chunks(const uint8_t* bytes, size_t chunks);

// Whether the kStretchChunks at `bytes` are too rough to repeat.
bool is_noise(const uint8_t* bytes);

struct Fingerprint {
  void take(const uint8_t* pixels);

  uint32_t chunks[kHeight][kChunksPerRow];
  uint32_t padding;  // a bit for each column of chunks that is zero from top to bottom, the timestamp aside
};

struct Rewrite {
  size_t longest_unchanged = 0;  // in chunks, padding skipped
  size_t unchanged_at = 0;       // the number of a chunk in that run
  bool same_padding = true;      // without which nothing can be told
  bool left_over = false;        // something that must have changed has not: noise, or the timestamp
  bool short_burst = false;      // that noise is in a run of under kShortestBurst
};

// `pixels` is the frame that `after` was taken from.
Rewrite compare(const Fingerprint& before, const Fingerprint& after, const uint8_t* pixels);

}  // namespace eyes::transport
