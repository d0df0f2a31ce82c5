import type { Feed, Table } from './feed.js';
import { codeOf, RowRandom } from './random.js';
import { randomValue } from './values.js';

const STATES = ['in use', 'stock', 'repair', 'retired'];
const CITIES = [
  'Berlin',
  'Zürich',
  'São Paulo',
  'Austin, TX',
  'Kraków',
  '東京',
  'Leeds',
  'Portland, OR',
  'Oslo',
  'Pune',
];
const MODELS = ['Laptop 14', 'Laptop 16', 'Tower', 'Switch 48', 'Screen 27"', 'Phone', 'Server 2U', 'Tablet'];
const NOTES = ['dented, works', 'on loan', 'für Gäste', 'no charger', 'checked, wiped'];

const FIELDS: Table['fields'] = {
  code: 'text',
  name: 'text',
  model: 'text',
  city: 'text',
  state: 'text',
  note: 'text',
  hours: 'integer',
  cores: 'integer',
  price: 'decimal',
  managed: 'boolean',
  bought: 'date',
  seen: 'timestamp',
};

/** Twelve mixed columns, about 120 bytes a row. A revised row differs in `hours`, and keeps its key. */
export function assets(name: string, rows: number, isRevised: (index: number) => boolean = () => false): Feed {
  return {
    table: { name, key: ['code'], fields: FIELDS },
    rows,
    row(index) {
      const random = new RowRandom(index);
      return [
        codeOf(index),
        `${randomValue.text(random)}.dc.example`,
        random.pick(MODELS),
        random.pick(CITIES),
        random.pick(STATES),
        random.mostly(random.pick(NOTES), 3),
        String(random.below(50_000) + (isRevised(index) ? 24 : 0)),
        random.mostly(String(2 << random.below(6)), 10),
        random.mostly(randomValue.decimal(random), 20),
        randomValue.boolean(random),
        random.mostly(randomValue.date(random), 20),
        randomValue.timestamp(random),
      ];
    },
  };
}
