import { Graph, layout, type Point } from '@dagrejs/dagre';

export interface Linked {
  name: string;
  after: string[];
}

/** Past this many imports, each takes one line. Text is never scaled down; a large graph scrolls. */
const ROOMY_UP_TO = 12;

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

export function layOut(imports: Linked[]) {
  const compact = imports.length > ROOMY_UP_TO;
  const letters = Math.min(28, Math.max(...imports.map(({ name }) => name.length)));
  const width = Math.max(compact ? 104 : 196, 46 + letters * 7.5);
  const height = compact ? 30 : 60;
  const graph = new Graph();
  graph.setGraph({ rankdir: 'LR', nodesep: compact ? 8 : 16, edgesep: 10, ranksep: 44, marginx: 20, marginy: 20 });
  for (const { name } of imports) graph.setNode(name, { width, height });
  for (const { name, after } of imports) for (const parent of after) graph.setEdge(parent, name, {});
  layout(graph);

  const centre = (name: string) => graph.node(name) as Point;
  const boxes = imports.map(({ name }) => ({
    left: centre(name).x - width / 2,
    top: centre(name).y - height / 2,
    width,
    height,
  }));
  const edges = graph.edges().map(({ v: from, w: to }) => {
    // Every second point lies in a column of imports, where the line must run level to pass between them.
    const lanes = (graph.edge(from, to) as { points: Point[] }).points
      .slice(1, -1)
      .filter((_, index) => index % 2 === 1);
    const points = [centre(from), ...lanes, centre(to)].flatMap(({ x, y }) => [
      { x: x - width / 2, y },
      { x: x + width / 2, y },
    ]);
    return { from, to, line: curveThrough(points.slice(1, -1)) };
  });
  const size = graph.graph() as { width: number; height: number };
  return { compact, boxes, edges, width: size.width, height: size.height };
}
