import { type ReactNode, useEffect, useMemo, useRef } from 'react';
import { layOut, type Linked } from './graph-layout.js';

interface GraphProps<Import> {
  imports: Import[];
  /** The import to bring into sight, with its lines drawn bold. */
  focus?: string;
  /** Whether nothing has passed yet along the lines into this import. */
  unreached?: (each: Import) => boolean;
  children: (each: Import) => ReactNode;
}

export function Graph<Import extends Linked>({ imports, focus, unreached, children }: GraphProps<Import>) {
  // Progress arrives several times a second, and moves nothing.
  const shape = JSON.stringify(imports.map(({ name, after }) => ({ name, after })));
  const { compact, boxes, edges, width, height } = useMemo(() => layOut(JSON.parse(shape) as Linked[]), [shape]);
  const frame = useRef<HTMLDivElement>(null);
  const box = boxes[imports.findIndex(({ name }) => name === focus)];
  useEffect(() => {
    const view = frame.current;
    if (!view || !box) return;
    const [x, y] = [box.left - view.scrollLeft, box.top - view.scrollTop];
    if (x < 0 || x + box.width > view.clientWidth) view.scrollLeft = box.left + (box.width - view.clientWidth) / 2;
    if (y < 0 || y + box.height > view.clientHeight) view.scrollTop = box.top + (box.height - view.clientHeight) / 2;
  }, [box]);
  const dashed = new Set(imports.filter((each) => unreached?.(each)).map(({ name }) => name));

  return (
    <div ref={frame} className={`card graph ${compact ? 'compact' : ''}`}>
      <div style={{ width, height }}>
        <svg width={width} height={height} aria-hidden>
          {edges.map(({ from, to, line }) => (
            <path
              key={`${from} ${to}`}
              d={line}
              className={`edge ${from === focus || to === focus ? 'bold' : ''} ${dashed.has(to) ? 'dashed' : ''}`}
            />
          ))}
        </svg>
        <ol aria-label="Graph of imports">
          {imports.map((each, index) => (
            <li key={each.name} style={boxes[index]}>
              {children(each)}
            </li>
          ))}
        </ol>
      </div>
    </div>
  );
}
