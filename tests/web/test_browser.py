import pytest
from playwright.sync_api import expect

from tests.support.damage import flip
from tests.support.needs import eventually
from tests.support.writers import shards


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_from_the_overview_to_a_damaged_file_and_back_to_health(lab, data, browser, width, scheme):
    damaged = shards(data, prefix="train-<b>" + "long" * 20)[2]
    lab.register(schedule="never")
    lab.audit()
    flip(damaged, 99)
    lab.audit()
    daemon, problems = lab.serve(TOKEN="sesame"), []
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(daemon.url) or problems.append(request.url))
    page.on(
        "load",
        lambda _: (
            page.evaluate("document.documentElement.scrollWidth") <= width or problems.append(f"{page.url} is too wide")
        ),
    )
    expect.set_options(timeout=60_000)

    page.goto(daemon.url)
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 dataset has bad data")
    page.get_by_role("link", name="toy").press("Enter")
    page.locator("a.cell.damaged").click()
    expect(page.locator("li:target")).to_contain_text(f"{damaged.name} fails its checksum")
    expect(page.get_by_text("auditor audit toy --depth scan")).to_be_visible()

    page.get_by_role("link", name="Sign in to act").click()
    page.get_by_label("Token").fill("sesame")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Acknowledge").click()
    eventually(lambda: lab.sql("SELECT 1 FROM incident_history WHERE acknowledged_at IS NOT NULL"))

    flip(damaged, 99)
    page.get_by_label("Depth").select_option("scan")
    page.get_by_role("button", name="Audit now").click()
    expect(page.locator("h1 .badge")).to_contain_text("passed")
    page.get_by_role("link", name="Incidents").click()
    expect(page.locator(".timeline strong")).to_have_text(["Opened.", "Acknowledged.", "Resolved."])
    assert problems == []
