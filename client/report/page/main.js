// Joins the parts of the page. Each shows what the view says, and changes it only through go().
/* global byId, onNumber, keepingFocus, readJson, readMemory, readSchedule, Address, readView,
   checkRange, DEFAULT_VIEW, selectionOf, selectionKeys, showOverview, openingPhase, PhaseTable,
   Memory, showExplanation, showLimits, showDetails, showCode, Timeline, Chip */
'use strict';

// What no longer applies in another phase.
const PHASE_DEFAULTS = { transfer: undefined, part: undefined, from: undefined, to: undefined,
  top: undefined, page: undefined };

function showNotice(text) {
  byId('notice').textContent = text;
  byId('notice').hidden = !text;
  if (text) byId('notice').scrollIntoView({ block: 'nearest' });
}

function fail(error) {
  showNotice(`This report cannot be shown: ${error.message}. It may be incomplete, or the ` +
    'browser may be from before 2023.');
  throw error;
}

class Report {
  constructor(overview, explanation, memoryColumns) {
    this.overview = overview;
    this.opening = openingPhase(overview.phases);
    this.address = new Address(() => this.follow());
    this.actions = {
      go: (changes) => this.go(changes),
      choose: (selection, small) => this.go(selectionKeys(this.schedule, selection), small),
      chooseTile: (tile) => this.actions.choose({ tile }),
    };
    this.phases = new PhaseTable(overview.phases, this.actions.go);
    this.memory = new Memory(overview, memoryColumns, this.actions.go);
    showExplanation(explanation, overview, this.actions.go);
  }

  // These parts listen to the reader, so they are made only once there is a schedule to show.
  createParts() {
    const { go, choose, chooseTile } = this.actions;
    this.timeline = new Timeline(choose, () => this.notePlace());
    this.chip = new Chip(this.overview.tiles, chooseTile);
    byId('find').max = this.overview.tiles.length - 1;
    onNumber(byId('find'), chooseTile);
    onNumber(byId('find-transfer'),
      (transfer) => go({ transfer, part: undefined, tile: undefined }));
    for (const key of Object.keys(DEFAULT_VIEW)) {
      byId(key).addEventListener('change', () => go({ [key]: byId(key).value }));
    }
    byId('deselect').addEventListener('click', () => {
      choose({});
      byId('scroller').focus({ preventScroll: true });
    });
    addEventListener('keydown', ({ key }) => key === 'Escape' && choose({}));
    const resized = new ResizeObserver(() => this.redraw());
    resized.observe(byId('memory'));
    resized.observe(byId('scroller'));
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.redraw());
  }

  figuresOf(view) {
    return this.overview.phases.find(({ phase }) => phase === view.phase);
  }

  // An address from elsewhere that selects something, and does not say where to look, looks there.
  follow() {
    const problems = [];
    const view = readView(this.overview, problems);
    const chosenForReader = view.phase === undefined;
    if (chosenForReader) view.phase = this.opening.figures.phase;
    byId('opening').textContent = chosenForReader ? this.opening.reason : '';
    if (chosenForReader && problems.length) problems.push(this.opening.reason);
    checkRange(view, this.figuresOf(view), problems);
    const reveal = !history.state && view.from === undefined && view.top === undefined;
    this.show(view, { problems, reveal, revealDetails: !this.schedule }).catch(fail);
  }

  // A small step, such as a key's, is not one that Back undoes.
  go(changes, small = false) {
    const view = { ...this.view };
    if ('phase' in changes && changes.phase !== view.phase) {
      if (view.transfer !== undefined) view.tile = undefined;
      Object.assign(view, PHASE_DEFAULTS);
      byId('opening').textContent = '';
    }
    const selects = 'tile' in changes;
    const reveal = selects || 'phase' in changes || 'order' in changes;
    if ('order' in changes) view.top = undefined;
    const record = small ? 'replace' : 'push';
    this.show({ ...view, ...changes }, { problems: [], reveal, revealDetails: selects, record })
      .catch(fail);
  }

  notePlace() {
    const { place } = this.timeline;
    if (this.loading || Object.keys(place).every((key) => place[key] === this.view[key])) return;
    this.address.replace(Object.assign(this.view, place));
  }

  async show(view, { problems, reveal, revealDetails, record }) {
    this.view = view;
    const figures = this.figuresOf(view);
    keepingFocus(() => {
      this.phases.show(view, figures);
      this.memory.show(view);
    });
    this.loading = !this.schedule || this.schedule.figures !== figures;
    const schedule = this.loading ? await readSchedule(this.overview, figures) : this.schedule;
    if (view !== this.view) return;
    this.loading = false;
    const selection = selectionOf(schedule, view, problems);
    keepingFocus(() => this.showPhase(schedule, selection));
    if (reveal) this.timeline.reveal();
    Object.assign(view, this.timeline.place);
    if (record) this.address[record](view);
    if (revealDetails && 'tile' in selection) {
      byId('details-card').scrollIntoView({ block: 'nearest' });
    }
    showNotice(problems.join(' '));
  }

  showPhase(schedule, selection) {
    const { order = DEFAULT_VIEW.order, measure = DEFAULT_VIEW.measure } = this.view;
    if (!this.schedule) this.createParts();
    if (schedule !== this.schedule) showLimits(schedule, this.actions.chooseTile);
    this.schedule = schedule;
    const boxes = { order, measure, find: selection.tile, 'find-transfer': selection.transfer };
    for (const [id, value = ''] of Object.entries(boxes)) byId(id).value = value;
    byId('find-transfer').max = schedule.figures.transfers - 1;
    this.timeline.show(schedule, selection, order, this.view);
    this.chip.show(schedule, selection, measure);
    showDetails(schedule, selection, this.actions);
    showCode(schedule, selection.tile);
  }

  redraw() {
    this.memory.draw();
    this.timeline.refresh();
    this.chip.draw();
  }
}

async function start() {
  const [overview, explanation, memoryColumns] =
    await Promise.all([readJson('overview'), readJson('explanation'), readMemory()]);
  showOverview(overview);
  if (overview.phases.length) {
    new Report(overview, explanation, memoryColumns).follow();
  } else {
    document.querySelector('main').hidden = true;
    showNotice('This snapshot has no phases.');
  }
}

addEventListener('DOMContentLoaded', () => start().catch(fail));
