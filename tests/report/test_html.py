import shutil
from html.parser import HTMLParser

import numpy as np
import pytest

from tests.report.datasets import GAMMAS, known, unfinished
from tsdiff.analysis.convergence import diagnose
from tsdiff.analysis.verdicts import VERDICTS
from tsdiff.report import findings, html, tables

MARKUP = '<img src=x onerror="alert(1)">{{ 7*7 }}$\\x{$'


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def troubled():
    """A ladder that has converged, one that has stalled, and one with a failed cell."""
    data = known(MARKUP, gamma=GAMMAS, outcomes=["fine", "<b>stuck</b>", "broken"])
    data["bias"].loc[{"outcomes": "<b>stuck</b>"}] += 0.05
    for name, text in (("status", "failed"), ("failure", MARKUP)):
        data[name].loc[{"outcomes": "broken", "gamma": 2**-10}] = text
    return diagnose(data)


@pytest.fixture(scope="module")
def page():
    return Page(html.render(troubled()))


def test_what_needs_attention_comes_first_and_in_words(page):
    story = [
        "Cells: 11 done, 1 failed.",
        "Failed cells γ = 2⁻¹⁰, outcomes = broken:",
        "Incomplete: 1 of 3",
        "Stalled: 1 of 3",
        "outcomes = <b>stuck</b>: The bias heads for 0.05",
        "Converged: 1 of 3",
        "Bias against γ",
        "Each ± is one standard error",
        "Seed7",
    ]
    places = [page.text.index(line) for line in story]
    assert places == sorted(places)


def test_the_page_is_self_contained_and_text_stays_text(page):
    links = [attrs[key] for _, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert sum(link.startswith("data:image/svg") for link in links) == 6
    assert all(link.startswith(("data:", "#")) for link in links)
    assert page.text.count(MARKUP) == 3  # the title, the heading and the failure


def test_every_verdict_has_a_meaning():
    assert set(findings.MEANINGS) == set(VERDICTS)


def test_ten_thousand_cells_are_told_briefly():
    data = known(gamma=GAMMAS, delta=np.arange(1.0, 51).tolist(), alpha=np.arange(1.0, 51).tolist())
    (verdict,) = findings.verdicts(data)
    told = sum(note.others + 1 for note in verdict.notes.shown)
    assert len(verdict.notes.shown) <= 6
    assert told + verdict.notes.left_out == verdict.ladders == 2500
    regret, worst = tables.tables(data)
    assert (len(regret.rows), regret.left_out) == (200, 9800)
    assert worst.about.endswith("least at α = 1, but the best α may lie beyond the grid.")
    assert worst.rows[0] == ["1", "50", "16.6667 ± 0.0010", "yes: it may lie beyond"]


def test_a_sweep_that_has_only_begun_has_a_report():
    data = unfinished(known(gamma=GAMMAS), False).drop_dims("probability")
    page = Page(html.render(data))
    assert "Cells: 4 pending." in page.text
    assert "img" not in dict(page.tags)


def test_a_missed_target_and_solvers_that_disagree_are_flagged():
    data = known(delta=[1.0, 2.0])
    data["target_met"], data["limit_check"] = ("delta", [1, 0]), ("delta", [0.3, -7])
    missed, apart = findings.warnings(data)
    assert missed.endswith("target_se: 1.")
    assert "7.0 standard errors at Δ = 2" in apart


@pytest.mark.services
def test_a_browser_shows_every_figure_and_fetches_nothing(tmp_path):
    from playwright.sync_api import sync_playwright

    address = html.write(troubled(), tmp_path / "report.html").as_uri()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 400, "height": 800}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        assert page.inner_text("h1") == MARKUP
        assert page.evaluate("[...document.images].filter(i => i.naturalWidth).length") == 6
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        assert [url for url in requests if not url.startswith("data:")] == [address]


def test_a_lazy_dataset_as_from_open_zarr_gives_the_same_words():
    data = known(gamma=[0.25])
    lazy, loaded = (html.render(given).split("<img")[0] for given in (data.chunk(), data))
    assert lazy == loaded
