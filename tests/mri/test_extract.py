import gzip
import json

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from eyes import EyesError, mri
from eyes.mri.nifti import Scan
from eyes.mri.study import find_runs, repetition_time


@pytest.fixture(scope="module")
def short(run):
    image = nibabel.load(run[0])
    return np.asarray(image.dataobj[..., :3]), image.affine


@pytest.fixture(scope="module")
def real(data):
    image = nibabel.load(data / "deepmreye/test_participant.nii.gz")
    return image.get_fdata(dtype=np.float32), image.affine, np.load(data / "deepmreye/reference_block.npz")["block"]


@pytest.mark.filterwarnings("ignore:.*placeholder")
def test_the_real_scan_gives_the_reference_block(data, real):
    block = mri.extract_block(data / "deepmreye/test_participant.nii.gz", template=data / "deepmreye").data
    assert block.shape == (47, 29, 18, 2)
    assert (block != 0).all(axis=3).sum() == 14236
    assert np.corrcoef(block[block != 0], real[2][block != 0])[0, 1] > 0.86


def test_a_tilted_slab_of_the_real_scan_gives_it_too(data, real, save):
    values, affine, reference = real
    pose = nibabel.affines.from_matvec(Rotation.from_rotvec([25, 5, -8], degrees=True).as_matrix(), [60, -90, 40])
    block = mri.extract_block(save(values[:, :, :26], pose @ affine), template=data / "deepmreye").data
    assert np.corrcoef(block[reference != 0], reference[reference != 0])[0, 1] > 0.86


def test_the_real_scan_is_refused_with_its_axes_swapped(data, real, save):
    """Its mirror image would register well, and decode with left and right exchanged."""
    with pytest.raises(EyesError, match="registration failed"):
        mri.extract_block(save(real[0].swapaxes(0, 1), real[1]), template=data / "deepmreye")


def test_a_run_decodes_from_its_path_however_its_axes_are_stored(run, decoder, template, tmp_path):
    path, gaze = run
    decoding = decoder.decode(path, template=template)
    assert decoding.tr == 1.5
    assert mri.gaze_correlation(decoding.gaze, gaze, per_volume=True) > 0.8
    nibabel.save(nibabel.load(path).as_reoriented([[1, -1], [2, 1], [0, -1]]), tmp_path / "turned.nii")
    assert mri.gaze_correlation(decoder.decode(tmp_path / "turned.nii", template=template).gaze, decoding.gaze) > 0.98


def test_a_useless_first_volume_does_not_lose_the_others(short, template, save):
    values, affine = short
    expected = mri.extract_block(save(values[..., 1:], affine), template=template).data
    block = mri.extract_block(save(values * np.int16([0, 1, 1]), affine), template=template).data
    np.testing.assert_allclose(block[..., 1:], expected, atol=0.01 * expected.max())


def without_eyes(values, floor):
    changed = values.copy()
    changed[:, 49:, :18] = np.random.default_rng(0).rayleigh(floor, changed[:, 49:, :18].shape)
    return changed


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda values: values[..., 0], "a 3-D image"),
        (lambda values: values[:, :, 8:12], "only 4 slices"),
        (lambda values: without_eyes(values, 0), "blank; use the run from before skull stripping"),
        (lambda values: without_eyes(values, 30), "eye does not match the template"),
        (lambda values: np.random.default_rng(0).random(values.shape, np.float32), "registration failed"),
        (lambda values: values * 0, "shows no head"),
        (lambda values: values.astype(np.complex64), "not volumes of real numbers"),
    ],
)
def test_a_run_without_usable_eyes_is_refused(short, template, save, spoil, cause, capfd):
    with pytest.raises(EyesError, match=rf"changed\.nii: .*{cause}"):
        mri.extract_block(save(spoil(short[0]), short[1]), template=template)
    assert capfd.readouterr().err == ""


def test_a_refused_registration_is_still_drawn(short, template, save, tmp_path):
    with pytest.raises(EyesError, match="field of view"):
        mri.extract_block(save(short[0][:, :, 18:], short[1]), template=template)
    with pytest.raises(EyesError, match="outside the field of view"):
        mri.extract_block(save(short[0][:, :, 10:], short[1], "$a^$.nii"), template=template, qa=tmp_path / "qa.png")
    assert (tmp_path / "qa.png").read_bytes().startswith(b"\x89PNG")


def test_headers_that_cannot_be_trusted_are_refused(short, decoder, template, save):
    with pytest.raises(EyesError, match="too few volumes: 3"):
        decoder.decode(save(*short), template=template)
    with pytest.raises(EyesError, match="left cannot be told from right"):
        mri.extract_block(save(short[0], None), template=template)
    for tr in 0, 0.044, 2000, np.nan:
        with pytest.raises(EyesError, match=r"TR in its header.*implausible.*--tr"):
            mri.extract_block(save(*short, tr=tr), template=template)
    assert Scan(save(*short, tr=800, time_unit="msec")).header_tr == 0.8


def test_a_damaged_file_is_refused(short, template, save, tmp_path):
    packed = gzip.compress(save(*short).read_bytes(), 0)
    flipped = packed[:-5000] + bytes([packed[-5000] ^ 64]) + packed[-4999:]
    for content, cause in (packed[:-9000], "cut short"), (flipped, "damaged"), (b"text", "not a NIfTI"), (b"", "NIfTI"):
        (tmp_path / "bad.nii.gz").write_bytes(content)
        with pytest.raises(EyesError, match=cause):
            mri.extract_block(tmp_path / "bad.nii.gz", template=template)


@pytest.mark.filterwarnings("ignore")
@given(st.integers(0, 350), st.binary(min_size=1, max_size=4))
def test_any_header_reads_or_is_refused(save, at, junk):
    path = save(np.ones((4, 4, 4, 3), np.int16), np.eye(4))
    intact = path.read_bytes()
    path.write_bytes(intact[:at] + junk + intact[at + len(junk) :])
    try:
        scan = Scan(path)
        shapes = [volume.shape for volume in scan.volumes()]
    except EyesError:
        return
    assert shapes == [scan.shape] * scan.volume_count


def test_the_tr_comes_from_the_user_then_the_nearest_sidecar_then_the_header(tmp_path):
    run = tmp_path / "sub-01/ses-a/func/sub-01_ses-a_task-movie_bold.nii.gz"
    run.parent.mkdir(parents=True)
    (tmp_path / "task-rest_bold.json").write_text(json.dumps({"RepetitionTime": 3}))
    assert repetition_time(run, 1.0, None) == 1
    (tmp_path / "task-movie_bold.json").write_text(json.dumps({"RepetitionTime": 2}), "utf-8-sig")
    assert repetition_time(run, 1.0, None) == 2
    run.with_name("sub-01_ses-a_task-movie_bold.json").write_text(json.dumps({"RepetitionTime": 800}))
    with pytest.raises(EyesError, match="in its sidecar, 800 s"):
        repetition_time(run, 1.0, None)
    assert repetition_time(run, 1.0, np.float32(0.75)) == 0.75


def test_a_bids_folder_gives_only_runs_that_show_the_eyes(tmp_path):
    wanted = ["sub-01/func/sub-01_task-a_bold.nii.gz", "sub-02/ses-x/func/sub-02_ses-x_task-a_echo-1_bold.nii"]
    others = [
        "sub-01/anat/sub-01_T1w.nii.gz",
        "sub-01/func/._sub-01_task-a_bold.nii.gz",
        "sub-01/func/sub-01_task-a_part-phase_bold.nii.gz",
        "sub-01/func/sub-01_task-a_sbref.nii.gz",
        "sub-02/ses-x/func/sub-02_ses-x_task-a_echo-2_bold.nii",
        "derivatives/prep/sub-01/func/sub-01_task-a_desc-preproc_bold.nii.gz",
    ]
    for name in wanted + others:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "sub-02/loop").symlink_to(tmp_path)
    assert find_runs(tmp_path) == [tmp_path / name for name in wanted]


def test_other_studies_beside_a_bids_one_are_kept(tmp_path):
    wanted = ["bids/sub-01/func/sub-01_task-a_bold.nii", "blocks/sub-01.h5", "plain/run.nii"]
    for name in [*wanted, "bids/sub-01/anat/sub-01_T1w.nii"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_runs(tmp_path) == [tmp_path / name for name in wanted]


def test_only_bids_names_inherit_a_sidecar(tmp_path):
    (tmp_path / "rest.json").write_text('{"RepetitionTime": 3}')
    assert repetition_time(tmp_path / "rest.nii", 1.0, None) == 3
    assert repetition_time(tmp_path / "fast_rest.nii", 1.0, None) == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"VolumeTiming": [0, 2, 9]}', "VolumeTiming"),
        ('{"RepetitionTime": true}', "not a plain number"),
        ('{"RepetitionTime": 1' + "0" * 400 + "}", "implausible"),
        ("[" * 100_000, "JSON object"),
    ],
    ids=lambda value: value[:20],
)
def test_a_sidecar_without_one_tr_is_refused(tmp_path, content, cause):
    (tmp_path / "run.json").write_text(content)
    with pytest.raises(EyesError, match=cause):
        repetition_time(tmp_path / "run.nii", 2.0, None)


def test_a_placeholder_tr_is_pointed_out(save, template):
    path = save(np.zeros((8, 8, 8, 2), np.int16), np.eye(4), tr=1, time_unit=None)
    with pytest.warns(UserWarning, match="placeholder"), pytest.raises(EyesError, match="no head"):
        mri.extract_block(path, template=template)


def test_a_qform_that_mirrors_the_sform_is_refused(tmp_path):
    image = nibabel.Nifti1Image(np.ones((8, 8, 8, 2), np.int16), np.diag([-2.0, 2, 2, 1]))
    image.set_qform(np.diag([2.0, 2, 2, 1]), 1)
    image.to_filename(tmp_path / "run.nii")
    with pytest.raises(EyesError, match="disagree on which side is left"):
        Scan(tmp_path / "run.nii")


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize("order", "<>")
def test_values_and_orientation_are_those_that_nibabel_loads(tmp_path, kind, order):
    image = kind(np.random.default_rng(0).normal(500, 50, (4, 5, 6, 3)), None, kind.header_class(endianness=order))
    image.set_qform(nibabel.affines.from_matvec(np.diag([-2, 3, 4]) @ Rotation.random(1, 0).as_matrix()[0]), 1)
    image.set_data_dtype(np.int16)  # so it is stored with a slope and an intercept
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"anything"))
    image.to_filename(tmp_path / "run.nii.gz")
    scan, loaded = Scan(tmp_path / "run.nii.gz"), nibabel.load(tmp_path / "run.nii.gz")
    np.testing.assert_allclose(np.stack(list(scan.volumes()), axis=3), loaded.get_fdata(), rtol=1e-6)
    np.testing.assert_array_equal(scan.affine, loaded.affine)


@pytest.mark.parametrize(
    ("shape", "offset", "cause"),
    [
        ((2000, 2000, 2000, 20), 352, "a volume has more than the limit"),
        ((340, 340, 340, 20_000), 352, "together have more than the limit"),
        ((20, 20, 20, 20), 2**31, "header is longer than the limit"),
        ((20, 20, 20, 20_000), 352, "shows no head"),
    ],
)
def test_a_small_file_that_claims_much_is_refused_from_its_start(template, tmp_path, shape, offset, cause):
    header = nibabel.Nifti1Image(np.broadcast_to(np.uint8(0), shape), np.eye(4)).header
    header["vox_offset"], header["pixdim"][4] = offset, 2
    (tmp_path / "run.nii.gz").write_bytes(gzip.compress(header.binaryblock + bytes(100_000)))
    with pytest.raises(EyesError, match=cause):
        mri.extract_block(tmp_path / "run.nii.gz", template=template)


def test_a_run_too_large_to_keep_gives_the_same_block(short, template, save, monkeypatch):
    expected = mri.extract_block(path := save(*short), template=template).data
    monkeypatch.setattr("eyes.mri.extract._MAX_KEPT", 0)
    np.testing.assert_array_equal(mri.extract_block(path, template=template).data, expected)
