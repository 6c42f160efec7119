#include "vision/blob_search.h"

#include <algorithm>
#include <bit>
#include <type_traits>

namespace eyes {
namespace {

using Level = BlobSearch::Level;

constexpr int kPerStop = 48;       // a level's units for each doubling of brightness
constexpr float kBlackOffset = 8;  // grey levels added before the logarithm, or the noise of black would dominate
constexpr int kMinResponse = 1;

// Averages Cell x Cell pixels, reading at most eight of them: fetching the frame is most of the cost.
template <int Cell>
void shrink_to_log(const ImageView& image, Level& level) {
  using Group = std::conditional_t<Cell >= 4, int32_t, std::conditional_t<Cell == 2, uint16_t, uint8_t>>;
  level.resize(image.width / Cell, image.height / Cell);
  const auto pair_sums = [](const uint8_t* pixels) {
    const Ints group = each_lane([pixels](int lane) { return load<Group>(pixels + lane * Cell); });
    return (group & 0x00ff00ff) + ((group >> 8) & 0x00ff00ff);
  };
  const int width = level.width;
  for (int y = 0; y < level.height; ++y) {
    const uint8_t* first = image.row(y * Cell + (Cell - 1) / 2);
    const uint8_t* second = Cell == 8 ? first + sizeof(Group) : image.row(y * Cell + Cell / 2);
    uint8_t* out = level.row(y);
    for (int next = 0; next < width; next += kLanes) {
      const int x = std::min(next, width - kLanes);
      const Ints sums = pair_sums(first + x * Cell) + pair_sums(second + x * Cell);
      const Floats grey = to_floats((sums & 0xffff) + (sums >> 16)) * (0.5f / sizeof(Group) / kBlackOffset) + 1;
      // A float's bits are its logarithm, near enough.
      const Ints log = ((load<Ints>(&grey) - std::bit_cast<int32_t>(1.f)) >> 8) * kPerStop >> 15;
      store(out + x,
            __builtin_convertvector(__builtin_convertvector(log, Vector<uint16_t, kLanes>), Vector<uint8_t, kLanes>));
    }
  }
}

void halve(Level& from, Level& to) {
  using Pairs = Vector<uint16_t>;
  to.resize(from.width / 2, from.height / 2);
  for (int y = 0; y < to.height; ++y) {
    for (int x = 0; x < to.width; x += kVectorBytes / 2) {
      const Pairs upper = load<Pairs>(from.row(2 * y) + 2 * x), lower = load<Pairs>(from.row(2 * y + 1) + 2 * x);
      const Pairs means = ((upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8) + 2) >> 2;
      store(to.row(y) + x, __builtin_convertvector(means, Vector<uint8_t, kVectorBytes / 2>));
    }
  }
}

Bytes average(Bytes a, Bytes b) { return (a | b) - ((a ^ b) >> 1); }

void order(Bytes& low, Bytes& high) {
  const Bytes least = lesser(low, high);
  high = greater(low, high), low = least;
}

void sort4(Bytes (&v)[4]) {
  order(v[0], v[1]), order(v[2], v[3]), order(v[0], v[2]), order(v[1], v[3]), order(v[1], v[2]);
}

// Not a mean, which a glint would raise and a lash lower.
Bytes centre_of(const uint8_t* cell, int stride) {
  Bytes around[4] = {load<Bytes>(cell - 1), load<Bytes>(cell + 1), load<Bytes>(cell - stride),
                     load<Bytes>(cell + stride)};
  sort4(around);
  return around[2];
}

// How much brighter than the centre the darkest four of eight places around it are. An edge scores nothing and a
// line little, yet a pupil that touches a lid or the border still counts.
Bytes ring_contrast(const uint8_t* cell, int stride) {
  const auto at = [=](int x, int y) { return load<Bytes>(cell + y * stride + x); };
  const Bytes centre = centre_of(cell, stride);
  Bytes straight[4] = {at(4, 0), at(-4, 0), at(0, 4), at(0, -4)};
  Bytes slanted[4] = {at(3, 3), at(-3, -3), at(3, -3), at(-3, 3)};
  sort4(straight), sort4(slanted);
  Bytes darkest[4];
  for (int i = 0; i < 4; ++i) darkest[i] = excess(lesser(straight[i], slanted[3 - i]), centre);
  sort4(darkest);
  return average(average(darkest[0], darkest[1]), average(darkest[1], average(darkest[2], darkest[3])));
}

}  // namespace

float Blob::grey() const {
  return kBlackOffset * (std::bit_cast<float>(std::bit_cast<int32_t>(1.f) + (level << 15) / kPerStop * 256) - 1);
}

float Blob::depth() const { return Blob{.level = level + contrast}.grey() - grey(); }

void Level::resize(int new_width, int new_height) {
  width = new_width, height = new_height;
  stride = width + 2 * kBorder + kVectorBytes;  // so that a row's last vector may overhang
  const size_t size = static_cast<size_t>(stride) * (height + 2 * kBorder);
  if (cells.size() < size) cells.resize(size);
}

void Level::repeat_border() {
  for (int y = 0; y < height; ++y) {
    std::memset(row(y) - kBorder, row(y)[0], kBorder);
    std::memset(row(y) + width, row(y)[width - 1], kBorder);
  }
  for (int y = 1; y <= kBorder; ++y) {
    std::memcpy(row(-y) - kBorder, row(0) - kBorder, stride);
    std::memcpy(row(height - 1 + y) - kBorder, row(height - 1) - kBorder, stride);
  }
}

std::span<const Blob> BlobSearch::find(const ImageView& image) {
  const int side = std::min(image.width, image.height);
  int cell_size = side >= 1600 ? 8 : side >= 200 ? 4 : side >= 48 ? 2 : 1;
  (cell_size == 8   ? shrink_to_log<8>
   : cell_size == 4 ? shrink_to_log<4>
   : cell_size == 2 ? shrink_to_log<2>
                    : shrink_to_log<1>)(image, levels_[0]);
  count_ = 0;
  for (int index = 0;; index ^= 1, cell_size *= 2) {
    // Lashes make many small blobs, so a small one counts for less.
    collect(levels_[index], cell_size, std::min(1.f, std::pow(cell_size / (0.02f * std::min(side, 600)), 0.7f)));
    if (side / cell_size < 10) break;  // the next ring would not fit the picture
    halve(levels_[index], levels_[index ^ 1]);
  }
  return {blobs_, static_cast<size_t>(count_)};
}

void BlobSearch::collect(Level& level, int cell_size, float weight) {
  const float per_unit = weight / kPerStop;
  const int width = level.width, height = level.height, stride = level.stride;
  level.repeat_border();
  response_.resize(width, height);
  for (int y = 0; y < height; ++y) {
    const uint8_t* in = level.row(y);
    uint8_t* out = response_.row(y);
    for (int x = 0; x < width; x += kVectorBytes) store(out + x, ring_contrast(in + x, stride));
  }
  response_.repeat_border();
  for (int y = 0; y < height; ++y) {
    const uint8_t* row = response_.row(y);
    for (int x = 0; x < width; x += kVectorBytes) {
      const auto at = [&](int dx, int dy) { return load<Bytes>(row + dy * stride + x + dx); };
      const int floor = count_ < kMaxBlobs ? kMinResponse : std::min(blobs_[count_ - 1].strength / per_unit, 255.f);
      const auto strong = at(0, 0) > static_cast<uint8_t>(floor);
      if (!any(strong)) continue;
      Bytes around{};
      for (int dy = -1; dy <= 1; ++dy) around = greater(greater(around, at(-1, dy)), greater(at(0, dy), at(1, dy)));
      for_each_set_byte(strong & (at(0, 0) == around), [&](int lane) {
        if (x + lane >= width) return;
        const float size = static_cast<float>(cell_size);
        keep({{(x + lane + 0.5f) * size - 0.5f, (y + 0.5f) * size - 0.5f},
              4 * size,
              row[x + lane] * per_unit,
              centre_of(level.row(y) + x, stride)[lane],
              row[x + lane]});
      });
    }
  }
}

// Levels come finest first. One place keeps one entry, except for a pupil within its iris.
void BlobSearch::keep(const Blob& blob) {
  // The inside of a large shape's edge is darker than some of a small ring, but no darker than the shape.
  const auto is_echo = [&](const Blob& other) {
    const float apart = distance(other.centre, blob.centre) / blob.radius;
    return other.radius < blob.radius && apart > 0.15f && apart < 0.9f && other.contrast < 0.6f * blob.contrast &&
           blob.level - other.level < 0.3f * other.contrast;
  };
  count_ = static_cast<int>(std::remove_if(blobs_, blobs_ + count_, is_echo) - blobs_);
  for (int i = 0; i < count_; ++i) {
    const Blob other = blobs_[i];
    const float apart = distance(other.centre, blob.centre);
    const bool same_place = apart < 0.6f * other.radius;
    if (other.strength >= blob.strength) {
      if (same_place) return;
    } else if (other.radius < blob.radius && apart < 0.35f * blob.radius && other.strength > 0.1f * blob.strength) {
      // Darker still within something dark: it takes the outer one's rank, and is the better place to start.
      insert({other.centre, other.radius, blob.strength}, i);
      if (same_place && 2 * other.radius >= blob.radius && other.strength > 0.8f * blob.strength) return;
      break;
    } else if (same_place) {
      return insert(blob, i);
    }
  }
  if (count_ < kMaxBlobs) {
    insert(blob, count_++);
  } else if (blobs_[count_ - 1].strength < blob.strength) {
    insert(blob, count_ - 1);
  }
}

// Replaces the weaker blob in `slot`, and keeps the list sorted.
void BlobSearch::insert(const Blob& blob, int slot) {
  for (; slot > 0 && blobs_[slot - 1].strength < blob.strength; --slot) blobs_[slot] = blobs_[slot - 1];
  blobs_[slot] = blob;
}

}  // namespace eyes
