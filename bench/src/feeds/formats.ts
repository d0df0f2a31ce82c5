import { Zip, ZipDeflate } from 'fflate';
import { columnsOf, type Feed } from './feed.js';

const PIECE_CHARACTERS = 1 << 18;
const escapeXml = (text: string): string => text.replace(/[&<>\r]/g, (character) => `&#${character.charCodeAt(0)};`);

function* inPieces(
  head: string,
  rows: [from: number, to: number],
  row: (index: number) => string,
  tail: string,
): Generator<Buffer> {
  let text = head;
  for (let index = rows[0]; index < rows[1]; index++) {
    if ((text += row(index)).length < PIECE_CHARACTERS) continue;
    yield Buffer.from(text);
    text = '';
  }
  yield Buffer.from(text + tail);
}

/** Numbers and booleans are JSON's own, and a blank is null. */
function jsonRowOf(feed: Feed): (index: number) => string {
  const fields = Object.entries(feed.table.fields);
  const isBare = fields.map(([, type]) => type === 'integer' || type === 'decimal' || type === 'boolean');
  const member = (value: string, at: number): string =>
    `"${fields[at]![0]}":${value === '' ? 'null' : isBare[at] ? value : JSON.stringify(value)}`;
  return (index) => `{${feed.row(index).map(member).join(',')}}`;
}

export function asJsonLines(feed: Feed): Generator<Buffer> {
  const row = jsonRowOf(feed);
  return inPieces('', [0, feed.rows], (index) => `${row(index)}\n`, '');
}

/** The rows are at `items`. */
export function asJson(feed: Feed, from = 0, to = feed.rows): Generator<Buffer> {
  const row = jsonRowOf(feed);
  return inPieces(
    '{"items":[',
    [from, Math.min(to, feed.rows)],
    (index) => (index > from ? ',' : '') + row(index),
    ']}',
  );
}

/** The rows are at `items.item`. */
export function asXml(feed: Feed): Generator<Buffer> {
  const names = columnsOf(feed.table);
  const element = (value: string, at: number): string => `<${names[at]}>${escapeXml(value)}</${names[at]}>`;
  return inPieces(
    '<items>\n',
    [0, feed.rows],
    (index) => `<item>${feed.row(index).map(element).join('')}</item>\n`,
    '</items>',
  );
}

export function* asZip(entries: Record<string, Iterable<Buffer> | string>): Generator<Buffer> {
  const packed: Buffer[] = [];
  const zip = new Zip((error, piece) => {
    if (error) throw error;
    packed.push(Buffer.from(piece));
  });
  for (const [name, content] of Object.entries(entries)) {
    const entry = new ZipDeflate(name, { level: 1 });
    zip.add(entry);
    for (const piece of typeof content === 'string' ? [Buffer.from(content)] : content) {
      entry.push(piece);
      yield* packed.splice(0);
    }
    entry.push(new Uint8Array(), true);
  }
  zip.end();
  yield* packed;
}

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';
const OFFICE = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';
const links = (targets: Record<string, string>): string =>
  `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">${Object.entries(targets)
    .map(([type, target]) => `<Relationship Id="${type}" Type="${OFFICE}/${type}" Target="${target}"/>`)
    .join('')}</Relationships>`;

/** A workbook around a sheet's rows and its shared strings. Style 1 is a date, and style 2 a date with a time. */
export function workbook(
  sheet: Iterable<Buffer> | string,
  strings: Iterable<Buffer> | string = '<sst/>',
): Generator<Buffer> {
  return asZip({
    '_rels/.rels': links({ officeDocument: 'xl/workbook.xml' }),
    'xl/_rels/workbook.xml.rels': links({
      worksheet: 'worksheets/sheet1.xml',
      styles: 'styles.xml',
      sharedStrings: 'sharedStrings.xml',
    }),
    'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${OFFICE}"><sheets><sheet name="Feed" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    'xl/styles.xml':
      '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="22"/></cellXfs></styleSheet>',
    'xl/worksheets/sheet1.xml': sheet,
    'xl/sharedStrings.xml': strings,
  });
}

/** As Excel saves it: texts are shared, and dates are numbers. For up to 26 columns. */
export function asXlsx(feed: Feed): Generator<Buffer> {
  const types = Object.values(feed.table.fields);
  const shared = new Map<string, number>();
  function cell(value: string, type: unknown, place: string): string {
    if (value === '') return '';
    if (type === 'integer' || type === 'decimal') return `<c r="${place}"><v>${value}</v></c>`;
    if (type === 'boolean') return `<c r="${place}" t="b"><v>${Number(value === 'true')}</v></c>`;
    if (type === 'date' || type === 'timestamp')
      return `<c r="${place}" s="${type === 'date' ? 1 : 2}"><v>${Date.parse(value) / 86_400_000 + 25_569}</v></c>`;
    if (!shared.has(value)) shared.set(value, shared.size);
    return `<c r="${place}" t="s"><v>${shared.get(value)}</v></c>`;
  }
  function row(index: number): string {
    const values = index === 0 ? columnsOf(feed.table) : feed.row(index - 1);
    const cells = values.map((value, at) =>
      cell(value, index > 0 && types[at], String.fromCharCode(65 + at) + (index + 1)),
    );
    return `<row r="${index + 1}">${cells.join('')}</row>`;
  }
  function* strings(): Generator<Buffer> {
    const texts = [...shared.keys()];
    yield* inPieces(
      `<sst ${MAIN}>`,
      [0, texts.length],
      (at) => `<si><t xml:space="preserve">${escapeXml(texts[at]!)}</t></si>`,
      '</sst>',
    );
  }
  return workbook(
    inPieces(`<worksheet ${MAIN}><sheetData>`, [0, feed.rows + 1], row, '</sheetData></worksheet>'),
    strings(),
  );
}
