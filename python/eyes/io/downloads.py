"""Model files: from a path that the user names, or downloaded once into their cache."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

from eyes.errors import EyesError
from eyes.extras import needs_extra
from eyes.io.files import PathLike, as_path, make_folder, replacing


@dataclass(frozen=True)
class Download:
    """A file that its makers publish."""

    name: str  # its place in the cache, such as "face_landmarker.task" or "deepmreye/decoder.npz"
    url: str
    sha256: tuple[str, ...]  # any one of these will do; empty when the makers publish none
    extra: str  # the extra whose feature needs the file

    def fetch(self, path: PathLike | None = None) -> Path:
        """The file on disk.

        `path` is the user's own file, or a folder that holds it, and is taken as it is. Without one, the file comes
        from the cache (`EYES_CACHE`, or the system's usual place), and is downloaded if it is not there yet.
        """
        if path is not None:
            return self._named_by_user(as_path(path))
        with needs_extra(self.extra):
            import pooch

        cached = Path(os.environ.get("EYES_CACHE") or pooch.os_cache("eyes")).expanduser() / self.name
        if cached.is_file() and self._is_intact(cached):
            return cached
        make_folder(cached.parent, private=False)
        pooch.get_logger().info("Downloading %s to %s", self.url, cached)
        with replacing(cached) as scratch:
            try:
                pooch.HTTPDownloader(chunk_size=1 << 16)(self.url, str(scratch), None)
            except OSError as error:  # every error of `requests` is one
                status = getattr(getattr(error, "response", None), "status_code", None)
                cause = f"HTTP status {status}" if status else error.strerror or "the connection failed"
                raise self._failure(cached, cause) from error
            if not self._is_intact(scratch):
                cause = f"its SHA-256 is not {' or '.join(self.sha256)}" if self.sha256 else "something else came"
                raise self._failure(cached, cause)
        return cached

    def _named_by_user(self, path: Path) -> Path:
        file = path / Path(self.name).name if path.is_dir() else path
        if not file.is_file():
            raise EyesError(f"{file}: no such file; its makers publish it at {self.url}")
        return file

    def _is_intact(self, file: Path) -> bool:
        import pooch

        if self.sha256:
            return pooch.file_hash(str(file)) in self.sha256
        # Without a checksum, a network's sign-in page would stay in the cache for good.
        return not self.name.endswith(".npz") or zipfile.is_zipfile(file)

    def _failure(self, cached: Path, cause: str) -> EyesError:
        return EyesError(f"cannot download {cached.name} ({cause}); get it from {self.url} and save it as {cached}")
