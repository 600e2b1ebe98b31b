"""xschedctl report, and its page in a real browser."""
import json
import re
import shutil
import tempfile
import unittest

import harness
from browser import CHROMIUM, CTRL, Browser
from rows import paired_example, snapshot_of, waiting_example

GUTTER, ROW_HEIGHT, RECEIVE_LANE, SEND_LANE = 58, 20, 5, 14  # in the timeline, in pixels


def numbers(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


class Command(harness.TestCase):
    def test_the_daemon_gives_the_page_of_a_local_run(self):
        self.write("s.json", harness.snapshot(seeds=(1, 2, 1)))
        local = self.ctl("report", "--local", "s.json", "-o", "-").stdout
        self.assertEqual(local.count('"text/plain" id="phase-'), 2)  # equal phases share a block
        daemon = self.daemon()
        for _ in ("miss", "hit"):
            self.assertEqual(daemon.ctl("report", "s.json", "-o", "-").stdout, local)

    def test_bad_rows_leave_no_page(self):
        snapshot, rows = paired_example()
        rows["phases"][0]["programs"][3][0] ^= 3
        result = self.ctl("report", self.write("s.json", snapshot), "--rows",
                          self.write("r.json", rows), "-o", "page.html", status=1)
        self.assertIn("tile 3, cycle 54: R9", result.stderr)
        self.assertFalse((self.folder / "page.html").exists())

    def test_bad_usage(self):
        self.write("s", harness.snapshot())
        self.write("r", "rows")
        self.assertIn("-o", self.ctl("report", "s", status=2).stderr)
        self.assertIn("--effort does not apply", self.ctl(
            "report", "s", "-o", "p", "--rows", "r", "--effort", "max", status=2).stderr)
        self.ctl("report", "s", "--rows", "r", "-o", "r", status=1)
        self.assertEqual((self.folder / "r").read_text(), "rows")


@unittest.skipUnless(CHROMIUM, "needs chromium on PATH, or $CHROMIUM")
class Page(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="xsched-")
        cls.addClassCleanup(shutil.rmtree, folder, ignore_errors=True)
        cls.browser = Browser(folder)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.settle()
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])
        self.assertEqual([url for url in self.browser.requests if "page.html" not in url], [])

    def open(self, *arguments, until=("#range", "cycles")):
        self.ctl("report", "--local", *arguments, "-o", "page.html")
        self.browser.open((self.folder / "page.html").as_uri())
        self.browser.wait_for(*until)
        return self.browser

    def open_example(self, example):
        snapshot, rows = example()
        return self.open(self.write("s.json", snapshot), "--rows", self.write("r.json", rows))

    def open_workload(self, *flags):
        self.ctl("generate", "mlp", "--tiles", 64, "-o", "s.json")
        text = self.local("s.json", "--json", "--slack-report", "--activities", "-o", "r.json",
                          *flags)
        return self.open("s.json", *flags), json.loads(text)

    def click_cycle(self, row, lane, cycle):
        first, last = numbers(self.browser.text("#range"))
        width = self.browser.box("#lanes")["width"] - GUTTER
        self.browser.click("#lanes", (GUTTER + width * (cycle - first) / (last - first),
                                      row * ROW_HEIGHT + lane))

    def causes(self, selector):
        names = self.browser.texts(f"{selector} dt")
        return {name.strip(): numbers(value)[0]
                for name, value in zip(names, self.browser.texts(f"{selector} dd"))}

    def test_figures_equal_the_text_reports(self):
        page, report = self.open_workload("--select-widths")
        keys = ["phase", "transfers", "rowWords", "lowerBoundCycles", "horizonCycles"]
        self.assertEqual([numbers(" ".join(row[:5])) for row in page.cells("#phases")],
                         [[phase[key] for key in keys] for phase in report["phases"]])
        self.assertEqual(numbers(page.text("#memory-words"))[1], report["maximumTableBytes"])
        for index, phase in enumerate(report["phases"]):
            page.click(f"#phases tbody tr:nth-child({index + 1})")
            page.wait_for("#phase-title", f"phase {phase['phase']}")
            self.assertIn(phase["rowFingerprint"], page.text("#phase-facts"))
            self.assertEqual([[cell.replace(",", "") for cell in row]
                              for row in page.cells("#slack")],
                             [list(map(str, port.values())) for port in phase["slack"]])
            last, causes = phase["slack"][0], self.causes("#limits .account:first-child")
            self.assertIn(f"tile {last['tile']} finishes last", page.text("#limits"))
            self.assertEqual(causes["receiving"], last["payloadCycles"])
            self.assertEqual(sum(causes.values()), phase["horizonCycles"])

    def test_zoom_and_pick_a_transfer(self):
        page, report = self.open_workload()
        page.click("#phases tbody tr:nth-child(2)")
        page.wait_for("#phase-title", "phase 1")
        horizon = report["phases"][1]["horizonCycles"]
        self.assertEqual(numbers(page.text("#range")), [0, horizon])
        whole = page.evaluate("document.getElementById('lanes').toDataURL()")
        page.click("#zoom-in")
        first, last = numbers(page.text("#range"))
        self.assertAlmostEqual(last - first, horizon / 2, delta=1)
        self.assertNotEqual(page.evaluate("document.getElementById('lanes').toDataURL()"), whole)

        box = page.box("#lanes")
        x, y = box["x"] + 400, box["y"] + 100
        page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-50, modifiers=CTRL)
        harness.wait_until(lambda: numbers(page.text("#range"))[0] > first, "the wheel to zoom")
        first, last = numbers(page.text("#range"))
        page.drag((x, y), (x - 100, y))
        self.assertGreater(numbers(page.text("#range"))[0], first)

        rows = json.loads((self.folder / "r.json").read_text())["phases"][1]
        tile = rows["tile_event_cycles"].index(horizon)
        first, last = numbers(page.text("#range"))
        receive = max((a for a in rows["activities"][tile] if a["kind"] == "Receive"),
                      key=lambda a: min(last, a["end_cycle"]) - max(first, a["start_cycle"]))
        self.click_cycle(0, RECEIVE_LANE, (max(first, receive["start_cycle"]) +
                                           min(last, receive["end_cycle"])) / 2)
        self.assertEqual(page.text("#details-title"), f"Transfer {receive['transfer']}")
        ends = page.cells("#details .endpoints")
        self.assertIn(["receiver", str(tile), str(receive["transfer"]), hex(receive["address"]),
                       f"{receive['start_cycle']}..{receive['end_cycle']}"], ends)
        transfer = json.loads((self.folder / "s.json").read_text())["phases"][1]["transfers"][
            receive["transfer"]]
        self.assertEqual(ends[0][:2], ["source", str(transfer["source"])])
        offset, words, name, _ = page.cells("#details .code")[0]
        self.assertEqual((int(words, 16), name),
                         (rows["programs"][transfer["source"]][int(offset)], "send"))
        page.click("#zoom-fit")
        self.assertEqual(numbers(page.text("#range")), [0, horizon])

    def test_idle_cycles_go_to_their_causes(self):
        page = self.open_example(waiting_example)
        self.assertIn("receive port of tile 2 finishes last", page.text("#limits"))
        self.assertEqual(self.causes("#limits .account:first-child"), {
            "receiving": 20, "start-up latency": 55 + 5, "route changes": 4, "busy senders": 60,
            "element conflicts": 30 + 5, "other waits": 9 + 141})
        self.assertIn("send port of tile 4 has the most to do", page.text("#limits"))
        self.assertEqual(sum(self.causes("#limits .account:last-child").values()), 329)

    def test_a_paired_message_and_the_map(self):
        page = self.open_example(paired_example)
        self.assertEqual(page.cells("#phases")[0][3:5], ["64", "125"])
        self.click_cycle(3, SEND_LANE, 60)  # tile 1's lent lane
        self.assertIn("128 words (Paired64) from tile 0 to 2 tiles", page.text("#details"))
        self.assertEqual([row[1] for row in page.cells("#details .code")],
                         ["7fe50005", "64002000", "61a40001", "60098000", "64022640", "61a40000"])
        box = page.box("#chip")
        page.click("#chip", (box["width"] * 2.5 / 64, box["height"] * 0.5 / 23))
        self.assertEqual(page.text("#details-title"), "Tile 1")
        self.assertEqual(self.causes("#details .tx")["lane lent"], 64)
        page.choose("#measure", "idle")
        self.assertEqual(page.text("#most"), "61 cycles")
        page.choose("#find", "3")
        self.assertEqual(page.text("#details-title"), "Tile 3")

    def test_follows_the_colour_scheme(self):
        page, shades = self.open_example(paired_example), []
        for scheme in ("dark", "light"):
            page.prefer(scheme)
            page.settle()
            shades.append(page.evaluate(
                "(pen => (pen.drawImage(document.getElementById('summary'), -70, -40),"
                "pen.getImageData(0, 0, 1, 1).data[1]))"
                "(new OffscreenCanvas(1, 1).getContext('2d'))"))
        self.assertLess(shades[0], 60)
        self.assertGreater(shades[1], 200)

    def test_names_stay_text(self):
        name = "<!--<script>/</script><b id=bold>é\"&amp;.json"
        self.write(name, harness.snapshot())
        page = self.open(name)
        self.assertEqual(page.text("#name"), name)
        self.assertEqual(page.texts("#bold"), [])

    def test_many_phases_come_a_page_at_a_time(self):
        page = self.open(self.write("s.json", harness.snapshot(seeds=[1] * 250, count=2)))
        self.assertEqual(numbers(page.text("#pager")), [1, 200, 250])
        page.click("#pager button")
        page.click("#phases tbody tr:last-child")
        page.wait_for("#phase-title", "phase 249")
        self.assertEqual(len(page.cells("#phases")), 50)

    def test_nothing_to_show(self):
        snapshot = snapshot_of(1, [])
        page = self.open(self.write("s.json", snapshot), until=("#verdict", "Nothing is sent"))
        page.click("#zoom-in")
        page.click("#lanes")
        page.click("#summary")
        snapshot["phases"] = []
        self.open(self.write("s.json", snapshot), until=("#notice", "no phases"))
