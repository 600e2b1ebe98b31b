// Divides the cycles of one port among their causes, as docs/report.md defines them.
//
// A gap is moved into the time of the sender of the message that ends it. Causes then claim its
// cycles in a fixed order, and each cycle is claimed once, so the parts add up to the horizon.
/* global firstEndingAfter, receivesOf, largest */
/* exported accountFor */
'use strict';

const SETTLE_CYCLES = 5;

class Gap {
  constructor(from, to) {
    this.pieces = from < to ? [[from, to]] : []; // still unclaimed
  }

  get cycles() {
    return this.pieces.reduce((sum, [from, to]) => sum + to - from, 0);
  }

  // Claims the cycles covered by those of a tile's intervals that `accept` takes, once their starts
  // are moved by `startShift` and their ends by `endShift`. Gives how many that was.
  claim(lane, tile, startShift, endShift = startShift, accept = () => true) {
    const before = this.cycles;
    const left = [];
    for (const [start, to] of this.pieces) {
      let from = start;
      for (let i = firstEndingAfter(lane, tile, from - endShift);
        i < lane.first[tile + 1] && lane.start[i] + startShift < to; i++) {
        if (!accept(i)) continue;
        if (lane.start[i] + startShift > from) left.push([from, lane.start[i] + startShift]);
        from = Math.max(from, lane.start[i] + lane.items[i] + endShift);
      }
      if (from < to) left.push([from, to]);
    }
    this.pieces = left;
    return before - this.cycles;
  }
}

// From the start of a message until a receiver starts to write it.
function flight({ sends, receives }, receive) {
  return receives.start[receive] - sends.start[receives.message[receive]];
}

// A port's messages in order. `receive` is the port's own, or for a send port the message's first.
function portMessages(schedule, tile, port) {
  const list = [];
  for (const lane of port === 'rx' ? [schedule.receives] : [schedule.sends, schedule.lent]) {
    for (let i = lane.first[tile]; i < lane.first[tile + 1]; i++) {
      const message = lane.message[i];
      list.push({ message, start: lane.start[i], end: lane.start[i] + lane.items[i],
        receive: port === 'rx' ? i : receivesOf(schedule, message)[0],
        cause: lane === schedule.lent ? 'lent' : 'payload' });
    }
  }
  return list.sort((a, b) => a.start - b.start);
}

// The earliest start that lets every receiver select the source on cycle 1 or later.
function earliestSend(schedule, message) {
  return largest(Array.from(receivesOf(schedule, message),
    (i) => schedule.tiles[schedule.receives.tile[i]].lag + 1 - flight(schedule, i)));
}

function claimElements(gap, schedule, message) {
  const { sends, receives } = schedule;
  let cycles = gap.claim(receives, sends.tile[message], 0, SETTLE_CYCLES,
    (other) => receives.elements[other] & sends.elements[message]);
  for (const i of receivesOf(schedule, message)) {
    if (!gap.pieces.length) break;
    const shift = -flight(schedule, i);
    cycles += gap.claim(sends, receives.tile[i], shift - SETTLE_CYCLES, shift,
      (other) => sends.elements[other] & receives.elements[i]);
  }
  return cycles;
}

function claimSender(gap, { sends, lent }, message) {
  const tile = sends.tile[message];
  return gap.claim(sends, tile, 0) + gap.claim(lent, tile, 0) +
    (sends.paired[message] ? gap.claim(sends, tile ^ 1, 0) : 0);
}

function claimReceivers(gap, schedule, message) {
  let cycles = 0;
  for (const i of receivesOf(schedule, message)) {
    if (!gap.pieces.length) break;
    cycles += gap.claim(schedule.receives, schedule.receives.tile[i], -flight(schedule, i));
  }
  return cycles;
}

function explainGap(cycles, schedule, port, previous, next) {
  const shift = port === 'rx' ? flight(schedule, next.receive) : 0;
  let from = previous ? previous.end - shift : earliestSend(schedule, next.message);
  let to = next.start - shift;
  if (previous) {
    const change = flight(schedule, next.receive) - flight(schedule, previous.receive);
    const route = Math.min(to - from, Math.abs(change));
    cycles.route += route;
    to -= route;
  } else {
    from = Math.min(from, to);
    cycles.latency += from + shift;
  }
  const gap = new Gap(from, to);
  cycles.element += claimElements(gap, schedule, next.message);
  if (port === 'rx') cycles.peer += claimSender(gap, schedule, next.message);
  cycles[port === 'rx' ? 'others' : 'peer'] += claimReceivers(gap, schedule, next.message);
  cycles.waiting += gap.cycles;
}

// `port` is 'rx' or 'tx'.
function accountFor(schedule, tile, port) {
  const cycles = { payload: 0, lent: 0, latency: 0, route: 0, peer: 0, others: 0, element: 0,
    waiting: 0, finished: schedule.horizon };
  const messages = portMessages(schedule, tile, port);
  messages.forEach((next, i) => {
    cycles[next.cause] += next.end - next.start;
    if (i === 0 || messages[i - 1].end < next.start) {
      explainGap(cycles, schedule, port, messages[i - 1], next);
    }
  });
  const last = messages[messages.length - 1];
  if (last) {
    const flights = Array.from(receivesOf(schedule, last.message), (i) => flight(schedule, i));
    const landing = SETTLE_CYCLES + (port === 'rx' ? 0 : largest(flights));
    cycles.latency += landing;
    cycles.finished -= last.end + landing;
  }
  return { tile, port, cycles, messages: messages.length, end: last ? last.end : 0 };
}
