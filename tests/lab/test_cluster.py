import cv2
import numpy as np
import pytest
from distributed import Client, LocalCluster

import eyes
from eyes.lab.score import score, score_many


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "local_directory": tmp_path_factory.mktemp("dask"),
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client.get_executor()


def test_a_dask_cluster_gives_a_serial_runs_tables_and_survives_a_bad_file(executor, captures, capture_copy, tmp_path):
    first, second = captures
    bad, picture = tmp_path / "bad.mp4", tmp_path / "eye.png"
    bad.write_text("not a video")
    cv2.imwrite(str(picture), first[0].pixels)

    *tables, error, last = eyes.track([first.folder, second, bad, picture], executor=executor)
    assert isinstance(error, eyes.EyesError) and "bad.mp4" in str(error)
    for table, source in zip([*tables, last], [first, second, picture], strict=True):
        assert np.isfinite(table["x"]).mean() > 0.8
        np.testing.assert_equal(table, eyes.track(source))

    folders = [capture_copy, bad, second.folder]  # the copy has no cache, so a worker finds its pupils
    scores = score_many(folders, first, executor=executor).to_pandas()
    assert scores[scores.problem != ""].capture.tolist() == [str(bad)]
    for folder in (capture_copy, second.folder):
        serial = score(folder, first).to_pandas()
        assert scores[scores.capture == str(folder)][list(serial)].reset_index(drop=True).equals(serial)
