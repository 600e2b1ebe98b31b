// Transfers, their parts, and what is selected.
//
// A selection is nothing, a tile, or a message as one tile sees it: { tile, message }, with
// `receive` if that tile receives it. The address names a message by a transfer and a part.
/* global counted, receivesOf, messageWords */
/* exported selectionOf, selectionKeys, transfersIn, stepMessage, otherEnd, IN_SCRATCH */
'use strict';

const IN_SCRATCH = 0xffffffff; // in place of a receive's offset in its transfer

function eachIndexOf(column, value, action) {
  for (let i = column.indexOf(value); i >= 0; i = column.indexOf(value, i + 1)) action(i);
}

// A part for each message that carries words of the transfer, in the order of those words. It has
// the `receives` that take them. A message that only goes to scratch has none, and comes last.
function partsOf(schedule, transfer) {
  const { sends, receives, joins, transfers } = schedule;
  const parts = new Map();
  function add(receive, offset, words) {
    const message = receives.message[receive];
    if (!parts.has(message)) parts.set(message, { message, receives: [], offset: IN_SCRATCH });
    if (offset === IN_SCRATCH) return;
    Object.assign(parts.get(message), { offset, words }).receives.push(receive);
  }
  eachIndexOf(receives.transfer, transfer, (i) => add(i, receives.offset[i], Math.min(
    messageWords(schedule, receives.message[i]), transfers.words[transfer] - receives.offset[i])));
  eachIndexOf(joins.transfer, transfer,
    (i) => add(joins.receive[i], joins.offset[i], joins.words[i]));
  return Array.from(parts.values())
    .sort((a, b) => a.offset - b.offset || sends.start[a.message] - sends.start[b.message]);
}

// All those of which a message carries words.
function transfersIn(schedule, message) {
  const { receives, joins } = schedule;
  const found = new Set(Array.from(receivesOf(schedule, message), (i) => receives.transfer[i]));
  joins.receive.forEach((receive, i) => {
    if (receives.message[receive] === message) found.add(joins.transfer[i]);
  });
  return Array.from(found).sort((a, b) => a - b);
}

// What a view selects. A message also gets its `transfer`, that one's `parts`, and its `part`,
// from 1. What the phase lacks is taken out of the view, and described in `problems`.
function selectionOf(schedule, view, problems) {
  const { figures, sends, receives } = schedule;
  const { transfer } = view;
  const parts = transfer < figures.transfers ? partsOf(schedule, transfer) : [];
  if (transfer >= figures.transfers) {
    problems.push(`Phase ${figures.phase} has no transfer ${transfer}: it has ` +
      `${counted(figures.transfers, 'transfer')}, numbered from 0.`);
  } else if (transfer !== undefined && !parts.length) {
    problems.push(`No message could be matched with transfer ${transfer}.`);
  } else if (parts.length && view.part !== undefined && !parts[view.part - 1]) {
    problems.push(`Transfer ${transfer} has no part ${view.part}: it has ` +
      `${counted(parts.length, 'part')}. This is the first.`);
    delete view.part;
  }
  if (!parts.length) {
    delete view.transfer;
    delete view.part;
    return view.tile === undefined ? {} : { tile: view.tile };
  }
  const { part = 1 } = view;
  const { message } = parts[part - 1];
  const { tile = sends.tile[message] } = view;
  const receive = receivesOf(schedule, message).find((i) => receives.tile[i] === tile);
  return { tile, message, receive, transfer, parts, part };
}

// The reverse: the keys of a view that name a selection.
function selectionKeys(schedule, { tile, message, receive, transfer }) {
  if (message === undefined) return { tile, transfer: undefined, part: undefined };
  const { sends, receives } = schedule;
  const own = receive === undefined ? sends.transfer[message] : receives.transfer[receive];
  const named = transfer === undefined ? own : transfer;
  const parts = partsOf(schedule, named);
  const part = parts.findIndex((each) => each.message === message) + 1;
  return { tile, transfer: named, part: parts.length > 1 && part ? part : undefined };
}

// The tile's next message (by 1) or its previous one (by -1), if it has one. If none is selected,
// that is counted from the cycle `edge`. A loopback is there once, as a receive.
function stepMessage({ sends, receives, lent }, { tile, message }, by, edge) {
  const found = new Map();
  for (const lane of [lent, sends, receives]) {
    for (let i = lane.first[tile]; i < lane.first[tile + 1]; i++) {
      found.set(lane.message[i], { tile, message: lane.message[i], start: lane.start[i],
        receive: lane === receives ? i : undefined });
    }
  }
  const list = Array.from(found.values()).sort((a, b) => a.start - b.start);
  if (by < 0) list.reverse();
  if (found.has(message)) return list[list.indexOf(found.get(message)) + 1];
  return list.find(({ start }) => by * (start - edge) >= 0) || list[list.length - 1];
}

// From a receiver to the sender, or from the sender to the first other receiver.
function otherEnd(schedule, { tile, message }) {
  const { sends, receives } = schedule;
  if (tile !== sends.tile[message]) return { tile: sends.tile[message], message };
  const receive = receivesOf(schedule, message).find((i) => receives.tile[i] !== tile);
  return { tile: receives.tile[receive], message, receive };
}
