import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tsdiff.pipeline.flow import artifacts
from tsdiff.pipeline.watcher import Failure, Progress

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@given(st.lists(st.sampled_from([*"<>|*_`[]()!\\&#~\n γ", "<b>", "&amp;", "![a](b)"])).map("".join))
def test_text_stays_text_in_a_table(text):
    page = MARKDOWN.render(artifacts.failures([Failure("cell", text)], 1).data)
    shown = html.escape(" ".join(text.split()), quote=False)
    assert f"<td>cell</td>\n<td>{shown}</td>\n</tr>" in page


def test_failures_beyond_the_table_are_counted():
    artifact = artifacts.failures([Failure("gamma = 1", "cause")] * 50, 1050)
    assert "1,050" in artifact.description
    assert "1,000 more" in artifact.data


@pytest.mark.parametrize(
    ("now", "words"),
    [
        (
            (2000, 1000, 2, 0.5, 3725.2, 8, False),
            "1,000 of 2,000 cells done, 2 failed, 8 cores, 1:02:05 left",
        ),
        ((4, 0, 0, 0.0, None, 1, True), "0 of 4 cells done, 1 core, compiling"),
        ((4, 0, 0, 0.0, None, 0, False), "0 of 4 cells done, no workers"),
    ],
)
def test_progress_in_words(now, words):
    artifact = artifacts.progress(Progress(*now))
    assert (artifact.description, artifact.data) == (words, 100 * now[3])
