"""`eyes contact`: is a face looking into the camera?"""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyes.cli.console import print_table, progress, say
from eyes.cli.webcam import options
from eyes.cli.webcam.live import serve
from eyes.cli.webcam.options import FaceModel, Overwrite, TableFile
from eyes.cli.webcam.results import check_outputs, report, tally
from eyes.errors import EyesError
from eyes.io.files import make_folder, replacing

if TYPE_CHECKING:
    from eyes.io.table import Table

app = typer.Typer()
commands = typer.Typer(help="Tell whether a face looks into the camera. Not for watching people.", no_args_is_help=True)
app.add_typer(commands, name="contact")

Inputs = Annotated[list[Path], typer.Argument(help="Photos or folders of them, or one video.")]
Dataset = Annotated[Path | None, typer.Argument(help="A folder of images named like 0001_2m_-15P_10V_-5H.jpg.")]


@commands.command()
def measure(
    inputs: Inputs, output: TableFile = None, face_model: FaceModel = None, overwrite: Overwrite = False
) -> None:
    """Take the nine measurements of each photo or frame.

    Example: eyes contact measure photos -o measurements.csv
    """
    check_outputs([output], inputs, overwrite)
    report(_measure(inputs, face_model), output, "measured")


@commands.command()
def predict(
    inputs: Inputs,
    classifier: Annotated[Path, typer.Option(help="From `eyes contact train` or `eyes contact live`.")],
    output: TableFile = None,
    face_model: FaceModel = None,
    overwrite: Overwrite = False,
) -> None:
    """Give the probability of eye contact for each photo or frame.

    Example: eyes contact predict call.mp4 --classifier me.json -o contact.csv
    """
    from eyes.io.table import Table
    from eyes.webcam.contact import ContactClassifier

    check_outputs([output], [*inputs, classifier], overwrite)
    table = ContactClassifier.load(classifier).predict(_measure(inputs, face_model))
    report(table if output else Table(list(table.items())[:4]), output, "answered")


@commands.command()
def train(
    output: Annotated[Path, typer.Option("--output", "-o", help="The classifier (JSON).")],
    dataset: Dataset = None,
    contact: Annotated[list[Path] | None, typer.Option(help="A photo, folder or video of looks into the lens.")] = None,
    away: Annotated[list[Path] | None, typer.Option(help="The same of looks elsewhere. Both may repeat.")] = None,
    face_model: FaceModel = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a classifier on a data set, or on your own photos or videos.

    Example: eyes contact train --contact lens.mp4 --away elsewhere.mp4 -o me.json
    """
    import numpy as np

    from eyes.webcam import MEASUREMENTS
    from eyes.webcam.contact import ContactClassifier, image_labels, list_dataset
    from eyes.webcam.contact.enrol import as_looks, enrol

    if not (dataset or (contact and away)):
        raise EyesError("give a data set's folder, or both --contact and --away")
    check_outputs([output], [*(contact or []), *(away or [])], overwrite)
    tables, labels = [], []
    if dataset:
        tables.append(_measure_dataset(list_dataset(dataset), face_model)[0])
        labels += image_labels(tables[0]["file"])["contact"].tolist()
    for label, paths in ((True, contact), (False, away)):
        for path in paths or []:
            tables.append(_measure([path], face_model))
            labels += [label] * tables[-1].row_count
    reasons = np.concatenate([table["why"] for table in tables])
    say(tally(reasons.tolist(), "pictures", "used"))
    rows = np.vstack([np.column_stack([table[name] for name in MEASUREMENTS]) for table in tables])[reasons == ""]
    looking = np.array(labels)[reasons == ""]
    if dataset:  # `study` tests it on new people
        classifier = ContactClassifier.fit(rows, looking)
    else:
        classifier, area = enrol(as_looks(rows[looking]), as_looks(rows[~looking]))
        say(f"AUROC on held-out pictures: {area:.2f}")
    classifier.save(output)
    say(f"{output}: trained on {looking.sum()} looks into the lens and {(~looking).sum()} elsewhere")


@commands.command()
def study(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the tables and the figure.")],
    dataset: Dataset = None,
    features: Annotated[
        list[Path] | None, typer.Option(help="A table with a file column and a column per feature. May repeat.")
    ] = None,
    folds: Annotated[int, typer.Option(help="Groups of people.")] = 5,
    seeds: Annotated[int, typer.Option(help="Draws of the training examples.")] = 5,
    draws: Annotated[int, typer.Option(help="Resamples of people for the intervals.")] = 1000,
    face_model: FaceModel = None,
    overwrite: Overwrite = False,
) -> None:
    """Compare features on people they were not trained on: learning curves, head pose, wrong labels and probes.

    Example: eyes contact study columbia --features dino.csv -o results
    """
    from eyes.plots.contact import study_figure
    from eyes.webcam.contact import Protocol, Study, list_dataset, read_features, run_study

    protocol = Protocol(folds=folds, seeds=seeds, draws=draws)
    if not (dataset or features):
        raise EyesError("give a data set's folder, --features tables, or both")
    tables: dict[str, Table] = {}
    for path in features or []:
        for name, table in read_features(path).items():
            if name in tables or (dataset and name == "geometry"):
                raise EyesError(f"{path}: another set of features is already named {name}; rename the file")
            tables[name] = table
    photos = list_dataset(dataset) if dataset else []
    make_folder(output)
    names = [field.name for field in fields(Study)] + ["geometry", "duplicates"] * bool(dataset)
    check_outputs([output / "study.png", *(output / f"{name}.csv" for name in names)], features or [], overwrite)
    if photos:
        geometry, duplicates = _measure_dataset(photos, face_model)
        geometry.write_csv(output / "geometry.csv")
        duplicates.write_csv(output / "duplicates.csv")
        tables = read_features(output / "geometry.csv") | tables  # as rounded, so that a rerun from the file agrees
    result = run_study(tables, protocol, lambda runs: progress(runs, "Training", len(runs)))
    for name, table in vars(result).items():
        table.write_csv(output / f"{name}.csv")
    with replacing(output / "study.png") as scratch:
        study_figure(result.curves, result.poses, result.flips, result.probes).savefig(scratch, dpi=120)
    people = len(set(result.images["person"].tolist()))
    say(f"{result.images.row_count} images of {people} people; {result.left_out.row_count} left out (left_out.csv)")
    print_table(result.curves, "AUROC on held-out people")
    print_table(result.probes, "Gaze angle from a ridge")


@commands.command()
def live(
    camera: options.CameraName = "0",
    classifier: Annotated[Path | None, typer.Option(help="A classifier to start with.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Save the enrolled classifier here.")] = None,
    size: options.Size = "1280x720",
    rate: options.Rate = 30,
    pace: options.Pace = 1.0,
    demo: options.Demo = None,
    port: options.Port = 0,
    face_model: FaceModel = None,
    overwrite: Overwrite = False,
) -> None:
    """Enrol in a minute, and watch the probability, in a browser. Prints the page's private address.

    Example: eyes contact live -o me.json
    """
    from eyes.web.webcam import Outputs
    from eyes.webcam import WebcamTracker
    from eyes.webcam.contact import ContactClassifier

    check_outputs([output], [demo, Path(camera)], overwrite)
    page = {
        "contact": True,
        "classifier": classifier and ContactClassifier.load(classifier),
        "outputs": Outputs(classifier=output),
    }
    with WebcamTracker("geometry", face_model=face_model) as tracker:
        serve(tracker, camera, size, rate, demo, face_model, pace=pace, port=port, **page)


def _measure(inputs: list[Path], face_model: Path | None) -> "Table":
    from eyes.io.frames import Frames
    from eyes.webcam.contact import measure_images, measure_video

    sources = [Frames(path) for path in inputs]
    if all(source.files for source in sources):
        files = [file for source in sources for file in source.files]
        return measure_images(progress(files, "Measuring", len(files)), face_model)
    if len(sources) > 1:
        raise EyesError("give photos, or one video at a time")
    table = measure_video(progress(sources[0], "Measuring", sources[0].count), face_model)
    if sources[0].warning:
        say(f"warning: {sources[0].warning}")
    return table


def _measure_dataset(photos: list[Path], face_model: Path | None) -> tuple["Table", "Table"]:
    from eyes.webcam.contact import audit, measure_images

    kept, duplicates = audit(photos)
    for file, why in duplicates.rows():
        say(f"dropped {file}: {why}")
    if not kept:
        raise EyesError("every image of the data set is a copy of another")
    table, names = measure_images(progress(kept, "Measuring", len(kept)), face_model), set(map(str, kept))
    return table.select([name in names for name in table["file"]]), duplicates  # a name labels a TIFF's first page
