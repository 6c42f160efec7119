"""Frametop's files, socket and programs.

ft-eyes            ft_eyes -> daemon -> commands -> replies; keeper -> state -> state_formats; finds, journal
ft-eyegrab         ft_eyegrab -> grab/
the recorders      record -> capture_writer, gaze_log
eyes install       install/
the shared files   frames_file, gaze_file, want, eye_server; native loads their C++
the socket         control, client, details, relay
captures           capture, capture_index, practice; feed stands in for the grabber
common to all      paths, clock, host, private_files

What the grabber and the recorders import also runs on the headset's host, with no numpy and on Python 3.8.
"""
