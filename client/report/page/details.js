// The panel that describes the selected message or tile.
/* global byId, make, link, table, count, counted, hex, receivesOf, messageWords, transfersIn,
   accountFor, describeAccount, wordsText, IN_SCRATCH */
/* exported showDetails */
'use strict';

const PARTS_LISTED = 100; // around the selected one

function cycleRange(start, end) {
  return `${start}..${end}`;
}

// The tile's instructions that `wanted` takes, up to the cycle `until`.
function listing(schedule, tile, until, wanted) {
  const rows = [];
  for (const each of schedule.instructions(tile)) {
    if (each.start > until) break;
    if (!wanted(each)) continue;
    rows.push([String(each.offset), wordsText(each.words), each.name,
      cycleRange(each.start, each.end)]);
  }
  return table('table.code', ['Offset', 'Words', 'Instruction', 'Cycles'], rows);
}

function sendListing(schedule, message) {
  const { tile, start, items } = schedule.sends;
  const end = start[message] + items[message];
  return listing(schedule, tile[message], end,
    (each) => each.start >= start[message] && each.start < end);
}

// Those with a control on one of the cycles at which a receive can have one: X and X + n for the
// mux, and P, with F and F + n if it is paired, for the rest.
function receiveListing(schedule, receive) {
  const { receives, sends, tiles } = schedule;
  const [tile, write] = [receives.tile[receive], receives.start[receive]];
  const items = receives.items[receive];
  const paired = sends.paired[receives.message[receive]];
  const select = write - tiles[tile].lag - paired;
  const muxes = [select, select + items];
  const pics = paired ? [write - 2, write, write - 2 + items] : [write];
  return listing(schedule, tile, write + items, ({ name, start, end }) =>
    (name === 'delayxpic' && muxes.includes(end)) || (name === 'delaypic' && pics.includes(end)) ||
    (name.startsWith('sendpic') && [...muxes, ...pics].includes(start + 1)));
}

function endpoints(schedule, message, choose) {
  const { sends, receives } = schedule;
  const row = (role, lane, i, more) => [
    role, link(String(lane.tile[i]), () => choose({ tile: lane.tile[i], message, ...more })),
    String(lane.transfer[i]), hex(lane.address[i]),
    cycleRange(lane.start[i], lane.start[i] + lane.items[i]),
  ];
  return table('table.endpoints', ['', 'Tile', 'Transfer', 'Address', 'Cycles'], [
    row('source', sends, message),
    ...Array.from(receivesOf(schedule, message),
      (receive) => row(receives.offset[receive] === IN_SCRATCH ? 'scratch' : 'receiver', receives,
        receive, { receive })),
  ]);
}

function wordRange({ offset, words }) {
  return offset === IN_SCRATCH ? 'none' : `${count(offset)} to ${count(offset + words - 1)}`;
}

// Which part of its transfer a message is, and the way to the others.
function describeParts({ sends, receives, transfers }, { transfer, parts, part }, go) {
  if (parts.length === 1) return [];
  const own = parts[part - 1];
  const [words, destinations] = [transfers.words[transfer], transfers.destinations[transfer]];
  let text = `It carries ${own.words === words ? 'all' : `words ${wordRange(own)} of`} the ` +
    `transfer's ${counted(words, 'word')}` +
    (own.receives.length < destinations
      ? `, to ${count(own.receives.length)} of its ${count(destinations)} receivers.` : '.');
  if (!own.receives.length) text = 'It goes to scratch memory, to be passed on from there.';
  const first = Math.max(0, Math.min(part - PARTS_LISTED / 2, parts.length - PARTS_LISTED));
  const rows = parts.slice(first, first + PARTS_LISTED).map((each, i) => [
    link(`part ${first + i + 1}`, () => go({ transfer, part: first + i + 1, tile: undefined })),
    wordRange(each),
    each.receives.length === 1 ? `tile ${receives.tile[each.receives[0]]}`
      : counted(each.receives.length, 'tile'),
    cycleRange(sends.start[each.message], sends.start[each.message] + sends.items[each.message]),
  ]);
  const list = table('table.parts', ['', 'Words', 'To', 'Sent in cycles'], rows);
  list.tBodies[0].rows[part - 1 - first].setAttribute('aria-current', 'true');
  return [make('p', text), make('div.scroll.short', list)];
}

function describeJoins(schedule, { message, transfer }, choose) {
  const others = transfersIn(schedule, message).filter((other) => other !== transfer);
  if (!others.length) return [];
  const tile = schedule.sends.tile[message];
  const links = others.flatMap((other, i) =>
    [i ? ', ' : '', link(String(other), () => choose({ tile, message, transfer: other }))]);
  return [make('p.joins', `Transfer ${transfer} has ` +
    `${counted(schedule.transfers.words[transfer], 'word')}, and shares this message with ` +
    `transfer${others.length > 1 ? 's' : ''} `, ...links, '.')];
}

function repeatAddresses({ sends }, message) {
  const moves = sends.movedAddress.subarray(sends.firstMove[message], sends.firstMove[message + 1]);
  if (!moves.length) return [];
  const rows = [sends.address[message], ...moves].map((address, i) => [String(i), hex(address)]);
  const list = table('table.repeat', ['Repeat iteration', 'Source address'], rows);
  return [make('div.scroll.short', list)];
}

function codeLink(tile) {
  return link(`Read the whole row of tile ${tile}`, () => {
    byId('code-card').scrollIntoView({ block: 'nearest' });
    byId('code').focus({ preventScroll: true });
  });
}

function describeMessage(schedule, selection, { go, choose }) {
  const { sends, receives } = schedule;
  const { message, transfer, parts, part } = selection;
  const listeners = receivesOf(schedule, message);
  const { receive: shown = listeners[0] } = selection;
  const summary = `A message of ${counted(messageWords(schedule, message), 'word')} ` +
    `(${sends.paired[message] ? 'Paired64' : 'Word32'}) from tile ${sends.tile[message]} to ` +
    (listeners.length > 1 ? `${count(listeners.length)} tiles.` : `tile ${sends.peer[message]}.`);
  const ends = endpoints(schedule, message, choose);
  const code = [
    make('h3', `Sent by tile ${sends.tile[message]}`), sendListing(schedule, message),
    make('h3', `Received by tile ${receives.tile[shown]}`), receiveListing(schedule, shown),
    make('p', codeLink(selection.tile)),
  ];
  return [
    `Transfer ${transfer}${parts.length > 1 ? `, part ${part} of ${parts.length}` : ''}`,
    make('p', summary),
    ...describeParts(schedule, selection, go),
    ...describeJoins(schedule, selection, choose),
    ...repeatAddresses(schedule, message),
    ...(listeners.length > 4 ? [...code, make('h3', 'Source and receivers'), ends]
      : [ends, ...code]),
  ];
}

function describeTile(schedule, tile, go) {
  const { rowWords, finish, horizon, tiles } = schedule;
  const memory = link('See its memory by phase', () => {
    go({ memory: tile });
    byId('memory-card').scrollIntoView({ block: 'nearest' });
    byId('memory-tile').focus({ preventScroll: true });
  });
  return [
    `Tile ${tile}`,
    make('p', `Physical tile ${tiles[tile].physical}. Its row has ` +
      `${counted(rowWords[tile] || 1, 'word')} and lasts ${counted(finish[tile], 'cycle')}.`),
    make('p', codeLink(tile), ' · ', memory),
    describeAccount(accountFor(schedule, tile, 'rx'), horizon, 'Receive port'),
    describeAccount(accountFor(schedule, tile, 'tx'), horizon, 'Send port'),
  ];
}

function showDetails(schedule, selection, actions) {
  let parts = ['Selection', make('p.quiet', 'Click a message for its source, receivers, ' +
    'addresses and instructions, or a tile for where its cycles go.')];
  if ('message' in selection) parts = describeMessage(schedule, selection, actions);
  else if ('tile' in selection) parts = describeTile(schedule, selection.tile, actions.go);
  document.body.classList.toggle('selecting', 'tile' in selection);
  byId('details-title').textContent = parts[0];
  byId('details').replaceChildren(...parts.slice(1));
  byId('details').scrollTop = 0;
  const current = byId('details').querySelector('.parts [aria-current]');
  if (current) current.closest('.scroll').scrollTop = current.offsetTop - 2 * current.offsetHeight;
}
