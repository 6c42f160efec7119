#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "vision/ellipse.h"
#include "vision/simd.h"

namespace eyes {

struct Window {
  int left, top, right, bottom;  // inclusive
};

// Someone else's 8-bit grey pixels. (0, 0) is the centre of the top-left one.
struct ImageView {
  const uint8_t* pixels = nullptr;
  int width = 0;
  int height = 0;
  int stride = 0;  // bytes from one row to the next; may be negative, and |stride| * height fits an int

  const uint8_t* row(int y) const { return pixels + static_cast<ptrdiff_t>(y) * stride; }

  Ints contains(Floats x, Floats y) const {
    return (x >= 0) & (y >= 0) & (x <= static_cast<float>(width - 1)) & (y <= static_cast<float>(height - 1));
  }

  // Bilinear samples; the border continues outwards. Needs at least 2 x 2 pixels.
  Floats sample(Floats x, Floats y) const {
    x = clamped(x, 0, static_cast<float>(width) - 1.01f);
    y = clamped(y, 0, static_cast<float>(height) - 1.01f);
    const Ints column = truncated(x), line = truncated(y), offset = line * stride + column;
    const uint8_t *upper = pixels, *lower = pixels + stride;
    const Ints four = each_lane([&](int lane) {
      return load<uint16_t>(upper + offset[lane]) | uint32_t{load<uint16_t>(lower + offset[lane])} << 16;
    });
    const Floats right = x - to_floats(column), down = y - to_floats(line);
    const auto blend = [right](Ints pair) {
      const Floats left = to_floats(pair & 255);
      return left + right * (to_floats(pair >> 8 & 255) - left);
    };
    const Floats top = blend(four);
    return top + down * (blend(four >> 16) - top);
  }

  // The pixels within `reach` of `centre` either way that are at least `margin` from the border.
  Window window(Point centre, float reach, int margin = 0) const {
    const auto bound = [margin](float value, int size) {
      return static_cast<int>(std::clamp<float>(value, margin, size - 1 - margin));
    };
    return {bound(centre.x - reach + 1, width), bound(centre.y - reach + 1, height), bound(centre.x + reach, width),
            bound(centre.y + reach, height)};
  }

  // A new frame is not in the cache, and rays would wait for it line by line; these reads all wait at once.
  void prefetch(Point centre, float reach) const {
    constexpr int kLine = 64;
    const Window window = this->window(centre, std::min(reach, 128.f));  // beyond that, rays skip most lines
    for (int y = window.top; y <= window.bottom; ++y) {
      const volatile uint8_t* line = row(y);
      for (int x = window.left; x < window.right + kLine; x += kLine) [[maybe_unused]]
        uint8_t pixel = line[std::min(x, window.right)];
    }
  }
};

}  // namespace eyes
