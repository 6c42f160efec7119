#pragma once

#include <poll.h>

#include <string>
#include <vector>

#include "transport/frames_file.h"
#include "transport/mapping.h"

namespace eyes::transport {

struct Frame {
  double t;
  uint64_t n;
  uint32_t camera;
  uint32_t slot;
  uint64_t offset;  // of the pixels, from `FramesReader::data()`
  uint64_t stream;  // rises each time that the file is replaced or starts again
};

struct FramesStatus {
  uint64_t count[kCameras];
  uint64_t dropped;  // frames that were overwritten or skipped before they were read
  uint32_t source_pid;
  int32_t error;  // 0, or an errno value that says why there is no file to read; EBADMSG: it is not a frames file
};

// Follows the frames file at a path: it may be missing, replaced, truncated or nonsense at any moment.
class FramesReader {
 public:
  static constexpr size_t kLargestFile = size_t{128} << 20;

  // Frames already in the file are passed over; a file that appears later is read from its oldest frame.
  explicit FramesReader(std::string path);

  // Makes `next` return early while `descriptor` is readable or has hung up.
  void watch(int descriptor) { watched_.push_back({descriptor, POLLIN, 0}); }

  // Waits for the oldest unread frame of either camera, or with `newest` passes over all but each camera's newest.
  // Returns false after `timeout` seconds, on a signal, or when a watched descriptor is ready. Copies the pixels to
  // `pixels` unless that is null.
  bool next(double timeout, bool newest, Frame& frame, uint8_t* pixels);
  // Marks the frame that `next` has just given as unread.
  void put_back() { --cameras_[last_camera_].next; }
  // The camera's newest frame, read before or not, without waiting.
  bool latest(uint32_t camera, Frame& frame, uint8_t* pixels);
  // Whether the writer has so far left alone the entry of the frame last returned.
  bool intact() const;

  FramesStatus status();
  const uint8_t* data() const { return mapping_.data(); }

 private:
  struct Camera {
    uint64_t next = 0;                    // the first unread frame
    double t = 0;                         // of the last frame read
    double gap = 0;                       // between the last two
    double period = 0;                    // the lesser of the last two gaps, which a dropped frame does not disturb
    double read_at = -1e9, read_gap = 0;  // by our own clock
  };

  const FramesHeader& header() const { return *reinterpret_cast<const FramesHeader*>(data()); }
  const EntryHeader& entry(uint32_t camera, uint64_t n) const {
    return *reinterpret_cast<const EntryHeader*>(data() + layout_.offset(camera, n));
  }
  void follow_path();
  bool header_fits(size_t file_size) const;
  uint64_t oldest_safe(uint64_t count) const;
  bool fetch(uint32_t camera, uint64_t n, Frame& frame, uint8_t* pixels);
  bool take(bool newest, double now, Frame& frame, uint8_t* pixels);
  bool watched_ready(double now, double timeout);
  double time_to_next_poll(double now) const;
  bool sleep(double now, double timeout);

  std::string path_;
  Mapping mapping_{kLargestFile};
  FramesLayout layout_;
  int error_ = 0;
  uint64_t stream_ = 0;
  uint64_t dropped_ = 0;
  Camera cameras_[kCameras];
  uint32_t last_camera_ = 0;
  const uint64_t* last_sequence_at_ = nullptr;
  uint64_t last_sequence_ = 0;
  int wakes_trusted_ = 0;  // positive while the writer is known to wake its readers
  double path_checked_at_ = 0, watched_checked_at_ = 0, active_at_ = 0;
  std::vector<pollfd> watched_;
};

}  // namespace eyes::transport
