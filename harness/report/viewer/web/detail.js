// All that happened in one moment.
'use strict';

const MOST_LEFT_OPEN = 20;
const LINE_WIDTH = 64;
const KEYS = ['key', 'held'];

/**
 * @param {string} title
 * @param {Child[]} children
 */
function part(title, ...children) {
  return children.some(Boolean) && el('div', 'part', el('h3', '', title), ...children);
}

/**
 * @param {string} title
 * @param {string} [text]
 */
function jsonPart(title, text) {
  return text && part(title, el('pre', '', jsonCode(text, LINE_WIDTH)));
}

/** @param {Change} change */
function changeRow({ path, old, value }) {
  return el('div', 'change', el('code', 'path', path),
    old && el('del', '', jsonCode(old, Infinity)),
    value && el('ins', '', jsonCode(value, Infinity)));
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
function table(headings, rows) {
  return rows.length > 0 && el('table', '',
    el('thead', '', el('tr', '', ...headings.map((heading) => el('th', '', heading)))),
    el('tbody', '', ...rows.map((row) => el('tr', '', ...row.map((cell) => el('td', '', cell))))));
}

/**
 * One connection's keys in a row share a line.
 * @param {Remark[]} remarks
 */
function runsOf(remarks) {
  /** @type {Remark[][]} */
  const runs = [];
  remarks.forEach((remark, index) => {
    const last = remarks[index - 1];
    if (last?.kind === remark.kind && last.conn === remark.conn && KEYS.includes(remark.kind)) {
      runs[runs.length - 1].push(remark);
    } else {
      runs.push([remark]);
    }
  });
  return runs;
}

/** @param {Remark} remark */
function remarkText({ kind, text }) {
  if (kind === 'typed' || kind === 'clipboard') {
    return el('samp', '', text.replace(/\n/g, '⏎\n').replace(/\t/g, '⇥'));
  }
  return KEYS.includes(kind) ? el('kbd', '', text) : text;
}

/**
 * @param {string} heading
 * @param {Remark[]} [remarks]
 */
function remarkTable(heading, remarks = []) {
  return table(['Time', 'Conn', heading], runsOf(remarks).map((run) => [
    seconds(run[0].time),
    String(run[0].conn),
    el('span', '', el('b', '', run[0].kind), ...run.flatMap((it) => [' ', remarkText(it)])),
  ]));
}

/** @param {Volume[]} [volumes] */
function volumeTable(volumes = []) {
  /** @param {number[]} side */
  const total = ([packets, bytes]) => (packets ? `${size(bytes)} in ${packets}` : '–');
  return table(['Time', 'Conn', 'Client sent', 'Server sent', 'Until'], volumes.map(
    ({ conn, client, server, times }) =>
      [seconds(times[0]), String(conn), total(client), total(server), seconds(times[1])]));
}

/** @param {Moment} moment */
function wireParts({ input, volumes, events }) {
  return [
    part('Input', remarkTable('Decoded', input)),
    part('Packets', volumeTable(volumes), remarkTable('Event', events)),
  ];
}

function leftOpen() {
  const left = lanes.filter((lane) => lane.fate !== 'closed');
  const more = left.length - MOST_LEFT_OPEN;
  return part('Left open', ...left.slice(0, MOST_LEFT_OPEN).map((lane) => el('p', '',
    el('b', '', nameOf(lane)), ` ${lane.about}, since `,
    linkTo(lane.from, '', placeOf(lane.from)))),
  more > 0 && el('p', 'faint', `and ${more} more`));
}

/**
 * @param {Call} call
 * @param {Remark[]} notes
 */
function callParts(call, notes) {
  const struck = notes.some((note) => note.kind === 'Fault');
  return [
    part(struck ? 'Changed by the fault' : 'Changed before the call',
      ...(call.prior ?? []).map(changeRow)),
    jsonPart('Arguments', call.payload),
    jsonPart('Result', call.result),
    part('State diff', ...(call.patch?.map(changeRow) ?? [el('p', 'faint', 'Nothing changed.')])),
  ];
}

/** @param {number} index */
function showDetail(index) {
  const moment = moments[index];
  const { call, failures = [], notes = [] } = moment;
  const frame = byId('detail');

  fill(frame, [
    el('h2', '', (call || moment.conn) ? linkTo(index, 'place', placeOf(index)) : '', ' ',
      el('span', call ? 'uri' : '', titleOf(moment)), ' ',
      call && el('span', `tag ${call.refusal ? 'unsure' : 'good'}`, call.refusal ?? 'ok')),
    ...failures.map(({ kind, text }) => el('p', 'callout bad', el('b', '', kind), text)),
    ...notes.map(({ kind, text }) =>
      el('p', kind === 'Fault' ? 'callout unsure' : 'callout', el('b', '', kind), text)),
    moment.kind === 'cleanup'
      && el('p', 'faint', 'The harness releases what the run left. The verdict ignores this.'),
    ...(call ? callParts(call, notes) : []),
    ...(wireIsBelowScreen ? [] : wireParts(moment)),
    moment.kind === 'end' && leftOpen(),
    jsonPart('State', moment.state),
    moment.leftOut ? el('p', 'faint', `${moment.leftOut} more are only in the trace.`) : '',
  ]);
  frame.scrollTop = 0;
}
