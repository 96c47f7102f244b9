// Rows as text, and as a chart.

/** How many times better than the peer a row is. */
export const gainOf = ({ ours, peer, higherIsBetter }) => (higherIsBetter ? ours / peer : peer / ours);

const figure = (value) =>
  value.toLocaleString('en', Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

export function formatRow(row) {
  const { name, unit, ours, peer, peerName = 'onnxruntime-web', note, error } = row;
  if (error) return `  ${name.padEnd(52)} FAILED: ${error}`;
  const amount = (value) => `${figure(value).padStart(9)} ${unit.padEnd(3)}`;
  const comparison =
    peer === undefined ? [] : [`${peerName} ${amount(peer)}`, `${gainOf(row).toFixed(2).padStart(6)}x`];
  return ['', name.padEnd(52), amount(ours), ...comparison, note ?? ''].join('  ').trimEnd();
}

const [WIDTH, LABELS, LINE] = [760, 220, 20];

const text = (x, y, content, attributes = '') =>
  `<text x="${x}" y="${y + 14}" ${attributes}>${content.replace(/[<>&]/g, (sign) => `&#${sign.charCodeAt(0)};`)}</text>`;

/** An SVG bar chart of each row's gain over the peer, suite by suite, with a mark at 1x. */
export function drawChart(suites, caption) {
  const groups = suites.map(({ title, rows }) => ({ title, rows: rows.filter(({ error }) => !error) }));
  const scale = (WIDTH - LABELS - 60) / Math.max(1, ...groups.flatMap(({ rows }) => rows.map(gainOf)));
  const shapes = [text(10, 6, 'Times faster than onnxruntime-web', 'font-size="16" font-weight="bold"')];
  let y = LINE;
  for (const { title, rows } of groups.filter((group) => group.rows.length > 0)) {
    shapes.push(text(10, (y += 1.5 * LINE), title, 'font-weight="bold"'));
    for (const row of rows) {
      const width = Math.round(gainOf(row) * scale);
      const fill = row.name === 'geometric mean' ? '#0b4f8a' : '#6aaae4';
      shapes.push(
        text(LABELS - 8, (y += LINE), row.name, 'text-anchor="end"'),
        `<rect x="${LABELS}" y="${y + 3}" width="${width}" height="${LINE - 5}" fill="${fill}"/>`,
        `<path d="M${Math.round(LABELS + scale)} ${y}v${LINE}" stroke="#d1242f"/>`,
        text(LABELS + Math.max(width, Math.round(scale)) + 6, y, `${gainOf(row).toFixed(1)}x`),
      );
    }
  }
  shapes.push(
    text(10, (y += 1.5 * LINE), `The red line is onnxruntime-web. ${caption}`, 'fill="#59636e" font-size="11"'),
  );
  const frame = `viewBox="0 0 ${WIDTH} ${y + 1.5 * LINE}" width="${WIDTH}" font-family="sans-serif" font-size="13"`;
  const background = '<rect width="100%" height="100%" fill="white"/>';
  return [`<svg xmlns="http://www.w3.org/2000/svg" ${frame}>`, background, ...shapes, '</svg>\n'].join('\n');
}
