"""The HTML report, as a browser shows it and as a user's mouse and keys move it."""

import json
import runpy
import time
from pathlib import Path

import pytest

import jumar
from examples import add as add_example
from examples import hccl_reduce_scatter
from tests.timeline.browser import CHROMIUM, Browser
from tests.timeline.support import add, adds

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")

MARKUP = "</script><!-- <img src=x onerror=alert(1)> $data &amp;"
WIDTH, HEIGHT = 1200, 700
# A canvas forgets its text, so this notes what has been written on it since it was last sized, and where.
NOTE_LABELS = """
    const { scale, fillText } = CanvasRenderingContext2D.prototype;
    Object.assign(CanvasRenderingContext2D.prototype, {
      scale(...args) { window.labels = []; scale.apply(this, args); },
      fillText(...args) { labels.push(args); fillText.apply(this, args); },
    });
"""
LABEL_INDENT = 4


class Page:
    """Knows the timeline only by its labels and its pixels. Points are in the window."""

    def __init__(self, browser, path):
        self.browser, self.value_of = browser, browser.value_of
        browser.open(path)

    def text(self, selector):
        return self.value_of(f"document.querySelector({selector!r})?.innerText")

    def box(self, selector):
        return self.value_of(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    @property
    def tip(self):
        return self.text("#tip:not([hidden])")

    @property
    def axis(self):
        """The time at the window's left edge, and the pixels per microsecond."""
        left = self.box(".timeline")["left"] - LABEL_INDENT
        ticks = [(float(text.split()[0]), left + x) for text, x, _ in self.value_of("labels") if text.endswith("µs")]
        (first, start), (last, end) = ticks[0], ticks[-1]
        scale = (end - start) / (last - first)
        return first - start / scale, scale

    @property
    def scale(self):
        return self.axis[1]

    def time_at(self, x):
        origin, scale = self.axis
        return origin + x / scale

    def point(self, lane, time):
        origin, scale = self.axis
        [baseline] = [y for text, _, y in self.value_of("labels") if text == lane]
        return round((time - origin) * scale), round(self.box(".timeline")["top"] + baseline) - 2

    def colour_at(self, point):
        box, ratio = self.box(".timeline"), self.value_of("devicePixelRatio")
        x, y = (point[0] - box["left"]) * ratio, (point[1] - box["top"]) * ratio
        pixel = f"document.querySelector('.timeline').getContext('2d').getImageData({x}, {y}, 1, 1)"
        return "#" + bytes(self.value_of(f"[...{pixel}.data]")[:3]).hex()

    def style(self, name):
        return self.value_of(f"getComputedStyle(document.documentElement).getPropertyValue('--{name}')")

    @property
    def middle(self):
        box = self.box(".timeline")
        return WIDTH // 2, round(box["top"] + box["height"] / 2)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    browser.send("Page.addScriptToEvaluateOnNewDocument", source=NOTE_LABELS)
    yield browser
    browser.close()


@pytest.fixture
def browser(chromium):
    chromium.resize(WIDTH, HEIGHT)
    chromium.prefer("light")
    chromium.problems.clear()
    yield chromium
    assert [problem for problem in chromium.problems if "willReadFrequently" not in str(problem)] == []


@pytest.fixture
def show(browser, tmp_path):
    def show(profile):
        profile.save_html(tmp_path / "page.html")
        return Page(browser, tmp_path / "page.html")

    return show


@pytest.fixture(scope="module")
def estimate():
    with jumar.profile() as profile:
        add(buffers=1, tiles=8)
    return profile


@pytest.fixture
def page(show, estimate):
    return show(estimate)


@pytest.fixture
def bar(estimate, tmp_path):
    """The fourth `add`, as the trace has it."""
    estimate.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    event = [event for event in events if event["name"] == "add" and event["cat"] == "work"][3]
    return event | {"middle": event["ts"] + event["dur"] / 2}


def test_the_page_shows_the_launch_and_keeps_source_as_text(show, tmp_path):
    script, source = tmp_path / "<b>odd.py", Path(add_example.__file__).read_text()
    script.write_text(source.replace("right, tile)\n", f"right, tile)  # {MARKUP}\n"))
    with jumar.profile() as profile:
        runpy.run_path(str(script), run_name="__main__")
    page = show(profile)
    for words in ("add_kernel: estimated", "Timeline", "UB map", "<b>odd.py", MARKUP, "The trace leaves out 46 of"):
        assert words in page.text("main")
    assert page.text("main :is(img, b, script)") is None
    assert page.box(".timeline")["width"] > 300


def test_a_page_without_launches_says_so(show):
    with jumar.profile() as profile:
        pass
    assert "No kernel was launched" in show(profile).text("main")


@pytest.mark.parametrize("pixel_ratio", [1, 2])
def test_a_bar_lies_where_the_trace_has_it_at_any_zoom(browser, page, bar, pixel_ratio):
    browser.resize(WIDTH - 100, HEIGHT, pixel_ratio)
    for _ in range(2):
        (start, y), (end, _) = (page.point("aiv0 V", time) for time in (bar["ts"], bar["ts"] + bar["dur"]))
        is_bar = [page.colour_at((x, y + 3)) == page.style("V") for x in (start - 5, start + 3, end - 4, end + 5)]
        assert is_bar == [False, True, True, False]
        browser.scroll((start, y), -600)


def test_the_wheel_zooms_about_the_pointer_and_leaves_the_page_still(browser, page):
    point = 400, page.middle[1]
    time, scale = page.time_at(400), page.scale
    browser.scroll(point, -400)
    assert page.scale > 2 * scale and page.time_at(400) == pytest.approx(time, abs=1 / scale)
    browser.scroll(point, 400)
    assert page.scale == pytest.approx(scale, rel=0.01) and page.value_of("scrollY") == 0


def test_zooming_in_stops_without_drifting(browser, page):
    point = 400, page.middle[1]
    browser.scroll(point, -2000)
    time = page.time_at(400)
    browser.scroll(point, -2000)
    closest = page.axis
    assert page.time_at(400) == pytest.approx(time, abs=1e-3)
    browser.scroll(point, -2000)
    assert page.axis == pytest.approx(closest)


def test_zooming_out_stops_at_the_whole_launch(browser, page, estimate):
    browser.scroll(page.middle, 2000)
    assert page.time_at(page.box(".timeline")["right"]) == pytest.approx(estimate.time_us, rel=0.02)
    assert page.value_of("labels")[0][0] == "0 µs"


def test_a_drag_keeps_its_time_under_the_pointer_even_off_the_canvas(browser, page):
    x, y = page.middle
    browser.scroll((x, y), -800)
    time, scale = page.time_at(x), page.scale
    browser.drag((x, y), (x - 50, y), (x - 200, y + 5))
    assert page.time_at(x - 200) == pytest.approx(time, abs=1 / scale)
    browser.drag((x - 200, y), (x - 100, y), (x, y + 200), (x + 150, y + 200))
    assert page.time_at(x + 150) == pytest.approx(time, abs=1 / scale)
    assert page.scale == pytest.approx(scale) and page.value_of("getSelection().toString()") == ""
    browser.hover((x, y))
    assert page.time_at(x + 150) == pytest.approx(time, abs=1 / scale)


def test_a_drag_stops_at_the_end_of_the_launch(browser, page, estimate):
    y = page.middle[1]
    browser.scroll(page.middle, -200)
    browser.drag((1100, y), (600, y), (150, y))
    assert page.time_at(page.box(".timeline")["right"]) == pytest.approx(estimate.time_us, rel=0.02)


def test_only_a_left_drag_that_starts_on_the_timeline_moves_it(browser, page):
    x, y = page.middle
    browser.scroll((x, y), -800)
    before = page.axis
    browser.drag((x, y + 200), (x, y), (x - 100, y))
    browser.drag((x, y), (x - 50, y), (x - 100, y), button="middle")
    assert page.axis == before


def test_keys_zoom_and_move_but_leave_the_browsers_shortcuts_alone(browser, page):
    browser.click(page.middle)
    scale = page.scale
    for key in "++-+":
        browser.press(key)
    assert page.scale == pytest.approx(4 * scale, rel=0.01)
    time = page.time_at(500)
    browser.press("ArrowRight")
    assert page.time_at(500) > time
    browser.press("ArrowLeft")
    browser.press("+", control=True)
    assert page.time_at(500) == pytest.approx(time)


def test_the_tip_follows_what_is_under_the_pointer(browser, page, bar):
    x, y = page.point("aiv0 V", bar["middle"])
    browser.hover((x, y))
    what, where = page.tip.splitlines()
    assert (what.split()[0], where) == ("add:", bar["args"]["line"])
    assert float(what.split()[1]) == pytest.approx(bar["dur"], abs=0.002)
    browser.hover((x - 30, y))
    assert page.tip.startswith("waits for aiv0 MTE")
    browser.scroll((x - 30, y), -800)
    assert page.tip is None
    browser.hover((page.box(".timeline")["left"] + 20, y))
    assert page.tip is None, "the names of the lanes hide the bars there"


def test_the_tip_stays_inside_the_window(browser, page, bar):
    x, y = page.point("aiv0 V", bar["middle"])
    browser.resize(WIDTH, y + 10)
    browser.hover((x, y))
    assert page.tip and page.box("#tip")["bottom"] <= y + 10


def test_a_double_click_goes_to_the_source(browser, page, bar):
    browser.click(page.point("aiv0 V", bar["middle"]), times=2)
    number, *_, source = page.text("tr.chosen").split("\t")
    assert number == bar["args"]["line"].split(":")[1] and "asc.add(" in source
    assert 0 < page.box("tr.chosen")["top"] < HEIGHT


def test_the_canvases_follow_a_change_of_colour_scheme(browser, page):
    pictures = "[...document.querySelectorAll('canvas')].map((canvas) => canvas.toDataURL())"
    browser.prefer("dark")
    changed = page.value_of(pictures)
    browser.open(Path(page.value_of("decodeURI(location.pathname)")))
    assert changed == page.value_of(pictures)


def test_the_menu_lists_each_kind_of_launch_and_switches_between_them(browser, show):
    with jumar.profile() as profile:
        adds(10)
        hccl_reduce_scatter.main()
    page = show(profile)
    first, second = page.text("select").splitlines()
    assert first.endswith("1 block, rank 0)") and second.endswith("2 blocks, on 4 ranks)")
    page.value_of("document.querySelector('select').focus()")
    browser.press("r")
    assert page.text("h1").startswith("reduce_scatter: estimated")
    assert "aiv0 LINK" in [text for text, *_ in page.value_of("labels")]


def test_a_step_of_the_critical_path_leads_to_its_source(browser, page, estimate):
    longest, box = estimate.launches[0].critical_path[0], page.box(".step button")
    assert "critical path" in page.text("h1") and "asc.data_copy(" in page.text(".step")
    browser.click((round(box["left"]) + 5, round(box["top"]) + 5))
    number, critical, *_ = page.text("tr.chosen").split("\t")
    assert int(number) == longest.line and critical.startswith(longest.pipe)


def test_the_map_names_the_buffers(page):
    assert page.text(".cells span") == "left bytes 0 to 16384"


def test_the_page_shows_what_changed(browser, estimate, tmp_path):
    with jumar.profile() as profile:
        add(buffers=2, tiles=8)
    estimate.save_json(tmp_path / "<b>old.json")
    profile.save_html(tmp_path / "page.html", against=tmp_path / "<b>old.json")
    page = Page(browser, tmp_path / "page.html")
    assert page.text(".changes h2").startswith("against <b>old.json: ") and page.text(".changes b") is None
    assert page.text(".changes .better").startswith("-") and "no longer advised" in page.text(".changes")


def test_a_notebook_draws_the_page_in_a_frame(browser, estimate, tmp_path):
    """The frame is sandboxed, so only a picture can tell."""
    (tmp_path / "cell.html").write_text("<body></body>")
    browser.open(tmp_path / "cell.html")
    blank, deadline = len(browser.screenshot()), time.monotonic() + 60
    browser.value_of(f"document.body.innerHTML = {json.dumps(estimate._repr_html_())}")
    while len(browser.screenshot()) < 10 * blank:
        assert time.monotonic() < deadline
