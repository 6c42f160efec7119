#include "transport/frames_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace eyes::transport {

namespace {

// A writer's lock lasts for as long as it has the file mapped.
bool has_a_writer(const char* path) {
  const Descriptor descriptor(open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace

int FramesWriter::ensure_file() {
  const FramesHeader empty{kFramesMagic, kFramesVersion, kWidth, kHeight, kLayout.entries, kLayout.entry_size,
                           {},           source_pid_,    {}};
  struct stat file;
  const auto size = static_cast<off_t>(kLayout.file_size());
  const bool exists = lstat(path_.c_str(), &file) == 0;
  if (exists && file.st_size == size && mapping_.mapped()) {
    const bool ours = FileIdentity::of(file) == mapping_.file();
    // Taking the name back from a newer writer would start a tug of war.
    if (ours ? std::memcmp(&header(), &empty, offsetof(FramesHeader, count)) == 0 : has_a_writer(path_.c_str()))
      return 0;
  }
  if (exists && !S_ISREG(file.st_mode) && !S_ISLNK(file.st_mode)) return EEXIST;  // never displace a device

  // Made whole under another name, so that no reader sees half a header and no link at the path is followed.
  std::string scratch = path_ + ".XXXXXX";
  const Descriptor descriptor(mkostemp(scratch.data(), O_CLOEXEC));
  if (descriptor < 0) return errno;
  int error = posix_fallocate(descriptor, 0, size);
  if (!error && !mapping_.map(descriptor, kLayout.file_size(), true)) error = errno;
  if (!error) {
    header() = empty;
    flock(descriptor, LOCK_EX | LOCK_NB);
    if (fchown(descriptor, owner_, group_) != 0 || rename(scratch.c_str(), path_.c_str()) != 0) error = errno;
  }
  if (error) {
    mapping_.unmap();
    unlink(scratch.c_str());
  }
  return error;
}

void FramesWriter::remove_file() {
  if (mapping_.shows(path_.c_str())) unlink(path_.c_str());
  mapping_.unmap();
}

EntryHeader& FramesWriter::next_entry(uint32_t camera) const {
  return *reinterpret_cast<EntryHeader*>(mapping_.data() + kLayout.offset(camera, header().count[camera]));
}

uint8_t* FramesWriter::begin(uint32_t camera) {
  EntryHeader& entry = next_entry(camera);
  store_release(entry.sequence, entry.sequence | 1);
  std::atomic_thread_fence(std::memory_order_release);
  return reinterpret_cast<uint8_t*>(&entry + 1);
}

void FramesWriter::commit(uint32_t camera, double t, uint32_t slot) {
  EntryHeader& entry = next_entry(camera);
  uint64_t& count = header().count[camera];
  entry.t = t;
  entry.n = count;
  entry.camera = camera;
  entry.slot = slot;
  store_release(entry.sequence, entry.sequence + 1);
  store_release(count, count + 1);
}

void FramesWriter::wake_readers() {
  for (const uint64_t& count : header().count) wake(&count);  // a reader sleeps on either one
}

void FramesWriter::set_source_pid(uint32_t pid) {
  source_pid_ = pid;
  if (mapping_.mapped()) store_release(header().source_pid, pid);
}

}  // namespace eyes::transport
