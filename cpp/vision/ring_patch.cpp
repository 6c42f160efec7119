#include "vision/ring_patch.h"

namespace eyes {

RingPatch::RingPatch(const ImageView& image, const Ellipse& guess) {
  using Values = Ring<kPatchRays>;
  const auto& unit = directions<kPatchRays>();
  const float radius = guess.radius();
  Values inner, outer;
  for (int block = 0; block < Values::kBlocks; ++block) {
    Floats dx = unit.cos[block], dy = unit.sin[block], unseen{};
    guess.stretch(guess.a, guess.b, dx, dy);
    for (int step = 0; step < kPatchSteps; ++step) {
      const Floats x = guess.centre.x + kPatchReaches[step] * dx, y = guess.centre.y + kPatchReaches[step] * dy;
      channels[step][block] = image.sample(x, y);
      unseen += ones_where(~image.contains(x, y));
    }
    const auto grey = [&](int step) { return channels[step][block]; };
    inner[block] = lesser(grey(1) + grey(2), grey(3) + grey(4)) / 2;
    outer[block] = (grey(12) + grey(14) + grey(16)) / 3;
    channels[kPatchSteps][block] = unseen * (2.f / kPatchSteps);
    channels[kPatchSteps + 1][block] = 2 * (root(dx * dx + dy * dy) / radius - 1);
    rays[0][block] = dx, rays[1][block] = dy;
  }
  const float dark = quantile(inner, 0.3f), contrast = std::abs(quantile(outer, 0.5f) - dark) + 2;
  const float overall[] = {contrast / (dark + contrast + 8) * 2, 4 / std::sqrt(contrast),
                           4 / std::clamp(radius, 2.f, 32.f), 1 - guess.b / guess.a};
  for (int block = 0; block < Values::kBlocks; ++block) {
    for (int step = 0; step < kPatchSteps; ++step) {
      // 0 in the pupil and 1 on the iris; skin and glints are squeezed below 3.
      const Floats above = channels[step][block] - dark;
      channels[step][block] = 3 * above / (magnitude(above) + 2 * contrast);
    }
    for (int i = 0; i < 4; ++i) channels[kPatchSteps + 2 + i][block] = splat(overall[i]);
  }
}

}  // namespace eyes
