"""Opens reports in Chromium. `./dev browser` runs this, with the program's path in PLEACH."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from journals import write_campaign
from playwright.sync_api import expect, sync_playwright

STORED = Path(__file__).parent.parent / "compatibility" / "stored" / "v1"
HOSTILE = "=</script><!--<img src=x onerror=alert(1)>{data}&lt;\"'\\N"


class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        cls.addClassCleanup(cls.browser.close)

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "runs"
        shutil.copytree(STORED, self.folder)
        self.page = self.browser.new_page(offline=True, viewport={"width": 1280, "height": 900})
        self.addCleanup(self.page.close)
        self.trouble = []
        self.page.on("pageerror", lambda error: self.trouble.append(error))
        self.page.on("console", lambda message: self.trouble.append(message.text))
        self.page.on("dialog", lambda dialog: (self.trouble.append("a dialog"), dialog.dismiss()))
        self.page.on("request", lambda r: r.is_navigation_request() or self.trouble.append(r.url))

    def tearDown(self):
        self.assertEqual(self.trouble, [])

    def open(self, run, *flags, anchor=""):
        command = [os.environ["PLEACH"], "report", run, *flags]
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        self.page.goto((self.folder / run / "report.html").as_uri() + anchor)
        return self.page

    def make_hostile(self, run, *words):
        for path in (self.folder / run).glob("*.json*"):
            text = path.read_text()
            for word in words:
                text = text.replace(word, json.dumps(HOSTILE)[1:-1])
            path.write_text(text)

    def assert_only_text(self, *places):
        for place in places:
            expect(self.page.locator(place).first).to_contain_text(HOSTILE)
        expect(self.page.locator("img")).to_have_count(0)
        expect(self.page.locator("script")).to_have_count(2)

    def test_a_dispatch_table_shows_each_shapes_gain_and_choice_as_text(self):
        shutil.copytree(STORED.parent / "dispatch" / "run", self.folder / "table")
        self.make_hostile("table", "tile")
        page = self.open("table")
        expect(page.locator(".answer h2")).to_contain_text("A table for 2 shapes: 1.25x")
        rows = page.locator("#shapes tbody tr")
        expect(rows.first).to_contain_text("1.10x")
        page.get_by_label("Order").select_option("by speed-up")
        expect(rows.first).to_contain_text("m=8")
        self.assert_only_text("#shapes tbody tr", "#kernels tbody tr")

    def test_the_answer_comes_first_and_needs_no_script(self):
        self.page = self.browser.new_page(java_script_enabled=False)
        expect(self.open("campaign").locator("main h2").first).to_have_text("4.00x faster modelled")

    def test_a_trial_shows_its_change_score_samples_gate_and_reason(self):
        write_campaign(self.folder / "run", 12)
        page = self.open("run")
        detail = page.locator("#trial")
        expect(detail).to_contain_text("Trial 10, kept")
        page.click("[data-node='7']")
        for part in ["kernel-7", "+kernel", "0.375", "0.999987", "why: kernel", "0.90x", "8 pairs"]:
            expect(detail).to_contain_text(part)
        expect(detail.locator("svg.samples")).to_be_visible()
        detail.get_by_role("link", name="trial 5").click()
        expect(detail).to_contain_text("Trial 5, kept")

    def test_the_tree_is_walked_and_folded_by_keys(self):
        write_campaign(self.folder / "run", 12)
        page = self.open("run", anchor="#node-7")
        rows = page.get_by_role("treeitem")
        expect(rows).to_have_count(13)
        page.focus("#trials")
        for key, title in [
            ("ArrowDown", "Trial 8"),
            ("ArrowLeft", "Trial 5"),
            ("Home", "baseline"),
        ]:
            page.keyboard.press(key)
            expect(page.locator("#trial h3").first).to_contain_text(title)
        expect(rows).to_have_count(9)
        page.get_by_role("button", name="Fold all", exact=True).click()
        expect(rows).to_have_count(3)

    def test_a_mark_of_the_chart_opens_its_trial(self):
        write_campaign(self.folder / "run", 5)
        page = self.open("run")
        page.locator(".chart").scroll_into_view_if_needed()
        box = page.locator(".chart .bad").bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        expect(page.locator("#trial")).to_contain_text("Trial 4, crashed")

    def test_ten_thousand_trials_keep_the_page_small_and_searchable(self):
        write_campaign(self.folder / "run", 10_000, keep_every=50)
        page = self.open("run")
        page.get_by_role("button", name="Unfold all").click()
        self.assertLess(page.locator("body *").count(), 2000)
        page.locator("#trials").evaluate("list => list.scrollTop = 5000 * 27")
        expect(page.locator("[data-node='5003']")).to_be_in_viewport()
        page.get_by_role("combobox", name="Show").select_option("crashed")
        expect(page.get_by_role("status")).to_have_text("200 found")
        page.get_by_role("searchbox").fill("KERNEL-9949")
        page.get_by_role("treeitem").click()
        expect(page.locator("#trial")).to_contain_text("line two")

    def test_every_section_of_figures_names_its_origin(self):
        for run, parts in [
            ("campaign", ["#tree h2", "#progress h2", "#credit h2"]),
            ("events", ["#bottlenecks h2", "#critic h2"]),
            ("study", ["#values h2", "#episodes h2"]),
            ("pipeline", [".answer h2", "#stages details:last-child summary"]),
        ]:
            page = self.open(run)
            for part in parts:
                expect(page.locator(part + " .origin")).to_have_text("modelled")

    def test_status_and_sign_show_without_colour(self):
        page = self.open("campaign")
        page.get_by_role("button", name="Unfold all").click()
        marks = page.locator("#trials [role=img]")
        pairs = marks.evaluate_all("all => all.map(m => m.ariaLabel + m.textContent)")
        self.assertEqual(set(pairs), {"kept●", "reverted○", "crashed✕"})
        # ln 4 - ln 2 - ln (4/3): each change makes the other worth half as much again.
        expect(page.locator(".heat td[title]").first).to_have_text("1.50x")

    def test_the_theme_follows_the_system_and_the_button(self):
        self.page.emulate_media(color_scheme="dark")
        body = self.open("campaign").locator("body")
        expect(body).to_have_css("background-color", "rgb(20, 23, 26)")
        self.page.click("#theme")
        expect(body).to_have_css("background-color", "rgb(245, 246, 244)")

    def test_a_study_switches_rungs_and_finds_episodes(self):
        page = self.open("study")
        first_value = page.locator("#values tbody tr").first
        expect(first_value).to_contain_text("useful+100")
        page.get_by_role("combobox", name="Rung").select_option("pass")
        expect(first_value).to_contain_text("useful0 ")
        page.get_by_role("searchbox").fill("halve")
        page.locator("#episode-list .row").last.click()
        expect(page.locator("#episode")).to_contain_text("+50")

    def test_hostile_text_stays_text_in_a_campaign_its_table_and_its_graph(self):
        write_campaign(self.folder / "run", 6, HOSTILE)
        page = self.open("run", "--csv", "t.csv", "--dot", "t.dot", anchor="#node-4")
        self.assert_only_text(".answer", "#trials", "#trial pre", "#bottlenecks", "#critic")
        page.set_viewport_size({"width": 390, "height": 800})
        self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 390)

        with open(self.folder / "t.csv", newline="") as table:
            self.assertEqual(list(csv.DictReader(table))[3]["log"], f"'{HOSTILE}\nline two")
        drawn = subprocess.check_output(["dot", "-Tsvg", self.folder / "t.dot"])
        self.assertIn(f"4: {HOSTILE}-4", ElementTree.fromstring(drawn).itertext())

    def test_a_tradeoff_is_a_plot_and_a_table_whose_text_stays_text(self):
        shutil.copytree(STORED.with_name("tradeoff") / "campaign", self.folder / "traded")
        self.make_hostile("traded", "bits", "mb")
        part = self.open("traded").locator("#tradeoff")
        expect(part.get_by_role("img", name="Speed against accuracy")).to_contain_text("best")
        expect(part.locator("tbody tr")).to_have_count(4)
        expect(part.locator("tbody tr").last).to_contain_text("210%3.33x")
        expect(part.locator("tbody tr").last).to_contain_text("beyond the limit")
        self.assert_only_text("#tradeoff thead", "#tradeoff tbody")

    def test_hostile_text_stays_text_in_credit_a_study_and_a_pipeline(self):
        self.make_hostile("campaign", "fused")
        self.open("campaign")
        self.assert_only_text("#credit table", ".heat")

        self.make_hostile("study", "Halve it.", "useful")
        self.open("study").get_by_role("combobox", name="Show").select_option("fast")
        self.page.locator("#episode-list .row").first.click()
        self.assert_only_text(".answer", "#values table", "#episode pre")
        (self.folder / "study" / "progress.json").write_text("")
        self.open("study")
        self.assert_only_text("#replies")

        self.make_hostile("pipeline", "prefill", "the skill")
        self.open("pipeline")
        self.assert_only_text(".answer", "#stages", "#repairs")


if __name__ == "__main__":
    unittest.main()
