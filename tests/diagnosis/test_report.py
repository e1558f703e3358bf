import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
from faults import BINNING, EXAMPLES, binning_scene
from playwright.sync_api import expect, sync_playwright

from armlet import InputError, diagnose, parse_program, write_report

MARKUP = "</script><img src=x onerror=alert(1)><b>"
PICTURE = "canvas => canvas.toDataURL()"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the report's tests need chromium on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def opened(browser):
    page, trouble = browser.new_page(viewport={"width": 1100, "height": 700}), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or trouble.append(r))

    def open_file(path):
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-frame]")
        return page

    yield open_file
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def toppled(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    words = "run programs/tower_by_size.arm --scene scenes/six_sizes.toml"
    words += " --use place=modules/crooked.py:place --report"
    command = [sys.executable, "-B", "-m", "armlet", *words.split(), path]
    assert subprocess.run(command, cwd=EXAMPLES, capture_output=True).returncode == 1
    return path


def test_it_opens_at_the_fault_with_both_runs(toppled, opened):
    page = opened(toppled)
    assert toppled.stat().st_size < 2e6
    expect(page.locator("h1")).to_have_text("The skill place is at fault, at line 5")
    expect(page.locator(".line.lit.blamed")).to_contain_text("place(pad)")
    expect(page.locator("figcaption")).to_contain_text(["failed", "done"])
    expect(page.locator(".call.guilty")).to_have_text("place")
    expect(page.locator("#now td.bad").last).to_have_text("sets down as planned")
    for curve in ("proximity", "confidence"):
        assert page.locator(f"path.{curve}").first.get_attribute("d").count("L") > 3


def test_the_keyboard_and_the_scrubber_move_the_replay(toppled, opened):
    page = opened(toppled)
    canvas, body = page.locator("canvas").first, page.locator("body")
    fault, at_fault = body.get_attribute("data-frame"), canvas.evaluate(PICTURE)
    page.keyboard.press("Home")
    page.keyboard.press("ArrowRight")
    expect(body).to_have_attribute("data-frame", "1")
    assert canvas.evaluate(PICTURE) != at_fault
    page.keyboard.press("]")
    expect(page.locator(".line.lit")).to_contain_text("pick(block)")
    page.locator("#scrubber").fill("40")
    expect(page.locator("#clock")).to_have_text("2.0 s")
    page.keyboard.press("Space")
    expect(page.locator("#clock")).not_to_have_text("2.0 s")
    page.keyboard.press("g")
    expect(body).to_have_attribute("data-frame", fault)
    assert canvas.evaluate(PICTURE) == at_fault


def test_it_is_light_or_dark_and_fits_a_phone(toppled, opened):
    page = opened(toppled)
    shade = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(shade)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(shade) != light
    page.keyboard.press("t")
    assert page.evaluate(shade) == light
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_markup_in_names_and_comments_stays_text(tmp_path, opened):
    program = parse_program(f"# {MARKUP}\n{BINNING}", f"{MARKUP}.arm")
    sound = binning_scene()
    heavy = replace(sound.objects[0], name=MARKUP, mass=9.0)
    scene = replace(sound, objects=(heavy, *sound.objects[1:]), source=MARKUP)
    write_report(diagnose(program, [sound, scene]), tmp_path / "r.html")
    page = opened(tmp_path / "r.html")
    for part in ("#verdict", "#program", "#scenes", "#now", ".file"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img, b").count() == 0 and MARKUP in page.title()
    expect(page.locator("#rates")).to_contain_text("All 2 runs")
    page.keyboard.press("n")
    expect(page.locator("h1")).to_have_text("Nothing went wrong")


def test_a_report_cannot_replace_a_program(tmp_path):
    with pytest.raises(InputError, match=r"ends in \.html"):
        write_report([], tmp_path / "p.arm")
