// The timeline's range of cycles and order of tiles, and the gestures that change them.
/* global byId, count, counted, pointerIn, tipOnHover, receivesOf, messageWords, drawSummary,
   summaryShareAt, drawLanes, laneHit, GUTTER, ROW_HEIGHT */
/* exported Timeline */
'use strict';

const LEAST_SPAN = 20; // cycles
const DRAG_PIXELS = 4; // a shorter move is a click

class Timeline {
  // `choose` is given a selection, as laneHit makes them.
  constructor(choose) {
    this.scroller = byId('scroller');
    this.scroller.addEventListener('scroll', () => this.requestDraw());
    this.scroller.addEventListener('keydown', (event) => this.press(event));
    const hit = ({ x, y }) => laneHit(this, x, y + this.scroller.scrollTop);
    this.watch(byId('lanes'), (point) => choose(hit(point)));
    this.watch(byId('summary'), ({ y }) => this.centreRow(summaryShareAt(y) * this.order.length));
    tipOnHover(byId('lanes'), (point) => this.describe(hit(point)));
    byId('zoom-in').addEventListener('click', () => this.zoom(2));
    byId('zoom-out').addEventListener('click', () => this.zoom(1 / 2));
    byId('zoom-fit').addEventListener('click', () => this.setRange(0, Infinity));
    byId('order').addEventListener('change', () => this.sort());
  }

  show(schedule) {
    this.schedule = schedule;
    this.selection = {};
    this.sort();
    this.setRange(0, Infinity);
  }

  sort() {
    const { activeTiles, finish } = this.schedule;
    this.order = activeTiles.slice();
    if (byId('order').value === 'latest') this.order.sort((a, b) => finish[b] - finish[a] || a - b);
    this.rank = [];
    this.order.forEach((tile, rank) => { this.rank[tile] = rank; });
    byId('extent').style.height = `${this.order.length * ROW_HEIGHT}px`;
    this.scroller.scrollTop = 0;
    this.refresh();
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

  // The selected message if it is in range, or else the middle.
  focus() {
    const { message } = this.selection;
    const start = this.schedule.sends.start[message];
    return start >= this.from && start < this.from + this.span ? start : this.from + this.span / 2;
  }

  zoom(factor, anchor = this.focus()) {
    const span = this.limitSpan(this.span / factor);
    this.setRange(anchor - (anchor - this.from) * span / this.span, span);
  }

  press(event) {
    const action = {
      '+': () => this.zoom(2),
      '=': () => this.zoom(2),
      '-': () => this.zoom(1 / 2),
      '0': () => this.setRange(0, Infinity),
      ArrowLeft: () => this.setRange(this.from - this.span / 8, this.span),
      ArrowRight: () => this.setRange(this.from + this.span / 8, this.span),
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
      this.setRange(this.from + event.deltaX * this.span / this.plotWidth, this.span);
    } else {
      return;
    }
    event.preventDefault();
  }

  watch(canvas, click) {
    let drag = null;
    canvas.addEventListener('pointerdown', (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, y: event.clientY, from: this.from, top: this.scroller.scrollTop };
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener('pointermove', (event) => {
      if (!drag) return;
      const [across, down] = [event.clientX - drag.x, event.clientY - drag.y];
      drag.moved = drag.moved || Math.hypot(across, down) > DRAG_PIXELS;
      if (!drag.moved) return;
      this.setRange(drag.from - across * this.span / this.plotWidth, this.span);
      if (this.scroller.contains(canvas)) this.scroller.scrollTop = drag.top - down;
    });
    canvas.addEventListener('pointerup', (event) => {
      if (drag && !drag.moved) click(pointerIn(canvas, event));
    });
    canvas.addEventListener('lostpointercapture', () => { drag = null; });
    canvas.addEventListener('dblclick',
      (event) => this.zoom(3, this.cycle(pointerIn(canvas, event).x)));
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

  // Scrolls to the selection's tile, if that is out of sight.
  select(selection) {
    this.selection = selection;
    const top = this.rank[selection.tile] * ROW_HEIGHT - this.scroller.scrollTop;
    if (top <= -ROW_HEIGHT || top >= this.scroller.clientHeight) {
      this.centreRow(this.rank[selection.tile]);
    }
    this.requestDraw();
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
