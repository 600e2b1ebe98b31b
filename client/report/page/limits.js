// What limits a phase, in words: the port that finishes last, and the one with the most to do.
/* global byId, make, link, bar, count, counted, percent, largest, phaseName, accountFor */
/* exported showLimits, describeAccount */
'use strict';

const PORT_NAMES = { rx: 'receive port', tx: 'send port' };

// For each cause: its name, and how a sentence goes on after "mostly".
function causeWords(port) {
  const peers = port === 'rx' ? 'busy senders' : 'busy receivers';
  return {
    payload: [port === 'rx' ? 'receiving' : 'sending'],
    lent: ['lane lent'],
    latency: ['start-up latency', 'through start-up latency'],
    route: ['route changes', 'through route changes'],
    peer: [peers, `waiting for ${peers}`],
    others: ['other receivers', 'waiting for the other receivers of its multicasts'],
    element: ['element conflicts', 'through memory-element conflicts'],
    waiting: ['other waits', 'while both ends of its next message are free'],
    finished: ['finished early', 'because it finishes before the phase does'],
  };
}

function tell({ port, cycles, messages }, horizon) {
  if (!messages) return 'It does nothing in this phase.';
  const words = causeWords(port);
  const busy = cycles.payload + cycles.lent;
  const main = Object.keys(cycles).filter((cause) => words[cause][1])
    .reduce((a, b) => (cycles[b] > cycles[a] ? b : a));
  return `It is busy for ${counted(busy, 'cycle')} (${percent(busy, horizon)}) with ` +
    `${counted(messages, 'message')}, and idle for ${count(horizon - busy)}, ` +
    `${2 * cycles[main] > horizon - busy ? 'mostly' : 'above all'} ${words[main][1]}.`;
}

function describeAccount(account, horizon, ...title) {
  const { port, cycles } = account;
  const words = causeWords(port);
  const always = ['latency', 'route', 'peer', 'element'];
  const causes = Object.keys(cycles).filter((cause) => cycles[cause] || always.includes(cause));
  const list = make('dl.causes', ...causes.map((cause) =>
    make('div', make('dt', make(`span.key.${cause}`), ` ${words[cause][0]}`),
      make('dd', count(cycles[cause])))));
  const { payload, lent, ...idle } = cycles;
  const bars = make('div.bars.quiet', 'all cycles', bar(cycles, horizon),
    'idle cycles', bar(idle, horizon - payload - lent));
  return make(`div.account.${port}`, make('h3', ...title), make('p', tell(account, horizon)),
    ...(account.messages ? [bars, list] : []));
}

// Of equally busy ports, one of the tile whose row ends last.
function busiestPort({ received, sent, finish }) {
  const port = largest(sent) > largest(received) ? 'tx' : 'rx';
  const loads = port === 'rx' ? received : sent;
  const tile = loads.reduce((best, load, next) =>
    (load > loads[best] || (load === loads[best] && finish[next] > finish[best]) ? next : best), 0);
  return { tile, port };
}

function verdict({ horizonCycles: horizon, lowerBoundCycles: bound, slack }) {
  if (!slack.length) return 'Nothing is sent in this phase.';
  const lasts = `This phase lasts ${counted(horizon, 'cycle')}`;
  return horizon === bound ? `${lasts}, which is its lower bound.`
    : `${lasts}: ${count(horizon - bound)} (${percent(horizon - bound, bound)}) above its lower ` +
      `bound of ${count(bound)}.`;
}

function facts(figures) {
  return [
    counted(figures.transfers, 'transfer'),
    counted(figures.destinations, 'destination'),
    `longest row ${counted(figures.maximumRowWords, 'word')}`,
    figures.iterations > 1 &&
      `${counted(figures.patchWords, 'patched word')} in ${figures.iterations} iterations`,
    figures.strategy && `strategy ${figures.strategy}`,
    `fingerprint ${figures.rowFingerprint}`,
  ].filter(Boolean).join(' · ');
}

function limitingAccounts(schedule, chooseTile) {
  const [last] = schedule.figures.slack;
  if (!last) return [];
  const describe = ({ tile, port }, role) => describeAccount(accountFor(schedule, tile, port),
    schedule.horizon, `The ${PORT_NAMES[port]} of `, link(`tile ${tile}`, () => chooseTile(tile)),
    ` ${role}`);
  const busiest = busiestPort(schedule);
  const load = (busiest.port === 'rx' ? schedule.received : schedule.sent)[busiest.tile];
  return (last.port === 'rx' ? schedule.received : schedule.sent)[last.tile] === load
    ? [describe(last, 'finishes last, and none has more to do')]
    : [describe(last, 'finishes last'), describe(busiest, 'has the most to do')];
}

function showLimits(schedule, chooseTile) {
  const { figures } = schedule;
  byId('phase-title').replaceChildren('What limits phase ', phaseName(figures));
  byId('phase-facts').textContent = facts(figures);
  byId('verdict').textContent = verdict(figures);
  byId('limits').replaceChildren(...limitingAccounts(schedule, chooseTile));
  byId('slack').tBodies[0].replaceChildren(...figures.slack.map((port) => make('tr',
    make('td', link(String(port.tile), () => chooseTile(port.tile))), make('td', port.port),
    ...['end', 'payloadCycles', 'transfers', 'internalGapCycles', 'largestGap',
      'addressDiscontinuities'].map((key) => make('td', count(port[key]))))));
}
