// The transport as a plain C library. eyes/frametop/native.py declares these functions to ctypes.

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "transport/frames_reader.h"
#include "transport/frames_writer.h"
#include "transport/gaze_file.h"
#include "transport/grabber.h"
#include "transport/pump.h"

using namespace eyes::transport;

#pragma GCC visibility push(default)
extern "C" {

// Returns a descriptor or a negated errno value. By number, because older C libraries have no usable wrapper.
int eyes_pidfd_getfd(int pidfd, int descriptor) {
  const long copy = syscall(SYS_pidfd_getfd, pidfd, descriptor, 0);
  return copy < 0 ? -errno : static_cast<int>(copy);
}

int eyes_pidfd_open(int pid) {
  const long pidfd = syscall(SYS_pidfd_open, pid, 0);
  return pidfd < 0 ? -errno : static_cast<int>(pidfd);
}

FramesReader* eyes_frames_reader_new(const char* path) { return new FramesReader(path); }
void eyes_frames_reader_free(FramesReader* reader) { delete reader; }
void eyes_frames_reader_watch(FramesReader* reader, int descriptor) { reader->watch(descriptor); }
const uint8_t* eyes_frames_reader_data(FramesReader* reader) { return reader->data(); }
bool eyes_frames_reader_intact(FramesReader* reader) { return reader->intact(); }
void eyes_frames_reader_status(FramesReader* reader, FramesStatus* status) { *status = reader->status(); }

bool eyes_frames_reader_next(FramesReader* reader, double timeout, bool newest, Frame* frame, uint8_t* pixels) {
  return reader->next(timeout, newest, *frame, pixels);
}

bool eyes_frames_reader_latest(FramesReader* reader, uint32_t camera, Frame* frame, uint8_t* pixels) {
  return reader->latest(camera, *frame, pixels);
}

FramesWriter* eyes_frames_writer_new(const char* path, uid_t owner, gid_t group) {
  return new FramesWriter(path, owner, group);
}
void eyes_frames_writer_free(FramesWriter* writer) { delete writer; }
int eyes_frames_writer_ensure_file(FramesWriter* writer) { return writer->ensure_file(); }
void eyes_frames_writer_remove_file(FramesWriter* writer) { writer->remove_file(); }
void eyes_frames_writer_set_source_pid(FramesWriter* writer, uint32_t pid) { writer->set_source_pid(pid); }

void eyes_frames_writer_publish(FramesWriter* writer, uint32_t camera, double t, uint32_t slot, const uint8_t* pixels) {
  std::memcpy(writer->begin(camera), pixels, kFrameBytes);
  writer->commit(camera, t, slot);
  writer->wake_readers();
}

Grabber* eyes_grabber_new(FramesWriter* writer, bool pass_early) { return new Grabber(*writer, pass_early); }
void eyes_grabber_free(Grabber* grabber) { delete grabber; }
int eyes_grabber_attach(Grabber* grabber, int descriptor) { return grabber->attach(descriptor); }
int eyes_grabber_run(Grabber* grabber, double seconds) { return grabber->run(seconds); }
void eyes_grabber_status(Grabber* grabber, GrabberStatus* status) { *status = grabber->status(); }

GazeWriter* eyes_gaze_writer_new(const char* path) { return new GazeWriter(path); }
void eyes_gaze_writer_free(GazeWriter* writer) { delete writer; }
int eyes_gaze_writer_open_file(GazeWriter* writer) { return writer->open_file(); }
int eyes_gaze_writer_publish(GazeWriter* writer, const GazeSample* sample) { return writer->publish(*sample); }

void eyes_pump(FramesReader* reader, FrameTracker* tracker, GazeWriter* writer, const GazeSample* standing,
               double seconds, Pumped* pumped) {
  *pumped = pump(*reader, *tracker, *writer, *standing, seconds);
}

GazeReader* eyes_gaze_reader_new(const char* path) { return new GazeReader(path); }
void eyes_gaze_reader_free(GazeReader* reader) { delete reader; }
bool eyes_gaze_reader_latest(GazeReader* reader, GazeSample* sample) { return reader->latest(*sample); }
bool eyes_gaze_reader_next(GazeReader* reader, double timeout, GazeSample* sample) {
  return reader->next(timeout, *sample);
}
}
#pragma GCC visibility pop
