import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report.judged import judged_lab
from tests.support import (
    free_port,
    listening_addresses,
    metrics_of,
    press_ctrl_c,
    shell,
    tiny,
    wait_until,
    write_params,
)

pytestmark = pytest.mark.system
METRIC = "synergy/layer1_to_output imin_order_2"
CHARTS = "[...document.querySelectorAll('.js-plotly-plot')].map(chart => chart.data ?? [])"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    studies = {"tiny": tiny(train={"checkpoints": 4}), "other": tiny(seeds=1, train={"dropouts": [0.1]})}
    folder = write_params(tmp_path_factory.mktemp("browser"), studies)
    shell(folder, "infoatoms", "run")
    return folder


@pytest.fixture
def page(tmp_path):
    """A page that records, in `page.outside`, every request for something that is not on this machine."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1500, "height": 950})
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        page.outside = []

        def refuse(route):
            page.outside.append(route.request.url)
            route.abort()

        page.route(lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"), refuse)
        yield page
        page.screenshot(path=tmp_path / "last.png")
        browser.close()


def test_the_report_shows_every_figure_offline(lab, page):
    page.context.set_offline(True)
    page.goto((lab / "results" / "report.html").as_uri())
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(lab.glob("results/*/figures/*.png")))
    assert min(widths) > 300
    expect(page.get_by_role("heading", name="Figure 5.4").first).to_be_visible()
    assert page.outside == []


@pytest.mark.parametrize("width", [1280, 390])
def test_claims_can_be_filtered_opened_and_downloaded_without_losing_the_navigation(page, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(judged_lab(tmp_path).as_uri())
    expect(page.locator(".tally")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="C has more.", exact=True).click()
    expect(page.get_by_text("It flips C.")).to_be_in_viewport()
    page.get_by_label("contradicted (1)").check()
    expect(page.locator(".claim:visible .says")).to_have_text(["C has more."])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the data").click()
    assert download.value.path().read_text().startswith("analysis,seed,effect")
    expect(page.get_by_role("link", name="Summary")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_synergy_can_be_compared_across_dropout_and_checkpoints_in_mlflow(lab, page, start, tmp_path):
    port = free_port()
    ui = start(lab, "infoatoms", "ui", "--port", port, "--no-browser")
    wait_until(lambda: "MLflow is at" in ui.log.read_text())
    assert listening_addresses(ui) == {"127.0.0.1"}
    runs_page = re.search(r"gates: (\S+)", ui.log.read_text()).group(1)

    page.goto(runs_page)
    search = page.get_by_placeholder("metrics.rmse")
    search.fill('tags.study = "tiny"')
    search.press("Enter")
    page.get_by_text("5 matching runs").wait_for()
    page.get_by_role("gridcell", name="tiny").get_by_role("button").first.click()
    page.get_by_role("link", name="xor-p0.5 seed 1").wait_for()
    page.get_by_role("checkbox", name="Select all runs").click()
    page.get_by_role("button", name="Compare", exact=True).click()

    page.get_by_role("tab", name="Box Plot").click()
    for axis, choice in [("X-axis:", "dropout"), ("Y-axis:", METRIC)]:
        page.get_by_role("combobox", name=axis).click()
        page.get_by_role("option", name=choice, exact=True).click()
    stored = metrics_of(lab).query("quantity == 'synergy' and source == 'layer1'")
    page.wait_for_function(f"() => ({CHARTS})[0]?.length == 2")
    for box in page.evaluate(CHARTS)[0]:
        final = stored[(stored["condition"] == f"xor-p{box['name']}") & (stored["checkpoint"] == "final")]
        assert sorted(box["y"]) == pytest.approx(sorted(final["value"]))
    page.screenshot(path=tmp_path / "dropout.png")

    page.goto(f"{runs_page}&compareRunsMode=CHART")
    page.get_by_placeholder("Search metric charts").fill(METRIC)
    # Read in the same step as the wait, since the page may redraw the chart at any moment.
    drawn = "charts => charts.length == 1 && charts[0].some(line => line.x?.length > 1) && charts[0]"
    chart = page.wait_for_function(f"() => ({drawn})({CHARTS})").json_value()
    lines = [line for line in chart if line["x"]]
    assert {tuple(line["x"]) for line in lines} == {tuple(stored["training_step"].unique())}
    assert len({line["name"] for line in lines if "name" in line}) == 4
    page.screenshot(path=tmp_path / "checkpoints.png")

    page.goto(f"{runs_page}&compareRunsMode=TABLE")
    page.get_by_role("link", name="tiny", exact=True).click()
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("figures", exact=True).click()
    page.get_by_text("synergy-xor-imin.png").click()
    page.wait_for_function("() => [...document.images].some(image => image.naturalWidth > 500)")
    page.screenshot(path=tmp_path / "figure.png")
    assert page.outside == []
    press_ctrl_c(ui)
