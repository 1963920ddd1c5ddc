// The search page. It ranks the SECTIONS that lattice_tools/pages/search.py writes.
// Search, Stemmer and stopwords come from Sphinx's own scripts.

const MOST_RESULTS = 40;
const EXCERPT_LENGTH = 240;
const WORD = /([\p{Letter}\p{Mark}\p{Number}]+)/u;
const WEIGHTS = { wholeHeading: 20, phrase: 6, inHeading: 4, inProse: 3, inPageTitle: 1 };

// Each rule joins a British and an American spelling. The query and the text both go through them.
const SPELLINGS = [
  [/(?<=\w{3})our/, "or"], // colour, neighbours
  [/(?<=\w{2}[iy])z/, "s"], // quantization, analyze
  [/(?<=\w{2}[bt])re(?=s?$)/, "er"], // centre, metres
  [/(?<=\w{2}[bt])r(?=ed$|ing$)/, "er"], // centred
  [/^grey/, "gray"],
  [/^artefact/, "artifact"],
  [/^licence/, "license"],
  [/^learnt$/, "learned"],
];

function cached(compute) {
  const known = new Map();
  return (word) => known.get(word) ?? known.set(word, compute(word)).get(word);
}

// Return a word in lower case, without accents, and in one spelling.
const plain = cached((word) => {
  const bare = word.toLowerCase().normalize("NFKD").replace(/\p{Mark}/gu, "");
  return SPELLINGS.reduce((text, [pattern, spelling]) => text.replace(pattern, spelling), bare);
});

const stemmer = new Stemmer();
const stem = cached((word) => stemmer.stemWord(word));

// After a split at WORD, the words are at the odd places.
function wordsOf(text) {
  return text.split(WORD).filter((_, place) => place % 2 === 1);
}

function phraseOf(words) {
  return words.map(plain).join(" ");
}

function parseQuery(text) {
  const words = wordsOf(text.toLowerCase());
  const telling = words.filter((word) => !stopwords.includes(word));
  const sought = telling.length > 0 ? telling : words;
  return { phrase: phraseOf(words), words: sought.map(plain) };
}

// A word matches another form of itself. From four letters on, it also matches as a beginning.
function matches(word, sought) {
  const isBeginning = sought.length >= 4 && plain(word).startsWith(sought);
  return isBeginning || stem(plain(word)) === stem(sought);
}

function countMatches(words, sought) {
  return words.filter((word) => matches(word, sought)).length;
}

function countPhrase(words, phrase) {
  return ` ${phraseOf(words)} `.split(` ${phrase} `).length - 1;
}

function allWords(section) {
  return wordsOf(`${section.heading} ${section.prose} ${section.code}`);
}

// The heading of an object is its dotted path, of which only the last part is its own name.
function ownName(heading) {
  return heading.split(/\.(?=[A-Za-z_])/).at(-1);
}

// A section scores 0 unless it has every word. Repeats count less and less.
function score(section, query) {
  const heading = wordsOf(ownName(section.heading));
  const [page, prose] = [section.page, section.prose].map(wordsOf);
  const all = allWords(section);
  let total = 0;
  for (const sought of query.words) {
    const count = countMatches(all, sought);
    if (count === 0) return 0;
    total += count / (count + 2);
    if (countMatches(heading, sought) > 0) total += WEIGHTS.inHeading;
    if (countMatches([...heading, ...prose], sought) > 0) total += WEIGHTS.inProse;
    if (countMatches(page, sought) > 0) total += WEIGHTS.inPageTitle;
  }
  const phrases = countPhrase(all, query.phrase);
  total += (WEIGHTS.phrase * phrases) / (phrases + 1);
  if (phraseOf(heading) === query.phrase) total += WEIGHTS.wholeHeading;
  return total;
}

function isSought(word, query) {
  return query.words.some((sought) => matches(word, sought));
}

// Return where the whole phrase starts, or else the first word that matches, or else -1.
function placeOf(text, query) {
  const found = [...text.matchAll(new RegExp(WORD, "gu"))];
  const words = found.map(([word]) => word);
  const length = query.phrase.split(" ").length;
  const phrase = found.find((_, n) => phraseOf(words.slice(n, n + length)) === query.phrase);
  return (phrase ?? found.find(([word]) => isSought(word, query)))?.index ?? -1;
}

// Quote the prose, unless only the code has the words. If the heading has them, quote its start.
function excerpt({ heading, prose, code }, query) {
  const isNamed = countPhrase(wordsOf(ownName(heading)), query.phrase) > 0;
  const isInCode = !isNamed && placeOf(prose, query) < 0 && placeOf(code, query) >= 0;
  const text = isInCode ? code : prose;
  const place = isNamed ? 0 : placeOf(text, query);
  const start = text.lastIndexOf(" ", place - EXCERPT_LENGTH / 3) + 1;
  const end = text.indexOf(" ", start + EXCERPT_LENGTH);
  const opening = start > 0 ? "… " : "";
  return opening + (end < 0 ? text.slice(start) : `${text.slice(start, end)} …`);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function highlighted(text, query) {
  const mark = (word) => element("span", { className: "highlighted" }, word);
  return text.split(WORD).map((piece) => (isSought(piece, query) ? mark(piece) : piece));
}

// On the page itself, book.js highlights the words that follow "?highlight=", in its spelling.
function resultItem(section, query) {
  const { page, heading, url, anchor } = section;
  const title = heading === page ? page : `${page} › ${heading}`;
  const words = new Set(allWords(section).map((word) => word.toLowerCase()));
  const sought = [...words].filter((word) => isSought(word, query));
  const href = `${url}?highlight=${encodeURIComponent(sought.join(" "))}#${anchor}`;
  const link = element("a", { href }, title);
  const context = highlighted(excerpt(section, query), query);
  return element("li", {}, link, element("p", { className: "context" }, ...context));
}

function summary(count) {
  if (count === 0) return "No section has all of these words.";
  if (count === 1) return "One section matches.";
  if (count <= MOST_RESULTS) return `${count} sections match.`;
  return `${count} sections match. These are the best ${MOST_RESULTS}.`;
}

Search.performSearch = (text) => {
  const query = parseQuery(text);
  const scored = SECTIONS.map((section) => ({ section, score: score(section, query) }));
  const found = query.words.length > 0 ? scored.filter((result) => result.score > 0) : [];
  found.sort((a, b) => b.score - a.score);
  const items = found.slice(0, MOST_RESULTS).map((result) => resultItem(result.section, query));
  const status = element("p", { className: "search-summary" }, summary(found.length));
  const list = element("ul", { className: "search" }, ...items);
  document.getElementById("search-results").replaceChildren(status, list);
};
