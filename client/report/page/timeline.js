// The timeline's range of cycles and order of tiles, and the gestures that change them.
/* global byId, count, counted, pointerIn, tipOnHover, receivesOf, messageWords, drawSummary,
   summaryShareAt, drawLanes, laneHit, stepMessage, otherEnd, GUTTER, ROW_HEIGHT */
/* exported Timeline */
'use strict';

const LEAST_SPAN = 20; // cycles
const DRAG_PIXELS = 4; // a shorter move is a click
const CLICK_WAIT_MS = 250; // for a second click

class Timeline {
  // `choose` is given a selection, as laneHit makes them, and whether that is only a small step
  // from the last. `moved` is called when the range or the first row in sight has changed.
  constructor(choose, moved) {
    Object.assign(this, { choose, moved });
    this.scroller = byId('scroller');
    this.scroller.addEventListener('scroll', () => {
      this.requestDraw();
      moved();
    });
    this.scroller.addEventListener('keydown', (event) => this.press(event));
    const hit = ({ x, y }) => laneHit(this, x, y + this.scroller.scrollTop);
    this.watch(byId('lanes'), (point) => {
      const selection = hit(point);
      return () => choose(selection);
    });
    this.watch(byId('summary'),
      ({ y }) => () => this.centreRow(summaryShareAt(y) * this.order.length));
    tipOnHover(byId('lanes'), (point) => this.describe(hit(point)));
    byId('zoom-in').addEventListener('click', () => this.zoom(2));
    byId('zoom-out').addEventListener('click', () => this.zoom(1 / 2));
    byId('zoom-fit').addEventListener('click', () => this.move(0, Infinity));
  }

  // `place` is as the getter below gives it, but any part may be undefined.
  show(schedule, selection, sorting, place) {
    const changed = schedule !== this.schedule || sorting !== this.sorting;
    Object.assign(this, { schedule, selection, sorting });
    if (changed) this.sort();
    const now = this.place;
    if (changed || place.from !== now.from || place.to !== now.to) {
      const { from = 0, to = Infinity } = place;
      this.setRange(from, to - from);
    }
    if (changed || place.top !== now.top) this.scroller.scrollTop = (place.top || 0) * ROW_HEIGHT;
    this.requestDraw();
  }

  // The range of cycles and the first row in sight, each undefined if it is as at the start.
  get place() {
    const zoomed = this.span < this.schedule.horizon;
    return {
      from: zoomed ? Math.round(this.from) : undefined,
      to: zoomed ? Math.round(this.from + this.span) : undefined,
      top: Math.round(this.scroller.scrollTop / ROW_HEIGHT) || undefined,
    };
  }

  sort() {
    const { activeTiles, finish } = this.schedule;
    this.order = activeTiles.slice();
    if (this.sorting === 'latest') this.order.sort((a, b) => finish[b] - finish[a] || a - b);
    this.rank = [];
    this.order.forEach((tile, rank) => { this.rank[tile] = rank; });
    byId('extent').style.height = `${this.order.length * ROW_HEIGHT}px`;
  }

  x(cycle) {
    return GUTTER + (cycle - this.from) * this.plotWidth / this.span;
  }

  cycle(x) {
    return this.from + (x - GUTTER) * this.span / this.plotWidth;
  }

  limitSpan(span) {
    return Math.max(LEAST_SPAN, Math.min(span, this.schedule.horizon));
  }

  setRange(from, span) {
    this.span = this.limitSpan(span);
    this.from = Math.max(0, Math.min(from, this.schedule.horizon - this.span));
    const [first, last] = [this.from, Math.min(this.from + this.span, this.schedule.horizon)];
    byId('range').textContent = `cycles ${count(Math.round(first))} to ${count(Math.round(last))}`;
    this.refresh();
  }

  move(from, span) {
    this.setRange(from, span);
    this.moved();
  }

  // The selected message if it is in range, or else the middle.
  focus() {
    const { message } = this.selection;
    const start = this.schedule.sends.start[message];
    return start >= this.from && start < this.from + this.span ? start : this.from + this.span / 2;
  }

  zoom(factor, anchor = this.focus()) {
    const span = this.limitSpan(this.span / factor);
    this.move(anchor - (anchor - this.from) * span / this.span, span);
  }

  firstTileInSight() {
    return this.order[Math.min(this.place.top || 0, this.order.length - 1)];
  }

  // With no message selected, it starts from the edge of the range.
  step(by) {
    const { tile = this.firstTileInSight() } = this.selection;
    const edge = by > 0 ? this.from : this.from + this.span;
    const next = stepMessage(this.schedule, { ...this.selection, tile }, by, edge);
    if (next) this.choose(next, 'message' in this.selection);
  }

  stepTile(by) {
    const rank = this.rank[this.selection.tile];
    const tile = rank === undefined ? this.firstTileInSight() : this.order[rank + by];
    if (tile !== undefined) this.choose({ tile }, rank !== undefined);
  }

  press(event) {
    const action = {
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(1 / 2),
      '0': () => this.move(0, Infinity),
      ArrowLeft: () => this.move(this.from - this.span / 8, this.span),
      ArrowRight: () => this.move(this.from + this.span / 8, this.span),
      n: () => this.step(1),
      p: () => this.step(-1),
      j: () => this.stepTile(1),
      k: () => this.stepTile(-1),
      Enter: () => ('message' in this.selection
        ? this.choose(otherEnd(this.schedule, this.selection)) : this.step(1)),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  // A pinch on a touchpad arrives as the wheel with Ctrl. The plain wheel is left to scroll.
  wheel(event, x) {
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-Math.max(-50, Math.min(50, event.deltaY)) / 100), this.cycle(x));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.move(this.from + event.deltaX * this.span / this.plotWidth, this.span);
    } else {
      return;
    }
    event.preventDefault();
  }

  // A click waits, in case it is the first half of a double click. If the second half comes later
  // than that, the selection is put back.
  watchClicks(canvas, actionAt, dragged) {
    let timer, before;
    canvas.addEventListener('click', (event) => {
      clearTimeout(timer);
      if (event.detail > 1 || dragged()) return;
      before = this.selection;
      timer = setTimeout(actionAt(pointerIn(canvas, event)), CLICK_WAIT_MS);
    });
    canvas.addEventListener('dblclick', (event) => {
      if (before && before !== this.selection) this.choose(before, true);
      this.zoom(3, this.cycle(pointerIn(canvas, event).x));
    });
  }

  // `actionAt` gives what a click at a point will do.
  watch(canvas, actionAt) {
    let drag = null;
    let moved = false;
    this.watchClicks(canvas, actionAt, () => moved);
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, y: event.clientY, from: this.from, top: this.scroller.scrollTop };
      moved = false;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', (event) => {
      if (!drag) return;
      const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
      moved = moved || Math.hypot(across, down) > DRAG_PIXELS;
      if (!moved) return;
      this.move(drag.from - across * this.span / this.plotWidth, this.span);
      if (this.scroller.contains(canvas)) this.scroller.scrollTop = drag.top - down;
    });
    canvas.addEventListener('lostpointercapture', () => { drag = null; });
    canvas.addEventListener('wheel', (event) => this.wheel(event, pointerIn(canvas, event).x),
      { passive: false });
  }

  describe({ message, receive }) {
    if (message === undefined) return '';
    const { sends, receives } = this.schedule;
    const [lane, i] = receive === undefined ? [sends, message] : [receives, receive];
    const fanOut = receivesOf(this.schedule, message).length;
    return `Transfer ${lane.transfer[i]}: tile ${sends.tile[message]} to ` +
      `${fanOut > 1 ? `${fanOut} tiles` : `tile ${sends.peer[message]}`}\n` +
      `${counted(messageWords(this.schedule, message), 'word')}, cycles ${count(lane.start[i])} ` +
      `to ${count(lane.start[i] + lane.items[i])}`;
  }

  centreRow(row) {
    this.scroller.scrollTop = row * ROW_HEIGHT - this.scroller.clientHeight / 2;
  }

  // Scrolls and pans to the selection, if that is out of sight.
  reveal() {
    const { tile, message, receive } = this.selection;
    const top = this.rank[tile] * ROW_HEIGHT - this.scroller.scrollTop;
    if (top <= -ROW_HEIGHT || top >= this.scroller.clientHeight) this.centreRow(this.rank[tile]);
    if (message === undefined) return;
    const { sends, receives } = this.schedule;
    const start = receive === undefined ? sends.start[message] : receives.start[receive];
    if (start + sends.items[message] < this.from || start > this.from + this.span) {
      this.setRange(start - this.span / 2, this.span);
    }
  }

  // After any change but a scroll or a selection.
  refresh() {
    this.plotWidth = Math.max(1, byId('lanes').clientWidth - GUTTER);
    this.panels = null;
    this.requestDraw();
  }

  requestDraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  draw() {
    const { scrollTop, clientHeight } = this.scroller;
    const extent = this.order.length * ROW_HEIGHT;
    drawSummary(this, scrollTop / extent, Math.min(1, (scrollTop + clientHeight) / extent));
    drawLanes(this, this.selection, scrollTop);
  }
}
