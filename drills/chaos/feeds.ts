import { Dice } from './dice.js';

const SITES = 30;
const PEOPLE = 40;
const ASSETS = 400;

/** The scenarios' files by name. */
export function makeFeeds(seed: number): Record<string, string> {
  const dice = new Dice(seed, 'feeds');
  const csv = (header: string, count: number, row: (index: number) => string): string =>
    [header, ...Array.from({ length: count }, (_, index) => row(index)), ''].join('\n');
  const oneIn = (odds: number): boolean => dice.between(0, odds) === 0;

  const asset = (number: number): string => {
    const cost = oneIn(25) ? 'not a number' : dice.between(1, 1_000);
    const site = oneIn(25) ? 'nowhere' : `s${dice.between(0, SITES)}`;
    return `a${number},${cost},${site},p${dice.between(0, PEOPLE)}`;
  };
  const assets = Array.from({ length: ASSETS }, (_, index) => asset(index));
  // Now and then a row comes again, as it was or with other values.
  const anyAgain = (): string => (oneIn(2) ? dice.pick(assets)! : asset(dice.between(0, ASSETS)));
  const changed = (index: number): string => (oneIn(2) ? assets[index]! : asset(oneIn(4) ? ASSETS + index : index));

  return {
    'sites.csv': csv('code,name', SITES, (index) => `s${index},Site ${index}`),
    'people.csv': csv('code,manager', PEOPLE, (index) => `p${index},${oneIn(5) ? '' : `p${dice.between(0, PEOPLE)}`}`),
    'assets.csv': csv('code,cost,site,owner', ASSETS, (index) => (oneIn(15) ? anyAgain() : assets[index]!)),
    'asset-changes.csv': csv('code,cost,site,owner', ASSETS, (index) => (oneIn(15) ? anyAgain() : changed(index))),
  };
}
