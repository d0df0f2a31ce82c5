import { Graph, layout, type Point } from '@dagrejs/dagre';

export interface Linked {
  name: string;
  after: string[];
}

interface Size {
  width: number;
  height: number;
}

/** Past this many imports, each takes one line. Text is never scaled down; a large graph scrolls. */
const ROOMY_UP_TO = 12;
const LETTERS_SHOWN = 32;

/** A smooth line that leaves and enters each point level. */
function curveThrough([first, ...rest]: Point[]): string {
  let from = first!;
  const curves = rest.map((to) => {
    const middle = (from.x + to.x) / 2;
    const curve = `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
    from = to;
    return curve;
  });
  return `M${first!.x},${first!.y}${curves.join('')}`;
}

function arrange(imports: Linked[], compact: boolean, widthOf: (name: string) => number) {
  const graph = new Graph();
  const spacing = compact ? { nodesep: 8, ranksep: 32 } : { nodesep: 16, ranksep: 44 };
  graph.setGraph({ rankdir: 'LR', ...spacing, edgesep: 10, marginx: 16, marginy: 20 });
  for (const { name } of imports) graph.setNode(name, { width: widthOf(name), height: compact ? 30 : 60 });
  for (const { name, after } of imports) for (const parent of after) graph.setEdge(parent, name, {});
  layout(graph);
  return {
    ...(graph.graph() as Size),
    place: (name: string) => graph.node(name) as Point & Size,
    // Every second bend lies in a column of imports.
    crossings: (from: string, to: string) =>
      (graph.edge(from, to) as { points: Point[] }).points.slice(1, -1).filter((_, index) => index % 2 === 1),
  };
}

export function layOut(imports: Linked[]) {
  const compact = imports.length > ROOMY_UP_TO;
  // A first pass finds the columns, so that each can be as wide as its longest name.
  const draft = arrange(imports, compact, () => 1);
  const widths = new Map<number, number>();
  for (const { name } of imports) {
    const { x } = draft.place(name);
    const needed = Math.min(name.length, LETTERS_SHOWN) * (compact ? 7.5 : 9) + (compact ? 44 : 50);
    widths.set(x, Math.max(widths.get(x) ?? (compact ? 0 : 196), needed));
  }
  const { place, crossings, width, height } = arrange(imports, compact, (name) => widths.get(draft.place(name).x)!);

  const columns = new Map(imports.map(({ name }) => [place(name).x, place(name).width]));
  const levelThrough = ({ x, y }: Point) => [-0.5, 0.5].map((side) => ({ x: x + side * (columns.get(x) ?? 0), y }));
  const edges = imports.flatMap(({ name: to, after }) =>
    after.map((from) => {
      const points = [place(from), ...crossings(from, to), place(to)].flatMap(levelThrough);
      return { from, to, line: curveThrough(points.slice(1, -1)) };
    }),
  );
  const boxes = imports
    .map(({ name }) => place(name))
    .map((box) => ({ left: box.x - box.width / 2, top: box.y - box.height / 2, width: box.width, height: box.height }));
  return { compact, boxes, edges, width, height };
}
