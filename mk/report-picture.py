"""Takes the manual's picture of the HTML report, with headless Chromium."""
import argparse
import importlib
import subprocess
import sys
import tempfile
from pathlib import Path

WIDTH = 1440
VIEW = "phase=2&transfer=4273&tile=1059"  # a multicast, so that the chip shows its receivers
# Gives the height of the page down to the end of the timeline.
CROP = """(() => {
  document.documentElement.style.overflow = 'hidden';
  return Math.round(document.getElementById('timeline-card').getBoundingClientRect().bottom + 11);
})()"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xschedctl", type=Path)
    parser.add_argument("picture", type=Path)
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "e2e"))
    driver = importlib.import_module("browser")
    with tempfile.TemporaryDirectory(prefix="xsched-", ignore_cleanup_errors=True) as folder:
        for command in "generate mlp -o mlp.json", "report --local mlp.json -o page.html":
            subprocess.run([options.xschedctl.resolve(), *command.split()], cwd=folder, check=True)
        browser = driver.Chromium(folder)
        try:
            browser.resize(WIDTH, 2 * WIDTH)
            browser.open(f"{Path(folder, 'page.html').as_uri()}#{VIEW}")
            browser.wait_for("#details-title", "Transfer")
            browser.resize(WIDTH, browser.evaluate(CROP))
            browser.settle()
            options.picture.write_bytes(browser.screenshot())
        finally:
            browser.close()


if __name__ == "__main__":
    main()
