import type { Page } from '#contracts';

/** For a list whose cursor is its items' id. */
export function pageOf<Item extends { id: string }>(items: Item[], limit: number): Page<Item> {
  return { items, next: items.length === limit ? items.at(-1)!.id : null };
}
