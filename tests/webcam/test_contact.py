import json
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eyes import EyesError, Table
from eyes.io.read_table import read_table
from eyes.sim.face import FacePuppet, HeadPose
from eyes.webcam import MEASUREMENTS, measure
from eyes.webcam.contact import ContactClassifier, Protocol, audit, enrol, image_labels, read_features, run_study
from eyes.webcam.contact.protocol import auroc

sklearn = pytest.importorskip("sklearn")
QUICK = Protocol(seeds=2, budgets=(5, 10, 100), flips=(0.3,), draws=100)


@pytest.fixture(scope="module")
def people():
    """Ten people's measurements: the irises follow the gaze, from a rest of their own."""
    rng, files, rows = np.random.default_rng(0), [], []
    for person in range(10):
        rest = rng.normal(0, 0.005, 9)
        for pose, v, h in product((-15, 0, 15), (-10, 0, 10), (-10, -5, 0, 5, 10)):
            files.append(f"{person:04d}_2m_{pose}P_{v}V_{h}H.jpg")
            rows.append(rest + rng.normal(0, 0.004, 9) + [*[0.005 * h, -0.003 * v, 0.3] * 2, 0, pose, 0])
    return Table({"file": np.array(files)} | dict(zip(MEASUREMENTS, np.transpose(rows), strict=True)))


@pytest.fixture(scope="module")
def features(people):
    noise = np.random.default_rng(1).normal(size=(4, people.row_count - 1))
    return {"geometry": people, "noise": {"file": people["file"][:0:-1]} | dict(zip("abcd", noise, strict=True))}


@pytest.fixture(scope="module")
def study(features):
    return run_study(features, QUICK)


def test_the_published_classifier_gives_the_reference_probabilities(data, face):
    classifier = ContactClassifier.load(data / "fewgaze-summary" / "reference_classifier.json")
    assert classifier.probability(measure(face)) == pytest.approx(0.52, abs=0.006)
    medians = read_table(data / "fewgaze-summary" / "frontal_medians.csv")
    level = medians.select(medians["gaze_v"] == 0)
    eyes = [[level["iris_x"] + side, level["iris_y"], level["aperture"]] for side in (-0.037, 0.037)]
    rows = np.column_stack([*eyes[0], *eyes[1], np.tile(classifier.first.mean[6:], (7, 1))])
    np.testing.assert_allclose(classifier.probability(rows), [0.01, 0.21, 0.68, 0.79, 0.75, 0.25, 0.01], atol=0.011)


def test_training_is_scikit_learns_pipeline_and_survives_saving(people, tmp_path):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    rows, labels = np.column_stack([people[name] for name in MEASUREMENTS]), image_labels(people["file"])["contact"]
    steps = StandardScaler(), PolynomialFeatures(2, include_bias=False), StandardScaler()
    theirs = make_pipeline(*steps, LogisticRegression(class_weight="balanced", max_iter=2000)).fit(rows, labels)
    ContactClassifier.fit(rows, labels).save(tmp_path / "me.json")
    ours = ContactClassifier.load(tmp_path / "me.json")
    np.testing.assert_allclose(ours.probability(rows), theirs.predict_proba(rows)[:, 1], atol=1e-3)
    assert ours.knows(rows).all()
    assert not ours.knows(rows[0] + 60 * np.eye(9)[7])


def test_version_1_opens_and_a_newer_one_is_refused(tmp_path):
    sample = Path(__file__).parent / "samples" / "classifier-1.json"
    assert ContactClassifier.load(sample).log_odds([[0] * 9, [2] + [0] * 8]).tolist() == [1, -3]
    (tmp_path / "new.json").write_text(json.dumps(json.loads(sample.read_text()) | {"version": 2}))
    with pytest.raises(EyesError, match="newer"):
        ContactClassifier.load(tmp_path / "new.json")


def test_no_person_is_on_both_sides_of_a_fold(study):
    images = study.images
    assert len(set(zip(images["person"], images["fold"], strict=True))) == 10
    for run in QUICK.runs(images["fold"], images["contact"]):
        assert not set(images["person"][run.train]) & set(images["person"][images["fold"] == run.fold])
    fold_of = dict(zip(images["image"], images["fold"], strict=True))
    assert all(
        fold_of[image] != fold for image, fold in zip(study.samples["image"], study.samples["fold"], strict=True)
    )


def test_features_that_only_name_the_person_predict_nothing(people):
    labels = image_labels(people["file"])
    # Each person is seen at one gaze angle besides the lens, so a leak between folds would give the angle away.
    own = (labels["gaze_h"] == np.array([-10, -5, 5, 10] * 3)[labels["person"].astype(int)]) | labels["contact"]
    table = {"file": people["file"][own]} | {name: labels["person"][own] == name for name in set(labels["person"])}
    assert run_study({"identity": table}, Protocol(budgets=(), draws=1)).probes["r2_horizontal"][0] < 0.05


def test_budgets_nest_and_only_the_stated_share_is_flipped(study):
    contact = study.images["contact"]
    runs = {(r.budget, r.flipped): r for r in QUICK.runs(study.images["fold"], contact) if (r.fold, r.seed) == (2, 1)}
    assert set(runs) == {(5, 0), (10, 0), (10, 0.3)}
    assert set(runs[5, 0].train) < set(runs[10, 0].train) == set(runs[10, 0.3].train)
    flipped = runs[10, 0.3]
    assert contact[flipped.train][flipped.labels != contact[flipped.train]].tolist() == [True] * 3 + [False] * 3


def test_a_rerun_gives_the_same_figures_in_any_row_order(features, study):
    again = run_study(features | {"geometry": features["geometry"].select(slice(None, None, -1))}, QUICK)
    np.testing.assert_equal(vars(again), vars(study))


def test_the_study_tells_signal_from_noise(study):
    full = study.curves.select(study.curves["per_class"] == "all")
    assert full["method"].tolist() == ["geometry", "geometry, linear", "noise"]
    assert full["low"][0] > 0.9
    assert (full["high"][1:] < 0.75).all()
    assert (full["gain_high"][1:] < 0).all()
    assert study.probes["r2_horizontal"][0] > 0.9 > 0.05 > study.probes["r2_horizontal"][1]
    assert study.flips["auroc"][1] < study.flips["auroc"][0]
    assert set(study.poses["pose"]) == {-15, 0, 15}
    assert study.left_out["why"].tolist() == ["no features in noise"]


def test_resampled_auroc_is_that_of_the_repeated_people():
    from sklearn.metrics import roc_auc_score

    rng = np.random.default_rng(2)
    scores, contact, person = rng.integers(0, 9, 200) / 9, rng.random(200) < 0.3, rng.integers(0, 6, 200)
    counts = QUICK.resamples(0, 6)[:5]
    expected = [roc_auc_score(contact, scores, sample_weight=row[person]) for row in counts]
    np.testing.assert_allclose(auroc(scores, contact, person, counts), expected)


def test_the_audit_drops_both_of_a_conflicting_pair(tmp_path):
    names = ["1_2m_0P_0V_0H.jpg", "1_2m_0P_0V_5H.jpg", "2_2m_0P_0V_0H.jpg", "2_2m_0P_0V_0H.jpeg", "3_2m_0P_0V_0H.jpg"]
    for name, content in zip(names, "aabbc", strict=True):
        (tmp_path / name).write_text(content)
    kept, dropped = audit([tmp_path / name for name in names])
    assert [path.name for path in kept] == [names[2], names[4]]
    assert ["differ" in why for why in dropped["why"]] == [True, True, False]


def test_layers_split_and_label_columns_are_never_features(people, tmp_path):
    rows = [f"C:\\data\\{file};{layer};0,5;{'_0V_0H' in file}" for layer in (0, 12) for file in people["file"]]
    (tmp_path / "vit.csv").write_text("Image;Layer;F1;Contact\n" + "\n".join(rows))
    result = run_study(read_features(tmp_path / "vit.csv"), Protocol(budgets=(), draws=1))
    assert dict(zip(result.curves["method"], result.curves["auroc"], strict=True)) == {"vit 0": 0.5, "vit 12": 0.5}


def test_remarks_and_empty_columns_are_skipped_but_a_bad_cell_is_named(tmp_path):
    rows = "file,layer,a,b,note\n1_2m_0P_0V_0H,0,1,,seen 2 times\n1_2m_0P_0V_0H,1,2,3,\n"
    (tmp_path / "f.csv").write_text(rows)
    assert [list(table)[1:] for table in read_features(tmp_path / "f.csv").values()] == [["a"], ["a", "b"]]
    (tmp_path / "f.csv").write_text(rows + "2_2m_0P_0V_0H,1,#DIV/0!,3,\n")
    with pytest.raises(EyesError, match="line 4, column a"):
        read_features(tmp_path / "f.csv")


def test_row_numbers_are_no_features_and_a_renamed_label_is_refused(people, tmp_path):
    Table({"Unnamed: 0": np.arange(people.row_count)} | people).write_csv(tmp_path / "nine.csv")
    once = Protocol(budgets=(), draws=1)
    assert run_study(read_features(tmp_path / "nine.csv"), once).curves["method"].tolist() == ["nine", "nine, linear"]
    with pytest.raises(EyesError, match="column y repeats the label contact"):
        run_study({"leaky": people | {"y": image_labels(people["file"])["contact"]}}, once)


@given(data=st.data())
def test_a_damaged_classifier_is_refused_or_gives_a_probability(damaged, data):
    try:
        classifier = ContactClassifier.load(damaged(Path(__file__).parent / "samples" / "classifier-1.json", data))
    except EyesError:
        return
    assert 0 <= classifier.probability(np.full(9, 0.3)) <= 1


@given(st.text("01_-+mPVH./\\x", max_size=8), st.integers(-999, 999), st.sampled_from(["", ".jpg", ".TIF"]))
def test_a_name_gives_its_own_labels_whatever_folder_it_is_in(folder, angle, suffix):
    labels = image_labels([f"{folder}/07_2m_15P_0V_{angle}H{suffix}"])
    assert next(labels.rows())[1:] == ("07", 15, 0, angle, angle == 0)


def test_enrolment_refuses_looks_that_do_not_differ():
    looks = list(np.random.default_rng(0).normal(size=(24, 1, 9)) + np.zeros((20, 1)))
    with pytest.raises(EyesError, match="cannot be told"):
        enrol(looks[:12], looks[12:])


def test_study_train_and_predict_on_a_folder_of_photos(command, astronaut, face, face_model, tmp_path):
    folder, model = tmp_path / "columbia", ["--face-model", face_model]
    puppet = FacePuppet(astronaut, face, size=(400, 400))
    for person, (v, h) in product(range(4), [(0, 0), (0, -15), (0, 15), (-10, -15), (-10, 15), (0, 10)]):
        (folder / str(person)).mkdir(parents=True, exist_ok=True)
        frame = puppet.render((0.5 + h / 35, -v / 20), HeadPose(roll=person / 4))
        cv2.imwrite(str(folder / str(person) / f"000{person}_2m_0P_{v}V_{h}H.jpg"), frame)
    (folder / "0003_2m_0P_0V_5H.jpg").write_bytes((folder / "3" / "0003_2m_0P_0V_10H.jpg").read_bytes())
    (folder / "0003_2m_0P_0V_-5H.jpg").write_text("not a picture")

    done = command("eyes", "contact", "study", folder, "-o", tmp_path / "a", "--folds", 2, *model)
    assert "23 images of 4 people; 1 left out" in done.stderr
    assert read_table(tmp_path / "a" / "duplicates.csv").row_count == 2
    assert read_table(tmp_path / "a" / "curves.csv")["auroc"][0] > 0.8
    command(
        "eyes", "contact", "study", "--features", tmp_path / "a" / "geometry.csv", "-o", tmp_path / "b", "--folds", 2
    )
    for name in ("curves.csv", "runs.csv", "study.png"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()

    alike = command(
        "eyes", "contact", "train", "--contact", folder / "0", "--away", folder / "0", "-o", tmp_path / "no", *model
    )
    assert "cannot be told" in alike.stderr
    assert command("eyes", "contact", "train", folder, "-o", tmp_path / "me.json", *model).returncode == 0
    command(
        "eyes",
        "contact",
        "predict",
        folder / "0",
        "--classifier",
        tmp_path / "me.json",
        "-o",
        tmp_path / "p.csv",
        *model,
    )
    answers = read_table(tmp_path / "p.csv")
    assert answers["contact"].tolist() == image_labels(answers["file"])["contact"].tolist()
