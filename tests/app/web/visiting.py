"""Datasets to look at, and reading pages and sending their forms, without a browser."""

import html
import re

from tests.support.damage import flip
from tests.support.writers import shards, write

TOKEN, READ_TOKEN = "sesame", "peek"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
NASTY = '=1+1"><img src=x onerror=alert(1)>{{7*7}}\\'
NAME = 'team/a "b" <i>?#%'


def fill(lab):
    path = shards(lab.data, prefix=NASTY)[1]
    lab.register_all({"toy": {"splits": {NASTY: 40}}, NAME: {"changes": "allow"}})
    lab.audit("pipeline")
    flip(path, 99)
    lab.audit("pipeline")
    lab.audit("stat", NAME)
    lab.data.rename(lab.folder / "unmounted")  # the web layer must not need it


def table(cats, dogs, start=0):
    labels = ["cat"] * cats + ["dog"] * dogs
    return "x,label\n" + "".join(f"{start + at % 50 / 7},{label}\n" for at, label in enumerate(labels))


def change(lab, **entry):
    write(lab.data / "train/a.csv", table(300, 300))
    lab.register(**{"schedule": "never"} | entry)
    lab.audit("pipeline")
    write(lab.data / "train/a.csv", table(300, 100, start=9))
    write(lab.data / "train/é.csv", table(5, 0))
    return lab.audit("pipeline")


def words(page):
    """The text of a response, or of some HTML."""
    markup = re.sub(r"</?(a|code|strong|time)\b[^>]*>", "", getattr(page, "text", page))
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def part(page, name, tag="section"):
    return re.search(rf'<{tag} id="{name}".*?</{tag}>', page.text, re.DOTALL)[0]


def link(page, text):
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>{re.escape(text)}</a>', page.text)[1])


def form(page, action):
    """Its hidden fields."""
    markup = re.search(rf'action="{action}">.*?</form>', page.text, re.DOTALL)[0]
    return {name: html.unescape(value) for name, value in re.findall(r'hidden" name="(\w+)" value="([^"]*)"', markup)}


def send(web, page, action, **fields):
    return web.post(action, data=form(page, action) | fields, follow_redirects=True)


def signed_in(web):
    assert web.post("/signin", data={"token": TOKEN}).status_code == 303
    return web
