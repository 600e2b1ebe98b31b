// Unpacks the blocks that xschedctl puts in the page, and holds a phase as typed arrays.
//
// A message is a send, and is known by its index among the phase's sends. A lane is a list of
// intervals for each tile: those of tile t run from first[t] up to first[t + 1], in order of start.
/* global byId */
/* exported readJson, readMemory, readSchedule, firstEndingAfter, receivesOf, messageWords */
'use strict';

// In the order of report_columns.c.
const COLUMNS = [
  'tile', 'tileSends', 'tileReceives', 'tileInstructions', 'tilePatches',
  'sendStart', 'sendItems', 'sendPaired', 'sendAddress', 'sendElements', 'sendTransfer',
  'sendMoves', 'movedAddress',
  'receiveStart', 'receiveAddress', 'receiveElements', 'receiveSource', 'receiveSend',
  'receiveTransfer', 'receiveOffset',
  'instructionOpcode', 'instructionCycles', 'word', 'patchOffset', 'patchValue',
  'joinReceive', 'joinTransfer', 'joinOffset', 'joinWords', 'transferWords', 'transferDestinations',
];

// In the order of report_memory.c.
const MEMORY_COLUMNS = ['phase', 'tile', 'shared', 'unshared', 'patches'];

// In the order of decode.h.
const OPCODES = [
  'invalid', 'delay', 'delaypic', 'delayxpic', 'send', 'sendoff', 'sendpic', 'sendpicp', 'return',
];

function openBlock(id) {
  const text = atob(byId(id).textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  return new Response(new Response(packed).body.pipeThrough(new DecompressionStream('deflate')));
}

async function readJson(id) {
  return openBlock(id).json();
}

// Fills a column from zigzag LEB128 differences, and gives the place after them.
function readNumbers(bytes, from, column) {
  let at = from;
  for (let i = 0, value = 0; i < column.length; i++) {
    let zigzag = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      byte = bytes[at++];
      zigzag |= (byte & 0x7f) << shift;
    }
    column[i] = value = value + (zigzag >>> 1 ^ -(zigzag & 1)) | 0;
  }
  return at;
}

async function readColumns(id, names) {
  const bytes = new Uint8Array(await openBlock(id).arrayBuffer());
  const lengths = new Uint32Array(names.length);
  const columns = {};
  let at = readNumbers(bytes, 0, lengths);
  names.forEach((name, i) => {
    columns[name] = new Uint32Array(lengths[i]);
    at = readNumbers(bytes, at, columns[name]);
  });
  return columns;
}

function readMemory() {
  return readColumns('table-bytes', MEMORY_COLUMNS);
}

function runningTotals(counts) {
  const totals = new Uint32Array(counts.length + 1);
  for (let i = 0; i < counts.length; i++) totals[i + 1] = totals[i] + counts[i];
  return totals;
}

// The group of each item, given where each group starts.
function owners(first) {
  const owner = new Uint16Array(first[first.length - 1]);
  for (let group = 0; group + 1 < first.length; group++) {
    owner.fill(group, first[group], first[group + 1]);
  }
  return owner;
}

function readSends(columns, first) {
  return {
    first,
    tile: owners(first),
    start: columns.sendStart,
    items: columns.sendItems,
    message: columns.sendStart.map((_, index) => index),
    paired: columns.sendPaired,
    address: columns.sendAddress,
    elements: columns.sendElements,
    transfer: columns.sendTransfer,
    firstMove: runningTotals(columns.sendMoves),
    movedAddress: columns.movedAddress,
  };
}

function readReceives(columns, first, sends) {
  const message =
    columns.receiveSend.map((send, i) => sends.first[columns.receiveSource[i]] + send);
  return {
    first,
    tile: owners(first),
    start: columns.receiveStart,
    items: message.map((send) => sends.items[send]),
    message,
    address: columns.receiveAddress,
    elements: columns.receiveElements,
    transfer: columns.receiveTransfer,
    offset: columns.receiveOffset,
    peer: columns.receiveSource,
  };
}

// For each message, its receives. Also notes its first receiver as its peer.
function linkListeners(sends, receives) {
  const counts = new Uint32Array(sends.start.length);
  for (const message of receives.message) counts[message]++;
  const first = runningTotals(counts);
  const list = new Uint32Array(receives.message.length);
  receives.message.forEach((message, i) => { list[first[message + 1] - counts[message]--] = i; });
  sends.peer = sends.message.map((message) => receives.tile[list[first[message]]]);
  return { first, list };
}

// The paired messages of each tile's partner.
function lentLane(sends, tileCount) {
  const first = new Uint32Array(tileCount + 1);
  const list = [];
  for (let tile = 0; tile < tileCount; tile++) {
    for (let i = sends.first[tile ^ 1]; i < sends.first[(tile ^ 1) + 1]; i++) {
      if (sends.paired[i]) list.push(i);
    }
    first[tile + 1] = list.length;
  }
  const message = Uint32Array.from(list);
  const pick = (column) => message.map((i) => column[i]);
  return { first, message, start: pick(sends.start), items: pick(sends.items),
    peer: pick(sends.peer) };
}

// Gives a function that lists a tile's instructions, and when each row ends.
function readRows(columns, first) {
  const size = (i) => (OPCODES[columns.instructionOpcode[i]] === 'sendpicp' ? 2 : 1);
  const firstWord = new Uint32Array(first.length);
  const finish = new Uint32Array(first.length - 1);
  for (let tile = 0; tile < finish.length; tile++) {
    firstWord[tile + 1] = firstWord[tile];
    for (let i = first[tile]; i < first[tile + 1]; i++) {
      firstWord[tile + 1] += size(i);
      finish[tile] += columns.instructionCycles[i];
    }
  }
  function* instructions(tile) {
    for (let i = first[tile], offset = 0, start = 0; i < first[tile + 1]; offset += size(i++)) {
      const at = firstWord[tile] + offset;
      const end = start + columns.instructionCycles[i];
      yield { offset, start, end, name: OPCODES[columns.instructionOpcode[i]],
        words: columns.word.subarray(at, at + size(i)) };
      start = end;
    }
  }
  return { instructions, finish, rowWords: finish.map((_, t) => firstWord[t + 1] - firstWord[t]) };
}

// Gives a function that maps the offsets of a tile's patched words to their values.
function readPatches({ patchOffset, patchValue }, first) {
  const iterations = patchValue.length / patchOffset.length;
  return (tile) => new Map(Array.from(patchOffset.subarray(first[tile], first[tile + 1]),
    (offset, i) => {
      const start = (first[tile] + i) * iterations;
      return [offset, patchValue.subarray(start, start + iterations)];
    }));
}

function loads(lane) {
  return lane.first.slice(1).map((end, tile) =>
    lane.items.subarray(lane.first[tile], end).reduce((sum, items) => sum + items, 0));
}

async function readSchedule(overview, figures) {
  const columns = await readColumns(figures.block, COLUMNS);
  const tileCount = overview.tiles.length;
  function firsts(activeCounts) {
    const counts = new Uint32Array(tileCount);
    columns.tile.forEach((tile, i) => { counts[tile] = activeCounts[i]; });
    return runningTotals(counts);
  }
  const sends = readSends(columns, firsts(columns.tileSends));
  const receives = readReceives(columns, firsts(columns.tileReceives), sends);
  const listeners = linkListeners(sends, receives);
  const lent = lentLane(sends, tileCount);
  const lentLoads = loads(lent);
  return {
    figures, sends, receives, lent, listeners,
    joins: { receive: columns.joinReceive, transfer: columns.joinTransfer,
      offset: columns.joinOffset, words: columns.joinWords },
    transfers: { words: columns.transferWords, destinations: columns.transferDestinations },
    patches: readPatches(columns, firsts(columns.tilePatches)),
    tiles: overview.tiles,
    horizon: figures.horizonCycles,
    activeTiles: Array.from(columns.tile),
    received: loads(receives),
    sent: loads(sends).map((load, tile) => load + lentLoads[tile]),
    ...readRows(columns, firsts(columns.tileInstructions)),
  };
}

// The index of the tile's first interval that ends after `cycle`, or the end of its intervals.
function firstEndingAfter(lane, tile, cycle) {
  let [low, high] = [lane.first[tile], lane.first[tile + 1]];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (lane.start[middle] + lane.items[middle] > cycle) high = middle;
    else low = middle + 1;
  }
  return low;
}

function receivesOf({ listeners }, message) {
  return listeners.list.subarray(listeners.first[message], listeners.first[message + 1]);
}

function messageWords({ sends }, message) {
  return sends.items[message] << sends.paired[message];
}
