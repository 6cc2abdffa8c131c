// The screen at a row, or else the last that was seen before it; and below it, the wire.
'use strict';

// It is kept from step to step, so that the same picture is not decoded again.
const screenImage = el('img', '');
let pictureShown = -1;

/**
 * @param {number} picture
 * @param {string} description
 */
function imageOf(picture, description) {
  if (picture !== pictureShown) screenImage.src = `data:image/png;base64,${pictures[picture]}`;
  pictureShown = picture;
  screenImage.alt = description;
  return screenImage;
}

/** @param {number} index */
function showScreen(index) {
  let seen = index;
  while (seen > 0 && !rows[seen].screen) seen--;

  const { label = '', picture, text, missing } = rows[seen].screen ?? { missing: 'None yet.' };
  fill(byId('screen'), [
    el('h2', '', 'Screen ', el('span', 'faint', label), ' ',
      seen > 0 && seen < index && el('span', 'tag', `as of ${placeOf(seen)}`)),
    picture !== undefined && imageOf(picture, `The screen after ${placeOf(seen)}`),
    text !== undefined && el('pre', 'terminal', texts[text]),
    missing && el('p', (picture ?? text) === undefined ? 'blank' : 'faint', missing),
    ...(wireIsBelowScreen ? wireParts(rows[index]) : []),
  ]);
}
