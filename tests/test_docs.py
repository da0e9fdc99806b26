"""The examples of the README and the manual, run as a reader would: page by page, in order.

A python block continues its page's earlier ones. A toml block that starts with `# NAME.toml` is
written to that file. Console blocks are for commands that must not run here.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]+)")


def name_of(page):
    return str(page.relative_to(ROOT))


def script_of(text):
    """One Python program that takes the page's steps, with tracebacks at the page's own lines."""
    steps = []
    for block in BLOCK.finditer(text):
        indent, language, body = block.groups()
        body = re.sub(f"^{indent}", "", body, flags=re.MULTILINE)
        if language == "python":
            padded = "\n" * text.count("\n", 0, block.start(3)) + body
            steps.append(f"exec(compile({padded!r}, 'the page', 'exec'))")
        elif language == "sh":
            steps.append(f"__import__('subprocess').run(['sh', '-exc', {body!r}], check=True)")
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", body)):
            path = f"__import__('pathlib').Path({named[1]!r})"
            steps.append(f"{path}.write_text({body!r}, encoding='utf-8')")
    return "\n".join(steps)


def follow(text, folder):
    """Run a page in an empty folder, where `tsdiff` and `python` are those of this checkout."""
    tools, work = folder / "bin", folder / "work"
    tools.mkdir()
    work.mkdir()
    (tools / "tsdiff").write_text('#!/bin/sh\nexec python -m tsdiff "$@"\n')
    (tools / "tsdiff").chmod(0o755)
    path = os.pathsep.join([str(tools), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {
        "PATH": path,
        "PYTHONPATH": str(ROOT),
        "PREFECT_HOME": str(folder / "prefect"),
    }
    environment.pop("PREFECT_API_URL", None)
    return subprocess.run(
        [sys.executable, "-c", script_of(text)],
        cwd=work,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
        check=False,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if script_of(page.read_text(encoding="utf-8"))], ids=name_of
)
def test_the_examples_run(page, tmp_path):
    result = follow(page.read_text(encoding="utf-8"), tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_steps_run_in_order_and_a_broken_one_fails_its_page(tmp_path):
    blocks = [
        ("toml", "# a.toml\nseed = 1"),
        ("python", "seen = open('a.toml').read()"),
        ("console", "exit 1"),
        ("python", "print(seen.split()[-1], flush=True)"),
        ("sh", "false\necho too far"),
    ]
    result = follow("".join(f"```{kind}\n{body}\n```\n" for kind, body in blocks), tmp_path)
    assert (result.returncode, result.stdout) == (1, "1\n")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    assert [link for link in LINK.findall(prose) if not (page.parent / link).exists()] == []
