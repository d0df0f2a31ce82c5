import type { ImportView } from '#contracts';

export interface Branch {
  view: ImportView;
  /** The lines that lead to the import's name. */
  guide: string;
  /** The lines that pass under it, on their way to later imports. */
  guideBelow: string;
  /** Its parents other than the one it hangs from. */
  alsoAfter: string[];
}

/** Lays a run's imports out as a tree. One with several parents hangs from the last, so that all of them stand above it. */
export function importTree(imports: ImportView[]): Branch[] {
  const position = new Map(imports.map(({ name }, i) => [name, i]));
  const children = new Map<string | undefined, { view: ImportView; alsoAfter: string[] }[]>();
  for (const view of imports) {
    // A run of one import lacks that import's parents.
    const alsoAfter = view.after.filter((name) => position.has(name));
    const parent = alsoAfter.sort((a, b) => (position.get(a) ?? 0) - (position.get(b) ?? 0)).pop();
    children.set(parent, [...(children.get(parent) ?? []), { view, alsoAfter }]);
  }

  const below = (parent: string | undefined, stem: string): Branch[] =>
    (children.get(parent) ?? []).flatMap((child, i, siblings) => {
      const [fork, onward] = parent === undefined ? ['', ''] : i === siblings.length - 1 ? ['└ ', '  '] : ['├ ', '│ '];
      const guideBelow = stem + onward + (children.has(child.view.name) ? '│' : '');
      return [{ ...child, guide: stem + fork, guideBelow }, ...below(child.view.name, stem + onward)];
    });
  return below(undefined, '');
}
