import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import shell, tiny, write_params

pytestmark = pytest.mark.system
METRIC = "synergy/imin_order_2/layer1_to_layer2"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    studies = {"tiny": tiny(train={"checkpoints": 4}), "other": tiny(seeds=1, train={"dropouts": [0.1]})}
    folder = write_params(tmp_path_factory.mktemp("browser"), studies)
    shell(folder, "infoatoms", "run")
    return folder


@pytest.fixture
def page():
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
        browser.close()


def test_the_report_shows_every_figure_offline(lab, page):
    page.context.set_offline(True)
    page.goto((lab / "results" / "report.html").as_uri())
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(lab.glob("results/*/figures/*.png")))
    assert min(widths) > 300
    expect(page.get_by_role("heading", name="Figure 5.4").first).to_be_visible()
    assert page.outside == []
