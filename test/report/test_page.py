import base64
import json
import re
from xml.etree import ElementTree

import numpy as np


def test_the_report_is_one_file_with_both_plots_and_the_real_motion(trained):
    page = trained.report.read_text()
    assert all(source.startswith("data:") for source in re.findall(r'(?:src|href)="([^"]*)', page))
    curve, predictions = (ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'base64,([^"]*)', page))
    assert "measured cost" in "".join(curve.itertext())
    assert any(
        "FillBetween" in element.get("id", "") or "PolyCollection" in element.get("id", "")
        for element in predictions.iter()
    )
    clips = json.loads(re.search(r"const scene = (.*), colours", page)[1])["clips"]
    assert len(clips) == len(trained.trials())
    np.testing.assert_allclose([clips[-1]["points"][step][-1] for step in (0, -1)], [[0, -0.5], [0, 0.5]], atol=0.12)
