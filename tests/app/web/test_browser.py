import os
import re
import signal

import pytest
from playwright.sync_api import expect

from auditor.app.web.addresses import dataset_url
from tests.app.web.visiting import TOKEN, change
from tests.support.damage import flip
from tests.support.lab import Lab
from tests.support.needs import eventually, free_port
from tests.support.servers import body
from tests.support.writers import example, framed, shards, write

pytestmark = pytest.mark.slow

expect.set_options(timeout=60_000)


@pytest.fixture
def open_page(browser):
    """Its clock can be turned. No page may log an error, ask another server, or be wider than the screen."""
    problems = []

    def opened(*servers, width=1280, scheme="light"):
        page = browser.new_context(viewport={"width": width, "height": 800}, color_scheme=scheme).new_page()
        page.clock.install()
        ports = tuple(f":{each.rpartition(':')[2]}/" for each in servers)
        page.on("console", lambda message: message.type in ("error", "warning") and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: any(each in request.url for each in ports) or problems.append(request.url))
        page.add_init_script(
            f"addEventListener('load', () => document.documentElement.scrollWidth > {width}"
            " && console.error(location + ' is too wide'))"
        )
        return page

    yield opened
    assert problems == []


def in_time(page, locator, text):
    """Turns the clock, a refresh at a time, until the text is there."""

    def has_come():
        page.clock.fast_forward(2000)
        return any(text in each for each in locator.all_inner_texts())

    eventually(has_come)


def sign_in(page):
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (360, "dark")])
def test_from_the_overview_to_a_damaged_file_and_back_to_health(lab, data, open_page, width, scheme):
    damaged = shards(data, prefix="train-<b>" + "long" * 20)[2]
    lab.register(schedule="never")
    lab.audit()
    flip(damaged, 99)
    lab.audit()
    daemon = lab.serve(TOKEN=TOKEN)
    page = open_page(daemon.url, width=width, scheme=scheme)

    page.goto(daemon.url)
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 dataset is damaged")
    page.locator("#datasets").get_by_role("link", name="toy").press("Enter")
    page.locator("a.cell.damaged").click()
    expect(page.locator("li:target")).to_contain_text(f"{damaged.name} fails its checksum")
    expect(page.get_by_text("auditor audit toy --depth scan")).to_be_visible()

    page.get_by_role("link", name="Sign in to act").click()
    sign_in(page)
    page.get_by_role("button", name="Acknowledge").click()
    eventually(lambda: lab.sql("SELECT 1 FROM incident_history WHERE acknowledged_at IS NOT NULL"))

    flip(damaged, 99)
    page.get_by_label("Depth").select_option("scan")
    page.get_by_role("button", name="Audit now").click()
    page.wait_for_url("**/runs/*")
    in_time(page, page.locator("h1"), "passed")
    page.get_by_role("link", name="Incident 1").click()
    expect(page.locator("#timeline strong")).to_have_text(["Opened.", "Acknowledged.", "Resolved."])


def test_from_webmail_to_an_accepted_change(lab, open_page, mailbox):
    change(lab, notify=["ops@example.org"])
    public = f"http://127.0.0.1:{free_port()}"
    daemon = lab.serve("--listen", public.removeprefix("http://"), TOKEN=TOKEN, PUBLIC_URL=public, SMTP_URL=mailbox.url)
    mail = body(eventually(lambda: mailbox.mails)[0], "html")
    page, webmail = open_page(daemon.url, width=360), daemon.url.replace("127.0.0.1", "localhost") + "/inbox"
    page.goto(f"{daemon.url}/signin")
    sign_in(page)

    page.route(
        webmail, lambda route: route.fulfill(body=mail, content_type="text/html")
    )  # another site, to the browser
    page.goto(webmail)
    page.get_by_role("link", name="Open the incident").click()
    expect(page.locator("h1")).to_contain_text("Incident 1: toy at local")
    page.get_by_role("button", name="Acknowledge").click()
    in_time(page, page.locator("#alerts"), "Delivered to ops@example.org")

    page.get_by_role("link", name="Review the change").click()
    expect(page.locator("#contents")).to_contain_text("300 → 100")
    page.get_by_label("Reason").fill("relabelled")
    page.keyboard.press("Tab")
    later = lab.audit("pipeline")
    in_time(page, page.locator("#decision"), f"Run {later.id} has finished since")
    page.keyboard.press("Tab")
    expect(page.get_by_label("Reason")).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_url("**reason=relabelled")
    lab.run("pause", "toy", "--for", "1h", "--reason", "reviewing")
    in_time(page, page.locator("#pause"), "reviewing")
    page.get_by_role("button", name=f"Accept run {later.id}").click()
    page.wait_for_url("**/datasets/*")
    page.get_by_role("button", name="End the pause").click()
    expect(page.locator("#pause")).to_have_count(0)
    in_time(page, page.locator("h1"), "passed")
    expect(page.locator("#baselines")).to_contain_text(f"Run {later.id}, accepted by a holder of the token: relabelled")

    page.goto(webmail)
    page.get_by_role("link", name="Open the incident").click()
    expect(page.locator("#state")).to_contain_text("It has since been resolved")


def test_a_page_refreshes_around_focus_selection_and_typed_text(lab, data, open_page):
    lost = shards(data / "z")[1]
    shards(data / "a")
    lab.register_all({name: {"path": f"data/{name}"} for name in "az"}, schedule="never")
    lab.run("audit", "--all", "--depth", "scan")
    daemon = lab.serve("--no-audits", TOKEN=TOKEN)
    page = open_page(daemon.url)
    page.goto(f"{daemon.url}/signin")
    sign_in(page)
    page.get_by_role("searchbox").fill("half typ")
    row = page.locator("#datasets").get_by_role("link", name="z", exact=True)
    row.focus()

    lost.unlink()
    lab.audit("stat", "z")
    in_time(page, page.locator("h1"), "1 dataset is damaged")
    expect(page.locator("tbody .state")).to_have_text([re.compile("failed"), re.compile("passed")])
    expect(row).to_be_focused()
    expect(page.get_by_role("searchbox")).to_have_value("half typ")
    expect(page.get_by_label("Status")).to_contain_text("failed (1)")

    page.keyboard.press("Enter")
    page.locator("summary", has_text="train").click()
    page.get_by_label("Reason for the pause").fill("mine")
    page.locator(".recheck code").select_text()
    lab.run("pause", "z", "--for", "7d", "--reason", "restoring")
    in_time(page, page.locator("#pause"), "restoring")
    expect(page.get_by_role("button", name="Pause alerts")).to_have_count(0)
    assert page.evaluate("getSelection().toString()").startswith("auditor audit z")
    expect(page.locator("details.split[open]")).to_have_count(0)

    os.kill(daemon.process.pid, signal.SIGSTOP)
    in_time(page, page.get_by_role("alert"), "The server does not answer")
    expect(page).to_have_title(re.compile("^No answer"))
    os.kill(daemon.process.pid, signal.SIGCONT)
    eventually(lambda: page.clock.fast_forward(2000) or page.locator("#stale").is_hidden())


def test_two_sites_and_two_dashboards_behind_sign_in(postgres_lab, tmp_path, connect, open_page):
    shared, name = postgres_lab, "faces #2?"
    (tmp_path / "alone").mkdir()
    with Lab(tmp_path / "alone", str(tmp_path / "alone.db")) as alone:
        for lab, sites in ((shared, ("berlin", "oslo")), (alone, ("lab",))):
            shards(lab.data)
            lab.register_all({name: {}}, schedule="never")
            for site in sites:
                lab.run("audit", name, "--depth", "scan", SITE=site)
        one, other = (str(connect(on_loopback=False, database=lab.database).base_url) for lab in (shared, alone))
        page = open_page(one, other)
        for dashboard, site in ((one, "oslo"), (other, "lab")):
            page.goto(dashboard + dataset_url(name, site))
            sign_in(page)
            expect(page.locator("h1")).to_contain_text(f"{name} at {site}")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_label("Token")).to_be_visible()

        page.goto(one)
        page.locator("tr", has_text="at berlin").get_by_role("link", name=name).click()
        page.locator("#baselines").get_by_role("link", name="oslo").click()
        page.get_by_label("Reason for the pause").fill("moving")
        page.context.clear_cookies()
        page.get_by_role("button", name="Pause alerts").click()
        expect(page.get_by_role("alert")).to_contain_text("nothing was done")
        sign_in(page)
        page.get_by_label("Reason for the pause").fill("moving")
        page.get_by_role("button", name="Pause alerts").click()
        expect(page.locator("#pause")).to_contain_text("moving")
        assert sorted(shared.sql("SELECT site, status FROM dataset_status")) == [
            ("berlin", "passed"),
            ("oslo", "paused"),
        ]


def test_long_names_and_many_splits_and_classes_fit_a_phone(lab, data, open_page):
    names = [f"split{at}" for at in range(29)] + ["v" * 55]
    for at, name in enumerate(names):
        write(data / f"{name}.tfrecord", framed(example(label=each, id=at) for each in range(1000 if at == 29 else 2)))
    lab.register(splits={name: {"files": f"{name}.*"} for name in names})
    lab.audit("pipeline")
    write(data / f"{names[-1]}.tfrecord", framed(example(label=each, id=0) for each in range(999)))
    lab.audit("pipeline")
    daemon = lab.serve("--no-audits")
    page = open_page(daemon.url, width=320)
    for path in ("/", "/runs", "/runs/2", "/incidents", "/incidents/1", "/review/toy", "/datasets/toy"):
        assert page.goto(daemon.url + path).ok
    expect(page.locator("#splits summary").first).to_contain_text(names[-1])
    assert page.locator("#splits").bounding_box()["height"] < 4 * 800
