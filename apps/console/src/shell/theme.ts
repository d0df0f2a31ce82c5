const KEY = 'catena.theme';

export const themes = ['system', 'light', 'dark'] as const;

export const storedTheme = (): string => localStorage.getItem(KEY) ?? 'system';

export function applyTheme(theme = storedTheme()): void {
  localStorage.setItem(KEY, theme);
  document.documentElement.dataset.theme = theme;
}
