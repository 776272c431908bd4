"""Times the report of long campaigns. `./dev bench report` runs this, and sets PLEACH."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from journals import write_campaign
from playwright.sync_api import sync_playwright

SEARCH = """box => {
  box.value = "kernel-9";
  const start = performance.now();
  box.dispatchEvent(new Event("input"));
  document.body.offsetHeight;  // waits for the layout
  return (performance.now() - start) / 1000;
}"""


def seconds_of(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def row(browser, run, trials):
    write_campaign(run, trials, keep_every=50)
    written = seconds_of(subprocess.check_output, [os.environ["PLEACH"], "report", run])
    report = run / "report.html"
    page = browser.new_page()
    opened = seconds_of(page.goto, report.as_uri())
    searched = page.get_by_role("searchbox").evaluate(SEARCH)
    return (
        f"| {trials:,} | {written:.1f} s | {report.stat().st_size / 1e6:.1f} MB | {opened:.1f} s "
        f"| {searched:.2f} s | {page.locator('body *').count():,} |"
    )


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for trials in (1000, 10_000):
            print(row(browser, Path(folder) / str(trials), trials))


if __name__ == "__main__":
    main()
