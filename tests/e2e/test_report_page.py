"""The page of xschedctl report, in Chromium and in Firefox."""
import json
import os
import re
import shutil
import tempfile
import unittest

import harness
from browser import Chromium, Firefox
from harness import wait_until
from report_examples import SCRATCH, mixed_snapshot, parts_example, scratch_example, two_phases
from rows import paired_example, snapshot_of, transfer, waiting_example

GUTTER, ROW_HEIGHT, RECEIVE_LANE, SEND_LANE = 58, 20, 5, 14  # in the timeline, in pixels
WIDE, SHORT, NARROW = (1440, 1200), (1440, 500), (400, 800)


def numbers(text):
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


class PageTests:
    """One browser serves all of them, since it takes seconds to start."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.mkdtemp(prefix="xsched-")
        cls.addClassCleanup(shutil.rmtree, folder, ignore_errors=True)
        cls.browser = cls.BROWSER(folder)
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        self.browser.settle()
        problems, self.browser.problems = self.browser.problems, []
        self.assertEqual(problems, [])
        self.assertEqual([url for url in self.browser.requests if "page.html" not in url], [])

    def open(self, *arguments, at="", size=WIDE, until=("#range", "cycles"), advice=False):
        flags = [] if advice else ["--no-advice"]
        self.ctl("report", "--local", *flags, *arguments, "-o", "page.html")
        self.browser.resize(*size)
        self.browser.open((self.folder / "page.html").as_uri() + (at and f"#{at}"))
        self.browser.wait_for(*until)
        return self.browser

    def open_example(self, example, *flags, **options):
        snapshot, rows = example()
        return self.open(self.write("s.json", snapshot), "--rows", self.write("r.json", rows),
                         *flags, **options)

    def open_workload(self, *flags):
        self.ctl("generate", "mlp", "--tiles", 64, "-o", "s.json")
        text = self.local("s.json", "--json", "--slack-report", "--activities", "-o", "r.json",
                          *flags)
        return self.open("s.json", *flags), json.loads(text)

    def open_mixed(self, *flags, **options):
        self.write("s.json", mixed_snapshot())
        report = json.loads(self.local("s.json", "--json", *flags))
        return self.open("s.json", *flags, **options), report

    def follow(self, fragment, selector, text):
        self.browser.evaluate(f"location.hash = {json.dumps(fragment)}")
        self.browser.wait_for(selector, text)

    def focus(self, selector):
        self.browser.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")

    def has_focus(self, selector):
        return self.browser.evaluate(f"document.activeElement.matches({json.dumps(selector)})")

    def in_sight(self, selector):
        """Whether both ends of an element can be seen, with nothing scrolled for the purpose."""
        return self.browser.evaluate(
            "(e => (box => [box.left + 2, box.right - 2].every(x => e.contains("
            "document.elementFromPoint(x, box.top + box.height / 2))))(e.getBoundingClientRect()))"
            f"(document.querySelector({json.dumps(selector)}))")

    def whole_view(self):
        page = self.browser
        return [*(page.text(part) for part in ("#phase-title", "#range", "#details-card", "#most",
                                               "#phases", "#memory-card")),
                page.value("#order"), page.value("#budget"),
                page.evaluate("Math.round(document.getElementById('scroller').scrollTop / 20)")]

    def click_cycle(self, row, lane, cycle, times=1):
        first, last = numbers(self.browser.text("#range"))
        width = self.browser.box("#lanes")["width"] - GUTTER
        self.browser.click("#lanes", (GUTTER + width * (cycle - first) / (last - first),
                                      row * ROW_HEIGHT + lane), times)
        if times == 1:
            self.browser.wait_for("#details-title", "Transfer")

    def causes(self, selector):
        names = self.browser.texts(f"{selector} dt")
        return {name.strip(): numbers(value)[0]
                for name, value in zip(names, self.browser.texts(f"{selector} dd"))}

    def test_figures_equal_the_text_reports(self):
        page, report = self.open_workload("--select-widths")
        keys = ["phase", "transfers", "rowWords", "lowerBoundCycles", "horizonCycles"]
        self.assertEqual([numbers(" ".join(row[:5])) for row in page.cells("#phases")],
                         [[phase[key] for key in keys] for phase in report["phases"]])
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

        x, y = page.point("#lanes", (400, 100))
        page.wheel(x, y, -50)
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
        self.assertEqual(numbers(page.text("#details-title"))[0], receive["transfer"])
        ends = page.cells("#details .endpoints")
        self.assertIn(["receiver", str(tile), str(receive["transfer"]), hex(receive["address"]),
                       f"{receive['start_cycle']}..{receive['end_cycle']}"], ends)
        listed = json.loads((self.folder / "s.json").read_text())["phases"][1]["transfers"][
            receive["transfer"]]
        self.assertEqual(ends[0][:2], ["source", str(listed["source"])])
        offset, words, name, _ = page.cells("#details .code")[0]
        self.assertEqual((int(words, 16), name),
                         (rows["programs"][listed["source"]][int(offset)], "send"))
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

    def test_names_stay_text(self):
        name = "<!--<script>/</script><b id=bold>é\"&amp;.json"
        self.write(name, {**harness.snapshot(), "phase_labels": {"1": name}})
        page = self.open(name, at="phase=1&<b id=bold>=1")
        self.assertEqual(page.texts("#phases .label"), [name])
        self.assertEqual(page.texts("#phase-title bdi, #binds bdi, #memory-phases bdi"), 3 * [name])
        self.assertIn("<b id", page.text("#notice"))
        self.assertEqual(page.text("#name"), name)
        self.assertEqual(page.texts("#bold"), [])

    def test_many_phases_come_a_page_at_a_time(self):
        page = self.open(self.write("s.json", harness.snapshot(seeds=[1] * 250, count=2)))
        self.assertEqual(numbers(page.text("#pager")), [1, 200, 250])
        page.click("#pager button")
        page.click("#phases tbody tr:last-child")
        page.wait_for("#phase-title", "phase 249")
        self.assertEqual(len(page.cells("#phases")), 50)
        self.assertEqual(page.cells("#memory-phases")[100][0], "150 others")

    def test_nothing_to_show(self):
        snapshot = snapshot_of(1, [])
        page = self.open(self.write("s.json", snapshot), until=("#verdict", "Nothing is sent"))
        page.click("#zoom-in")
        page.click("#lanes")
        page.click("#summary")
        page.enter("#find", 0)
        self.focus("#scroller")
        page.press("n", "p", "j", "k", "Enter")
        snapshot["phases"] = []
        self.open(self.write("s.json", snapshot), until=("#notice", "no phases"))

    def test_memory_shows_the_phases_that_fill_any_tile(self):
        page, report = self.open_mixed()
        self.assertEqual(numbers(page.text("#memory-words"))[:2],
                         [report["fullestTile"], report["patchedTableBytes"]])
        self.assertEqual(page.value("#memory-tile"), str(report["fullestTile"]))
        self.local("s.json", "-o", "r.json")
        phases = json.loads((self.folder / "r.json").read_text())["phases"]
        sender = mixed_snapshot()["phases"][3]["transfers"][0]["source"]
        page.enter("#memory-tile", sender)
        listed = {row[0].split()[0]: numbers(" ".join(row[1:]))
                  for row in page.cells("#memory-phases")}
        for phase in (phase for phase in phases if phase["active"][sender]):
            rows, patches, saved = listed[str(phase["phase"])]
            self.assertEqual(rows + saved, (len(phase["programs"][sender]) + 1) // 2 * 8)
            self.assertEqual(patches, 4 * sum(len(patch["values"])
                                              for patch in phase["repeat_patches"][sender]))
        self.assertEqual([listed["0"][2], listed["5"][2] > 0, listed["3"][1] > 0], [0, True, True])
        self.assertEqual(listed["idle"], [8, 0, 0])
        sizes = [rows + patches for rows, patches, _ in listed.values()]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        self.assertEqual(numbers(" ".join(page.texts("#memory-phases tfoot td"))),
                         [sum(column) for column in zip(*listed.values())])
        page.click("#memory-phases button")
        page.wait_for("#code-title", f"tile {sender} in phase {next(iter(listed))}")
        page.click("#memory", (page.box("#memory")["width"] - 2, 50))
        self.assertEqual(page.value("#memory-tile"), "63")

    def test_the_memory_chart_fills_its_height_and_the_budget_can_be_set(self):
        page, report = self.open_mixed()
        self.assertGreater(page.evaluate(
            "(c => c.getContext('2d').getImageData(60, c.height / 2, c.width - 60, 1).data"
            ".filter(Boolean).length)(document.getElementById('memory'))"), 100)
        self.assertEqual(page.value("#budget"), "80")
        self.assertNotIn("exceeded", page.text("#memory-words"))
        page.enter("#budget", "0.125")
        self.assertIn(f"{100 * report['patchedTableBytes'] / 128 + 1e-9:.1f}% of the budget. "
                      "It is exceeded on", page.text("#memory-words"))

    def test_the_address_holds_the_whole_view_through_reload_and_back(self):
        page, _ = self.open_mixed(at="phase=1")
        page.choose("#order", "number")
        page.choose("#measure", "sent")
        page.click("#phases [data-sort=words] button")
        page.enter("#memory-tile", 5)
        page.enter("#budget", 2)
        page.enter("#find-transfer", 7)
        page.click("#zoom-in")
        page.evaluate("document.getElementById('scroller').scrollTop = 340")
        wait_until(lambda: "top=17" in page.evaluate("location.hash"), "the address")
        view, url = self.whole_view(), page.evaluate("location.href")
        page.click("#phases tbody tr:not([aria-current])")
        wait_until(lambda: "phase=1&" not in page.evaluate("location.hash"), "another phase")
        later = self.whole_view()
        self.assertNotEqual(later[:3], view[:3])
        for step, expected in ("back", view), ("forward", later):
            page.evaluate(f"history.{step}()")
            page.wait_for("#phase-title", expected[0])
            self.assertEqual(self.whole_view(), expected)
        for load in page.reload, lambda: page.open(url):
            load()
            page.wait_for("#range", "cycles")
            self.assertEqual(self.whole_view(), later)
            later = view

    def test_an_address_that_names_what_is_absent_says_so(self):
        page, _ = self.open_mixed(at="phase=99&transfer=1")
        self.assertRegex(page.text("#notice"), r"^This report has no phase 99\. Opened at phase")
        self.assertTrue(self.in_sight("#notice"))
        self.assertEqual(page.text("#details-title"), "Selection")
        for fragment, notice in [("transfer=200", "Phase 0 has no transfer 200: it has 200 "),
                                 ("transfer=1&part=99", "Transfer 1 has no part 99"),
                                 ("tile=64", "There is no tile 64"), ("tile=x", '"tile=x"'),
                                 ("from=90000", "Phase 0 has no such range"),
                                 ("constructor=1", '"constructor=1"')]:
            self.follow(f"phase=0&{fragment}", "#notice", notice)
            self.assertIn("phase 0", page.text("#phase-title"))
        self.follow("phase=0&transfer=199", "#details-title", "Transfer 199")
        self.assertEqual(page.text("#notice"), "")

    def test_a_part_of_a_transfer_says_so_and_leads_to_the_others(self):
        page = self.open_example(parts_example)
        page.enter("#find-transfer", 0)
        self.assertEqual(page.text("#details-title"), "Transfer 0, part 1 of 2")
        self.assertIn("words 0 to 9 of the transfer's 20 words.", page.text("#details"))
        self.assertEqual(page.cells("#details .parts"), [
            ["part 1", "0 to 9", "tile 2", "40..50"], ["part 2", "10 to 19", "tile 2", "100..120"]])
        page.click("#details .parts tr:last-child button")
        self.assertEqual(page.text("#details-title"), "Transfer 0, part 2 of 2")
        page.click("#details .joins button")
        self.assertEqual(page.text("#details-title"), "Transfer 1")
        self.assertIn("10 words, and shares this message with transfer 0.", page.text("#details"))
        self.follow("phase=0&transfer=2&part=2", "#details-title", "Transfer 2, part 2 of 2")
        self.assertIn("all the transfer's 10 words, to 1 of its 2 receivers", page.text("#details"))
        self.assertEqual([row[2] for row in page.cells("#details .parts")], ["tile 2", "tile 3"])

    def test_a_copy_into_scratch_is_marked(self):
        page = self.open_example(scratch_example, "--scratch", SCRATCH, at="transfer=1&tile=3")
        self.assertEqual(page.text("#details-title"), "Transfer 1")
        self.assertEqual([row[:4] for row in page.cells("#details .endpoints")], [
            ["source", "0", "1", "0x50000"], ["receiver", "2", "1", "0x60000"],
            ["scratch", "3", "1", "0xc8000"]])

    def test_it_schedules_with_scratch(self):
        snapshot = snapshot_of(8, [transfer(0, 0x50000, 1000, (2, 0x60000))])
        page = self.open(self.write("s.json", snapshot), "--select-widths", "--scratch", SCRATCH,
                         at="transfer=0")
        self.assertIn("(Paired64)", page.text("#details"))
        self.assertIn(["scratch", "3"], [row[:2] for row in page.cells("#details .endpoints")])

    def test_the_parts_of_a_long_transfer_add_up(self):
        snapshot = snapshot_of(4, [transfer(0, 0x50000, 70000, (2, 0x60000))])
        page = self.open(self.write("s.json", snapshot), at="transfer=0")
        ranges = [numbers(row[1]) for row in page.cells("#details .parts")]
        self.assertEqual([first for first, _ in ranges] + [70000],
                         [0] + [last + 1 for _, last in ranges])

    def test_repeat_phases_are_marked_and_their_addresses_numbered(self):
        page, _ = self.open_mixed(at="phase=3&transfer=0")
        self.assertEqual([row[0] for row in page.cells("#phases") if "Repeat" in row[0]],
                         ["3Repeat ×3"])
        self.assertTrue(page.evaluate("document.getElementById('repeat-note').checkVisibility()"))
        addresses = mixed_snapshot()["phases"][3]["transfers"][0]["source_addresses"]
        self.assertEqual(page.cells("#details .repeat"),
                         [[str(index), hex(address)] for index, address in enumerate(addresses)])

    def test_a_whole_row_reads_as_dump_tile_prints_it(self):
        page, _ = self.open_mixed("--select-widths")
        seen = ""
        for tile in 0, 1, 2, 3, mixed_snapshot()["phases"][3]["transfers"][0]["source"], 63:
            dumped = self.local("s.json", "--select-widths", "--json", "--dump-tile", tile)
            for phase in json.loads(dumped)["phases"][2:4]:
                self.follow(f"phase={phase['phase']}&tile={tile}", "#code-title",
                            f"tile {tile} in phase {phase['phase']}")
                row = [line for line in phase["dump"] if not line.startswith("phase=")]
                self.assertEqual(page.text("#code").splitlines(), row)
                seen += page.text("#code")
        for kind in "sendpic ", "sendoff", "paired", "format=", "patch=", "neutral", "pointer=":
            self.assertIn(kind, seen)
        page.click("#details button")
        self.assertTrue(self.in_sight("#code") and self.has_focus("#code"))

    def test_it_shows_what_explain_says(self):
        page, _ = self.open_mixed(advice=True)
        said = json.loads(self.ctl("explain", "--local", "s.json", "--json").stdout)
        for text, costly in zip(page.texts("#binds p"), said["costliest"], strict=True):
            self.assertIn(", ".join(map(str, costly["phases"])), text)
            self.assertTrue(text.endswith(costly["binds"]["text"]))
        self.assertIn("widths", [advice["kind"] for advice in said["advice"]])
        self.assertEqual([[title, gain, how] for title, gain, _, how in page.cells("#advice")],
                         [[advice["title"], f"{advice['gainCycles']:,}", advice["change"]]
                          for advice in said["advice"]])
        page.click("#binds button")
        first = said["costliest"][0]
        page.wait_for("#code-title", f"tile {first['binds']['tile']} in phase {first['phases'][0]}")
        self.open_example(waiting_example, advice=True)
        self.assertIn("Tile ", page.text("#binds"))
        self.assertIn("only on rows scheduled here", page.text("#advice"))

    def test_phases_sort_by_any_column(self):
        page, report = self.open_mixed()
        for column, key in ("horizon", "horizonCycles"), ("words", "rowWords"):
            for sign in -1, 1:
                page.click(f"#phases [data-sort={column}] button")
                ordered = sorted(report["phases"], key=lambda phase: sign * phase[key])
                self.assertEqual(page.texts("#phases tbody button"),
                                 [str(phase["phase"]) for phase in ordered])
        self.assertEqual(page.texts("#phases [aria-sort=ascending]"), ["Row words"])

    def test_it_says_why_it_opens_at_a_phase(self):
        page = self.open_example(two_phases)
        self.assertEqual(page.text("#opening"),
                         "Opened at phase 0, which has the most to gain: "
                         "259 cycles above its bound. The longest is phase 1.")
        self.assertIn("phase 0", page.text("#phase-title"))

    def test_the_tile_box_follows_the_selection_and_takes_enter(self):
        page, _ = self.open_mixed(at="phase=0")
        page.enter("#find", 5)
        page.click("#phases tbody tr:nth-child(2)")
        page.wait_for("#phase-title", "phase 1")
        self.assertEqual([page.value("#find"), page.text("#details-title")], ["5", "Tile 5"])
        page.enter("#find-transfer", 3)
        self.focus("#find")
        page.press("Enter")
        self.assertEqual(page.text("#details-title"), f"Tile {page.value('#find')}")
        page.press("Escape")
        self.assertEqual([page.value("#find"), page.text("#details-title")], ["", "Selection"])

    def test_a_double_click_zooms_and_keeps_the_selection(self):
        page = self.open_example(parts_example, at="phase=0&transfer=0")
        self.click_cycle(0, RECEIVE_LANE, 250, times=2)
        page.evaluate("new Promise(done => setTimeout(done, CLICK_WAIT_MS))")
        first, last = numbers(page.text("#range"))
        self.assertAlmostEqual(last - first, 260 / 3, delta=1)
        self.assertEqual(page.text("#details-title"), "Transfer 0, part 1 of 2")

    def test_details_come_into_sight(self):
        page = self.open_example(waiting_example, size=SHORT)
        for size in SHORT, NARROW:
            page.resize(*size)
            page.click("#limits button")
            self.assertEqual(page.text("#details-title"), "Tile 2")
            self.assertTrue(self.in_sight("#details-title") and self.in_sight("#details p"))
            page.click("#deselect")

    def test_keys_select_messages_and_links_keep_the_focus(self):
        page = self.open_example(parts_example)
        self.focus("#scroller")
        for key, title, tile in [
                ("j", "Tile 3", 3), ("j", "Tile 2", 2), ("n", "Transfer 0, part 1 of 2", 2),
                ("n", "Transfer 0, part 2 of 2", 2), ("Enter", "Transfer 0, part 2 of 2", 0),
                ("p", "Transfer 0, part 1 of 2", 0), ("k", "Tile 2", 2)]:
            page.press(key)
            self.assertEqual([page.text("#details-title"), page.value("#find")], [title, str(tile)])
        page.press("Enter")
        for link in "#details .parts tr:last-child button", "#details .joins button":
            self.focus(link)
            page.press("Enter")
            self.assertTrue(self.has_focus("#details-card *"))
        self.assertEqual(page.text("#details-title"), "Transfer 1")

    def test_nothing_is_cut_at_400_pixels(self):
        page, _ = self.open_mixed(size=NARROW, advice=True, at="phase=2")
        self.assertTrue(self.in_sight("#phases tbody td:nth-child(5)"))
        self.assertTrue(self.in_sight("#phases tbody .bar"))
        self.assertEqual(page.evaluate(
            "[...document.querySelectorAll('html, .top .scroll, .card')]"
            ".filter(e => e.scrollWidth > e.clientWidth).map(e => e.id || e.tagName)"), [])
        self.assertEqual(page.evaluate(
            "Math.max(...[...document.querySelectorAll('#advice code span')]"
            ".map(word => word.getClientRects().length))"), 1)


@unittest.skipUnless(Chromium.PROGRAM, "needs chromium on PATH, or $CHROMIUM")
class InChromium(PageTests, harness.TestCase):
    BROWSER = Chromium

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


@unittest.skipUnless(Firefox.PROGRAM, "needs firefox-esr on PATH, or $FIREFOX")
@unittest.skipIf(os.environ.get("XSCHED_SANITIZE"), "InChromium has run all the same C")
class InFirefox(PageTests, harness.TestCase):
    BROWSER = Firefox
