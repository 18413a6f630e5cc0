"""A run's trials as a GIF, up to the first test that passed."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.files import write_atomically
from rl_control.experiment.scenario import Scenario
from rl_control.experiment.trial import TrialRecord
from rl_control.report.plots import BLUE, GREEN, GREY, ORANGE
from rl_control.report.replay import Replay, replay

_WIDTH, _HEIGHT, _FINER = 640, 240, 2
_FRAME = 0.05  # s
_MOST_CLIPS = 8


def write_gif(scenario: Scenario, records: Sequence[TrialRecord], path: Path) -> None:
    if not records:
        raise InputError("the run has no trials to animate")
    last = max((index for index, record in enumerate(records[:-1], 1) if record.learn), default=0)
    scene = replay(scenario, records[: last + 1])
    stride = max(1, round(_FRAME / scene.dt))
    frames = [
        _frame(scene, clip.title, points) for clip in scene.clips[-_MOST_CLIPS:] for points in clip.points[::stride]
    ]
    data = io.BytesIO()
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=1000 * scene.dt * stride, loop=0)
    write_atomically(path, data.getvalue())


def _frame(scene: Replay, title: str, points: Array) -> Image.Image:
    size = np.array([_WIDTH, _HEIGHT]) * _FINER
    scale = 0.38 * size[1] / scene.length

    def pixel(point: Sequence[float]) -> tuple[float, float]:
        return size[0] / 2 + scale * point[0], 0.55 * size[1] - scale * point[1]

    image = Image.new("RGB", tuple(size), "white")
    draw, reach = ImageDraw.Draw(image), size[0] / scale if scene.track is None else scene.track
    draw.line([pixel((-reach, 0)), pixel((reach, 0))], GREY, 2)
    draw.circle(pixel(scene.target), 13, outline=GREEN, width=4)
    x, y = pixel(points[0])
    half = 18 if scene.track == 0 else 40
    draw.rounded_rectangle((x - half, y - 18, x + half, y + 18), 7, BLUE)
    draw.line([pixel(point) for point in points], ORANGE, 11, "curve")
    for point in points:
        draw.circle(pixel(point), 8, ORANGE)
    draw.text((20, 12), title, "black", ImageFont.load_default(30))
    return image.reduce(_FINER).quantize(32)
