#include "transport/gaze_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>

namespace eyes::transport {
namespace {

// Seconds.
constexpr double kPathCheck = 0.1;
constexpr double kPollStep = 0.004;  // for a writer that wakes nobody
constexpr double kIdleAfter = 1;

}  // namespace

int GazeWriter::open_file() {
  opened_at_ = raw_clock();
  if (mapping_.shows(path_.c_str()) && file().version == GazeFile::kVersion) return 0;
  const Descriptor descriptor(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600));
  struct stat found;
  if (descriptor < 0 || fstat(descriptor, &found) != 0) return errno;
  if (found.st_uid != geteuid()) return EPERM;
  if (found.st_nlink > 1) return EMLINK;
  if (!S_ISREG(found.st_mode)) return EEXIST;
  if (found.st_size > static_cast<off_t>(sizeof(GazeFile))) {  // junk in shared memory; on a disk, somebody's file
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0 || system.f_type != TMPFS_MAGIC) return EEXIST;
    if (ftruncate(descriptor, sizeof(GazeFile)) != 0) return errno;
  }
  if (const int error = posix_fallocate(descriptor, 0, sizeof(GazeFile))) return error;
  if (fchmod(descriptor, 0600) != 0 || !mapping_.map(descriptor, sizeof(GazeFile), true)) return errno;
  if (file().version != GazeFile::kVersion) file() = {0, GazeFile::kVersion, {}, {}};
  return 0;
}

int GazeWriter::publish(GazeSample sample) {
  if (!mapping_.mapped() || raw_clock() - opened_at_ > 1) {
    if (const int error = open_file()) return error;
  }
  sample.n = ++published_;
  const uint32_t writing = file().sequence | 1;
  store_release(file().sequence, writing);
  std::atomic_thread_fence(std::memory_order_release);
  file().sample = sample;
  store_release(file().sequence, writing + 1);
  wake(&file().sequence);
  return 0;
}

GazeReader::GazeReader(std::string path) : path_(std::move(path)), active_at_(raw_clock()) {
  if (GazeSample sample; follow_path(), fetch(sample, seen_)) seen_t_ = sample.t;
}

void GazeReader::follow_path() {
  path_checked_at_ = raw_clock();
  if (mapping_.shows(path_.c_str())) return;
  map_for_reading(mapping_, path_.c_str(), sizeof(GazeFile), size_t{1} << 20);
}

bool GazeReader::fetch(GazeSample& sample, uint32_t& sequence) const {
  for (int attempt = 0; attempt < 100 && mapping_.mapped(); ++attempt) {
    sequence = load_acquire(file().sequence);
    sample = file().sample;
    std::atomic_thread_fence(std::memory_order_acquire);
    if (sequence % 2 || load_acquire(file().sequence) != sequence) continue;
    const bool has_an_eye = sample.flags & 3;
    return file().version == GazeFile::kVersion && has_an_eye && std::isfinite(sample.t + sample.yaw + sample.pitch);
  }
  return false;
}

bool GazeReader::latest(GazeSample& sample) {
  uint32_t sequence;
  follow_path();
  return fetch(sample, sequence);
}

bool GazeReader::next(double timeout, GazeSample& sample) {
  const double deadline = raw_clock() + timeout;
  for (Wakening last = Wakening::kChangedAlready; last != Wakening::kSignalled;) {
    const double now = raw_clock();
    if (!mapping_.mapped() || now - path_checked_at_ > kPathCheck) follow_path();
    uint32_t sequence = 0;
    if (fetch(sample, sequence) && (sequence != seen_ || sample.t != seen_t_)) {
      seen_ = sequence;
      seen_t_ = sample.t;
      active_at_ = now;
      if (last != Wakening::kChangedAlready) writer_wakes_ = last == Wakening::kWoken;
      return true;
    }
    if (!(now < deadline)) break;
    const double step = writer_wakes_ || now - active_at_ > kIdleAfter ? kPathCheck : kPollStep;
    if (mapping_.mapped()) {
      last = sleep_while(&file().sequence, sequence, std::min(step, deadline - now));
    } else {
      last = sleep_for(std::min(step, deadline - now)) ? Wakening::kTimedOut : Wakening::kSignalled;
    }
  }
  return false;
}

}  // namespace eyes::transport
