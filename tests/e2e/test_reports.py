"""The report formats, as their readers see them."""

import csv
import io
import json
import os
import re
import shutil
import xml.etree.ElementTree as xml

import pytest
from conftest import FIXTURES, ROOT, need, need_sampling, primary, samples_stacks
from synthetic import write_replicates, write_study

NAMES = ["<img src=x onerror=alert(1)>", "=SUM(A1)", 'a|b *c* [d](e) `f` "g", @h', "é & ü"]
NASTY = "\x1b[2J</pre><script>document.title='owned'</script>\n# heading"


@pytest.fixture(scope="module")
def browser():
    need("chromium", "chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", *["no-sandbox"] * (os.geteuid() == 0)):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


def show(browser, box, width=1280, scripts=True):
    page = box.write("page.html", box.fpab("report", "study", "--format", "html").stdout)
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not scripts})
    browser.get(page.as_uri())
    assert browser.get_log("browser") == []
    assert not re.search(r"(src|href)=\"(?!#|data:)|url\(|@import", page.read_text())


def visible_names(browser):
    return browser.execute_script("return [...document.querySelectorAll('#forest tbody tr:not([hidden]) a')].map(a => a.textContent)")


def hostile_study(box):
    packages = {name: {"effects": {name: 3}, "workloads": {"about": NASTY, "warnings": [NASTY]}} for name in NAMES}
    write_study(box.path / "study", {**packages, "broken": {"effects": {"main": 0}, "workloads": {"state": "failed", "failure": NASTY}}},
                machine={"cpu_model": NASTY})


@pytest.mark.parametrize("processors", [3, 12])
def test_the_forest_shows_each_processor_and_elsewhere(browser, box, processors):
    write_replicates(box.path / "study", [(model, {"a": 1 + model / 9, "b": model % 3, **({} if model else {"lone": 1})}) for model in range(processors)], pairs=10)
    for width in (1280, 360):
        show(browser, box, width, True)
        rows = {row.find_element("tag name", "a").text: row for row in browser.find_elements("css selector", "#forest tbody tr")}
        assert {name: [len(row.find_elements("css selector", part)) for part in (".processor", ".elsewhere")] + ["provisional" in row.text]
                for name, row in rows.items()} == {"a": [processors, 1, False], "b": [processors, 1, False], "lone": [1, 0, True]}
        dots, plot = rows["a"].find_elements("css selector", ".processor circle"), rows["a"].find_element("css selector", ".plot svg").rect
        tops = [dot.rect["y"] for dot in dots]
        assert tops == sorted(set(tops))
        assert plot["y"] < tops[0]
        assert tops[-1] < plot["y"] + plot["height"]
        assert len({dot.value_of_css_property("color") for dot in dots}) == len(browser.find_elements("css selector", ".key i")) == processors
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width


@samples_stacks
def test_the_page_of_a_real_study_in_a_browser(browser, box):
    need_sampling(box)
    box.suite({}, {"name": "demo", "source": {"path": str(ROOT / "suites/demo")}, "build": "cc -o calls calls.c",
                   "workloads": [{"name": "calls", "run": "./calls"}]}, {"name": "broken", "build": "false"})
    report = box.run(status=3)
    box.fpab("profile", "study", "--rounds", "1", "--instructions", "off", "--only", "demo")
    for width, scripts in ((1280, True), (1280, False), (360, True)):
        show(browser, box, width, scripts)
        assert browser.find_element("id", "overall").text == f"{report['geometric_means'][-1]['change_pct']:+.2f}%"
        forest = browser.find_element("id", "forest")
        assert forest.rect["y"] + forest.rect["height"] < 800, "the answer is on the first screen"
        assert len(forest.find_elements("css selector", "td .zero")) == len(forest.find_elements("css selector", "td .budget")) == 4
        assert browser.find_element("id", "search").is_displayed() == scripts
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    assert len(browser.find_elements("css selector", "#p0 .pairs circle")) == len(box.samples())
    assert len(browser.find_elements("css selector", "#p1 .flame")) == 3
    text = browser.find_element("tag name", "body").text
    for part in ("fpab run suite.yaml --variants omit,fp --pairs 4 --lanes 1 --schedule lockstep --seed 1", "build failed",
                 "left out of every mean, and may differ from the rest (broken/main)", "system's own libc", "$BUILD/prog"):
        assert part in text

    colours = []
    for scheme in ("dark", "light"):
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        colours.append(browser.find_element("tag name", "body").value_of_css_property("background-color"))
    assert colours[0] != colours[1] == "rgba(255, 255, 255, 1)"


@pytest.mark.slow
def test_a_thousand_packages_can_be_sorted_and_filtered(browser, box):
    write_study(box.path / "study", {f"p{i}": 9 if i == 500 else -5 if i == 77 else 0 for i in range(1000)}, sd=0.3)
    show(browser, box)
    assert visible_names(browser)[0] == "p500"
    assert (box.path / "page.html").stat().st_size < 10e6
    browser.find_element("xpath", "//button[.='overhead']").click()
    assert visible_names(browser)[0] == "p77"
    browser.find_element("id", "search").send_keys("p50")
    assert len(visible_names(browser)) == 11
    browser.find_element("xpath", "//option[.='opt-out']").click()
    assert visible_names(browser) == ["p500"]
    assert browser.find_element("id", "count").text == "1 of 1000 packages"
    browser.find_element("link text", "p500").click()
    assert browser.find_element("css selector", "#p500 .pairs").is_displayed()
    assert len(box.fpab("report", "study", "--format", "md").stdout) < 8000


def test_names_and_logs_stay_text_in_html(browser, box):
    hostile_study(box)
    show(browser, box)
    assert set(visible_names(browser)) == {*NAMES, "broken"}
    assert browser.title != "owned"
    assert not browser.find_elements("tag name", "img")
    assert len(browser.find_elements("tag name", "script")) == 1


def test_an_audits_page_sorts_and_filters_and_names_stay_text(browser, box):
    box.sh(f"""mkdir files; cd files; cp {FIXTURES}/sframe/sid-x86_64.so plain.so; head -c 900 plain.so >'<img src=x>.so'
           cp {FIXTURES}/sframe/sid-aarch64.so arm.so""")
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    browser.get(box.write("page.html", box.fpab("audit", "files", "--format", "html").stdout).as_uri())
    files = browser.find_elements("css selector", ".searchable")[1]

    def names():
        return [cell.text for cell in files.find_elements("css selector", "tbody tr:not([hidden]) td:first-child")]
    files.find_element("xpath", ".//button[.='file']").click()
    assert names() == ["files/<img src=x>.so", "files/arm.so", "files/plain.so"]
    files.find_element("xpath", ".//button[.='file']").click()
    assert names()[0] == "files/plain.so"
    files.find_element("tag name", "input").send_keys("M")
    files.find_element("xpath", ".//option[.='unknown']").click()
    assert "files/<img src=x>.so" in names()
    assert "files/plain.so" not in names()
    assert browser.get_log("browser") == []
    assert not browser.find_elements("tag name", "img")


def test_names_stay_text_in_svg_csv_and_on_the_terminal(box):
    hostile_study(box)
    picture = xml.fromstring(box.fpab("report", "study", "--format", "svg").stdout)
    assert {"=SUM(A1)", "é & ü", "all packages"} <= {text.text for text in picture.iter("{http://www.w3.org/2000/svg}text")}
    for form in ("csv", "samples"):
        rows = list(csv.DictReader(io.StringIO(box.fpab("report", "study", "--format", form).stdout)))
        assert {row["target"] for row in rows} == {*NAMES, "broken", "'=SUM(A1)"} - {"=SUM(A1)"}
    for command in (("report", "study", "--details"), ("decide", "study", "--distro", "nix"), ("report", "study", "--format", "md")):
        assert "\x1b" not in box.fpab(*command).stdout


@pytest.mark.parametrize("packages", [{"a": 1, "b": 2}, {"gobject-introspection-common": 150, "b": -30}])
def test_the_columns_of_the_forest_plot_stay_apart(browser, box, packages):
    write_study(box.path / "study", packages)
    browser.get(box.write("forest.svg", box.fpab("report", "study", "--format", "svg").stdout).as_uri())
    cells = browser.execute_script("""return [...document.querySelectorAll(':root > text, :root > g > text')]
        .filter(text => text.textContent).map(text => [text.getAttribute('y'), text.getBBox().x, text.getBBox().width])""")
    gaps = [right[1] - left[1] - left[2] for left, right in zip(cells, cells[1:]) if left[0] == right[0]]
    assert len(gaps) == 8
    assert min(gaps) >= 6
    assert max(x + width for _, x, width in cells) <= browser.execute_script("return document.documentElement.width.baseVal.value")


def test_an_interval_that_leaves_the_forest_plot_ends_in_arrows(box):
    write_study(box.path / "study", {"a": 1, "b": 1.5})
    write_study(box.path / "noisy", {"b": 1}, sd=30)
    assert 'class="more"' not in box.fpab("report", "study", "--format", "svg").stdout
    write_study(box.path / "mixed", {"a": 1, "b": 1, "c": 1.5})
    shutil.copy(box.path / "noisy/targets/b/samples.jsonl", box.path / "mixed/targets/b")
    assert re.findall(r'class="more" x="(\d+)%"', box.fpab("report", "mixed", "--format", "svg").stdout) == ["0", "100"]


def test_names_stay_text_in_markdown(box):
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable("table")
    hostile_study(box)
    tokens = parser.parse(box.fpab("report", "study", "--format", "md").stdout)
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert "heading_open" not in {token.type for token in tokens}
    cells = {"".join(c.content for c in token.children).replace("\u200b", "") for token in tokens if token.children}
    assert set(NAMES) <= cells


def test_csv_holds_the_figures_and_every_raw_value(box):
    box.suite()
    report = box.run()
    row = next(csv.DictReader(io.StringIO(box.fpab("report", "study", "--format", "csv").stdout)))
    assert (row["primary"], float(row["low_pct"])) == ("true", pytest.approx(primary(report)["low_pct"]))
    raw = list(csv.DictReader(io.StringIO(box.fpab("report", "study", "--format", "samples").stdout)))
    assert {(int(r["round"]), r["metric"], int(r["side"]), int(r["value"])) for r in raw} == {
        (s["round"], metric, side, value) for s in box.samples() for metric, values in s["values"].items()
        for side, value in enumerate(values) if value is not None}


def test_another_baseline_turns_every_ratio_over(box):
    study = FIXTURES / "studies/format-1"
    usual, turned = box.report(study), json.loads(box.fpab("report", study, "--baseline", "fp", "--format", "json").stdout)
    one, other = primary(usual, "demo"), primary(turned, "demo")
    assert (other["baseline"], other["variant"], other["baseline_median"]) == ("fp", "omit", one["variant_median"])
    assert (100 + one["low_pct"]) * (100 + other["high_pct"]) == pytest.approx(1e4)
    assert turned["targets"][0]["builds"] == usual["targets"][0]["builds"][::-1]
    assert turned["profiles"][0]["variants"][0]["exact"] == usual["profiles"][0]["variants"][1]["exact"]
    assert "no variant 'pgo'" in box.fpab("report", study, "--baseline", "pgo", status=2).stderr
