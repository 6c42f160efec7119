// The coarse search of a whole frame: where is it darker than all around, at any size?
#pragma once

#include <span>
#include <vector>

#include "vision/ellipse.h"
#include "vision/image.h"

namespace eyes {

struct Blob {
  Point centre;
  float radius = 0;    // of the ring that is brighter than the centre; the blob itself is smaller
  float strength = 0;  // contrast to the darker half of that ring, in stops; less for a small one
  int level = 0;       // its log brightness, in the pyramid's units
  int contrast = 0;    // to the ring, in the same

  float grey() const;
  float depth() const;  // grey levels below the ring
};

class BlobSearch {
 public:
  // The strongest blobs, best first. Valid until the next call, which allocates only if the frame has grown.
  std::span<const Blob> find(const ImageView& image);

  // A level of the pyramid: log brightness, so that contrast does not depend on exposure, with a repeated border.
  struct Level {
    static constexpr int kBorder = 4;
    std::vector<uint8_t> cells;
    int width = 0, height = 0, stride = 0;

    void resize(int new_width, int new_height);
    void repeat_border();
    uint8_t* row(int y) { return cells.data() + static_cast<ptrdiff_t>(y + kBorder) * stride + kBorder; }
  };

 private:
  void collect(Level& level, int cell_size, float weight);
  void keep(const Blob& blob);
  void insert(const Blob& blob, int slot);

  static constexpr int kMaxBlobs = 24;
  Level levels_[2], response_;
  Blob blobs_[kMaxBlobs];
  int count_ = 0;
};

}  // namespace eyes
