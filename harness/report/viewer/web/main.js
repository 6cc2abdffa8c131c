// The timeline, and the keys, links and buttons that move along it.
'use strict';

const ROW_HEIGHT = 46;
// Browsers ignore a page that changes its address too often.
const ADDRESS_DELAY_MS = 100;

const indexOfId = new Map(rows.map((row, index) => [`#${row.id}`, index]));
const failing = rows.flatMap(
  (row, index) => (row.failures || row.call?.refusal ? [index] : []));

let selected = -1;
let addressTimer = 0;

/** @param {Row} row */
function tagOf({ failures, call, notes }) {
  if (failures) return el('span', 'tag bad', 'fails');
  if (call?.refusal) return el('span', 'tag unsure', 'refused');
  return notes?.some((note) => note.kind === 'Fault') && el('span', 'tag unsure', 'fault');
}

/**
 * A route's last word says most, so it is the rest that gives way.
 * @param {string} title
 */
function shortenable(title) {
  const cut = title.lastIndexOf('/') + 1;
  return [el('span', 'lead', title.slice(0, cut)), el('b', '', title.slice(cut))];
}

/** @param {number} index */
function timelineRow(index) {
  const row = rows[index];
  const brief = briefOf(row).slice(0, 200);
  const number = row.call ? String(index - 1) : row.conn ? placeOf(index) : '•';
  const element = el('div', 'row', el('span', 'number', number),
    el('span', 'what', el('span', 'title', ...shortenable(titleOf(row))),
      brief && el('span', 'brief', brief)),
    tagOf(row));

  element.id = `row-${index}`;
  element.setAttribute('role', 'option');
  element.setAttribute('aria-selected', String(index === selected));
  element.addEventListener('click', () => select(index));
  return element;
}

/** @param {number} index */
function show(index) {
  timeline.shown.get(selected)?.setAttribute('aria-selected', 'false');
  selected = Math.max(0, Math.min(rows.length - 1, index));
  timeline.reveal(selected);
  timeline.shown.get(selected)?.setAttribute('aria-selected', 'true');
  timeline.frame.setAttribute('aria-activedescendant', `row-${selected}`);
  moveLaneCursor(selected);
  showDetail(selected);
  showScreen(selected);
}

/** @param {number} index */
function select(index) {
  show(index);
  clearTimeout(addressTimer);
  addressTimer = setTimeout(
    () => history.replaceState(null, '', `#${rows[selected].id}`), ADDRESS_DELAY_MS);
}

/**
 * It goes round at either end.
 * @param {number[]} order
 * @param {(at: number) => boolean} beyond
 */
function selectFailure(order, beyond) {
  select(order.find(beyond) ?? order[0] ?? selected);
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  root.dataset.theme = (root.dataset.theme ?? system) === 'dark' ? 'light' : 'dark';
}

/**
 * Each has a button of that id.
 * @type {[string, string[], () => void][]}
 */
const COMMANDS = [
  ['next', ['j', 'ArrowDown', 'ArrowRight'], () => select(selected + 1)],
  ['previous', ['k', 'ArrowUp', 'ArrowLeft'], () => select(selected - 1)],
  ['first', ['Home'], () => select(0)],
  ['last', ['End'], () => select(rows.length - 1)],
  ['next-failure', ['n'], () => selectFailure(failing, (at) => at > selected)],
  ['previous-failure', ['p'], () => selectFailure([...failing].reverse(), (at) => at < selected)],
  ['zoom', ['z'], () => byId('viewer').classList.toggle('zoomed')],
  ['theme', ['t'], switchTheme],
];

/** @param {KeyboardEvent} event */
function onKey(event) {
  const command = COMMANDS.find(([, keys]) => keys.includes(event.key));
  if (!command || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  command[2]();
}

/**
 * Following a link would fire hashchange late, undoing any key in between, or not at all.
 * @param {MouseEvent} event
 */
function onClick(event) {
  const link = /** @type {Element} */ (event.target).closest('a');
  const index = indexOfId.get(link?.hash ?? '');
  if (index === undefined || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link && link.hash !== location.hash) history.pushState(null, '', link.hash);
  show(index);
  byId('detail').scrollIntoView({ block: 'nearest' });
}

function followAddress() {
  clearTimeout(addressTimer);
  show(indexOfId.get(location.hash) ?? failing[0] ?? Math.min(1, endIndex));
}

byId('viewer').hidden = false;
byId('viewer').classList.toggle('timed', isCapture);
byId('screen').hidden = byId('zoom').hidden = !hasScreens;
byId('next-failure').hidden = byId('previous-failure').hidden = failing.length === 0;
showLanes(failing, select);

const timeline = new Rows(byId('timeline'), rows.length, ROW_HEIGHT, timelineRow);

for (const [id, , run] of COMMANDS) byId(id).addEventListener('click', run);
addEventListener('keydown', onKey);
addEventListener('click', onClick);
addEventListener('hashchange', followAddress);
followAddress();
