#pragma once

#include <sys/types.h>

#include <string>

#include "transport/frames_file.h"
#include "transport/mapping.h"

namespace eyes::transport {

class FramesWriter {
 public:
  // An id of -1 leaves that part of the ownership alone.
  FramesWriter(std::string path, uid_t owner, gid_t group) : path_(std::move(path)), owner_(owner), group_(group) {}

  // Puts a new owner-only file at the path, unless ours is still there and whole or a newer writer, still running,
  // has replaced it. Returns 0 or an errno value.
  int ensure_file();
  // Removes the file, unless another writer has replaced it.
  void remove_file();

  // To publish a frame, fill the kFrameBytes that `begin` returns and call `commit`. Readers see nothing of an entry
  // that is begun and never committed.
  uint8_t* begin(uint32_t camera);
  void commit(uint32_t camera, double t, uint32_t slot);
  // Wakes the readers. One call serves any number of commits.
  void wake_readers();

  void set_source_pid(uint32_t pid);

 private:
  FramesHeader& header() const { return *reinterpret_cast<FramesHeader*>(mapping_.data()); }
  EntryHeader& next_entry(uint32_t camera) const;

  static constexpr FramesLayout kLayout{};
  std::string path_;
  uid_t owner_;
  gid_t group_;
  uint32_t source_pid_ = 0;
  Mapping mapping_{kLayout.file_size()};
};

}  // namespace eyes::transport
