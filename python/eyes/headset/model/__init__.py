"""The default method: one Kalman filter over both eyes' maps, their glints and the headset's seating.

Each eye's pixels are measured from its pupil straight ahead, in units of what one degree moves the pupil, so no
number here depends on the camera. Points are complex numbers. docs/tracker.md explains the method, and
cpp/gaze applies its maps to each frame.
"""
