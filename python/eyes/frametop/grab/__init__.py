"""Borrows SteamVR's buffers and copies from them. It runs as root, so it uses the standard library alone."""
