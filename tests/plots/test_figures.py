import cv2
import numpy as np
import polars
import pytest

from eyes import EyesError, Pupil, plots

pytestmark = pytest.mark.filterwarnings("error")


def pixels(figure):
    return cv2.imdecode(np.frombuffer(figure.to_png(), np.uint8), cv2.IMREAD_COLOR)


def test_the_ellipse_lies_on_the_pupils_edge():
    image = cv2.ellipse(np.full((200, 300), 200, np.uint8), (120, 90), (40, 20), 30, 0, 360, 10, -1)
    whole, close_up = plots.frame_figure(image, Pupil(120, 90, 40, 20, 30, 1, ((130, 95),))).axes
    ellipse = whole.patches[0]
    turn = np.linspace(0, 2 * np.pi, 24)
    for scale, grey in ((0.85, 10), (1.15, 200)):
        x, y = ellipse.get_patch_transform().transform(scale * np.c_[np.cos(turn), np.sin(turn)]).round().astype(int).T
        assert set(image[y, x]) == {grey}
    assert whole.lines[-1].get_xydata().tolist() == [[130, 95]]
    assert np.mean(close_up.get_xlim()) == 120


def test_arrows_run_from_target_to_gaze_as_the_wearer_sees_them():
    (axes,) = plots.error_figure([(10, 0), (0, 5)], [(12, -1), (np.nan, 0)]).axes
    arrows = axes.collections[0]
    assert np.c_[arrows.X, arrows.Y, arrows.U, arrows.V].tolist() == [[10, 0, 2, -1]]
    assert axes.lines[-1].get_xydata().tolist() == [[0, 5]]
    assert (axes.xaxis_inverted(), axes.yaxis_inverted()) == (True, False)
    (axes,) = plots.error_figure([(10, 0)], [(12, -1)], screen=True).axes
    assert (axes.xaxis_inverted(), axes.yaxis_inverted()) == (False, True)


def test_magnified_arrows_say_so_and_a_stray_does_not_shrink_the_rest():
    targets = np.array([(0, 0), (5, 0), (0, 5)])
    (axes,) = plots.error_figure(targets, targets + np.array([(0.2, 0), (0.4, 0), (30, 0)]), magnify=5).axes
    assert pytest.approx([1, 2, 150]) == axes.collections[0].U
    assert "5 times" in axes.figure.get_suptitle()
    assert max(axes.get_xlim()) < 20


def test_a_method_that_skips_targets_never_reaches_all_of_them():
    (axes,) = plots.error_share_figure({"skips": [1, np.nan, 2, np.inf], "all": [3, 1]}).axes
    assert [line.get_ydata().max() for line in axes.lines] == [50, 100]


def test_no_line_crosses_a_gap():
    t = 1000 + np.r_[0:10, 100:110]
    x, y = plots.gaze_figure(t, np.ones((20, 2))).axes[0].lines[-1].get_data()
    assert x[0] == 0
    assert np.flatnonzero(np.isnan(y)).tolist() == [10]


def test_losses_are_stacked_by_cause():
    (axes,) = plots.loss_figure({"right": (np.arange(5), ["", "shut", "shut", "dark", ""])}).axes
    assert [patch.get_data().values.tolist() for patch in axes.patches] == [[20], [60]]


def test_a_track_may_be_a_data_frame_and_may_have_no_times():
    track = polars.DataFrame({"t": [None, None], "x": [1, 2], "y": [3, 4], "diameter": [5, 6], "eye": [1, 1]})
    figure = plots.track_figure(track)
    assert figure.axes[2].get_xlabel() == "frame"
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["left"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda title: plots.gaze_figure([], {title: []}, [], title=title),
        lambda title: plots.slip_figure([3], [(np.nan, 0)], [3], title=title),
        lambda title: plots.error_figure([(0, 0)], {title: [(np.nan, 0)]}, title=title),
        lambda title: plots.error_share_figure([], title=title),
        lambda title: plots.loss_figure({title: ([1], [title])}),
        lambda title: plots.frames_figure([np.zeros((9, 9, 3))], [None], [title]),
    ],
)
def test_empty_data_and_any_text_can_be_drawn(draw):
    assert pixels(draw(r"costs $\nothing$")).std() > 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda: plots.gaze_figure([0, 1], np.zeros((3, 2))),
        lambda: plots.error_figure([(0, 0)], "gaze"),
        lambda: plots.frame_figure("eye.png"),
        lambda: plots.frame_figure(np.zeros((9, 9)), (1, 2)),
        lambda: plots.frames_figure([], []),
        lambda: plots.track_figure({"t": [0]}),
        lambda: plots.loss_figure({"right": ([0, 1], [""])}),
    ],
)
def test_nonsense_is_refused(draw):
    with pytest.raises(EyesError):
        draw()


@pytest.mark.parametrize(
    "call",
    [
        lambda: plots.frame_figure(np.zeros((20, 20)), 3),
        lambda: plots.frames_figure(iter([]), []),
        lambda: plots.error_figure([], [], magnify="2"),
        lambda: plots.loss_figure([1]),
    ],
)
def test_a_wrong_type_is_an_eyes_error(call):
    with pytest.raises(EyesError):
        call()
