import html
import os
import re
import shutil
import struct
import subprocess
from html.parser import HTMLParser

import pytest
from reports import HOSTILE, LAYERS, embedded, profiled

from hloom.explain.page import render

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --enable-logging=stderr --window-size=1200,800"""

# Acts as a user would, and notes what each panel then has selected.
VISIT = """<script>
const notes = [];
const all = (selector) => [...document.querySelectorAll(selector)];
const press = (key) =>
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
const note = () => notes.push([
  all("tbody tr").filter((row) => !row.hidden).map((row) => row.cells[0].textContent).join(),
  all("tr.chosen td")[0].textContent,
  all(".node.chosen title")[0].textContent.split(" ")[0],
  all("#selected")[0].textContent.split(" ")[0],
  all("#views [aria-selected=true]")[0].textContent,
].join(" "));
all("th button")[0].click();
all("tbody tr")[0].click();
note();
all("tbody tr[tabindex='0']")[0].focus();
press("ArrowDown");
note();
all(".node[tabindex='0']")[0].focus();
press("End");
all("th button")[0].click();
note();
all("#views [tabindex='0']")[0].focus();
press("ArrowRight");
all("#filter")[0].value = "DOT_general";
all("#filter")[0].dispatchEvent(new Event("input"));
note();
all("#theme")[0].click();
notes.push(getComputedStyle(document.body).backgroundColor);
document.title = notes.join("|");
</script>"""


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))

    def named(self, name):
        return [attributes for tag, attributes in self.found if tag == name]


@pytest.fixture(scope="module")
def page():
    return render(profiled(LAYERS, threads=2, with_code=True))


@pytest.fixture
def browse(tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")

    def run(page, address="", action="--dump-dom"):
        file = tmp_path / "report.html"
        file.write_text(page, encoding="utf-8")
        flags = [*FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}", action]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        command = [chromium, *flags, file.as_uri() + address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
        assert "CONSOLE" not in done.stderr
        return re.sub(r"<(script|style).*?</\1>", "", done.stdout, flags=re.DOTALL)

    return run


def text_of(dom):
    return html.unescape(re.sub(r"<[^>]*>", "", dom))


def test_hostile_names_stay_data(page):
    assert embedded(page)["nodes"][0]["names"] == [HOSTILE]
    tags = Tags(page)
    assert (len(tags.named("script")), tags.named("img")) == (2, [])


def test_the_page_refers_to_nothing_outside(page):
    links = [a[key] for _, a in Tags(page).found for key in ("src", "href") if key in a]
    assert links == ["data:,"]
    assert "default-src 'none'" in page


@pytest.mark.slow
def test_the_overview_in_a_browser(page, browse):
    dom = browse(page, "#kernel=0")
    tags = Tags(dom)
    assert (len(tags.named("g")), len(tags.named("tr")), tags.named("img")) == (3, 4, [])
    assert "<title>m.mlir · hloom explain</title>" in dom
    for expected in (HOSTILE, "a contraction reads each element", "tasks on 2 threads", "GFLOP/s"):
        assert expected in text_of(dom)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "shown", "hidden"),
    [
        ("#kernel=1&view=IR", "stablehlo.dot_general %arg0", "stablehlo.multiply"),
        ("#view=IR&stage=0&list=Rules", "stablehlo.power", "hloom.fusion"),
        ("#kernel=1&view=Assembly&list=Source", "m.mlir:7", "hloom_main:"),
        ("#kernel=99&view=constructor&list=Passes", "hloom-vectorize", "undefined"),
    ],
)
def test_the_address_selects(page, browse, address, shown, hidden):
    text = text_of(browse(page, address))
    assert shown in text
    assert hidden not in text


@pytest.mark.slow
def test_mouse_and_keyboard_link_the_panels(page, browse):
    open_to_scripts = re.sub(r'<meta http-equiv="Content-Security-Policy".*', "", page, count=1)
    dom = browse(open_to_scripts.replace("</body>", f"{VISIT}</body>"))
    assert re.search("<title>(.*?)</title>", dom)[1].split("|") == [
        "0,1,2 0 #0 #0 Overview",
        "0,1,2 1 #1 #1 Overview",
        "2,1,0 2 #2 #2 Overview",
        "2,1 2 #2 #2 IR",
        "rgb(15, 18, 24)",
    ]


@pytest.mark.slow
def test_a_program_without_kernels(browse, tmp_path):
    page = render(profiled("func.func @main() { return }", with_code=True))
    assert "This program runs no kernels." in browse(page)
    browse(page, action=f"--screenshot={tmp_path / 'page.png'}")
    assert struct.unpack(">16xII", (tmp_path / "page.png").read_bytes()[:24]) == (1200, 800)
