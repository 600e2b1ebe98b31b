"""The size of an HTML report, and how soon headless Chromium has drawn each of its phases."""
import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

OPENINGS = 3
# Gives the milliseconds from the start of navigation until the timeline has been painted.
UNTIL_DRAWN = """(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector('#range')?.textContent) await frame();
  await frame();
  await frame();
  return performance.now();
})()"""
# Gives the milliseconds of each of several frames that zoom.
ZOOM_FRAMES = """(async () => {
  const times = [];
  for (let i = 0; i < 21; i++) {
    const start = performance.now();
    document.getElementById(i % 2 ? 'zoom-out' : 'zoom-in').click();
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - start);
  }
  return times;
})()"""


def time_opening(browser: Any, url: str) -> float:
    browser.open(url)
    return float(browser.evaluate(UNTIL_DRAWN))


def measure(browser: Any, page: Path) -> None:
    print(f"page: {page.stat().st_size / 1e6:.1f} MB")
    time_opening(browser, page.as_uri())
    for phase, transfers, *_ in browser.cells("#phases"):
        url = f"{page.as_uri()}#phase={phase}"
        opening = statistics.median(time_opening(browser, url) for _ in range(OPENINGS))
        frame = statistics.median(browser.evaluate(ZOOM_FRAMES))
        print(f"phase {phase}, {transfers} transfers: drawn after {opening:.0f} ms; "
              f"a zoom takes {frame:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("snapshot", nargs="?", help="by default, the generated workload 'vit'")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
    driver = importlib.import_module("browser")
    if not driver.CHROMIUM:
        print("The report's benchmark needs chromium on PATH, or $CHROMIUM.")
        return
    program = options.build / "xschedctl"
    with tempfile.TemporaryDirectory(prefix="xsched-", ignore_cleanup_errors=True) as folder:
        snapshot, page = options.snapshot or Path(folder, "vit.json"), Path(folder, "report.html")
        if not options.snapshot:
            subprocess.run([program, "generate", "vit", "-o", snapshot], check=True)
        subprocess.run([program, "report", "--local", snapshot, "-o", page], check=True)
        browser = driver.Browser(folder)
        try:
            measure(browser, page)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
