"""`tsdiff serve`, used through a browser."""

import shutil
import signal
import socket

import pytest
import xarray as xr
from playwright.sync_api import expect, sync_playwright

from tests.clusters.processes import (
    TSDIFF,
    Running,
    alive,
    environment,
    eventually,
    free_port,
    listening,
)
from tests.flow.prefect_server import ENDLESS, Api

pytestmark = pytest.mark.services

MARKUP = "<b>bold *study*"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("serve")


@pytest.fixture(scope="module")
def served(folder):
    (folder / "specs").mkdir()
    (folder / "specs/endless.toml").write_text(ENDLESS)
    port = free_port()
    command = (*TSDIFF, "serve", "--port", port, "--specs", "specs")
    with Running(*command, folder=folder, env=environment(folder)) as serve:
        eventually(lambda: "The UI is at" in serve.output, 180)
        yield Api(f"http://127.0.0.1:{port}"), serve


@pytest.fixture(scope="module")
def page(served):
    home, elsewhere = served[0].url, []

    def stay_home(route):
        if route.request.url.startswith(f"{home}/"):
            route.continue_()
        else:
            elsewhere.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(base_url=home, viewport={"width": 1300, "height": 1100})
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        page.route("**/*", stay_home)
        yield page
    assert not elsewhere


def open_form(page, api, flow):
    deployment = api.get(f"/deployments/name/tsdiff-{flow}/local")
    page.goto(f"/deployments/deployment/{deployment['id']}/run")


def test_a_sweep_from_the_form_to_its_plot(folder, served, page):
    api, _ = served
    open_form(page, api, "sweep")
    page.get_by_role("textbox", name="name (Optional)", exact=True).fill(MARKUP)
    page.get_by_role("spinbutton", name="replicates (Optional)", exact=True).fill("700")
    page.screenshot(path=folder / "form.png")
    page.get_by_role("button", name="Submit").click()
    page.get_by_text("View run").wait_for()
    run = api.named("b-bold-study")
    assert api.ending(run, 240) == "Completed"
    (store,) = (folder / "results").glob("b-bold-study-*.zarr")
    dataset = xr.open_zarr(store)
    assert dataset.attrs["name"] == MARKUP
    assert dataset.replicates.values.tolist() == [[700, 700]] * 3

    page.goto(f"/runs/flow-run/{run['id']}")
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_text("6 of 6 cells done")).to_be_visible()
    page.screenshot(path=folder / "run.png")
    shown = api.artifacts(run)
    page.goto(f"/artifacts/artifact/{shown['convergence']['id']}")
    expect(page.get_by_role("cell", name="1/256", exact=True)).to_have_count(2)
    page.screenshot(path=folder / "table.png")
    page.goto(f"/artifacts/artifact/{shown['bias']['id']}")
    page.wait_for_function("[...document.images].some(image => image.naturalWidth > 300)")
    page.screenshot(path=folder / "plot.png")


def press_cancel(page, run):
    page.goto(f"/runs/flow-run/{run['id']}")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Cancel").click()
    page.get_by_role("button", name="Cancel Flow Run").click()
    page.get_by_text("Flow run cancelled").first.wait_for()


def test_the_cancel_button_stops_a_command_that_knows_of_no_server(folder, served, page):
    api, _ = served
    command = (*TSDIFF, "run", "specs/endless.toml", "--out", "by-hand.zarr", "--workers", 1)
    with Running(*command, folder=folder, env=environment(folder)) as job:
        run = api.named("by-hand")
        api.wait_until_computing(run)
        press_cancel(page, run)
        assert job.process.wait(30) == 1
        assert (api.state(run), job.family()) == ("Cancelled", [])


def test_the_cancel_button_and_ctrl_c_leave_nothing(served, page):
    api, serve = served
    study = api.get("/deployments/name/tsdiff-study/local")
    path = f"/deployments/{study['id']}/create_flow_run"
    run = api.post(path, parameters={"name": "endless"})
    api.wait_until_computing(run)
    assert listening(serve.family()) == {"127.0.0.1"}
    (nursery,) = [p for p in serve.family() if p.children() and "nursery" in p.cmdline()[-1]]
    at_work = [nursery.parent(), nursery, *nursery.children()]
    press_cancel(page, run)
    assert api.ending(run, 45) == "Cancelled"
    eventually(lambda: not alive(at_work), 15)

    api.wait_until_computing(api.post(path, parameters={"name": "endless"}))
    serve.signal_group(signal.SIGINT)
    assert serve.process.wait(30) == 0
    eventually(lambda: not serve.family(), 10)


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = (*TSDIFF, "serve", "--port", taken.getsockname()[1])
        with Running(*command, folder=tmp_path, env=environment(tmp_path)) as serve:
            assert serve.process.wait(60) == 2
            assert "choose another --port" in serve.output
