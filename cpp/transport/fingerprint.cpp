#include "transport/fingerprint.h"

#include <cstring>

namespace eyes::transport {
namespace {

constexpr uint32_t kAllPadding = ~uint32_t{0};
// Peaks and troughs in a stretch that mark it as noise: pure noise has 37, a smooth or flat picture next to none.
constexpr int kNoisyTurns = 12;

uint32_t hash_chunk(const uint8_t* bytes) {
  uint64_t half[2];
  std::memcpy(half, bytes, sizeof half);
  return static_cast<uint32_t>((half[0] + std::rotl(half[1], 4)) * 0x9E3779B97F4A7C15 >> 32);
}

int turns(const uint8_t* chunk) {
  int count = 0;
  for (size_t i = 1; i + 1 < kChunkBytes; ++i) count += (chunk[i] - chunk[i - 1]) * (chunk[i + 1] - chunk[i]) < 0;
  return count;
}

}  // namespace

uint32_t hash_chunks(const uint8_t* bytes, size_t chunks) {
  uint32_t hash = 0;
  for (size_t i = 0; i < chunks; ++i) hash = hash * 31 + hash_chunk(bytes + i * kChunkBytes);
  return hash;
}

bool is_noise(const uint8_t* bytes) {
  int sum = 0;
  for (size_t i = 0; i < kStretchChunks && sum < kNoisyTurns; ++i) sum += turns(bytes + i * kChunkBytes);
  return sum >= kNoisyTurns;
}

void Fingerprint::take(const uint8_t* __restrict pixels) {
  uint32_t used[kChunksPerRow] = {};
  for (size_t y = 0; y < kHeight; ++y) {
    for (size_t x = 0; x < kWidth && y + 8 < kHeight; x += 64) __builtin_prefetch(pixels + (y + 8) * kWidth + x);
#pragma GCC unroll 32
    for (size_t x = 0; x < kChunksPerRow; ++x) chunks[y][x] = hash_chunk(pixels + y * kWidth + x * kChunkBytes);
    for (size_t x = 0; x < kChunksPerRow; ++x) used[x] |= chunks[y][x];
    if (y == 0) used[0] = 0;
  }
  padding = 0;
  for (size_t x = 0; x < kChunksPerRow; ++x) padding |= uint32_t{used[x] == 0} << x;
}

Rewrite compare(const Fingerprint& before, const Fingerprint& after, const uint8_t* pixels) {
  Rewrite rewrite{.same_padding = before.padding == after.padding && after.padding != kAllPadding};
  uint32_t live[kChunksPerRow];
  for (size_t x = 0; x < kChunksPerRow; ++x) live[x] = !(after.padding >> x & 1);
  rewrite.left_over = !live[0] && before.chunks[0][0] != 0 && before.chunks[0][0] == after.chunks[0][0];
  if (rewrite.left_over) return rewrite;

  size_t run = 0;
  for (size_t y = 0; y < kHeight; ++y) {
    uint32_t unchanged = 0;
    for (size_t x = 0; x < kChunksPerRow; ++x) unchanged |= live[x] & (before.chunks[y][x] == after.chunks[y][x]);
    for (size_t x = 0; (unchanged || run) && x < kChunksPerRow; ++x) {
      if (!live[x]) continue;
      run = before.chunks[y][x] == after.chunks[y][x] ? run + 1 : 0;
      if (rewrite.left_over) {  // all that remains is to see how far it goes
        rewrite.short_burst = run == 0;
        if (run == 0 || run >= kShortestBurst) return rewrite;
        continue;
      }
      const size_t chunk = y * kChunksPerRow + x;
      if (run >= kStretchChunks) {
        const bool new_buffer = before.padding == kAllPadding;  // its zeros show through
        rewrite.left_over = new_buffer || is_noise(pixels + (chunk + 1 - kStretchChunks) * kChunkBytes);
      }
      if (run > rewrite.longest_unchanged || rewrite.left_over) rewrite.unchanged_at = chunk;
      if (run > rewrite.longest_unchanged) rewrite.longest_unchanged = run;
    }
  }
  return rewrite;
}

}  // namespace eyes::transport
