"""The size of an HTML report, and how soon headless Chromium has drawn each of its phases."""
import argparse
import importlib
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

OPENINGS, ZOOMS = 3, 20
# Gives the milliseconds from the start of navigation until the timeline has been painted.
UNTIL_DRAWN = """(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector('#range')?.textContent) await frame();
  await frame();
  await frame();
  return performance.now();
})()"""
# Gives the milliseconds that the zooms take, a frame each.
ZOOM = """(async () => {
  const start = performance.now();
  for (let i = 0; i < %d; i++) {
    document.getElementById(i & 1 ? 'zoom-out' : 'zoom-in').click();
    await new Promise(requestAnimationFrame);
  }
  return performance.now() - start;
})()""" % ZOOMS


def time_script(browser: Any, script: str, url: str = "") -> tuple[float, float]:
    """The milliseconds that the script gives, and the CPU time of the whole browser meanwhile."""
    if url:
        browser.open("about:blank")
    before = browser.cpu_seconds()
    if url:
        browser.navigate(url)
    wall = browser.evaluate(script)
    after = browser.cpu_seconds()
    return wall, 1000 * sum(seconds - before.get(pid, 0) for pid, seconds in after.items())


def measure(browser: Any, page: Path) -> None:
    print(f"page: {page.stat().st_size / 1e6:.1f} MB")
    time_script(browser, UNTIL_DRAWN, page.as_uri())
    counts = [row[1] for row in browser.cells("#phases")]
    for phase, transfers in zip(browser.texts("#phases tbody button"), counts):
        url = f"{page.as_uri()}#phase={phase}"
        openings = [time_script(browser, UNTIL_DRAWN, url) for _ in range(OPENINGS)]
        wall, cpu = map(statistics.median, zip(*openings))
        zoom_wall, zoom_cpu = (time / ZOOMS for time in time_script(browser, ZOOM))
        print(f"phase {phase}, {transfers} transfers: drawn after {wall:.0f} ms ({cpu:.0f} of CPU);"
              f" a zoom takes {zoom_wall:.0f} ms ({zoom_cpu:.0f} of CPU)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("snapshot", nargs="?", help="by default, the generated workload 'vit'")
    options = parser.parse_args()
    sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
    driver = importlib.import_module("browser")
    if not driver.Chromium.PROGRAM:
        print("The report's benchmark needs chromium on PATH, or $CHROMIUM.")
        return
    program = options.build / "xschedctl"
    with tempfile.TemporaryDirectory(prefix="xsched-", ignore_cleanup_errors=True) as folder:
        snapshot, page = options.snapshot or Path(folder, "vit.json"), Path(folder, "report.html")
        if not options.snapshot:
            subprocess.run([program, "generate", "vit", "-o", snapshot], check=True)
        subprocess.run([program, "report", "--local", "--no-advice", snapshot, "-o", page],
                       check=True)
        browser = driver.Chromium(folder)
        try:
            browser.resize(1440, 1200)
            measure(browser, page)
        finally:
            browser.close()


if __name__ == "__main__":
    main()
