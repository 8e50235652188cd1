// What the parsers would drop or change without a word.

import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  docx,
  fixture,
  line,
  openDocument,
  pdf,
  SCAN,
  textCell,
  xlsx,
  zip,
} from '../support/documents.js';
import { READERS } from './readers.js';

const text = async (file, body, more) => (await READERS[0].read(file, body, more)).content;
const SENTENCE = 'The harbour opens at six, and the first boats leave soon after.';
const between = (middle) => line(SENTENCE, { y: 600 }) + middle + line(SENTENCE, { y: 300 });

test('a PDF keeps what only looks like a page number', async () => {
  const content = await text(
    'a.pdf',
    pdf([
      between(line('Page 12 of the contract sets a penalty.', { y: 450 })),
      between(line('250', { y: 450 }) + line('88', { x: 300, y: 30 })),
      between(line('Quantity', { y: 770 }) + line('731', { y: 740 })),
    ]),
  );
  assert.match(content, /Page 12 of the contract sets a penalty\..*\b250\n.*Quantity.*\b731\b/s);
  assert.doesNotMatch(content, /88|\u2060/);
});

test('a PDF keeps a lone number and a ruled table on one page', async () => {
  const cells = ['Port', 'Ships', 'Bergen', 'many', 'Oslo', 'few'].map((cell, index) => {
    const [x, y] = [72 + (index % 2) * 120, 250 - (index >> 1) * 20];
    return `${x} ${y} 120 20 re S\n${line(cell, { x: x + 4, y: y + 6 })}`;
  });
  const content = await text('a.pdf', pdf([between(line('250', { y: 450 })) + cells.join('')]));
  assert.match(content, /\b250\n.*\|Bergen\|many\|/s);
});

test('a PDF keeps large raised and lowered digits in their places', async () => {
  const shifted = (digit, rise) => `/F 8 Tf ${rise} Ts (${digit}) Tj /F 10 Tf 0 Ts`;
  const dose = `BT /F 10 Tf 72 750 Td (Take 10) Tj ${shifted(3, 5)} ( mg of CO) Tj ${shifted(2, -5)} ( a day.) Tj ET\n`;
  const content = await text('a.pdf', pdf([dose + between('')]));
  assert.match(content, /Take 10(³|<sup>3<\/sup>) mg of CO(₂|<sub>2<\/sub>) a day/);
});

test('a raised digit is told from its number at any size, however it is placed', async () => {
  const placings = [
    (size, rise) => `/F ${size} Tf ${rise} Ts <33> Tj 0 Ts /F 10 Tf`,
    (size, rise) => `/F ${size} Tf 36.13 ${rise} Td [(3)] TJ /F 10 Tf ${size * 0.556} -${rise} Td`,
    (size, rise) => `ET BT /F 1 Tf ${size} 0 0 ${size} 108.13 ${450 + rise} Tm (3) Tj ET
      BT /F 10 Tf 1 0 0 1 ${108.13 + size * 0.556} 450 Tm`,
  ];
  const pages = placings.flatMap((place) =>
    [6, 8.3, 10].flatMap((size) => [3, 5].map((rise) => place(size, rise))),
  );
  const drawn = (script) => `BT /F 10 Tf 72 450 Td (Take 10) Tj ${script} ( mg a day.) Tj ET\n`;
  const content = await text('a.pdf', pdf(pages.map((script) => between(drawn(script)))));
  assert.equal(content.match(/Take 10(³|<sup>3<\/sup>) +mg/g)?.length, pages.length, content);
});

test('a scan’s text layer is read, however short', async () => {
  const layer = line('Paid 250').replace('BT', 'BT 3 Tr');
  assert.match(await text('a.pdf', pdf([SCAN, SCAN + layer])), /no text to read.*Paid 250/s);
});

test('Word keeps hyphens that do not break, and symbols', async () => {
  const symbol = (font, code) => `<w:sym w:font="${font}" w:char="${code}"/>`;
  const run = `<w:p><w:r><w:t>10</w:t><w:noBreakHyphen/><w:t>20 </w:t>${symbol('Symbol', 'F06D')}<w:t>g </w:t>${symbol('Symbol', 'F03C')}${symbol('Wingdings', 'F0FE')}${symbol('Webdings', 'F021')}</w:r></w:p>`;
  const raised = `<w:p><w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:noBreakHyphen/><w:t>4</w:t></w:r></w:p>`;
  assert.equal(
    await text('a.docx', docx(run + raised, { header: run })),
    '10-20 μg <☑�\n\n10^-4\n\nPage header: 10-20 μg <☑�\n',
  );
});

test('a formula with a placeholder of 0 has no result', async () => {
  const sheets = [{ name: 'A', rows: ['<c><f>2*3</f><v>0</v></c><c><f>2*4</f><v>8</v></c>'] }];
  const settings = '<calcPr fullCalcOnLoad="1"/>';
  assert.match(await text('a.xlsx', xlsx(sheets, { settings })), /\| =2\*3 \| 8 \|/);
  assert.match(await text('a.xlsx', xlsx(sheets)), /\| 0 \| 8 \|/);
});

test('a text that starts with the header of a PDF is text', async () => {
  const note = '%PDF-1.4 is the header, and objects follow.\n';
  assert.equal(await text('a.txt', note), note);
  assert.match(await text('a.txt', pdf([line(SENTENCE)])), /^<!-- page 1 -->/);
});

test('a stray cell in the last row leaves a workbook readable', async () => {
  const rows = [1, 2, 1048576].map(
    (row) => `<row r="${row}"><c r="${row > 2 ? 'E' : 'A'}${row}"><v>${row}</v></c></row>`,
  );
  assert.match(
    await text('a.xlsx', xlsx([{ name: 'A', rows }])),
    /\| 1 \|.*\| 2 \|.*\| 1048576 \|/s,
  );
});

test('a sheet keeps its comments, and parts of a second', async () => {
  const times = '<c s="0"><v>0.00104</v></c><c s="1"><v>45352.500001</v></c>';
  const more = {
    'xl/styles.xml':
      '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss.000"/></numFmts><cellXfs><xf numFmtId="47"/><xf numFmtId="164"/></cellXfs></styleSheet>',
    'xl/worksheets/_rels/1.xml.rels':
      '<Relationships><Relationship Id="a" Type="x/comments" Target="../comments1.xml"/></Relationships>',
    'xl/comments1.xml':
      '<comments><comment ref="B1"><text><r><t>Wind </t></r><r><t>&amp; rain</t></r></text></comment></comments>',
  };
  const sheets = [
    { name: 'A', rows: [textCell('none')] },
    { name: 'B', rows: [times] },
  ];
  assert.match(
    await text('a.xlsx', xlsx(sheets, { more }), { pages: '2' }),
    /\| 00:01:29\.9 \| 2024-03-01 12:00:00\.086 \|.*Comment on B1: Wind & rain/s,
  );
});

const MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"';

test('a sheet keeps its links and text boxes, and names its charts', async () => {
  const cells = `<c r="A1" t="s"><v>1</v></c><c r="B1"><v>7</v></c>
    <c r="C1" t="str"><f>HYPERLINK("https://c.test/","Map")</f><v>Map</v></c>`;
  const links = '<hyperlink ref="A1" r:id="a" location="top"/><hyperlink ref="B1" r:id="a"/>';
  const more = {
    'xl/sharedStrings.xml': `<sst ${MAIN}><si/><si><r><t>Tides </t></r><r><t>&amp; times</t></r></si></sst>`,
    'xl/worksheets/0.xml': `<worksheet ${MAIN} xmlns:r="r"><sheetData><row>${cells}</row></sheetData><hyperlinks>${links}</hyperlinks></worksheet>`,
    'xl/worksheets/_rels/0.xml.rels': `<Relationships><Relationship Id="a" Type="x/hyperlink" Target="https://a.test/?b&amp;c"/>
      <Relationship Id="b" Type="x/drawing" Target="../drawings/1.xml"/></Relationships>`,
    'xl/drawings/1.xml':
      '<d><x:txBody><a:p><a:t>Draft</a:t></a:p><a:p><a:t>only</a:t></a:p></x:txBody><c:chart/></d>',
  };
  const file = xlsx([{ name: 'A', rows: [] }], { more });
  const { content, note } = await READERS[0].read('a.xlsx', file);
  const row = '| [Tides & times](https://a.test/?b&c#top) | 7 | [Map](https://c.test/) |';
  assert.ok(content.includes(row), content);
  assert.match(content, /Link on B1: https:\/\/a\.test\/\?b&c\n\nText box: Draft only\n/);
  assert.match(note, /Charts are left out/);
});

test('a date in an East Asian or Thai format is a date', async () => {
  const codes = [
    '[$-411]ggge&quot;年&quot;m',
    'bbbb-mm-dd',
    'aaa',
    'yyyy年m月',
    'yyyy-mm-ddThh:mm',
    '0.0E+00',
  ];
  const formats = codes.map((code, at) => `<numFmt numFmtId="${164 + at}" formatCode="${code}"/>`);
  const ids = [31, 32, 81, 164, 165, 166, 167, 168, 169];
  const styles = ids.map((id) => `<xf numFmtId="${id}"/>`).join('');
  const more = {
    'xl/styles.xml': `<styleSheet ${MAIN}><numFmts>${formats.join('')}</numFmts><cellXfs>${styles}</cellXfs></styleSheet>`,
  };
  const rows = [ids.map((_, style) => `<c s="${style}"><v>45352</v></c>`).join('')];
  assert.match(
    await text('a.xlsx', xlsx([{ name: 'A', rows }], { more })),
    /\| 2024-03-01 \| 00:00:00( \| 2024-03-01){6} \| 4\.5E\+04 \|/,
  );
});

test('an OpenDocument sheet keeps its dates, formulas, comments, text boxes and last row', async () => {
  const p = (words) => `<text:p>${words}</text:p>`;
  const cell = (attributes, inside) =>
    `<table:table-cell ${attributes}>${inside}</table:table-cell>`;
  const comment = `<office:annotation>${p('Wind <text:span>&amp; rain</text:span>')}</office:annotation>`;
  const sheet = `<table:table table:name="A">
    <table:shapes><draw:frame><draw:text-box>${p('Draft')}</draw:text-box></draw:frame></table:shapes>
    <table:table-row>${cell('table:formula="of:=2*3"', '')}
      ${cell('office:value-type="date" office:date-value="2024-03-01"', comment + p('01/03/24'))}
    </table:table-row>
    <table:table-row table:number-rows-repeated="9000000"><table:table-cell/></table:table-row>
    <table:table-row>${cell('', p('last'))}</table:table-row></table:table>`;
  assert.match(
    await text('a.ods', openDocument('spreadsheet', sheet)),
    /\| =2\*3 \| 2024-03-01 \|.*last.*Text box: Draft\n\nComment on B1: Wind & rain\n$/s,
  );
});

test('an Excel 97 sheet has its name and dates, and says what is hidden', async () => {
  const { content, note } = await READERS[0].read('a.xls', fixture('hidden.xls'));
  assert.match(content, /^<!-- sheet 1 -->\n## Ports\n.*\| Opened \| 2024-03-01 \|.*Oslo/s);
  assert.match(note, /Hidden rows and columns.*Hidden sheets are left out: Old\./);
});

test('an OpenDocument workbook leaves out what is hidden, and says so', async () => {
  const cell = (text, more = '') =>
    `<table:table-cell ${more}><text:p>${text}</text:p></table:table-cell>`;
  const row = (cells, more = '') => `<table:table-row ${more}>${cells}</table:table-row>`;
  const columns =
    '<table:table-column/><table:table-column table:visibility="collapse"/><table:table-column/>';
  const rows = [
    row(cell('Port') + cell('Cost') + cell('Boats')),
    row(cell('Gone'), 'table:visibility="filter"'),
    row(cell('7', 'table:number-columns-repeated="3"')),
    row(
      `${cell('Oslo', 'table:number-columns-spanned="2"')}<table:covered-table-cell/>${cell('4')}`,
    ),
  ];
  const sheets = `<table:table table:name="Old" table:style-name="off">${row(cell('Gone'))}</table:table>
    <table:table table:name="Ports">${columns}${rows.join('')}</table:table>`;
  const style =
    '<style:style style:name="off" style:family="table"><style:table-properties table:display="false"/></style:style>';
  const { content, note } = await READERS[0].read(
    'a.ods',
    openDocument('spreadsheet', sheets, style),
  );
  assert.match(
    content,
    /^<!-- sheet 1 -->\n## Ports\n.*\| Port \| Boats \|\n.*\| 7 \| 7 \|\n\| Oslo \| 4 \|\n$/s,
  );
  assert.doesNotMatch(content, /Gone|Cost/);
  assert.match(note, /Hidden rows and columns.*Hidden sheets are left out: Old\./);
});

test("superscripts are kept in a book and in a cell's own text", async () => {
  const book = zip({
    mimetype: 'application/epub+zip',
    'META-INF/container.xml':
      '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>',
    'a.opf':
      '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
    'a.xhtml':
      '<html xmlns="http://www.w3.org/1999/xhtml"><body><p>10<sup>2</sup> x<sub class="i">1</sub></p></body></html>',
  });
  assert.equal(await text('a.epub', book), '10^2 x_1\n');
  const runs = '<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>';
  const rows = [`<c t="inlineStr"><is>${runs}</is></c>`];
  assert.match(await text('a.xlsx', xlsx([{ name: 'A', rows }])), /10\^2/);
});

test('an Excel 97 file says so if it has superscripts', async () => {
  const plain = fixture('hidden.xls');
  const raised = Buffer.from(plain);
  // The first font's record, where the ninth byte is its shift.
  raised[raised.toString('latin1').search(/1\0[^\0]\0\xc8\0/) + 12] = 1;
  assert.doesNotMatch((await READERS[0].read('a.xls', plain)).note, /Superscripts/);
  assert.match((await READERS[0].read('a.xls', raised)).note, /Superscripts/);
});

test('comments and charts that are left out have a note', async () => {
  const note = async (file, body) => (await READERS[0].read(file, body)).note;
  const letter = (more) => openDocument('text', `<text:p>Dear all${more}</text:p>`);
  assert.equal(await note('a.odt', letter('')), undefined);
  assert.match(await note('a.odt', letter('<office:annotation/>')), /comments are left out/);
  const more = { 'xl/charts/chart1.xml': '<chartSpace/>' };
  assert.equal(
    await note('a.xlsx', xlsx([{ name: 'A', rows: [textCell('a')] }], { more })),
    'Charts are left out.',
  );
});
